/* Ranges of pages against a model that keeps each page by itself. */
#include "store/commit-map.h"

#define PAGE 4096
#define N_PAGES 48
#define N_CALLS 200

/* How many pages of each process and number lived from one call to another. */
typedef struct {
    gint16 pages[2][N_PAGES][N_CALLS + 1];
    gint16 began[2][N_PAGES];
} Pages;

static void replay(Pages *model, TmCommitMap *map, GRand *random, const guint32 *sites)
{
    for (gint16 call = 1; call <= N_CALLS; call++) {
        guint process = g_rand_int_range(random, 0, 2);
        gint32 action = g_rand_int_range(random, 0, 30);
        guint64 first = action ? g_rand_int_range(random, 0, N_PAGES) : 0;
        guint64 last = action ? g_rand_int_range(random, (gint32)first, N_PAGES + 1) : N_PAGES;
        guint64 released = 0;
        for (guint64 page = first; page < last; page++) {
            gint16 *began = &model->began[process][page];
            if (action >= 15 && !*began) {
                *began = call;
                model->pages[process][page][call] = -1;
            } else if (action < 15 && *began) {
                model->pages[process][page][*began] = call;
                *began = 0;
                released += PAGE;
            }
        }
        if (action >= 15)
            tm_commit_map_commit(map, call, process, sites[process], first * PAGE, last * PAGE);
        else if (action)
            g_assert_cmpuint(tm_commit_map_decommit(map, call, process, first * PAGE, last * PAGE,
                                                    TM_FREED_BY_FREE),
                             ==, released);
        else
            tm_commit_map_exit(map, call, process);
    }
}

static void test_random_calls(void)
{
    for (guint32 seed = 0; seed < 100; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(TmTraceBuilder) builder = tm_trace_builder_new("test", "test");
        g_autoptr(TmCommitMap) map = tm_commit_map_new();
        g_autofree Pages *model = g_new0(Pages, 1);
        TmTableBuilder *commits = tm_trace_builder_table(builder, TM_TABLE_COMMIT);
        guint32 sites[2];

        for (guint i = 0; i < 2; i++)
            sites[i] = tm_table_builder_site(
                commits,
                tm_table_builder_origin(commits,
                                        &(TmOrigin){tm_trace_builder_process(builder, i, "app")}),
                TM_NO_STACK);
        replay(model, map, random, sites);
        tm_commit_map_finish(map, builder);

        g_autoptr(TmTrace) trace = tm_trace_builder_finish(builder, NULL);
        const TmTable *table = trace->tables[TM_TABLE_COMMIT];
        for (guint32 row = 0; row < tm_table_n_rows(table); row++) {
            gint64 first = tm_packed_get(&table->address, row) / PAGE;
            TmTime end = tm_table_free_time(table, row);
            for (gint64 page = first; page < first + tm_table_size(table, row) / PAGE; page++) {
                gint16 *ended =
                    &model->pages[tm_table_site_origin(table, table->site.data[row])->process][page]
                                 [tm_table_alloc_time(table, row)];
                g_assert_cmpint(*ended, ==, end == TM_TIME_NEVER ? -1 : end);
                *ended = 0;
            }
        }

        g_autofree Pages *none = g_new0(Pages, 1);
        g_assert_cmpmem(model->pages, sizeof model->pages, none->pages, sizeof none->pages);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/commit-map/random-calls", test_random_calls);
    return g_test_run();
}
