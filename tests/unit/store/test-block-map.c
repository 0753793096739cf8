/* Events in runs and one by one, against a model that pairs them in a GHashTable. */
#include "store/block-map.h"

#define N_EVENTS 20000

typedef struct {
    guint8 ends[N_EVENTS + 8];
    guint64 times[N_EVENTS];
    guint64 addresses[N_EVENTS];
    guint64 sizes[N_EVENTS];
    guint64 stacks[N_EVENTS];
} Events;

typedef struct {
    guint64 address;
    TmTime start;
    TmTime end;
    TmFreedBy freed_by;
} Row;

/* Few addresses make for reuse, and wide or odd strides for blocks that want the same place. */
static void invent(Events *events, GRand *random)
{
    guint64 stride = (guint64[]){1, 16, 48, 4096, (guint64)1 << 44}[g_rand_int_range(random, 0, 5)];
    gint32 n_addresses = 1 << g_rand_int_range(random, 1, 15);
    gint32 one_mistake_in = 1 << g_rand_int_range(random, 2, 12);
    g_autofree guint8 *live = g_malloc0(n_addresses);

    for (guint i = 0; i < N_EVENTS; i++) {
        gint32 block = g_rand_int_range(random, 0, n_addresses);
        gboolean is_free = live[block] ^ !g_rand_int_range(random, 0, one_mistake_in);
        live[block] = !is_free;
        events->ends[i] = is_free ? 1 + !g_rand_int_range(random, 0, 9) : 0;
        events->times[i] = (guint64)i * 10 + g_rand_int_range(random, 0, 25);
        events->addresses[i] = block * stride;
        events->sizes[i] = g_rand_int(random) >> g_rand_int_range(random, 1, 32);
        events->stacks[i] = g_rand_int_range(random, 0, 500);
    }
}

static void apply(const Events *events, TmBlockMap *map, GRand *random)
{
    for (guint i = 0, n_allocations = 0; i < N_EVENTS;) {
        guint32 origin = tm_table_builder_origin(map->table, &(TmOrigin){});
        guint most = g_rand_int_range(random, 0, 1 + (1 << g_rand_int_range(random, 0, 10)));
        TmRun run = {MIN(most, N_EVENTS - 1 - i),
                     origin,
                     &events->ends[i],
                     &events->times[i],
                     &events->addresses[i],
                     &events->sizes[n_allocations],
                     &events->stacks[n_allocations]};
        n_allocations += tm_block_map_apply(map, &run);
        i += run.n_events;

        TmTime time = (TmTime)events->times[i];
        if (events->ends[i]) {
            tm_block_map_free(map, time, events->addresses[i], events->ends[i] - 1);
        } else {
            guint32 site = tm_table_builder_site(map->table, origin, events->stacks[n_allocations]);
            tm_block_map_alloc(map, time, site, events->sizes[n_allocations++],
                               events->addresses[i]);
        }
        i++;
    }
}

/* Lists each event's row in `order`, as the row + 1, and negated for a free. */
static void pair(const Events *events, Row *rows, TmValues *order)
{
    g_autoptr(GHashTable) live = g_hash_table_new(g_int64_hash, g_int64_equal);
    Row *next = rows;
    TmTime now = 0;

    for (guint i = 0; i < N_EVENTS; i++) {
        Row *old = g_hash_table_lookup(live, &events->addresses[i]);
        if (old || !events->ends[i])
            now = MAX(now, (TmTime)events->times[i]);
        if (old) {
            old->end = now;
            old->freed_by = events->ends[i] ? events->ends[i] - 1 : TM_FREED_BY_FREE;
            g_hash_table_remove(live, &old->address);
            tm_vector_push(order, rows - old - 1);
        }
        if (!events->ends[i]) {
            *next = (Row){events->addresses[i], now, TM_TIME_NEVER, TM_FREED_NEVER};
            g_hash_table_insert(live, &next->address, next);
            tm_vector_push(order, ++next - rows);
        }
    }
}

static void check(const TmTable *table, const Events *events)
{
    g_autofree Row *rows = g_new0(Row, N_EVENTS);
    g_auto(TmValues) order = {};
    TmEdge edge = {};

    pair(events, rows, &order);
    g_assert_cmpuint(tm_edge_event(tm_table_end(table)), ==, order.len);
    for (gsize i = 0; i < order.len; i++) {
        gboolean is_free;
        gint64 row = tm_table_step(table, &edge, &is_free);
        g_assert_cmpint(is_free ? -row - 1 : row + 1, ==, order.data[i]);
    }
    for (guint32 row = 0; row < tm_table_n_rows(table); row++) {
        guint32 site = table->site.data[row];
        g_assert_cmpuint(tm_packed_get(&table->address, row), ==, rows[row].address);
        g_assert_cmpint(tm_table_alloc_time(table, row), ==, rows[row].start);
        g_assert_cmpint(tm_table_free_time(table, row), ==, rows[row].end);
        g_assert_cmpuint(tm_table_size(table, row), ==, events->sizes[row]);
        g_assert_cmpuint(tm_table_site_stack(table, site), ==, events->stacks[row]);
        g_assert_cmpuint(tm_table_site_origin(table, site)->freed_by, ==, rows[row].freed_by);
    }
}

static void test_random_events(void)
{
    for (guint32 seed = 0; seed < 60; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(TmTraceBuilder) builder = tm_trace_builder_new("test", "test");
        g_autofree Events *events = g_new0(Events, 1);
        TmBlockMap map;

        g_test_message("seed %u", seed);
        invent(events, random);
        tm_block_map_init(&map, builder, TM_TABLE_HEAP);
        apply(events, &map, random);
        tm_block_map_clear(&map);

        g_autoptr(TmTrace) trace = tm_trace_builder_finish(builder, NULL);
        check(trace->tables[TM_TABLE_HEAP], events);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/block-map/random-events", test_random_events);
    return g_test_run();
}
