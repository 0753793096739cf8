#include "formats/profiles/query.h"

#include <string.h>

#include "formats/profiles/wpa-names.h"

#define MAX_NESTING 200
#define SPACES " \t\r\n"

/* A sign precedes those that it starts with. */
static const struct {
    const char *sign;
    TmOperator op;
    gboolean negated;
} operators[] = {
    {"~=", TM_CONTAINS},      {"~!", TM_CONTAINS, TRUE},
    {"~<", TM_STARTS_WITH},   {"~>", TM_ENDS_WITH},
    {"<>", TM_NOT_EQUAL},     {"!=", TM_NOT_EQUAL},
    {"<=", TM_LESS_OR_EQUAL}, {">=", TM_GREATER_OR_EQUAL},
    {"<", TM_LESS},           {">", TM_GREATER},
    {"=", TM_EQUAL},          {"*", TM_MATCHES},
};

typedef struct {
    const char *at;
    TmTableKind table;
    guint depth;
    GError **error;
} Parser;

static gpointer expected(Parser *parser, const char *what)
{
    g_set_error(parser->error, TM_ERROR, TM_ERROR_USAGE, "expected %s", what);
    return NULL;
}

static gboolean take(Parser *parser, const char *token)
{
    parser->at += strspn(parser->at, SPACES);
    if (!g_str_has_prefix(parser->at, token))
        return FALSE;
    parser->at += strlen(token);
    return TRUE;
}

static gboolean sees_word(Parser *parser, const char *word)
{
    gsize length = strlen(word);

    parser->at += strspn(parser->at, SPACES);
    return g_ascii_strncasecmp(parser->at, word, length) == 0 &&
           strchr(SPACES "([", parser->at[length]);
}

static gboolean take_word(Parser *parser, const char *word)
{
    if (!sees_word(parser, word))
        return FALSE;
    parser->at += strlen(word);
    return TRUE;
}

static char *take_until(Parser *parser, const char *stops)
{
    const char *start = parser->at;

    parser->at += strcspn(start, stops);
    return g_strndup(start, parser->at - start);
}

/* A quote is doubled. Backslashes mean nothing, since paths and patterns are full of them. */
static char *take_quoted(Parser *parser, const char *quote)
{
    g_autoptr(GString) value = g_string_new(NULL);

    for (const char *end; (end = strstr(parser->at, quote));) {
        g_string_append_len(value, parser->at, end - parser->at);
        parser->at = end + strlen(quote);
        if (!g_str_has_prefix(parser->at, quote))
            return g_strdup(value->str);
        g_string_append(value, quote);
        parser->at += strlen(quote);
    }
    return expected(parser, "a closing quote");
}

static char *take_value(Parser *parser, gboolean is_number)
{
    if (take(parser, "\""))
        return take_quoted(parser, "\"");
    if (take(parser, "“"))
        return take_quoted(parser, "”");

    const char *start = parser->at;
    parser->at += strcspn(start, SPACES "()");
    if (parser->at == start)
        return expected(parser, "a value");

    /* A unit may stand apart: 2 MB. */
    const char *word = parser->at + strspn(parser->at, SPACES);
    const char *word_end = word + strcspn(word, SPACES "():[");
    if (is_number && word_end > word && *word_end != ':' && g_ascii_isdigit(parser->at[-1]) &&
        g_ascii_strncasecmp(word, "OR", 2) && g_ascii_strncasecmp(word, "AND", 3) &&
        g_ascii_strncasecmp(word, "NOT", 3))
        parser->at = word_end;
    return g_strndup(start, parser->at - start);
}

static gboolean take_column(Parser *parser, TmColumn *column)
{
    gboolean bracketed = take(parser, "[");
    const char *start = parser->at;
    g_autofree char *name = take_until(parser, bracketed ? "]" : ":()[]=<>~\"");

    if (!*name)
        return expected(parser, "a term such as [Impacting Type]:=\"Transient\"") != NULL;
    if (bracketed && !take(parser, "]"))
        return expected(parser, "“]”") != NULL;
    if (!take(parser, ":"))
        return expected(parser, "“:” after the column, as in Size:>2MB") != NULL;
    if (tm_wpa_column_parse(g_strstrip(name), parser->table, column, parser->error))
        return TRUE;
    parser->at = start;
    return FALSE;
}

static TmFilter *parse_term(Parser *parser)
{
    TmColumn column;
    guint i = 0;

    if (!take_column(parser, &column))
        return NULL;
    while (i < G_N_ELEMENTS(operators) && !take(parser, operators[i].sign))
        i++;

    gboolean is_number = tm_column_info(column)->type > TM_VALUE_TREE;
    gboolean has_sign = i < G_N_ELEMENTS(operators);
    TmOperator op = has_sign ? operators[i].op : is_number ? TM_EQUAL : TM_CONTAINS;
    const char *start = parser->at;
    if (*start && strchr("=<>~", *start))
        return expected(parser, "one of =, <>, <, <=, >, >=, ~=, ~!, ~<, ~> and *, then a value");

    g_autofree char *value = take_value(parser, is_number);
    if (!value)
        return NULL;

    /* Whole names, such as the pool tags Ntfx and NtFx, stay apart where the trace has both. */
    gboolean is_whole = op <= TM_NOT_EQUAL || (op != TM_MATCHES && strchr(value, ';'));
    TmFilter *term = tm_filter_term(column, op, value,
                                    is_whole ? TM_CASE_PREFERRED : TM_CASE_IGNORED, parser->error);
    if (!term)
        parser->at = start;
    return has_sign && operators[i].negated ? tm_filter_not(term) : term;
}

static TmFilter *parse_list(Parser *parser, TmFilterKind kind);

static TmFilter *parse_operand(Parser *parser)
{
    g_autoptr(TmFilter) filter = NULL;

    if (++parser->depth > MAX_NESTING)
        return expected(parser, "at most " G_STRINGIFY(MAX_NESTING) " levels of nesting");
    if (take_word(parser, "NOT")) {
        filter = tm_filter_not(parse_operand(parser));
    } else if (take(parser, "(")) {
        filter = parse_list(parser, TM_FILTER_OR);
        if (filter && !take(parser, ")"))
            return expected(parser, "“)”");
    } else {
        filter = parse_term(parser);
    }
    parser->depth--;
    return g_steal_pointer(&filter);
}

/* Terms side by side must all hold. */
static gboolean list_goes_on(Parser *parser, TmFilterKind kind)
{
    if (kind == TM_FILTER_OR)
        return take_word(parser, "OR");
    return take_word(parser, "AND") ||
           (*parser->at && *parser->at != ')' && !sees_word(parser, "OR"));
}

static TmFilter *parse_list(Parser *parser, TmFilterKind kind)
{
    g_autoptr(GPtrArray) operands = g_ptr_array_new_with_free_func((GDestroyNotify)tm_filter_unref);

    do {
        TmFilter *operand =
            kind == TM_FILTER_OR ? parse_list(parser, TM_FILTER_AND) : parse_operand(parser);
        if (!operand)
            return NULL;
        g_ptr_array_add(operands, operand);
    } while (list_goes_on(parser, kind));
    g_ptr_array_set_free_func(operands, NULL);
    return tm_filter_join(kind, (TmFilter **)operands->pdata, operands->len);
}

gboolean tm_query_text_parse(const char *text, TmTableKind table, TmFilter **filter, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    Parser parser = {valid + strspn(valid, SPACES), table, .error = error};

    *filter = NULL;
    if (!*parser.at)
        return TRUE;
    *filter = parse_list(&parser, TM_FILTER_OR);
    if (*filter && !*parser.at)
        return TRUE;
    if (*filter)
        expected(&parser, "no “)”, since none is open");
    g_clear_pointer(filter, tm_filter_unref);
    g_prefix_error(error, "at character %ld: ", g_utf8_pointer_to_offset(valid, parser.at) + 1);
    return FALSE;
}

static void print_term(GString *out, const TmFilter *term, TmTableKind table)
{
    guint i = 0;

    while (operators[i].op != term->op)
        i++;
    g_string_append_printf(out, "[%s]:%s\"", tm_wpa_column_name(term->column, table),
                           operators[i].sign);
    for (const char *at = term->text; *at; at++)
        g_string_append_len(out, *at == '"' ? "\"\"" : at, 1 + (*at == '"'));
    g_string_append_c(out, '"');
}

char *tm_query_text_print(const TmFilter *filter, TmTableKind table)
{
    return tm_filter_spell(filter, table, &(TmFilterSpelling){print_term, "NOT ", " AND ", " OR "});
}
