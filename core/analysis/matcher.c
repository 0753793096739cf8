#include "analysis/matcher-private.h"

#include <string.h>

static gboolean equals_name(const TmFilter *term, TmColumn column, const char *text, gboolean exact)
{
    TmFilter equality = {.op = TM_EQUAL, .text = term->text, .letter_case = term->letter_case};
    const char *pid = column == TM_COLUMN_PROCESS ? g_strrstr(text, " (") : NULL;
    g_autofree char *name = pid ? g_strndup(text, pid - text) : NULL;

    return tm_term_matches_text(&equality, text, exact) ||
           (name && tm_term_matches_text(&equality, name, exact));
}

gboolean tm_term_matches_name(const TmFilter *term, TmColumn column, const char *text,
                              gboolean exact)
{
    if (term->op > TM_NOT_EQUAL)
        return tm_term_matches_text(term, text, exact);
    return equals_name(term, column, text, exact) == (term->op == TM_EQUAL);
}

/* TM_NOT_EQUAL is tested as TM_EQUAL here, and turned around by the caller. */
static void test_texts(const TmFilter *term, TmColumn column, const TmStrings *texts,
                       TmBytes *results)
{
    gboolean any = FALSE;

    tm_vector_resize(results, tm_strings_count(texts));
    for (int exact = TRUE; exact >= (term->letter_case != TM_CASE_PREFERRED) && !any; exact--) {
        for (guint32 id = 0; id < results->len; id++) {
            results->data[id] = tm_term_matches_name(term, column, tm_strings_get(texts, id),
                                                     exact) != (term->op == TM_NOT_EQUAL);
            any |= results->data[id];
        }
    }
}

static void test_each_frame(const TmFilter *term, const TmTree *tree, guint8 *results)
{
    g_auto(TmBytes) by_label = {};

    test_texts(term, term->column, tree->labels, &by_label);
    for (guint32 node = 1; node < tm_tree_n_nodes(tree); node++)
        results[node] = by_label.data[tree->label.data[node]] | results[tree->parent.data[node]];
    results[0] = !*term->text;
}

static void test_run_of_frames(const TmFilter *term, const TmTree *tree, guint8 *results)
{
    g_auto(GStrv) frames = g_strsplit(term->text, ";", -1);
    g_auto(TmIds) run = {};
    gboolean from_root = term->op != TM_CONTAINS && term->op != TM_ENDS_WITH;
    gboolean goes_on = term->op == TM_CONTAINS || term->op == TM_STARTS_WITH;

    for (char **frame = frames; *frame; frame++)
        if (**frame)
            tm_vector_push(&run, tm_strings_find(tree->labels, *frame));
    for (guint32 node = 0; node < tm_tree_n_nodes(tree); node++) {
        guint32 at = node;
        gsize left = run.len;
        for (; left && at && tree->label.data[at] == run.data[left - 1]; left--)
            at = tree->parent.data[at];
        results[node] =
            (!left && !(from_root && at)) || (goes_on && results[tree->parent.data[node]]);
    }
}

static void test_values(TmMatcher *matcher)
{
    const TmFilter *term = matcher->term;
    const TmTree *tree = tm_cells_tree(matcher->cells, matcher->column);

    if (!tree) {
        test_texts(term, matcher->column, tm_cells_texts(matcher->cells, matcher->column),
                   &matcher->by_value);
    } else {
        tm_vector_resize(&matcher->by_value, tm_tree_n_nodes(tree));
        if (strchr(term->text, ';') && term->op != TM_MATCHES)
            test_run_of_frames(term, tree, matcher->by_value.data);
        else
            test_each_frame(term, tree, matcher->by_value.data);
    }
    for (gsize i = 0; term->op == TM_NOT_EQUAL && i < matcher->by_value.len; i++)
        matcher->by_value.data[i] ^= 1;
}

static TmMatcher *new_operation(TmFilterKind kind)
{
    TmMatcher *matcher = g_new0(TmMatcher, 1);

    matcher->kind = kind;
    return matcher;
}

static void add_operand(TmMatcher *matcher, TmMatcher *operand)
{
    tm_vector_push(&matcher->operands, operand);
    matcher->dependences |= operand->dependences;
    matcher->varies_by_kind |= operand->varies_by_kind;
}

static TmMatcher *new_term(const TmFilter *term, TmColumn column, TmTableKind table, TmCells *cells)
{
    const TmColumnInfo *info = tm_column_info(column);
    TmMatcher *matcher = g_new(TmMatcher, 1);

    *matcher = (TmMatcher){
        .kind = TM_FILTER_TERM,
        .dependences = 1U << MIN(info->depends, TM_BY_ROW),
        .term = term,
        .cells = cells,
        .column = column,
        .varies_by_kind = info->depends == TM_BY_KIND || column == TM_COLUMN_IMPACTING_SIZE,
    };
    tm_cells_prepare(cells, column);
    if (term->sites && term->sites_table == tm_cells_trace(cells)->tables[table]->serial) {
        matcher->by_site = g_bytes_get_data(term->sites, NULL);
        matcher->dependences = 1U << TM_BY_SITE;
    } else if (info->type <= TM_VALUE_TREE) {
        test_values(matcher);
    }
    return matcher;
}

/* A term about lines keeps a row if it holds for any of the lines above that row. */
static TmMatcher *new_line_term(const TmFilter *term, const TmView *view, TmCells *cells)
{
    TmMatcher *any = new_operation(TM_FILTER_OR);

    for (guint level = 0; level < view->keys.len; level++) {
        TmColumn key = view->keys.items[level];
        if (term->column == TM_COLUMN_LINE_NAME) {
            if (tm_column_info(key)->type <= TM_VALUE_TREE)
                add_operand(any, new_term(term, key, view->table, cells));
        } else if (term->column == TM_COLUMN_SERIES_DEPTH
                       ? tm_term_matches_number(term, level + 1)
                       : tm_term_matches_text(term, tm_column_title(key, view->table), FALSE)) {
            add_operand(any, new_operation(TM_FILTER_AND));
        }
    }
    return any;
}

TmMatcher *tm_matcher_new(const TmFilter *filter, const TmView *view, TmCells *cells)
{
    if (!filter)
        return NULL;
    if (filter->kind == TM_FILTER_TERM)
        return filter->column >= TM_COLUMN_LINE_NAME
                   ? new_line_term(filter, view, cells)
                   : new_term(filter, filter->column, view->table, cells);

    TmMatcher *matcher = new_operation(filter->kind);
    for (guint i = 0; i < filter->operands->len; i++)
        add_operand(matcher, tm_matcher_new(filter->operands->pdata[i], view, cells));
    return matcher;
}

void tm_matcher_free(TmMatcher *matcher)
{
    for (gsize i = 0; i < matcher->operands.len; i++)
        tm_matcher_free(matcher->operands.data[i]);
    tm_vector_clear(&matcher->operands);
    tm_vector_clear(&matcher->by_value);
    for (TmKind kind = 0; kind < TM_N_KINDS; kind++)
        g_clear_pointer(&matcher->row_tests[kind], tm_row_test_free);
    g_free(matcher);
}

gboolean tm_matcher_depends(const TmMatcher *matcher, TmDependence dependence)
{
    return matcher && matcher->dependences >> dependence & 1;
}

TmKinds tm_matcher_kinds(const TmMatcher *matcher, TmSubject subject)
{
    TmKinds kinds = 0;

    if (!matcher || matcher->aside)
        return matcher ? matcher->aside : TM_ALL_KINDS;
    switch (matcher->kind) {
    case TM_FILTER_TERM:
        if (!matcher->varies_by_kind)
            return tm_term_holds(matcher, subject) * TM_ALL_KINDS;
        for (subject.kind = 0; subject.kind < TM_N_KINDS; subject.kind++)
            kinds |= tm_term_holds(matcher, subject) << subject.kind;
        return kinds;
    case TM_FILTER_NOT:
        return tm_matcher_kinds(matcher->operands.data[0], subject) ^ TM_ALL_KINDS;
    case TM_FILTER_AND:
        kinds = TM_ALL_KINDS;
        for (gsize i = 0; kinds && i < matcher->operands.len; i++)
            kinds &= tm_matcher_kinds(matcher->operands.data[i], subject);
        return kinds;
    default:
        for (gsize i = 0; kinds != TM_ALL_KINDS && i < matcher->operands.len; i++)
            kinds |= tm_matcher_kinds(matcher->operands.data[i], subject);
        return kinds;
    }
}

gboolean tm_matcher_picks_heap(const TmMatcher *matcher, TmSubject subject)
{
    if (!matcher || matcher->kind == TM_FILTER_NOT)
        return FALSE;
    for (gsize i = 0; i < matcher->operands.len; i++)
        if (tm_matcher_picks_heap(matcher->operands.data[i], subject))
            return TRUE;
    return matcher->column == TM_COLUMN_HANDLE && matcher->term->op != TM_NOT_EQUAL &&
           tm_term_holds(matcher, subject);
}
