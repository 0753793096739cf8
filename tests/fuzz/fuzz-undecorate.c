#include "fuzz.h"
#include "symbols/pdb/undecorate.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autofree char *symbol = g_strndup(size > 0 ? (const char *)data : "", size);

    g_free(tm_undecorate(symbol, size % 2));
    return 0;
}
