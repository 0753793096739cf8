/* Interned text: equal strings have equal ids, and id 0 is "". */
#pragma once

#include "base/vector.h"

typedef struct _TmStrings TmStrings;

TmStrings *tm_strings_new(void);
void tm_strings_free(TmStrings *strings);

/* `length` may be -1. Bytes that are not UTF-8 become U+FFFD. NULL is "". */
guint32 tm_strings_intern(TmStrings *strings, const char *text, gssize length);
guint32 tm_strings_printf(TmStrings *strings, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The id of `text`, or TM_NONE. */
guint32 tm_strings_find(const TmStrings *strings, const char *text);

/* The text lives as long as the pool. */
const char *tm_strings_get(const TmStrings *strings, guint32 id);
gsize tm_strings_length(const TmStrings *strings, guint32 id);
guint32 tm_strings_count(const TmStrings *strings);

/* Appends `text` with control characters spelled out, so that a terminal only displays it. */
void tm_append_printable(GString *out, const char *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmStrings, tm_strings_free)
