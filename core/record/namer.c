#include "record/namer.h"

#include "symbols/symbolizer.h"

/* The two threads take turns: all but the flags belongs to the namer's while `busy` is set. */
struct _TmNamer {
    TmNativeWriter *writer;
    GThread *thread;
    GMutex mutex;
    GCond changed;
    gboolean busy;
    gboolean stopping;

    /* Copies of the writer's modules and locations, under the same ids. */
    TmStrings *strings;
    TmStacks stacks;
    TmNames *names;
    guint32 n_named;
    guint32 n_written;
};

/* The functions of the heap-tracker headers are inlined into the code that reports a block. */
static void drop_tracker_frames(TmNames *names, guint32 location)
{
    for (TmLocationNames *known = tm_names_edit(names, location); known->n_symbols > 1;) {
        const char *file =
            tm_strings_get(names->strings, names->symbols.data[known->first_symbol].file);
        if (!g_str_has_suffix(file, "tidemark-heap.h") &&
            !g_str_has_suffix(file, "VSCustomNativeHeapEtwProvider.h"))
            break;
        known->first_symbol++;
        known->n_symbols--;
    }
}

static gboolean is_in_elf(const TmNamer *namer, guint32 location)
{
    const TmStacks *stacks = &namer->stacks;

    return stacks->modules.data[stacks->locations.data[location].module].kind == TM_MODULE_ELF;
}

static void hand_over(TmNamer *namer, gboolean busy, gboolean stopping)
{
    g_mutex_lock(&namer->mutex);
    namer->busy = busy;
    namer->stopping = stopping;
    g_cond_broadcast(&namer->changed);
    g_mutex_unlock(&namer->mutex);
}

/* Returns FALSE if the namer is to stop instead. */
static gboolean wait_until(TmNamer *namer, gboolean busy)
{
    g_mutex_lock(&namer->mutex);
    while (namer->busy != busy && !namer->stopping)
        g_cond_wait(&namer->changed, &namer->mutex);

    gboolean stopping = namer->stopping;
    g_mutex_unlock(&namer->mutex);
    return !stopping;
}

static gpointer run(gpointer data)
{
    TmNamer *namer = data;
    g_autoptr(TmSymbolizer) symbolizer = tm_symbolizer_new_local();

    while (wait_until(namer, TRUE)) {
        for (; namer->n_named < namer->stacks.locations.len; namer->n_named++) {
            if (!is_in_elf(namer, namer->n_named))
                continue;
            tm_symbolizer_name(symbolizer, &namer->stacks, namer->strings, namer->n_named,
                               namer->names);
            drop_tracker_frames(namer->names, namer->n_named);
        }
        hand_over(namer, FALSE, FALSE);
    }
    return NULL;
}

TmNamer *tm_namer_new(TmNativeWriter *writer)
{
    TmNamer *namer = g_new0(TmNamer, 1);

    namer->writer = writer;
    namer->strings = tm_strings_new();
    namer->names = tm_names_new();
    tm_stacks_init(&namer->stacks, 0);
    g_mutex_init(&namer->mutex);
    g_cond_init(&namer->changed);
    namer->thread = g_thread_new("namer", run, namer);
    return namer;
}

static guint32 copy_string(TmNamer *namer, guint32 string)
{
    const char *text = tm_strings_get(tm_native_writer_strings(namer->writer), string);

    return tm_strings_intern(namer->strings, text, -1);
}

void tm_namer_exchange(TmNamer *namer)
{
    const TmStacks *stacks = tm_native_writer_stacks(namer->writer);

    g_mutex_lock(&namer->mutex);
    gboolean busy = namer->busy;
    g_mutex_unlock(&namer->mutex);
    if (busy)
        return;

    for (; namer->n_written < namer->n_named; namer->n_written++)
        if (is_in_elf(namer, namer->n_written))
            tm_native_writer_names(namer->writer, namer->n_written, namer->names);
    while (namer->stacks.modules.len < stacks->modules.len) {
        TmModule module = stacks->modules.data[namer->stacks.modules.len];
        module.name = copy_string(namer, module.name);
        module.path = copy_string(namer, module.path);
        module.identity = copy_string(namer, module.identity);
        tm_vector_push(&namer->stacks.modules, module);
    }
    while (namer->stacks.locations.len < stacks->locations.len)
        tm_vector_push(&namer->stacks.locations,
                       stacks->locations.data[namer->stacks.locations.len]);
    if (namer->n_named < namer->stacks.locations.len)
        hand_over(namer, TRUE, FALSE);
}

void tm_namer_finish(TmNamer *namer)
{
    while (namer->n_written < tm_native_writer_stacks(namer->writer)->locations.len) {
        wait_until(namer, FALSE);
        tm_namer_exchange(namer);
    }
    hand_over(namer, FALSE, TRUE);
    g_thread_join(namer->thread);
    g_cond_clear(&namer->changed);
    g_mutex_clear(&namer->mutex);
    tm_stacks_clear(&namer->stacks);
    tm_names_free(namer->names);
    tm_strings_free(namer->strings);
    g_free(namer);
}
