#include "analysis/filter.h"

#include <math.h>
#include <string.h>

#include "analysis/cells.h"

static void clear_filter(gpointer data)
{
    TmFilter *filter = data;

    g_clear_pointer(&filter->operands, g_ptr_array_unref);
    g_clear_pointer(&filter->regex, g_regex_unref);
    g_clear_pointer(&filter->sites, g_bytes_unref);
    g_free(filter->text);
}

TmFilter *tm_filter_ref(TmFilter *filter)
{
    return filter ? g_atomic_rc_box_acquire(filter) : NULL;
}

void tm_filter_unref(TmFilter *filter)
{
    if (filter)
        g_atomic_rc_box_release_full(filter, clear_filter);
}

static gboolean parse_number(TmValueType type, const char *text, gint64 *value, GError **error)
{
    if (type == TM_VALUE_BYTES)
        return tm_parse_bytes(text, value, error);
    if (type == TM_VALUE_TIME || type == TM_VALUE_DURATION)
        return tm_parse_time(text, TM_SECOND, value, error);
    return tm_parse_integer(text, value, error);
}

/* 1.25MB equals whatever rounds to it: the bounds lie half a last digit to each side. */
static void widen_to_digits_typed(TmFilter *term, TmValueType type)
{
    const char *point = strchr(term->text, '.');
    if (!point)
        return;

    gsize n_decimals = strspn(point + 1, "0123456789");
    g_autofree char *one_unit = g_strconcat("1", point + 1 + n_decimals, NULL);
    gint64 unit;
    if (parse_number(type, one_unit, &unit, NULL)) {
        gint64 half = (gint64)((double)unit / pow(10, (double)n_decimals) / 2);
        term->low -= half;
        term->high += MAX(half - 1, 0);
    }
}

static gboolean read_number(TmFilter *term, GError **error)
{
    const TmColumnInfo *info = tm_column_info(term->column);
    gboolean is_equality = term->op == TM_EQUAL || term->op == TM_NOT_EQUAL;

    term->low = TM_NO_VALUE;
    if (term->op >= TM_CONTAINS)
        return tm_fail(error, TM_ERROR_USAGE,
                       "%s holds numbers, so it takes only =, <>, <, <=, > and >=", info->name);
    if ((*term->text || !is_equality) && !parse_number(info->type, term->text, &term->low, error))
        return FALSE;
    term->high = term->low;
    if (is_equality)
        widen_to_digits_typed(term, info->type);
    return TRUE;
}

static gboolean compile_regex(TmFilter *term, GError **error)
{
    g_autoptr(GError) cause = NULL;
    GRegexCompileFlags flags =
        G_REGEX_ANCHORED | (term->letter_case == TM_CASE_IGNORED ? G_REGEX_CASELESS : 0);

    term->regex = g_regex_new(term->text, flags, 0, &cause);
    return term->regex || tm_fail(error, TM_ERROR_USAGE, "%s", cause->message);
}

TmFilter *tm_filter_term(TmColumn column, TmOperator op, const char *text, TmCase letter_case,
                         GError **error)
{
    g_autoptr(TmFilter) term = g_atomic_rc_box_new0(TmFilter);

    term->column = column;
    term->op = op;
    term->text = g_utf8_make_valid(text, -1);
    term->letter_case = letter_case;
    if (tm_column_info(column)->type > TM_VALUE_TREE
            ? !read_number(term, error)
            : op == TM_MATCHES && !compile_regex(term, error))
        return NULL;
    return g_steal_pointer(&term);
}

static TmFilter *new_operation(TmFilterKind kind)
{
    TmFilter *filter = g_atomic_rc_box_new0(TmFilter);

    filter->kind = kind;
    filter->operands = g_ptr_array_new_with_free_func((GDestroyNotify)tm_filter_unref);
    return filter;
}

/* Runs of one operation stay flat, so that long lists do not become deep recursion. */
static void absorb(TmFilter *operation, TmFilter *operand)
{
    if (operand->kind != operation->kind) {
        g_ptr_array_add(operation->operands, operand);
        return;
    }
    for (guint i = 0; i < operand->operands->len; i++)
        g_ptr_array_add(operation->operands, tm_filter_ref(operand->operands->pdata[i]));
    tm_filter_unref(operand);
}

TmFilter *tm_filter_join(TmFilterKind kind, TmFilter *const *operands, guint n_operands)
{
    if (n_operands < 2)
        return n_operands ? operands[0] : NULL;

    TmFilter *operation = new_operation(kind);
    for (guint i = 0; i < n_operands; i++)
        absorb(operation, operands[i]);
    return operation;
}

TmFilter *tm_filter_and(TmFilter *a, TmFilter *b)
{
    return a && b ? tm_filter_join(TM_FILTER_AND, (TmFilter *[]){a, b}, 2) : a ? a : b;
}

TmFilter *tm_filter_or(TmFilter *a, TmFilter *b)
{
    return a && b ? tm_filter_join(TM_FILTER_OR, (TmFilter *[]){a, b}, 2) : a ? a : b;
}

TmFilter *tm_filter_not(TmFilter *filter)
{
    if (!filter)
        return NULL;

    TmFilter *operation = new_operation(TM_FILTER_NOT);
    g_ptr_array_add(operation->operands, filter);
    return operation;
}

gboolean tm_filter_uses(const TmFilter *filter, TmColumn column)
{
    for (guint i = 0; filter && filter->operands && i < filter->operands->len; i++)
        if (tm_filter_uses(filter->operands->pdata[i], column))
            return TRUE;
    return filter && filter->column == column;
}

static gboolean order_holds(TmOperator op, int order)
{
    /* For below, equal and above. */
    static const guint8 holds[][3] = {
        [TM_EQUAL] = {0, 1, 0},   [TM_NOT_EQUAL] = {1, 0, 1},
        [TM_LESS] = {1, 0, 0},    [TM_LESS_OR_EQUAL] = {1, 1, 0},
        [TM_GREATER] = {0, 0, 1}, [TM_GREATER_OR_EQUAL] = {0, 1, 1},
    };

    return holds[op][(order >= 0) + (order > 0)];
}

static gboolean text_holds(TmOperator op, const char *text, const char *wanted)
{
    switch (op) {
    case TM_CONTAINS:
        return strstr(text, wanted) != NULL;
    case TM_STARTS_WITH:
        return g_str_has_prefix(text, wanted);
    case TM_ENDS_WITH:
        return g_str_has_suffix(text, wanted);
    default:
        return order_holds(op, strcmp(text, wanted));
    }
}

static char *fold_case(const char *text)
{
    return g_str_is_ascii(text) ? g_ascii_strdown(text, -1) : g_utf8_casefold(text, -1);
}

gboolean tm_term_matches_text(const TmFilter *term, const char *text, gboolean exact)
{
    if (term->regex)
        return g_regex_match(term->regex, text, 0, NULL);
    if (term->letter_case == TM_CASE_EXACT || (term->letter_case == TM_CASE_PREFERRED && exact))
        return text_holds(term->op, text, term->text);

    g_autofree char *folded = fold_case(text);
    g_autofree char *wanted = fold_case(term->text);
    return text_holds(term->op, folded, wanted);
}

gboolean tm_term_matches_order(const TmFilter *term, int order)
{
    return order_holds(term->op, order);
}

gboolean tm_term_matches_number(const TmFilter *term, gint64 number)
{
    if (number == TM_NO_VALUE && term->op > TM_NOT_EQUAL)
        return FALSE;
    if (term->column == TM_COLUMN_ADDRESS)
        return order_holds(term->op, ((guint64)number > (guint64)term->high) -
                                         ((guint64)number < (guint64)term->low));
    return order_holds(term->op, (number > term->high) - (number < term->low));
}

static void describe_term(GString *out, const TmFilter *term, TmTableKind table)
{
    static const char *const signs[] = {"=", "≠",        "<",           "≤",         ">",
                                        "≥", "contains", "starts with", "ends with", "matches"};
    gboolean is_run =
        tm_column_info(term->column)->type == TM_VALUE_TREE && strchr(term->text, ';');
    g_auto(GStrv) frames = is_run ? g_strsplit(term->text, ";", -1) : NULL;
    const char *sign = is_run && term->op == TM_STARTS_WITH ? "under" : signs[term->op];
    const char *text = term->text;

    /* A run of frames goes by the one that was picked. */
    for (char **frame = frames; frame && *frame; frame++)
        if (**frame && (frame == frames || term->op != TM_ENDS_WITH))
            text = *frame;
    g_string_append_printf(out, "%s %s ", tm_column_title(term->column, table), sign);
    tm_append_printable(out, *text ? text : "(none)");
}

static void spell(GString *out, const TmFilter *filter, TmTableKind table,
                  const TmFilterSpelling *spelling)
{
    if (filter->kind == TM_FILTER_TERM) {
        spelling->append_term(out, filter, table);
        return;
    }
    for (guint i = 0; i < filter->operands->len; i++) {
        const TmFilter *operand = filter->operands->pdata[i];
        gboolean bracketed = operand->kind == TM_FILTER_AND || operand->kind == TM_FILTER_OR;
        if (filter->kind == TM_FILTER_NOT)
            g_string_append(out, spelling->not_word);
        else if (i)
            g_string_append(out,
                            filter->kind == TM_FILTER_AND ? spelling->and_word : spelling->or_word);
        g_string_append(out, bracketed ? "(" : "");
        spell(out, operand, table, spelling);
        g_string_append(out, bracketed ? ")" : "");
    }
}

char *tm_filter_spell(const TmFilter *filter, TmTableKind table, const TmFilterSpelling *spelling)
{
    GString *out = g_string_new("");

    if (filter)
        spell(out, filter, table, spelling);
    return g_string_free(out, FALSE);
}

char *tm_filter_describe(const TmFilter *filter, TmTableKind table)
{
    return tm_filter_spell(filter, table,
                           &(TmFilterSpelling){describe_term, "not ", " and ", " or "});
}
