#include <string.h>

#include "analysis/pivot.h"
#include "findings/suppressions.h"
#include "findings/wrappers.h"
#include "planted.h"
#include "sketch.h"

#define LIFE (100 * TM_SECOND)
#define NEVER TM_TIME_NEVER

static TmTime at(double seconds)
{
    return (TmTime)(seconds * TM_SECOND);
}

static guint32 heap_site(Sketch *sketch, const char *stack)
{
    return sketch_site(sketch, (SketchSite){TM_TABLE_HEAP, .stack = stack});
}

/* A program that starts up with 8 MB, which it never frees, and then works at a level. */
static Sketch *level_program(void)
{
    Sketch *sketch = sketch_new(LIFE, 1, 0);

    sketch_process(sketch, "app", 0, NEVER);
    sketch_block(sketch, heap_site(sketch, "main;start;get_buffer"), 8 * MB, 1, NEVER);

    guint32 churn = heap_site(sketch, "main;serve;get_buffer");
    for (int i = 0; i < 1000; i++)
        sketch_block(sketch, churn, 50 * KB, at(i * 0.1), at(i * 0.1 + 1));
    return sketch;
}

static void leak(Sketch *sketch, guint32 site, gint64 size)
{
    for (int i = 0; i < 200; i++)
        sketch_block(sketch, site, size, at(i * 0.5 + 0.1), NEVER);
}

/* Checks "kind frame bytes" of each finding but the peaks, and that its view shows those bytes. */
static void expect(Sketch *sketch, const char *expected)
{
    g_autoptr(TmTrace) trace = sketch_finish(sketch);
    g_autoptr(TmFindings) findings = tm_findings_new(trace, NULL, NULL);
    g_autoptr(GString) actual = g_string_new("");

    for (gsize i = 0; i < findings->items.len; i++) {
        const TmFinding *finding = &findings->items.data[i];
        if (finding->kind == TM_FINDING_PEAK)
            continue;
        g_string_append_printf(actual, "%s%s %s ", actual->len ? ", " : "",
                               tm_finding_kind_name(finding->kind),
                               finding->frame ? finding->frame : "-");
        tm_append_bytes(actual, finding->bytes);

        g_autoptr(TmPivot) pivot =
            tm_pivot_new(trace, &finding->view, tm_trace_range(trace), NULL, NULL);
        tm_pivot_set_range(pivot, finding->zoom);
        TmGroup root = tm_pivot_root(pivot);
        TmTotals totals = tm_pivot_totals(pivot, &root);
        if (finding->kind == TM_FINDING_SPIKE)
            g_assert_cmpint(totals.size, ==, finding->bytes * finding->count);
        else if (finding->kind == TM_FINDING_NEVER_FREED)
            g_assert_cmpint(totals.size, ==, finding->bytes);
        else
            g_assert_cmpint(totals.impacting_size, ==, finding->bytes);
    }
    g_assert_cmpstr(actual->str, ==, expected);
}

static void test_level_program_is_silent(void)
{
    expect(level_program(), "");
}

static void test_two_leaks_behind_one_wrapper(void)
{
    Sketch *sketch = level_program();

    leak(sketch, heap_site(sketch, "main;loop;parse;get_buffer"), 2 * KB);
    leak(sketch, heap_site(sketch, "main;loop;print;get_buffer"), 1 * KB);
    expect(sketch, "growth app!parse 400 KB, growth app!print 200 KB");
}

static void test_leak_with_many_callers(void)
{
    Sketch *sketch = level_program();

    for (int i = 0; i < 5; i++) {
        g_autofree char *stack = g_strdup_printf("main;handler%d;log_line;xmalloc", i);
        leak(sketch, heap_site(sketch, stack), 1 * KB);
    }
    expect(sketch, "growth app!log_line 1000 KB");
}

static void test_step_of_several_callees(void)
{
    Sketch *sketch = level_program();

    sketch_block(sketch, heap_site(sketch, "main;load;read_text"), 3 * MB, at(40), NEVER);
    sketch_block(sketch, heap_site(sketch, "main;load;read_images"), 4 * MB, at(40.1), NEVER);
    expect(sketch, "step app!load 7 MB");
}

static void test_changing_hands_is_no_step(void)
{
    Sketch *sketch = level_program();

    sketch_block(sketch, heap_site(sketch, "main;old"), 5 * MB, 1, at(50));
    sketch_block(sketch, heap_site(sketch, "main;new"), 5 * MB, at(50), at(99));
    expect(sketch, "");
}

static void test_spike_of_a_nanosecond(void)
{
    Sketch *sketch = level_program();
    guint32 site = heap_site(sketch, "main;flush;operator new(unsigned long)");

    for (int i = 1; i <= 3; i++)
        sketch_block(sketch, site, 6 * MB, at(i * 25.05), at(i * 25.05) + 1);
    expect(sketch, "spike app!flush 6 MB");
}

static void test_allocator_is_explained_by_the_heap(void)
{
    Sketch *sketch = level_program();

    leak(sketch, heap_site(sketch, "main;cache"), 512 * KB);
    leak(sketch, sketch_site(sketch, (SketchSite){TM_TABLE_COMMIT, 0, "allocator", "main;serve"}),
         512 * KB);
    leak(sketch, sketch_site(sketch, (SketchSite){TM_TABLE_COMMIT, 0, "stack", "main;spawn"}),
         8 * MB);
    expect(sketch, "growth app!cache 100 MB");
}

static void test_unexplained_allocator_blames_no_stack(void)
{
    Sketch *sketch = level_program();

    leak(sketch, sketch_site(sketch, (SketchSite){TM_TABLE_COMMIT, 0, "allocator", "main;serve"}),
         512 * KB);
    expect(sketch, "growth - 100 MB");
}

static void test_private_allocator_takes_the_blame(void)
{
    Sketch *sketch = level_program();

    for (int i = 0; i < 5; i++) {
        g_autofree char *stack = g_strdup_printf("main;unlucky%d;arena_alloc", i);
        sketch_block(sketch, sketch_site(sketch, (SketchSite){TM_TABLE_COMMIT, .stack = stack}), MB,
                     i ? 1 : at(50), NEVER);
    }
    expect(sketch, "step app!arena_alloc 1 MB");
}

static void test_custom_heap_counts_once(void)
{
    Sketch *sketch = level_program();
    guint32 chunks = heap_site(sketch, "main;spawn;add_chunk");
    guint32 objects = sketch_site(sketch, (SketchSite){TM_TABLE_HEAP, 0, "pool", "main;spawn"});

    for (guint64 i = 0; i < 200; i++) {
        if (i % 4 == 0)
            sketch_block_at(sketch, chunks, 64 * KB, at((double)i * 0.5), NEVER, (i + 4) << 14);
        sketch_block_at(sketch, objects, 16 * KB, at((double)i * 0.5 + 0.1), NEVER, (i + 4) << 14);
    }
    expect(sketch, "growth app!spawn 3.12 MB");
}

static void test_pool_without_stacks_goes_by_tag(void)
{
    Sketch *sketch = level_program();

    leak(sketch, sketch_site(sketch, (SketchSite){TM_TABLE_POOL, 0, "Leak", ""}), 4 * KB);
    sketch_block(sketch, sketch_site(sketch, (SketchSite){TM_TABLE_POOL, 0, "Good", ""}), MB,
                 at(50), at(51));
    expect(sketch, "spike - 1 MB, growth - 800 KB");
}

static void test_children_that_exit_are_gathered(void)
{
    Sketch *sketch = level_program();

    for (int i = 0; i < 5; i++) {
        guint32 child = sketch_process(sketch, "cc", at(10 + i), at(10.01 + i));
        guint32 site =
            sketch_site(sketch, (SketchSite){TM_TABLE_HEAP, child, .stack = "main;intern"});
        sketch_block(sketch, site, 1 * MB, at(10.005 + i), NEVER);
    }
    expect(sketch, "never-freed app!intern 5 MB");
}

static void test_peak_names_parts_of_five_percent(void)
{
    Sketch *sketch = sketch_new(LIFE, 1, 0);

    sketch_process(sketch, "app", 0, NEVER);
    sketch_block(sketch, heap_site(sketch, "main;large"), 90 * MB + 1, 0, NEVER);
    sketch_block(sketch, heap_site(sketch, "main;enough"), 5 * MB, 0, NEVER);
    sketch_block(sketch, heap_site(sketch, "main;slight"), 5 * MB - 1, 0, NEVER);
    sketch_block(sketch, sketch_site(sketch, (SketchSite){TM_TABLE_HEAP, 0, "pool", "main;carve"}),
                 80 * MB, 1, 2);

    g_autoptr(TmTrace) trace = sketch_finish(sketch);
    g_autoptr(TmFindings) findings = tm_findings_new(trace, NULL, NULL);
    const TmFinding *peak = findings->items.data;
    g_assert_cmpint(peak->kind, ==, TM_FINDING_PEAK);
    g_assert_cmpint(peak->bytes, ==, 100 * MB);
    g_assert_cmpuint(peak->parts.len, ==, 2);
    g_assert_cmpstr(peak->parts.data[1].name, ==, "app!enough");
}

static void test_cancel(void)
{
    g_autoptr(TmTrace) trace = sketch_finish(level_program());
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_autoptr(GError) error = NULL;

    g_cancellable_cancel(cancellable);
    g_assert_null(tm_findings_new(trace, cancellable, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

static void test_detection_rates(void)
{
    g_autoptr(GString) log = g_string_new("");
    Score planted = {};
    Score clean = {};
    guint n_planted = 0;
    guint n_found = 0;

    for (guint32 seed = 5000; seed < 5100; seed++) {
        planted_score(seed, FALSE, &planted, log);
        planted_score(seed, TRUE, &clean, log);
    }
    for (guint kind = 0; kind < N_KINDS; kind++) {
        n_planted += planted.planted[kind];
        n_found += planted.found[kind];
    }
    g_test_message("%s", log->str);
    g_assert_cmpuint(n_found * 100, >=, n_planted * 95);
    g_assert_cmpuint(clean.n_false, <=, 10);
}

/* Times, sizes and processes that no program would give; sanitizers watch for the rest. */
static void test_wild_traces(void)
{
    static const char *const stacks[] = {"",     "malloc", "a;a;a;a", "a;b;a;b;malloc",
                                         "main", "main;b"};

    for (guint32 seed = 0; seed < 300; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        TmTime unit = (TmTime)1 << g_rand_int_range(random, 0, 54);
        Sketch *sketch = sketch_new(100 * unit, 1, 0);
        sketch_process(sketch, "a", TM_TIME_BEFORE, NEVER);
        sketch_process(sketch, "b", 90 * unit, 100 * unit);
        for (int i = g_rand_int_range(random, 0, 120); i > 0; i--) {
            SketchSite site = {g_rand_int_range(random, 0, 3), g_rand_int_range(random, 0, 2),
                               g_rand_boolean(random) ? NULL : "allocator", stacks[i % 6]};
            TmTime from = MAX(g_rand_int_range(random, -5, 100) * unit, TM_TIME_BEFORE);
            sketch_block(sketch, sketch_site(sketch, site),
                         (gint64)1 << g_rand_int_range(random, 0, 20 + (int)seed % 43), from,
                         from + g_rand_int_range(random, 0, 100) * unit);
        }

        g_autoptr(TmTrace) trace = sketch_finish(sketch);
        g_autoptr(TmFindings) findings = tm_findings_new(trace, NULL, NULL);
        for (gsize i = 0; i < findings->items.len; i++) {
            const TmFinding *finding = &findings->items.data[i];
            g_assert_cmpint(finding->bytes, >, 0);
            g_assert_cmpint(finding->bytes, <=, findings->items.data[i ? i - 1 : 0].bytes);
            g_assert_cmpint(finding->zoom.from, <=, finding->range.from);
            g_assert_cmpint(finding->range.from, <, finding->range.to);
            g_assert_cmpint(finding->range.to, <=, finding->zoom.to);
        }
    }
}

static void test_wrapper_names(void)
{
    static const char *const wrappers[] = {
        "g_malloc0",
        "xstrdup",
        "operator new[](unsigned long)",
        "MemoryPool<Foo, 8ul>::allocate",
        "void std::vector<int>::_M_realloc_insert<int>(int&&)",
        "(anonymous namespace)::checked_alloc(int)",
        "<alloc::vec::Vec<T> as core::clone::Clone>::clone",
    };
    static const char *const others[] = {
        "allocate_cache",
        "parse(std::allocator<char>)",
        "std::string Parser::read<std::string>()",
        "(anonymous namespace)::load(int)",
        "<app::Tree as core::clone::Clone>::clone",
        "0x1234",
    };

    for (guint i = 0; i < G_N_ELEMENTS(wrappers); i++)
        g_assert_true(tm_frame_is_wrapper("app", wrappers[i]));
    for (guint i = 0; i < G_N_ELEMENTS(others); i++)
        g_assert_false(tm_frame_is_wrapper("app", others[i]));
    g_assert_true(tm_frame_is_wrapper("KernelBase.dll", "0x1234"));
}

static char *random_text(GRand *random, const char *alphabet)
{
    char *text = g_malloc0(8);

    for (int i = g_rand_int_range(random, 1, 7); i-- > 0;)
        text[i] = alphabet[g_rand_int_range(random, 0, (int)strlen(alphabet))];
    return text;
}

static void test_patterns_against_regex(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int i = 0; i < 4000; i++) {
        g_autofree char *middle = random_text(random, "aab*");
        g_autofree char *text = random_text(random, "ab");
        g_autofree char *pattern = g_strconcat(i & 1 ? "^" : "", middle, i & 2 ? "$" : "", NULL);
        g_autoptr(GString) regex = g_string_new(pattern);
        g_string_replace(regex, "*", ".*", 0);
        g_assert_cmpint(tm_suppression_matches(pattern, text), ==,
                        g_regex_match_simple(regex->str, text, 0, 0));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/findings/level-program-is-silent", test_level_program_is_silent);
    g_test_add_func("/findings/two-leaks-behind-one-wrapper", test_two_leaks_behind_one_wrapper);
    g_test_add_func("/findings/leak-with-many-callers", test_leak_with_many_callers);
    g_test_add_func("/findings/step-of-several-callees", test_step_of_several_callees);
    g_test_add_func("/findings/changing-hands-is-no-step", test_changing_hands_is_no_step);
    g_test_add_func("/findings/spike-of-a-nanosecond", test_spike_of_a_nanosecond);
    g_test_add_func("/findings/allocator-is-explained-by-the-heap",
                    test_allocator_is_explained_by_the_heap);
    g_test_add_func("/findings/unexplained-allocator-blames-no-stack",
                    test_unexplained_allocator_blames_no_stack);
    g_test_add_func("/findings/private-allocator-takes-the-blame",
                    test_private_allocator_takes_the_blame);
    g_test_add_func("/findings/custom-heap-counts-once", test_custom_heap_counts_once);
    g_test_add_func("/findings/pool-without-stacks-goes-by-tag",
                    test_pool_without_stacks_goes_by_tag);
    g_test_add_func("/findings/children-that-exit-are-gathered",
                    test_children_that_exit_are_gathered);
    g_test_add_func("/findings/peak-names-parts-of-five-percent",
                    test_peak_names_parts_of_five_percent);
    g_test_add_func("/findings/cancel", test_cancel);
    g_test_add_func("/findings/detection-rates", test_detection_rates);
    g_test_add_func("/findings/wild-traces", test_wild_traces);
    g_test_add_func("/findings/wrapper-names", test_wrapper_names);
    g_test_add_func("/findings/patterns-against-regex", test_patterns_against_regex);
    return g_test_run();
}
