#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

/* Back-references let a short symbol stand for gigabytes of text. */
#define MAX_LENGTH 65536

typedef struct {
    GString *text;
    jmp_buf too_long;
} Output;

typedef int (*Demangler)(const char *, int, demangle_callbackref, void *);

gboolean tm_is_mangled(const char *symbol)
{
    return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

static void append(const char *text, size_t length, void *data)
{
    Output *output = data;

    g_string_append_len(output->text, text, (gssize)length);
    /* libiberty has no other way to stop, and its callback forms keep their state on the stack. */
    if (output->text->len > MAX_LENGTH)
        longjmp(output->too_long, 1);
}

static gboolean run(Demangler demangler, const char *symbol, int options, GString *text)
{
    Output output = {.text = text};

    g_string_truncate(text, 0);
    if (setjmp(output.too_long))
        return TRUE;
    return demangler(symbol, options, append, &output);
}

static void cut_suffixes(char *symbol)
{
    static const char *const suffixes[] = {
        "@",          ".cold",  ".part.",      ".isra.",   ".constprop.",
        ".lto_priv.", ".llvm.", ".localalias", ".__uniq.",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        char *suffix = strstr(symbol, suffixes[i]);
        /* Rust's older scheme spells :: as two dots. */
        if (suffix && suffix > symbol && suffix[-1] != '.')
            *suffix = '\0';
    }
}

static void erase_abi_tags(GString *text)
{
    const char *end;

    for (char *tag = text->str; (tag = strstr(tag, "[abi:")) && (end = strchr(tag, ']'));)
        g_string_erase(text, tag - text->str, end + 1 - tag);
}

char *tm_demangle(const char *symbol)
{
    g_autofree char *bare = g_strdup(symbol);

    cut_suffixes(bare);
    if (!tm_is_mangled(bare))
        return g_steal_pointer(&bare);

    /* Rust first: its older symbols are also valid C++ ones, which would show their hash. */
    g_autoptr(GString) text = g_string_new(NULL);
    if (!run(rust_demangle_callback, bare, DMGL_NO_OPTS, text) &&
        !run(cplus_demangle_v3_callback, bare, DMGL_ANSI, text))
        return g_steal_pointer(&bare);
    erase_abi_tags(text);
    return g_strdup(text->str);
}
