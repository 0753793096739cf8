/* Any trace file. The seeds decide which reader is reached. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    fuzz_open_trace(data, size);
    return 0;
}
