#include "base/error.h"

GQuark tm_error_quark(void)
{
    return g_quark_from_static_string("tidemark-error");
}
