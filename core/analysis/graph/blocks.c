#include "analysis/graph/blocks.h"

#include "base/parallel.h"

#define N_TASKS 32

static const TmBlock empty_block = {.least_free = TM_NONE, .least_row = TM_NONE};

typedef struct {
    TmBlocks *blocks;
    const TmTable *table;
} Job;

TM_VECTORIZED static void bound_blocks(guint task, gpointer data)
{
    const Job *job = data;
    gsize n_blocks = job->blocks->levels[0].len;
    guint32 rows[TM_BLOCK_EVENTS];
    gint8 signs[TM_BLOCK_EVENTS];

    for (gsize i = tm_share(n_blocks, task, N_TASKS); i < tm_share(n_blocks, task + 1, N_TASKS);
         i++) {
        TmEdge start = tm_blocks_edge(job->blocks, i * tm_block_events(0));
        TmEdge end = tm_blocks_edge(job->blocks, (i + 1) * tm_block_events(0));
        TmBlock block = empty_block;
        for (gsize row = start.allocs; row < end.allocs; row++) {
            block.least_free = MIN(block.least_free, job->table->free_number.data[row]);
            block.most_free = MAX(block.most_free, job->table->free_number.data[row]);
            block.most_size = MAX(block.most_size, job->table->size.data[row]);
        }
        for (gsize number = start.frees; number < end.frees; number++) {
            block.least_row = MIN(block.least_row, job->table->freed_row.data[number]);
            block.most_row = MAX(block.most_row, job->table->freed_row.data[number]);
        }
        tm_table_list_events(job->table, start, TM_BLOCK_EVENTS, rows, signs);
        for (gsize event = 0; event < TM_BLOCK_EVENTS; event++)
            tm_course_step(&block.course, tm_table_size(job->table, rows[event]) * signs[event]);
        job->blocks->levels[0].data[i] = block;
    }
}

static TmBlock join_blocks(const TmBlock *parts)
{
    TmBlock block = empty_block;

    for (guint i = 0; i < TM_BLOCK_FAN_OUT; i++) {
        tm_course_append(&block.course, parts[i].course);
        block.least_free = MIN(block.least_free, parts[i].least_free);
        block.most_free = MAX(block.most_free, parts[i].most_free);
        block.least_row = MIN(block.least_row, parts[i].least_row);
        block.most_row = MAX(block.most_row, parts[i].most_row);
    }
    return block;
}

static gpointer build(TmTrace *trace, guint kind)
{
    const TmTable *table = trace->tables[kind];
    TmBlocks *blocks = g_new0(TmBlocks, 1);
    gsize n_blocks = tm_edge_event(tm_table_end(table)) / tm_block_events(0);
    TmEdge edge = {};

    tm_vector_push(&blocks->allocs_before, 0);
    for (gsize i = 0; i < n_blocks; i++) {
        edge = tm_table_skip(table, edge, tm_block_events(0));
        tm_vector_push(&blocks->allocs_before, edge.allocs);
    }
    tm_vector_resize(&blocks->levels[0], n_blocks);
    tm_parallel(N_TASKS, bound_blocks, &(Job){blocks, table});
    for (guint level = 1; level < TM_BLOCK_LEVELS; level++)
        for (gsize i = 0; i < blocks->levels[level - 1].len / TM_BLOCK_FAN_OUT; i++)
            tm_vector_push(&blocks->levels[level],
                           join_blocks(&blocks->levels[level - 1].data[i * TM_BLOCK_FAN_OUT]));
    return blocks;
}

static void free_blocks(gpointer data)
{
    TmBlocks *blocks = data;

    for (guint level = 0; level < TM_BLOCK_LEVELS; level++)
        tm_vector_clear(&blocks->levels[level]);
    tm_vector_clear(&blocks->allocs_before);
    g_free(blocks);
}

const TmBlocks *tm_blocks_get(TmTrace *trace, TmTableKind table)
{
    static const TmDerivation derivation = {build, free_blocks};

    return tm_trace_derive(trace, &derivation, table);
}
