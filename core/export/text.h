/* Text from a trace, made safe for a spreadsheet, a JSON parser or a terminal. */
#pragma once

#include "base/vector.h"

/* Quotes where needed, spells out control characters, and puts `'` before what a spreadsheet would
 * run as a formula. A number, negative or not, stays as it is. */
void tm_append_csv_field(GString *out, const char *text, char separator);

/* A part of a field, without the quotes around it; returns whether the field needs them. */
gboolean tm_append_csv_part(GString *out, const char *text, char separator);

/* With its quotes. `text` is UTF-8. */
void tm_append_json_string(GString *out, const char *text);

/* Whether it is a decimal number, as JSON and spreadsheets read one. */
gboolean tm_text_is_number(const char *text);
