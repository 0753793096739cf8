#pragma once

#include <gio/gio.h>

#define TM_ERROR (tm_error_quark())

typedef enum {
    TM_ERROR_FORMAT, /* a file is not what it should be */
    TM_ERROR_LIMIT,  /* input is past a documented limit */
    TM_ERROR_USAGE,  /* a wrong column, value or query; the command line exits with 2 */
    TM_ERROR_FAILED,
} TmError;

GQuark tm_error_quark(void);

/* Sets `error` and returns FALSE, for `return tm_fail(...)`. */
#define tm_fail(error, code, ...) (g_set_error(error, TM_ERROR, code, __VA_ARGS__), FALSE)
