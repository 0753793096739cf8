/* Stands in for libFuzzer in other builds: runs the target once on each file. */
#include "fuzz.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        g_autofree char *data = NULL;
        g_autoptr(GError) error = NULL;
        gsize size;

        g_file_get_contents(argv[i], &data, &size, &error);
        g_assert_no_error(error);
        LLVMFuzzerTestOneInput((const guint8 *)data, size);
    }
    return 0;
}
