/* Sizes and times as people read and type them, the same in every locale. 1 KB is 1024 bytes. */
#pragma once

#include "base/error.h"

/* Nanoseconds since the trace's start. */
typedef gint64 TmTime;

#define TM_MICROSECOND ((TmTime)1000)
#define TM_MILLISECOND ((TmTime)1000000)
#define TM_SECOND ((TmTime)1000000000)

void tm_append_integer(GString *out, gint64 value); /* 1234567 */
void tm_append_count(GString *out, gint64 count);   /* 1,234,567 */
void tm_append_bytes(GString *out, gint64 bytes);   /* 40 B, 10 MB, 1.18 MB */
void tm_append_seconds(GString *out, TmTime time);  /* 1.500000000 */
void tm_append_duration(GString *out, TmTime time); /* 250 ms, 1.5 s */

/* A number with an optional unit, in any letter case. A bare time is in `bare_unit`s. */
gboolean tm_parse_time(const char *text, TmTime bare_unit, TmTime *time, GError **error);
gboolean tm_parse_bytes(const char *text, gint64 *bytes, GError **error);

/* A decimal or 0x integer; all 64 bits may be used. */
gboolean tm_parse_integer(const char *text, gint64 *value, GError **error);
