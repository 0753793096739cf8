/* Makes a random heap trace, and beside it the same rows as plain structs. */
#include "model.h"

#include "store/trace-builder.h"

#define N_LOCATIONS 12

typedef struct {
    Model *model;
    TmTraceBuilder *builder;
    TmIds stacks;
    GPtrArray *stack_frames;
    TmIds live;
    TmTime now;
} Maker;

guint model_below(const Model *model, guint limit)
{
    return g_rand_int_range(model->random, 0, (gint32)limit);
}

/* Several locations have one name, every third has a function inlined, and one has no name. */
static void add_location(Maker *maker, guint32 module, guint number, GPtrArray *texts)
{
    TmNames *names = maker->builder->trace->names;
    guint32 location = tm_stacks_location(&maker->builder->trace->stacks, module, 0x100 + number);
    TmSymbol symbols[] = {
        {tm_strings_intern(names->strings, "inlined", -1),
         tm_strings_intern(names->strings, "a.h", -1), 7},
        {tm_strings_printf(names->strings, "f%u", number % 5),
         tm_strings_intern(names->strings, "a.c", -1), number},
    };

    if (number == 0) {
        g_ptr_array_add(texts, g_strdup("app!0x100"));
        return;
    }
    tm_names_set_symbols(names, location, symbols + (number % 3 != 0), number % 3 ? 1 : 2);
    g_ptr_array_add(texts,
                    g_strdup_printf("app!f%u%s", number % 5, number % 3 ? "" : ";app!inlined"));
}

static void add_stacks(Maker *maker)
{
    TmStacks *stacks = &maker->builder->trace->stacks;
    guint32 module = tm_stacks_module(
        stacks, &(TmModule){.name = tm_trace_builder_string(maker->builder, "app")});
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < N_LOCATIONS; i++)
        add_location(maker, module, i, texts);
    tm_vector_push(&maker->stacks, TM_NO_STACK);
    g_ptr_array_add(maker->stack_frames, g_strdup(""));
    for (guint n = 1 + model_below(maker->model, model_below(maker->model, 2) ? 6 : 150); n; n--) {
        guint caller = model_below(maker->model, maker->stacks.len);
        guint location = model_below(maker->model, N_LOCATIONS);
        tm_vector_push(&maker->stacks,
                       tm_stacks_node(stacks, maker->stacks.data[caller], location));
        g_ptr_array_add(maker->stack_frames,
                        g_strconcat(maker->stack_frames->pdata[caller], caller ? ";" : "",
                                    texts->pdata[location], NULL));
    }
}

static void allocate(Maker *maker, guint variety)
{
    static const gint64 sizes[] = {0, 1, 16, 16, 40, 1000, 4096, 70000};
    static const char *const heaps[] = {"malloc", "0x2a0000", "Pool"};
    Model *model = maker->model;
    TmTableBuilder *table = tm_trace_builder_table(maker->builder, TM_TABLE_HEAP);
    guint stack = model_below(model, maker->stacks.len);
    ModelRow row = {
        .process = model_below(model, variety),
        .thread = 7 + model_below(model, MIN(variety, 2)),
        .heap = model_below(model, MIN(variety, 3)),
        .address =
            0xffff800000001000 * model_below(model, 2) + 16 * (guint64)model_below(model, 20),
        .size = model_below(model, 500) ? sizes[model_below(model, G_N_ELEMENTS(sizes))]
                                        : (gint64)5 << 30,
        .start = maker->now,
        .end = TM_TIME_NEVER,
        .freed_by = "",
        .frames = g_strsplit(maker->stack_frames->pdata[stack], ";", -1),
    };
    TmOrigin origin = {row.process, row.thread,
                       .labels[TM_LABEL_HANDLE] =
                           tm_trace_builder_string(maker->builder, heaps[row.heap]),
                       .nested = row.heap == 2};

    tm_table_builder_begin(table, row.start,
                           tm_table_builder_site(table, tm_table_builder_origin(table, &origin),
                                                 maker->stacks.data[stack]),
                           row.size, row.address);
    tm_vector_push(&maker->live, model->rows.len);
    tm_vector_push(&model->events, (ModelEvent){model->rows.len, FALSE, maker->now});
    tm_vector_push(&model->rows, row);
}

static void free_one(Maker *maker, gboolean any_age)
{
    static const char *const reasons[] = {"free", "realloc", "destroy", "exit"};
    Model *model = maker->model;
    guint index = any_age ? model_below(model, maker->live.len) : maker->live.len - 1;
    guint32 row = maker->live.data[index];
    TmFreedBy reason = model_below(model, 4) ? TM_FREED_BY_FREE : model_below(model, 4);

    maker->live.data[index] = maker->live.data[--maker->live.len];
    model->rows.data[row].end = maker->now;
    model->rows.data[row].freed_by = reasons[reason];
    tm_table_builder_end(maker->builder->tables[TM_TABLE_HEAP], maker->now, row, reason);
    tm_vector_push(&model->events, (ModelEvent){row, TRUE, maker->now});
}

/* Phases of growth, churn and decline, so that blocks of one kind and of several both occur. */
static void add_events(Maker *maker, guint n_events, guint variety)
{
    static const guint percent_allocating[] = {100, 55, 50, 50, 50, 30, 0};
    Model *model = maker->model;

    while (model->events.len < n_events) {
        guint percent = percent_allocating[model_below(model, G_N_ELEMENTS(percent_allocating))];
        gboolean any_age = model_below(model, 3) == 0;
        gsize floor = percent == 50 ? maker->live.len : 0;
        for (guint n = 1 + model_below(model, n_events / 3 + 1); n; n--) {
            gboolean predates = maker->now < 0 && model_below(model, 8);
            if (!predates)
                maker->now =
                    MAX(maker->now, 0) + (model_below(model, 3) ? model_below(model, 1000) : 0);
            if (predates || maker->live.len <= floor || model_below(model, 100) < percent)
                allocate(maker, variety);
            else
                free_one(maker, any_age);
        }
    }
}

Model *model_new(guint32 seed, guint n_events)
{
    Model *model = g_new0(Model, 1);
    g_autoptr(TmTraceBuilder) builder = tm_trace_builder_new("model", "model");
    g_autoptr(GPtrArray) stack_frames = g_ptr_array_new_with_free_func(g_free);
    Maker maker = {model, builder, .stack_frames = stack_frames, .now = TM_TIME_BEFORE};

    g_test_message("seed %u", seed);
    model->random = g_rand_new_with_seed(seed);

    guint variety = (guint[]){1, 3, 3, 12}[model_below(model, 4)];
    for (guint process = 0; process < variety; process++)
        tm_trace_builder_process(builder, 100 + process, process % 2 ? "odd" : "even");
    add_stacks(&maker);
    add_events(&maker, n_events, variety);
    model->trace = tm_trace_builder_finish(builder, NULL);
    tm_vector_clear(&maker.stacks);
    tm_vector_clear(&maker.live);
    return model;
}

void model_free(Model *model)
{
    for (gsize i = 0; i < model->rows.len; i++)
        g_strfreev(model->rows.data[i].frames);
    tm_vector_clear(&model->rows);
    tm_vector_clear(&model->events);
    tm_trace_unref(model->trace);
    g_rand_free(model->random);
    g_free(model);
}

/* Often exactly on an event, where an edge is easiest to get wrong. */
static TmTime random_time(const Model *model)
{
    TmTime time =
        model->events.data[model_below(model, model->events.len)].time + model_below(model, 2);

    return MAX(time, 0);
}

TmRange model_next_range(const Model *model, TmRange range)
{
    TmTime step = (range.to - range.from) / 30 + 1;
    TmTime a = random_time(model);
    TmTime b = random_time(model);

    switch (model_below(model, 8)) {
    case 0:
        return tm_trace_range(model->trace);
    case 1:
        return (TmRange){range.from + step, range.to + step};
    case 2:
        return (TmRange){MAX(range.from - step, 0), MAX(range.to - step, 0)};
    case 3:
        return (TmRange){MAX(range.from - step, 0), range.to + step};
    case 4:
        return (TmRange){a, a + model_below(model, 2) * model_below(model, 5000)};
    default:
        return (TmRange){MIN(a, b), MAX(a, b)};
    }
}
