#include "planted.h"

#include <math.h>

#include "sketch.h"

typedef struct {
    TmFindingKind kind;
    char *frame;
    gint64 bytes;
    gint64 count; /* of spikes */
    TmRange range;
} Plant;

typedef struct {
    GRand *random;
    Sketch *sketch;
    TmTableKind table;
    TmTime life;
    gint64 level; /* roughly, what start-up and churn hold */
    gint64 swing; /* roughly, the standard deviation of the churn */
    guint n_functions;
    TM_VECTOR(Plant) plants;
} Program;

static double between(Program *program, double low, double high)
{
    return g_rand_double_range(program->random, low, high);
}

/* Even over the orders of magnitude. */
static gint64 scale(Program *program, double low, double high)
{
    return (gint64)exp(between(program, log(low), log(high)));
}

static gboolean chance(Program *program, double probability)
{
    return between(program, 0, 1) < probability;
}

static TmTime moment(Program *program, double low, double high)
{
    return (TmTime)(between(program, low, high) * (double)program->life);
}

#define MAX_PATHS 6

/* A function with one or several ways to it, which allocates directly or through a wrapper. */
typedef struct {
    char *frame;
    const char *stacks[MAX_PATHS];
    guint32 sites[MAX_PATHS]; /* plus 1; a trace has only the stacks that were used */
    int n_sites;
} Function;

static Function new_function(Program *program)
{
    static const char *const wrappers[] = {
        "",
        "",
        ";xmalloc",
        ";libstdc++.so.6!operator new(unsigned long)",
        ";get_memory",
        ";std::vector<int>::reserve(unsigned long);std::allocator<int>::allocate(unsigned long)",
    };
    const char *wrapper = wrappers[(int)between(program, 0, G_N_ELEMENTS(wrappers))];
    Function function = {g_strdup_printf("app!work%u", program->n_functions++)};

    function.n_sites = chance(program, 0.6) ? 1 : (int)between(program, 2, MAX_PATHS + 1);
    for (int i = 0; i < function.n_sites; i++) {
        g_autofree char *stack = g_strdup_printf(
            "libc.so.6!__libc_start_main;main;loop%d;handler%d;%s%s", (int)between(program, 0, 2),
            i * 3 + (int)between(program, 0, 3), function.frame, wrapper);
        function.stacks[i] = g_intern_string(stack);
    }
    return function;
}

static void allocate(Program *program, Function *function, gint64 size, TmTime from, TmTime to)
{
    int path = g_rand_int_range(program->random, 0, function->n_sites);
    SketchSite site = {program->table, .stack = function->stacks[path]};

    if (!function->sites[path])
        function->sites[path] = sketch_site(program->sketch, site) + 1;
    sketch_block(program->sketch, function->sites[path] - 1, MAX(size, 1), from, to);
}

/* Either never, or as the program tidies up. */
static TmTime final_free(Program *program)
{
    return chance(program, 0.5) ? TM_TIME_NEVER : moment(program, 0.97, 1);
}

static void add_start_up(Program *program)
{
    TmTime end = moment(program, 0.001, 0.06);
    guint32 shared = sketch_site(
        program->sketch, (SketchSite){program->table, .stack = "main;configure;get_memory"});

    sketch_block(program->sketch, shared, 100, 0, end);
    for (gint64 i = scale(program, 2, 12); i > 0; i--) {
        Function function = new_function(program);
        gint64 bytes = scale(program, 50 * KB, 30 * MB);
        gint64 n_blocks = scale(program, 1, 300);
        gboolean is_temporary = chance(program, 0.2);
        TmTime freed = is_temporary ? end : final_free(program);
        for (gint64 j = 0; j < n_blocks; j++)
            allocate(program, &function, bytes / n_blocks, (TmTime)between(program, 0, (double)end),
                     freed);
        program->level += is_temporary ? 0 : bytes;
        g_free(function.frame);
    }
}

/* Blocks of random sizes and lifetimes at a steady rate, of which the last are never freed. */
static void add_churn(Program *program, Function *function, gint64 typical_size)
{
    gint64 n_blocks = scale(program, 2000, 12000);
    double n_live = (double)scale(program, 1, (double)n_blocks * 2) / 100;
    double variety = between(program, 0, 0.7);

    for (gint64 i = 0; i < n_blocks; i++) {
        TmTime from = moment(program, 0, 1);
        double lifetime = -log(between(program, 1e-9, 1)) * n_live / (double)n_blocks;
        double size = (double)typical_size * exp(variety * between(program, -1.7, 1.7));
        allocate(program, function, (gint64)size, from,
                 from + (TmTime)(lifetime * (double)program->life));
    }
    program->level += (gint64)(n_live * (double)typical_size);
    program->swing =
        (gint64)hypot((double)program->swing, sqrt(n_live + 1) * (double)typical_size * 1.3);
}

/* Threads that come and stay, and an allocator that grows under whichever call ran out of room. */
static void add_runtime_commits(Program *program)
{
    guint32 stacks =
        sketch_site(program->sketch, (SketchSite){TM_TABLE_COMMIT, 0, "stack", "main;spawn"});
    guint32 arenas = sketch_site(program->sketch,
                                 (SketchSite){TM_TABLE_COMMIT, 0, "allocator", "main;innocent"});

    for (gint64 i = scale(program, 1, 20); i > 0; i--)
        sketch_block(program->sketch, stacks, 8 * MB, moment(program, 0, 1), TM_TIME_NEVER);
    for (int i = 0; i < 30 && program->table == TM_TABLE_HEAP; i++)
        sketch_block(program->sketch, arenas, program->level / 30 + 1, moment(program, 0, 1),
                     TM_TIME_NEVER);
}

/* A rise that a person would see in the graph. */
static gint64 visible_size(Program *program, double share_of_level)
{
    double least =
        MAX(MAX((double)program->level * share_of_level, 10.0 * (double)program->swing), 1.1 * MB);

    return scale(program, least, least * 10);
}

/* Allocates `bytes` in one block or many, during `rise`. Returns exactly how many. */
static gint64 add_burst(Program *program, Function *function, gint64 bytes, gint64 n_blocks,
                        TmRange rise, TmTime freed)
{
    for (gint64 i = 0; i < n_blocks; i++)
        allocate(program, function, bytes / n_blocks,
                 rise.from + (rise.to - rise.from) * i / n_blocks, freed);
    return bytes / n_blocks * n_blocks;
}

static void plant_step(Program *program)
{
    Function function = new_function(program);
    TmTime at = moment(program, 0.15, 0.8);
    TmRange rise = {at, at + moment(program, 0, 0.03) + 1};
    gint64 bytes = add_burst(program, &function, visible_size(program, 0.05),
                             scale(program, 1, 2000), rise, final_free(program));

    tm_vector_push(&program->plants, (Plant){TM_FINDING_STEP, function.frame, bytes, 1, rise});
    program->level += bytes;
}

static void plant_spikes(Program *program)
{
    Function function = new_function(program);
    Plant plant = {TM_FINDING_SPIKE, function.frame, 0, scale(program, 1, 30)};
    gint64 bytes = visible_size(program, 0.1);
    gint64 n_blocks = scale(program, 1, 300);
    TmTime period = program->life * 8 / 10 / plant.count;
    TmTime length = scale(program, (double)period / 10000, (double)period / 5);

    for (gint64 i = 0; i < plant.count; i++) {
        TmTime at =
            program->life * 15 / 100 + period * i + (TmTime)between(program, 0, (double)period / 2);
        plant.bytes = add_burst(program, &function, bytes, n_blocks, (TmRange){at, at + length / 2},
                                at + length);
        plant.range = (TmRange){i ? plant.range.from : at, at + length};
    }
    tm_vector_push(&program->plants, plant);
}

/* A leak of any size, at times from a function that frees most of its blocks; or a large pile
 * that is freed in the end. */
static void plant_growth(Program *program)
{
    Function function = new_function(program);
    TmTime freed = chance(program, 0.7) ? TM_TIME_NEVER : moment(program, 0.97, 1);
    gint64 n_blocks = scale(program, 100, 5000);
    gint64 bytes =
        freed == TM_TIME_NEVER ? scale(program, 30 * KB, 50 * MB) : visible_size(program, 0.2);
    TmRange range = {chance(program, 0.6) ? 0 : moment(program, 0, 0.5), MIN(freed, program->life)};

    for (gint64 i = 0; i < n_blocks; i++)
        allocate(program, &function, bytes / n_blocks,
                 (TmTime)between(program, (double)range.from, (double)range.to), freed);
    if (chance(program, 0.3))
        add_churn(program, &function, MIN(bytes / n_blocks, 1 * KB));
    tm_vector_push(&program->plants, (Plant){TM_FINDING_GROWTH, function.frame,
                                             bytes / n_blocks * n_blocks, 0, range});
    program->level += bytes;
}

/* Too late to be a step. */
static void plant_never_freed(Program *program)
{
    Function function = new_function(program);
    TmRange rise = {moment(program, 0.92, 0.95), moment(program, 0.95, 1)};
    gint64 bytes = add_burst(program, &function, visible_size(program, 0.05),
                             scale(program, 1, 500), rise, TM_TIME_NEVER);

    tm_vector_push(&program->plants,
                   (Plant){TM_FINDING_NEVER_FREED, function.frame, bytes, 0, rise});
}

static TmTrace *run_program(Program *program, gboolean is_clean)
{
    static void (*const planters[])(Program *) = {plant_growth, plant_step, plant_spikes,
                                                  plant_never_freed};

    program->life = scale(program, 2 * TM_SECOND, 600 * TM_SECOND);
    program->table = (TmTableKind)between(program, 0, TM_TABLE_POOL + 1);
    program->sketch = sketch_new(program->life, chance(program, 0.3) ? 10 * TM_MILLISECOND : 1, 0);
    sketch_process(program->sketch, "app", 0, TM_TIME_NEVER);
    add_start_up(program);
    for (gint64 i = scale(program, 2, 7); i > 0; i--) {
        Function function = new_function(program);
        add_churn(program, &function, scale(program, 16, 2 * MB));
        g_free(function.frame);
    }
    add_runtime_commits(program);
    while (!is_clean && !program->plants.len)
        for (guint i = 0; i < G_N_ELEMENTS(planters); i++)
            if (chance(program, 0.5))
                planters[i](program);
    return sketch_finish(program->sketch);
}

static gboolean is_right(const Program *program, const Plant *plant, const TmFinding *finding)
{
    TmTime slack = program->life / 8;

    return finding->table == program->table && finding->kind == plant->kind &&
           ABS(finding->bytes - plant->bytes) <= plant->bytes / 5 &&
           (plant->kind != TM_FINDING_SPIKE || finding->count == plant->count) &&
           ABS(finding->range.from - plant->range.from) < slack &&
           ABS(finding->range.to - plant->range.to) < slack;
}

void planted_score(guint32 seed, gboolean is_clean, Score *score, GString *log)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed * 2 + is_clean);
    Program program = {random};
    g_autoptr(TmTrace) trace = run_program(&program, is_clean);
    g_autoptr(TmFindings) findings = tm_findings_new(trace, NULL, NULL);
    g_autofree gboolean *is_planted = g_new0(gboolean, findings->items.len + 1);

    for (gsize p = 0; p < program.plants.len; p++) {
        const Plant *plant = &program.plants.data[p];
        gboolean found = FALSE;
        for (gsize i = 0; i < findings->items.len; i++) {
            gboolean has_frame = g_strcmp0(findings->items.data[i].frame, plant->frame) == 0;
            is_planted[i] |= has_frame;
            found |= has_frame && is_right(&program, plant, &findings->items.data[i]);
        }
        score->planted[plant->kind]++;
        score->found[plant->kind] += found;
        if (!found) {
            g_string_append_printf(
                log, "seed %u: missed %s in %s: %.2f MB (%d), %.2f s to %.2f s of %.2f s\n", seed,
                tm_finding_kind_name(plant->kind), plant->frame, (double)plant->bytes / MB,
                (int)plant->count, (double)plant->range.from / TM_SECOND,
                (double)plant->range.to / TM_SECOND, (double)program.life / TM_SECOND);
            for (gsize i = 0; i < findings->items.len; i++)
                g_string_append_printf(log, "    %s: %s\n", findings->items.data[i].title,
                                       findings->items.data[i].sentence);
        }
        g_free(plant->frame);
    }
    for (gsize i = 0; i < findings->items.len; i++) {
        const TmFinding *finding = &findings->items.data[i];
        if (!is_planted[i] && finding->kind != TM_FINDING_PEAK) {
            score->n_false++;
            g_string_append_printf(log, "seed %u: false, in %.2f s: %s: %s\n", seed,
                                   (double)program.life / TM_SECOND, finding->title,
                                   finding->sentence);
        }
    }
    tm_vector_clear(&program.plants);
}
