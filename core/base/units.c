#include "base/units.h"

#include <errno.h>
#include <math.h>
#include <string.h>

typedef struct {
    const char *name;
    gint64 scale;
} Unit;

#define KB ((gint64)1 << 10)
#define MB ((gint64)1 << 20)
#define GB ((gint64)1 << 30)
#define TB ((gint64)1 << 40)

/* The units that are printed come first, ascending. */
#define N_PRINTED_BYTE_UNITS 5
static const Unit byte_units[] = {
    {"B", 1},    {"KB", KB},  {"MB", MB},  {"GB", GB},   {"TB", TB},
    {"KiB", KB}, {"MiB", MB}, {"GiB", GB}, {"TiB", TB},  {"K", KB},
    {"M", MB},   {"G", GB},   {"T", TB},   {"bytes", 1}, {NULL},
};

#define N_PRINTED_TIME_UNITS 4
static const Unit time_units[] = {
    {"ns", 1},
    {"µs", TM_MICROSECOND},
    {"ms", TM_MILLISECOND},
    {"s", TM_SECOND},
    {"us", TM_MICROSECOND},
    {"μs", TM_MICROSECOND}, /* Greek mu, beside the micro sign above */
    {"min", 60 * TM_SECOND},
    {"h", 3600 * TM_SECOND},
    {NULL},
};

static guint64 magnitude(gint64 value)
{
    return value < 0 ? -(guint64)value : (guint64)value;
}

static void append_digits(GString *out, guint64 value, guint min_digits, gboolean grouped)
{
    char digits[32];
    char *at = digits + sizeof digits;

    for (guint n = 0; value || n < min_digits; n++, value /= 10) {
        if (grouped && n && n % 3 == 0)
            *--at = ',';
        *--at = (char)('0' + value % 10);
    }
    g_string_append_len(out, at, digits + sizeof digits - at);
}

static void append_signed(GString *out, gint64 value, gint64 divisor, gboolean grouped)
{
    if (value < 0)
        g_string_append_c(out, '-');
    append_digits(out, magnitude(value) / divisor, 1, grouped);
}

void tm_append_integer(GString *out, gint64 value)
{
    append_signed(out, value, 1, FALSE);
}

void tm_append_count(GString *out, gint64 count)
{
    append_signed(out, count, 1, TRUE);
}

void tm_append_seconds(GString *out, TmTime time)
{
    append_signed(out, time, TM_SECOND, FALSE);
    g_string_append_c(out, '.');
    append_digits(out, magnitude(time) % TM_SECOND, 9, FALSE);
}

/* Decimals show only where the value is not a whole number of units. */
static void append_scaled(GString *out, gint64 value, const Unit *units, guint n_units)
{
    const Unit *unit = &units[n_units - 1];

    while (unit > units && magnitude(value) < (guint64)unit->scale)
        unit--;
    if (value % unit->scale == 0) {
        tm_append_integer(out, value / unit->scale);
    } else {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        double scaled = (double)value / (double)unit->scale;
        g_string_append(out, g_ascii_formatd(text, sizeof text, "%.2f", scaled));
    }
    g_string_append_c(out, ' ');
    g_string_append(out, unit->name);
}

void tm_append_bytes(GString *out, gint64 bytes)
{
    append_scaled(out, bytes, byte_units, N_PRINTED_BYTE_UNITS);
}

void tm_append_duration(GString *out, TmTime time)
{
    append_scaled(out, time, time_units, N_PRINTED_TIME_UNITS);
}

static gint64 find_scale(const char *name, const Unit *units, gint64 bare_scale)
{
    for (const Unit *unit = units; unit->name; unit++)
        if (g_ascii_strcasecmp(name, unit->name) == 0)
            return unit->scale;
    return *name ? 0 : bare_scale;
}

static gboolean parse_scaled(const char *text, const Unit *units, gint64 bare_scale,
                             const char *expected, gint64 *value, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    char *end;
    double number = g_ascii_strtod(trimmed, &end);

    if (end != trimmed && *end == ',')
        return tm_fail(error, TM_ERROR_USAGE,
                       "“%s” is ambiguous: write decimals with a point and leave out commas", text);

    gint64 scale = end == trimmed ? 0 : find_scale(g_strchug(end), units, bare_scale);
    long double scaled = (long double)number * scale;
    if (!scale || !(fabsl(scaled) < 0x1p62L))
        return tm_fail(error, TM_ERROR_USAGE, "“%s” is not %s", text, expected);
    *value = llroundl(scaled);
    return TRUE;
}

gboolean tm_parse_time(const char *text, TmTime bare_unit, TmTime *time, GError **error)
{
    return parse_scaled(text, time_units, bare_unit, "a time such as 1.5s, 250ms or 40us", time,
                        error);
}

gboolean tm_parse_bytes(const char *text, gint64 *bytes, GError **error)
{
    return parse_scaled(text, byte_units, 1, "a size such as 4096, 64KB or 1.5MB", bytes, error);
}

gboolean tm_parse_integer(const char *text, gint64 *value, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    char *end;

    errno = 0;
    *value =
        (gint64)g_ascii_strtoull(trimmed, &end, g_ascii_strncasecmp(trimmed, "0x", 2) ? 10 : 16);
    if (errno || end == trimmed || *end)
        return tm_fail(error, TM_ERROR_USAGE, "“%s” is not a whole number", text);
    return TRUE;
}
