#include "symbols/pdb/undecorate.h"

#include <string.h>

/* The grammar nests, and its back-references can double the text at each level. */
#define MAX_DEPTH 100
#define MAX_TEXT (4 << 20)
#define N_REFERENCES 10

/* The digits 0 to 9 stand for earlier names, or in a parameter list for earlier types. */
typedef struct {
    const char *items[N_REFERENCES];
    guint n;
} References;

/* A failed parser is at the end of its input, so that every loop stops. */
typedef struct {
    const char *at;
    gboolean has_failed;
    guint depth;
    gsize n_text;
    GPtrArray *texts;
    References names;
    References parameters;
} Parser;

/* A declarator goes between the halves: `int (` and `)[3]`. */
typedef struct {
    const char *left;
    const char *right;
} Type;

typedef struct {
    Type result;
    const char *convention;
    const char *rest; /* parameters and qualifiers */
} Signature;

/* Placeholders for names that depend on what comes later in the symbol. */
#define CONSTRUCTOR "\001"
#define DESTRUCTOR "\002"
#define CONVERSION "\003"

/* By the digit or letter after "?", "?_" and "?__". */
static const char *const special_names[3][36] = {
    {CONSTRUCTOR,  DESTRUCTOR,    "operator new", "operator delete", "operator=",  "operator>>",
     "operator<<", "operator!",   "operator==",   "operator!=",      "operator[]", CONVERSION,
     "operator->", "operator*",   "operator++",   "operator--",      "operator-",  "operator+",
     "operator&",  "operator->*", "operator/",    "operator%",       "operator<",  "operator<=",
     "operator>",  "operator>=",  "operator,",    "operator()",      "operator~",  "operator^",
     "operator|",  "operator&&",  "operator||",   "operator*=",      "operator+=", "operator-="},
    {"operator/=",
     "operator%=",
     "operator>>=",
     "operator<<=",
     "operator&=",
     "operator|=",
     "operator^=",
     "`vftable'",
     "`vbtable'",
     "`vcall'",
     "`typeof'",
     "`local static guard'",
     NULL,
     "`vbase destructor'",
     "`vector deleting destructor'",
     "`default constructor closure'",
     "`scalar deleting destructor'",
     "`vector constructor iterator'",
     "`vector destructor iterator'",
     "`vector vbase constructor iterator'",
     "`virtual displacement map'",
     "`eh vector constructor iterator'",
     "`eh vector destructor iterator'",
     "`eh vector vbase constructor iterator'",
     "`copy constructor closure'",
     NULL,
     NULL,
     NULL,
     "`local vftable'",
     "`local vftable constructor closure'",
     "operator new[]",
     "operator delete[]",
     NULL,
     "`placement delete closure'",
     "`placement delete[] closure'"},
    {[10] = "`managed vector constructor iterator'",
     "`managed vector destructor iterator'",
     "`eh vector copy constructor iterator'",
     "`eh vector vbase copy constructor iterator'",
     NULL,
     NULL,
     "`vector copy constructor iterator'",
     "`vector vbase copy constructor iterator'",
     "`managed vector copy constructor iterator'",
     "`local static thread guard'",
     NULL,
     "operator co_await",
     "operator<=>"},
};

/* By letter, alone and after "_". */
static const char *const basic_types[2][26] = {
    {['C' - 'A'] = "signed char",
     "char",
     "unsigned char",
     "short",
     "unsigned short",
     "int",
     "unsigned int",
     "long",
     "unsigned long",
     NULL,
     "float",
     "double",
     "long double",
     ['X' - 'A'] = "void"},
    {['D' - 'A'] = "__int8",
     "unsigned __int8",
     "__int16",
     "unsigned __int16",
     "__int32",
     "unsigned __int32",
     "__int64",
     "unsigned __int64",
     "__int128",
     "unsigned __int128",
     "bool",
     NULL,
     "auto",
     "char8_t",
     NULL,
     "char16_t",
     "decltype(auto)",
     "char32_t",
     NULL,
     "wchar_t"},
};

static const char *const qualifiers[] = {"", " const", " volatile", " const volatile"};

static const char *parse_symbol(Parser *p, gboolean is_nested);
static const char *parse_name(Parser *p, gboolean is_symbol);
static Type parse_type(Parser *p);

static const char *fail(Parser *p)
{
    p->has_failed = TRUE;
    p->at = "";
    return "";
}

static const char *keep(Parser *p, char *text)
{
    g_ptr_array_add(p->texts, text);
    p->n_text += strlen(text);
    return p->n_text > MAX_TEXT ? fail(p) : text;
}

#define join(p, ...) keep(p, g_strconcat(__VA_ARGS__, NULL))

static gboolean take(Parser *p, const char *prefix)
{
    gsize length = strlen(prefix);

    if (strncmp(p->at, prefix, length) != 0)
        return FALSE;
    p->at += length;
    return TRUE;
}

/* The next character's distance from `first`, or -1 without moving if it is not up to `last`. */
static int take_in(Parser *p, char first, char last)
{
    return *p->at >= first && *p->at <= last ? *p->at++ - first : -1;
}

static int expect_in(Parser *p, char first, char last)
{
    int index = take_in(p, first, last);

    if (index < 0)
        fail(p);
    return MAX(index, 0);
}

static gboolean list_goes_on(Parser *p)
{
    if (!*p->at)
        fail(p);
    return !p->has_failed && !take(p, "@");
}

static const char *append_item(Parser *p, const char *list, const char *item)
{
    return *list && *item ? join(p, list, ",", item) : *list ? list : item;
}

static guint64 parse_unsigned(Parser *p)
{
    int digit = take_in(p, '0', '9');
    guint64 value = 0;

    if (digit >= 0)
        return digit + 1;
    while (list_goes_on(p))
        value = value << 4 | expect_in(p, 'A', 'P');
    return value;
}

static const char *parse_number(Parser *p)
{
    const char *sign = take(p, "?") ? "-" : "";

    return keep(p, g_strdup_printf("%s%" G_GUINT64_FORMAT, sign, parse_unsigned(p)));
}

static const char *parse_numbers(Parser *p, const char *list, int n)
{
    while (n-- > 0)
        list = append_item(p, list, parse_number(p));
    return list;
}

static const char *remember_name(Parser *p, const char *name)
{
    for (guint i = 0; i < p->names.n; i++)
        if (g_str_equal(p->names.items[i], name))
            return name;
    if (p->names.n < N_REFERENCES)
        p->names.items[p->names.n++] = name;
    return name;
}

static const char *parse_reference(Parser *p, const References *references)
{
    guint index = expect_in(p, '0', '9');

    return index < references->n ? references->items[index] : fail(p);
}

static const char *parse_identifier(Parser *p)
{
    const char *start = p->at;
    const char *end = strchr(start, '@');

    if (!end || end == start || (guchar)*start < ' ')
        return fail(p);
    p->at = end + 1;
    return keep(p, g_strndup(start, end - start));
}

static const char *parse_special_name(Parser *p)
{
    if (take(p, "__K"))
        return join(p, "operator \"\" ", parse_identifier(p));

    guint group = take(p, "__") ? 2 : take(p, "_");
    int digit = take_in(p, '0', '9');
    int index = digit >= 0 ? digit : 10 + expect_in(p, 'A', 'Z');
    return special_names[group][index] ? special_names[group][index] : fail(p);
}

static const char *parse_template_argument(Parser *p)
{
    if (take(p, "$S") || take(p, "$$V") || take(p, "$$$V") || take(p, "$$Z"))
        return "";
    if (take(p, "$$Y"))
        return parse_name(p, FALSE);

    /* An `auto` parameter's value follows its type, without the dollar sign. */
    gboolean is_auto = take(p, "$M");
    if (is_auto)
        parse_type(p);
    if (!is_auto && (p->at[0] != '$' || p->at[1] == '$')) {
        Type type = parse_type(p);
        return join(p, type.left, type.right);
    }

    take(p, "$");
    if (take(p, "0"))
        return parse_number(p);
    if (take(p, "1"))
        return join(p, "&", parse_symbol(p, TRUE));
    if (take(p, "E"))
        return parse_symbol(p, TRUE);

    /* Pointers to members: F and G are offsets alone; H, I and J start with the function. */
    int form = expect_in(p, 'F', 'J');
    const char *member = form >= 2 && *p->at == '?' ? parse_symbol(p, TRUE) : "";
    return join(p, "{", parse_numbers(p, member, form >= 2 ? form - 1 : form + 2), "}");
}

static const char *parse_template(Parser *p)
{
    References names = p->names;
    References parameters = p->parameters;
    const char *arguments = "";

    p->names.n = p->parameters.n = 0;
    const char *name = take(p, "?") ? parse_special_name(p) : remember_name(p, parse_identifier(p));
    while (list_goes_on(p))
        arguments = append_item(p, arguments, parse_template_argument(p));
    p->names = names;
    p->parameters = parameters;
    return join(p, name, "<", arguments, g_str_has_suffix(arguments, ">") ? " >" : ">");
}

static const char *parse_component(Parser *p)
{
    if (g_ascii_isdigit(*p->at))
        return parse_reference(p, &p->names);
    return remember_name(p, take(p, "?$") ? parse_template(p) : parse_identifier(p));
}

static gboolean is_anonymous(const char *name)
{
    return g_str_has_prefix(name, "?A");
}

static const char *parse_scope(Parser *p)
{
    if (p->at[0] != '?' || p->at[1] == '$' || is_anonymous(p->at)) {
        const char *name = parse_component(p);
        return is_anonymous(name) ? "`anonymous namespace'" : name;
    }

    /* A numbered block in a function. */
    take(p, "?");
    const char *block = parse_number(p);
    return take(p, "?") ? join(p, "`", parse_symbol(p, TRUE), "'::`", block, "'") : fail(p);
}

/* The innermost component comes first. */
static const char *parse_name(Parser *p, gboolean is_symbol)
{
    if (++p->depth > MAX_DEPTH)
        return fail(p);

    const char *name = is_symbol && take(p, "?$")  ? parse_template(p)
                       : is_symbol && take(p, "?") ? parse_special_name(p)
                                                   : parse_component(p);
    while (list_goes_on(p)) {
        const char *scope = parse_scope(p);
        if (*name == *CONSTRUCTOR || *name == *DESTRUCTOR)
            name = join(p, *name == *DESTRUCTOR ? "~" : "", scope, name + 1);
        name = join(p, scope, "::", name);
    }
    p->depth--;
    return name;
}

/* __ptr64, __restrict and __unaligned. */
static void skip_pointer_modifiers(Parser *p)
{
    take(p, "E");
    take(p, "I");
    take(p, "F");
}

static const char *parse_parameters(Parser *p)
{
    const char *list = "";

    if (take(p, "X"))
        return "void";
    while (list_goes_on(p)) {
        const char *start = p->at;
        if (take(p, "Z"))
            return append_item(p, list, "...");
        if (g_ascii_isdigit(*p->at)) {
            list = append_item(p, list, parse_reference(p, &p->parameters));
            continue;
        }
        Type type = parse_type(p);
        const char *text = join(p, type.left, type.right);
        if (p->at != start + 1 && p->parameters.n < N_REFERENCES)
            p->parameters.items[p->parameters.n++] = text;
        list = append_item(p, list, text);
    }
    return list;
}

static Type parse_qualified_type(Parser *p, int qualifier)
{
    Type type = parse_type(p);

    if (!g_str_has_suffix(type.left, qualifiers[qualifier]))
        type.left = join(p, type.left, qualifiers[qualifier]);
    return type;
}

static Signature parse_signature(Parser *p, gboolean has_this)
{
    static const char *const conventions[13] = {
        "__cdecl", "__pascal",  "__thiscall", "__stdcall",    "__fastcall",
        NULL,      "__clrcall", NULL,         "__vectorcall",
    };
    Signature signature = {.result = {"", ""}};
    const char *after = "";

    if (has_this) {
        skip_pointer_modifiers(p);
        const char *reference = take(p, "G") ? " &" : take(p, "H") ? " &&" : "";
        after = join(p, qualifiers[expect_in(p, 'A', 'D')], reference);
    }
    const char *convention = conventions[expect_in(p, 'A', 'Z') / 2];
    signature.convention = convention ? convention : "";
    if (!take(p, "@"))
        signature.result = parse_qualified_type(p, take(p, "?") ? expect_in(p, 'A', 'D') : 0);
    const char *parameters = parse_parameters(p);
    if (take(p, "_E"))
        after = join(p, after, " noexcept");
    else if (!take(p, "Z"))
        fail(p);
    signature.rest = join(p, "(", parameters, ")", after, signature.result.right);
    return signature;
}

static Type parse_pointer(Parser *p, const char *sign)
{
    gboolean is_method = take(p, "8");

    if (is_method || take(p, "6")) {
        const char *owner = is_method ? join(p, " ", parse_name(p, FALSE), "::") : "";
        Signature target = parse_signature(p, is_method);
        return (Type){join(p, target.result.left, " (", target.convention, owner, sign),
                      join(p, ")", target.rest)};
    }

    skip_pointer_modifiers(p);
    int qualifier = take_in(p, 'Q', 'T');
    if (qualifier >= 0)
        sign = join(p, parse_name(p, FALSE), "::", sign);
    Type target = parse_qualified_type(p, qualifier >= 0 ? qualifier : expect_in(p, 'A', 'D'));
    if (*target.right == '[')
        return (Type){join(p, target.left, " (", sign), join(p, ")", target.right)};
    return (Type){join(p, target.left, " ", sign), target.right};
}

static Type parse_array(Parser *p)
{
    const char *bounds = "";

    for (guint64 rank = parse_unsigned(p); rank > 0 && !p->has_failed; rank--) {
        const char *bound = parse_number(p);
        bounds = join(p, bounds, "[", g_str_equal(bound, "0") ? "" : bound, "]");
    }
    Type element = parse_type(p);
    return (Type){element.left, join(p, bounds, element.right)};
}

static Type parse_type_at_depth(Parser *p)
{
    int index;

    take(p, "$$B");
    if (take(p, "$$C"))
        return parse_qualified_type(p, expect_in(p, 'A', 'D'));
    if (take_in(p, 'T', 'V') >= 0 || take(p, "W4") || take(p, "?"))
        return (Type){parse_name(p, FALSE), ""};
    if ((index = take_in(p, 'P', 'S')) >= 0)
        return parse_pointer(p, join(p, "*", qualifiers[index]));
    if (take_in(p, 'A', 'B') >= 0)
        return parse_pointer(p, "&");
    if (take(p, "$$Q"))
        return parse_pointer(p, "&&");
    if (take(p, "Y"))
        return parse_array(p);
    if (take(p, "$$T"))
        return (Type){"std::nullptr_t", ""};

    gboolean has_this = take(p, "$$A8@@");
    if (has_this || take(p, "$$A6")) {
        Signature signature = parse_signature(p, has_this);
        return (Type){join(p, signature.result.left, " ", signature.convention), signature.rest};
    }

    gboolean is_extended = take(p, "_");
    const char *name = basic_types[is_extended][expect_in(p, 'A', 'Z')];
    return (Type){name ? name : fail(p), ""};
}

static Type parse_type(Parser *p)
{
    Type type = ++p->depth > MAX_DEPTH ? (Type){fail(p), ""} : parse_type_at_depth(p);

    p->depth--;
    return type;
}

/* What follows a symbol's name. Returns a function's result type. */
static Type parse_encoding(Parser *p)
{
    enum {
        INSTANCE,
        STATIC,
        VIRTUAL,
        THUNK,
        GLOBAL = 'Y' - 'A'
    };
    Type none = {"", ""};

    if (take_in(p, '0', '4') >= 0) {
        parse_type(p);
        skip_pointer_modifiers(p);
        if (take_in(p, 'Q', 'T') >= 0)
            parse_name(p, FALSE);
        else
            expect_in(p, 'A', 'D');
        return none;
    }
    take(p, "$$J0");
    if (take(p, "9"))
        return none;
    if (take(p, "$B")) { /* a virtual call's thunk: the slot, then "A" and a convention */
        parse_number(p);
        take(p, "A");
        expect_in(p, 'A', 'Z');
        return none;
    }
    if (take(p, "$")) { /* a thunk that adjusts `this` through a virtual base */
        int n_offsets = take(p, "R") ? 4 : 2;
        expect_in(p, '0', '5');
        parse_numbers(p, "", n_offsets);
        return parse_signature(p, TRUE).result;
    }

    /* Eight letters for each of private, protected and public; two for each kind. */
    int letter = expect_in(p, 'A', 'Z');
    int kind = letter >= GLOBAL ? STATIC : letter % 8 / 2;
    if (kind == THUNK)
        parse_number(p);
    return parse_signature(p, kind != STATIC).result;
}

/* Only a nested symbol has to be read to its end. */
static const char *parse_symbol(Parser *p, gboolean is_nested)
{
    if (!take(p, "?") || ++p->depth > MAX_DEPTH)
        return fail(p);

    const char *name;
    gboolean is_initializer = take(p, "?__E");
    if (is_initializer || take(p, "?__F")) {
        gboolean is_member = p->at[0] == '?' && p->at[1] != '$';
        name = is_member ? parse_symbol(p, TRUE) : parse_name(p, TRUE);
        if (is_member && !take(p, "@@"))
            take(p, "@");
        name = join(p, is_initializer ? "`dynamic initializer" : "`dynamic atexit destructor",
                    " for '", name, "''");
    } else {
        name = parse_name(p, TRUE);
    }

    const char *conversion = strchr(name, *CONVERSION);
    Type result = is_nested || conversion ? parse_encoding(p) : (Type){"", ""};
    if (conversion)
        name = join(p, keep(p, g_strndup(name, conversion - name)), "operator", conversion + 1, " ",
                    result.left, result.right);
    p->depth--;
    return name;
}

static char *undecorate_c(const char *symbol, gboolean is_x86)
{
    const char *name = symbol + (is_x86 && (*symbol == '_' || *symbol == '@'));
    const char *end = strrchr(name, '@');

    /* The size of the arguments; __vectorcall doubles the sign, and adds nothing in front. */
    if (!end || !end[1] || end[1 + strspn(end + 1, "0123456789")])
        return g_strdup(*name ? name : symbol);
    if (end > name && end[-1] == '@')
        return g_strndup(symbol, end - 1 - symbol);
    return is_x86 && end > name ? g_strndup(name, end - name) : g_strdup(symbol);
}

char *tm_undecorate(const char *symbol, gboolean is_x86)
{
    if (*symbol != '?')
        return undecorate_c(symbol, is_x86);

    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    Parser parser = {.at = symbol, .texts = texts};
    const char *name = parse_symbol(&parser, FALSE);
    gboolean is_whole = !parser.has_failed && !strpbrk(name, CONSTRUCTOR DESTRUCTOR CONVERSION);
    return g_strdup(is_whole ? name : symbol);
}
