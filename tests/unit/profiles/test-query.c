#include "formats/profiles/query.h"

static TmFilter *parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    TmFilter *filter;

    tm_query_text_parse(text, TM_TABLE_HEAP, &filter, &error);
    g_assert_no_error(error);
    return filter;
}

static void test_spellings(void)
{
    static const char *const cases[][2] = {
        {" \t\n", ""},
        {"Size:>2MB", "[Size]:>\"2MB\""},
        {"size : >= 2 mb or Size:<1 not pid:4",
         "[Size]:>=\"2 mb\" OR ([Size]:<\"1\" AND NOT [Process Id]:=\"4\")"},
        {"[ImpactingType]:=Impacting [Process]:<>\"Idle (0)\"",
         "[Impacting Type]:=\"Impacting\" AND [Process]:<>\"Idle (0)\""},
        {"impacting-type:=“Transient”", "[Impacting Type]:=\"Transient\""},
        {"NOT(Module:~<a OR Module:~>b)AND Function:*\"x.*\"",
         "NOT ([Module]:~<\"a\" OR [Module]:~>\"b\") AND [Function]:*\"x.*\""},
        {"Stack:~!main", "NOT [Stack]:~=\"main\""},
        {"Stack:main", "[Stack]:~=\"main\""},
        {"Source:=\"C:\\a \"\"b\"\"\\\"", "[Source]:=\"C:\\a \"\"b\"\"\\\""},
        {"[Series Name]:=Handle", "[Series Name]:=\"Handle\""},
        {"[Freed By]:=\"\"", "[Freed By]:=\"\""},
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(TmFilter) filter = parse(cases[i][0]);
        g_autofree char *printed = tm_query_text_print(filter, TM_TABLE_HEAP);
        g_assert_cmpstr(printed, ==, cases[i][1]);
    }
}

static void test_errors(void)
{
    g_autofree char *deep = g_strnfill(100000, '(');
    const char *const cases[][2] = {
        {"Size>2", "at character 5: expected “:”*"},
        {"Size:>", "at character 7: expected a value"},
        {"Size:>big", "at character 7: “big” is not a size*"},
        {"Size:>1,5MB", "*ambiguous*"},
        {"Size:~=4", "*holds numbers*"},
        {"Size:==4", "*expected one of*"},
        {"Size:>1 AND", "at character 12: expected a term*"},
        {"Size:>1 OR [Colour]:=red", "at character 13: *no column “Colour”*"},
        {"(Size:>1", "*expected “)”"},
        {"Size:>1)", "*none is open"},
        {"[Size:>1", "*expected “]”"},
        {"Module:=\"é", "*a closing quote"},
        {"Module:*\"(\"", "*regular expression*"},
        {deep, "*200 levels of nesting"},
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        TmFilter *filter;
        g_assert_false(tm_query_text_parse(cases[i][0], TM_TABLE_HEAP, &filter, &error));
        g_assert_null(filter);
        g_assert_error(error, TM_ERROR, TM_ERROR_USAGE);
        if (!g_pattern_match_simple(cases[i][1], error->message))
            g_assert_cmpstr(error->message, ==, cases[i][1]);
    }
}

static TmFilter *random_filter(GRand *random, guint depth)
{
    static const char *const pieces[] = {"\"", " ", "OR", ")", "[", "\\", "”", "a;", "=", "<"};
    int kind = depth ? g_rand_int_range(random, 0, 4) : 0;

    if (kind == TM_FILTER_NOT)
        return tm_filter_not(random_filter(random, depth - 1));
    if (kind != TM_FILTER_TERM) {
        TmFilter *first = random_filter(random, depth - 1);
        return (kind == TM_FILTER_OR ? tm_filter_or
                                     : tm_filter_and)(first, random_filter(random, depth - 1));
    }

    g_autoptr(GString) text = g_string_new(NULL);
    while (g_rand_int_range(random, 0, 4))
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);

    TmColumn column = g_rand_boolean(random) ? TM_COLUMN_STACK : TM_COLUMN_PROCESS_NAME;
    return tm_filter_term(column, g_rand_int_range(random, 0, TM_MATCHES), text->str,
                          TM_CASE_IGNORED, NULL);
}

static void assert_same(const TmFilter *a, const TmFilter *b)
{
    g_assert_cmpint(a->kind, ==, b->kind);
    g_assert_cmpint(a->column, ==, b->column);
    g_assert_cmpint(a->op, ==, b->op);
    g_assert_cmpstr(a->text, ==, b->text);
    for (guint i = 0; a->operands && i < a->operands->len; i++) {
        g_assert_cmpuint(a->operands->len, ==, b->operands->len);
        assert_same(a->operands->pdata[i], b->operands->pdata[i]);
    }
}

static void test_round_trip(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);

    for (guint i = 0; i < 2000; i++) {
        g_autoptr(TmFilter) filter = random_filter(random, 4);
        g_autofree char *text = tm_query_text_print(filter, TM_TABLE_HEAP);
        g_autoptr(TmFilter) parsed = parse(text);
        assert_same(filter, parsed);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/query/spellings", test_spellings);
    g_test_add_func("/query/errors", test_errors);
    g_test_add_func("/query/round-trip", test_round_trip);
    return g_test_run();
}
