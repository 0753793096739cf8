#include "formats/etl/raw-stacks.h"

#include "formats/etl/record.h"

guint32 etl_raw_stacks_intern(EtlRawStacks *stacks, const guint8 *addresses, gsize n_addresses,
                              guint pointer_size, guint32 limit)
{
    gsize start = stacks->words.len;
    guint64 hash = n_addresses;

    /* The list is written past the end, and stays only if it is new. */
    tm_vector_reserve(&stacks->words, start + 1 + n_addresses);
    guint64 *list = stacks->words.data + start;
    list[0] = n_addresses;
    for (gsize i = 0; i < n_addresses; i++) {
        list[i + 1] = pointer_size == 8 ? etl_le64(addresses + i * 8) : etl_le32(addresses + i * 4);
        hash = ((hash << 23 | hash >> 41) ^ list[i + 1]) * 0x9e3779b97f4a7c15;
    }

    guint32 known = tm_int_map_get(&stacks->by_hash, hash);
    if (known != TM_NONE &&
        memcmp(stacks->words.data + known, list, (1 + n_addresses) * sizeof *list) == 0)
        return known;
    if (start > limit)
        return TM_NONE;
    tm_int_map_put(&stacks->by_hash, hash, start);
    stacks->words.len += 1 + n_addresses;
    return start;
}

void etl_raw_stacks_clear(EtlRawStacks *stacks)
{
    tm_vector_clear(&stacks->words);
    tm_int_map_clear(&stacks->by_hash);
}
