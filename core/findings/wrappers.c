#include "findings/wrappers.h"

#include <string.h>

static const char *const runtime_modules[] = {
    "libc.so",    "libc-",    "libdl.so",    "libstdc++",   "libc++",      "libgcc_s", "libpthread",
    "ld-linux",   "ld-musl",  "libjemalloc", "libtcmalloc", "libmimalloc", "ntdll.",   "kernel32",
    "kernelbase", "ucrtbase", "msvcr",       "msvcp",       "vcruntime",   "wow64",    NULL,
};

/* Without names, the frames of a kernel are taken for its allocator. */
static const char *const kernel_modules[] = {"ntoskrnl", "ntkrnl", "ntkrpamp", NULL};

static const char *const prefixes[] = {
    "operator new", "std::",    "__gnu_cxx::", "alloc::",          "core::",      "hashbrown::",
    "__rust_",      "__rdl_",   "exallocate",  "expallocate",      "rtlallocate", "rtlpallocate",
    "alloc_pages",  "__alloc_", "kmem_cache_", "__get_free_pages", "kvmalloc",    NULL,
};

static const char *const words[] = {"malloc", "calloc",  "realloc", "memalign", "aligned_alloc",
                                    "strdup", "strndup", "memdup",  "kzalloc",  NULL};

static const char *const suffixes[] = {"alloc",  "alloc0", "allocate", "mmap",
                                       "mmap64", "sbrk",   NULL};

static gboolean any_holds(gboolean (*holds)(const char *, const char *), const char *text,
                          const char *const *list)
{
    while (*list && !holds(text, *list))
        list++;
    return *list != NULL;
}

static gboolean contains(const char *text, const char *word)
{
    return strstr(text, word) != NULL;
}

/* The qualified name in lower case, without return type, template arguments and parameters. */
static char *bare_name(const char *function)
{
    static const char anonymous[] = "(anonymous namespace)::";
    GString *name = g_string_new("");
    int depth = 0;

    /* Rust's <alloc::vec::Vec<T> as Trait>::method goes by its type. */
    for (const char *c = function + (*function == '<'); *c; c++) {
        if (g_str_has_prefix(c, anonymous))
            c += strlen(anonymous) - 1;
        else if (*c == '<' || *c == '>')
            depth += *c == '<' ? 1 : depth ? -1 : 0;
        else if (depth)
            continue;
        else if (*c == '(' || g_str_has_prefix(c, " as "))
            break;
        else if (*c == ' ' && !g_str_has_suffix(name->str, "operator"))
            g_string_truncate(name, 0);
        else
            g_string_append_c(name, g_ascii_tolower(*c));
    }
    return g_string_free(name, FALSE);
}

gboolean tm_module_is_runtime(const char *module)
{
    g_autofree char *file = g_ascii_strdown(module, -1);

    return any_holds(g_str_has_prefix, file, runtime_modules);
}

gboolean tm_frame_is_wrapper(const char *module, const char *function)
{
    g_autofree char *file = g_ascii_strdown(module, -1);
    g_autofree char *name = bare_name(function);

    return tm_module_is_runtime(module) ||
           (g_str_has_prefix(name, "0x") && any_holds(g_str_has_prefix, file, kernel_modules)) ||
           any_holds(g_str_has_prefix, name, prefixes) || any_holds(contains, name, words) ||
           any_holds(g_str_has_suffix, name, suffixes);
}

gboolean tm_frame_is_entry(const char *function)
{
    static const char *const entries[] = {"main", "wmain", "winmain", "wwinmain", "_start", NULL};
    g_autofree char *name = bare_name(function);

    return g_strv_contains(entries, name);
}
