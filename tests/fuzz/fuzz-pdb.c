#include "fuzz.h"
#include "symbols/pdb/pdb.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_autoptr(TmSymbolFile) pdb = tm_pdb_open(bytes, NULL, NULL);
    g_autoptr(TmNames) names = tm_names_new();
    TmFound found;

    /* Small programs have their code in the image's second page. */
    for (guint32 rva = 0x1000; pdb && rva < 0x2000; rva += 5) {
        tm_symbol_file_find(pdb, rva, &found);
        tm_found_store(&found, names, rva - 0x1000);
    }
    return 0;
}
