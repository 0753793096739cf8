#include "formats/etl/xpress.h"
#include "fuzz.h"

/* The first two bytes choose the output's size, which is exact so that any overshoot shows. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    if (size < 2)
        return 0;

    gsize room = 1 + (data[0] | data[1] << 8);
    g_autofree guint8 *output = g_malloc(room);
    gboolean intact;
    gsize written = tm_xpress_decode(data + 2, size - 2, output, room, &intact);
    g_assert_cmpuint(written, <=, room);
    return 0;
}
