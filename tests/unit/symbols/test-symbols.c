#include <dlfcn.h>
#include <fcntl.h>
#include <glib/gstdio.h>

#include "store/trace-builder.h"
#include "symbols/demangle.h"
#include "symbols/elf/image.h"
#include "symbols/load.h"
#include "symbols/pdb/undecorate.h"
#include "symbols/symbolizer.h"

#define OWN_PATH "/proc/self/exe"

static void test_demangle(void)
{
    static const char *const cases[][2] = {
        {"main", "main"},
        {"grow.part.0.cold", "grow"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"runtime.mallocgc", "runtime.mallocgc"},
        {"_Znwm", "operator new"},
        {"_ZN1a3maxIiEET_S1_S1_.isra.0", "a::max<int>"},
        {"_ZNK3Foo4nameB5cxx11Ev", "Foo::name"},
        {"_ZN5alloc7raw_vec11finish_grow17h0123456789abcdefE.llvm.42",
         "alloc::raw_vec::finish_grow"},
        {"_RNvNtCs1234_4shop4cart4fill", "shop::cart::fill"},
        {"_Z", "_Z"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = tm_demangle(cases[i][0]);
        g_assert_cmpstr(name, ==, cases[i][1]);
    }
}

static void test_undecorate_c_names(void)
{
    static const char *const cases[][3] = {
        {"_malloc", "malloc", "_malloc"},
        {"_HeapAlloc@12", "HeapAlloc", "_HeapAlloc@12"},
        {"@Fast@8", "Fast", "@Fast@8"},
        {"vector@@16", "vector", "vector"},
        {"_", "_", "_"},
        {"?cut@off", "?cut@off", "?cut@off"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *on_x86 = tm_undecorate(cases[i][0], TRUE);
        g_autofree char *elsewhere = tm_undecorate(cases[i][0], FALSE);
        g_assert_cmpstr(on_x86, ==, cases[i][1]);
        g_assert_cmpstr(elsewhere, ==, cases[i][2]);
    }
}

/* Each level names the one inside it twice, so the text doubles. */
static void test_names_that_explode_are_bounded(void)
{
    g_autoptr(GString) decorated = g_string_new("H");
    g_autoptr(GString) mangled = g_string_new("_Z1fI1aIiE");

    for (int level = 0; level < 30; level++) {
        g_string_prepend(decorated, "V?$a@");
        g_string_append(decorated, level > 0 ? "V1@@@" : "@@");
        char earlier = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[level];
        g_string_append_printf(mangled, "S0_IS%c_S%c_E", earlier, earlier);
    }
    g_string_prepend(decorated, "??$f@");
    g_string_append(decorated, "@@YAXXZ");
    g_string_append(mangled, "Evv");

    g_autofree char *undecorated = tm_undecorate(decorated->str, FALSE);
    g_autofree char *demangled = tm_demangle(mangled->str);
    g_assert_cmpstr(undecorated, ==, decorated->str);
    g_assert_true(g_str_has_prefix(demangled, "f<a<int>, a<a<int>, a<int> >"));
    g_assert_cmpuint(strlen(demangled), <, 70000);
}

static __attribute__((noinline)) guint64 own_return_address(void)
{
    Dl_info self;

    g_assert_true(dladdr(__builtin_return_address(0), &self));
    return (guintptr)__builtin_return_address(0) - (guintptr)self.dli_fbase;
}

static char *own_build_id(void)
{
    int fd = open(OWN_PATH, O_RDONLY);

    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    char *id = tm_elf_build_id(elf);
    elf_end(elf);
    close(fd);
    return id;
}

/* Locations 0 and 1 lie in this function, in the copy of this program at `path`. */
static __attribute__((noinline)) TmTrace *trace_of_self(const char *path)
{
    g_autoptr(TmTraceBuilder) builder = tm_trace_builder_new("/nonexistent/trace", "test");
    g_autofree char *build_id = own_build_id();
    TmStacks *stacks = &builder->trace->stacks;
    TmModule self = {TM_MODULE_ELF, tm_trace_builder_string(builder, "self"),
                     tm_trace_builder_string(builder, path),
                     tm_trace_builder_string(builder, build_id)};
    guint32 module = tm_stacks_module(stacks, &self);
    guint64 address = own_return_address();

    tm_stacks_location(stacks, module, address);
    tm_stacks_location(stacks, module, address + 1);
    return tm_trace_builder_finish(builder, NULL);
}

static const char *function_at(const TmNames *names, guint32 location)
{
    TmLocationNames known = tm_names_get(names, location);

    if (known.n_symbols == 0)
        return NULL;
    return tm_strings_get(names->strings,
                          names->symbols.data[known.first_symbol + known.n_symbols - 1].function);
}

static void test_loading_twice_adds_nothing(void)
{
    g_autoptr(TmTrace) bare = trace_of_self(OWN_PATH);
    g_autoptr(GArray) first = NULL;
    g_autoptr(GArray) second = NULL;
    g_autoptr(TmTrace) named = tm_symbols_load(bare, &(TmSymbolOptions){}, &first, NULL, NULL);
    g_autoptr(TmTrace) again = tm_symbols_load(named, &(TmSymbolOptions){}, &second, NULL, NULL);

    g_assert_null(function_at(bare->names, 0));
    g_assert_cmpstr(function_at(named->names, 0), ==, "trace_of_self");
    g_assert_true(again == named);
    g_assert_cmpuint(first->len, ==, 1);
    g_assert_cmpint(g_array_index(first, TmModuleSymbols, 0).state, ==, TM_SYMBOLS_LOADED);
    g_assert_cmpuint(g_array_index(first, TmModuleSymbols, 0).n_named, ==, 2);
    g_assert_cmpint(g_array_index(second, TmModuleSymbols, 0).state, ==, TM_SYMBOLS_IN_TRACE);
}

static void cancel(double fraction, const char *module_name, gpointer cancellable)
{
    g_cancellable_cancel(cancellable);
}

static void test_cancel(void)
{
    g_autoptr(TmTrace) bare = trace_of_self(OWN_PATH);
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_autoptr(GError) error = NULL;
    TmSymbolOptions options = {.progress = cancel, .progress_data = cancellable};

    g_assert_null(tm_symbols_load(bare, &options, NULL, cancellable, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

static void test_offline_asks_no_server(void)
{
    g_autoptr(GSocketListener) listener = g_socket_listener_new();
    g_autoptr(GSocketAddress) any_port = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    g_autoptr(GSocketAddress) bound = NULL;
    g_assert_true(g_socket_listener_add_address(listener, any_port, G_SOCKET_TYPE_STREAM,
                                                G_SOCKET_PROTOCOL_TCP, NULL, &bound, NULL));

    g_autofree char *path =
        g_strdup_printf("debuginfod*http://127.0.0.1:%u",
                        g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound)));
    g_autoptr(TmTrace) bare = trace_of_self("/nonexistent/self");
    g_autoptr(GArray) modules = NULL;
    g_autoptr(TmTrace) same =
        tm_symbols_load(bare, &(TmSymbolOptions){path, .offline = TRUE}, &modules, NULL, NULL);
    const TmModuleSymbols *status = &g_array_index(modules, TmModuleSymbols, 0);

    g_assert_true(same == bare);
    g_assert_cmpint(status->state, ==, TM_SYMBOLS_MISSING);
    g_assert_false(status->has_failed);
    g_assert_nonnull(strstr(status->detail, "not asked yet"));
}

/* `cp new old` during a recording empties the very file that the symbolizer has mapped. */
static void test_a_binary_overwritten_while_open(void)
{
    g_autofree char *path = NULL;
    g_autofree char *contents = NULL;
    gsize size;

    close(g_file_open_tmp(NULL, &path, NULL));
    g_assert_true(g_file_get_contents(OWN_PATH, &contents, &size, NULL));
    g_assert_true(g_file_set_contents(path, contents, (gssize)size, NULL));

    g_autoptr(TmTrace) trace = trace_of_self(path);
    g_autoptr(TmSymbolizer) symbolizer = tm_symbolizer_new_local();
    g_autoptr(TmNames) names = tm_names_new();
    tm_symbolizer_name(symbolizer, &trace->stacks, trace->strings, 0, names);
    g_assert_no_errno(truncate(path, 0));
    tm_symbolizer_name(symbolizer, &trace->stacks, trace->strings, 1, names);
    g_unlink(path);

    g_assert_cmpstr(function_at(names, 0), ==, "trace_of_self");
    g_assert_null(function_at(names, 1));
}

int main(int argc, char **argv)
{
    g_unsetenv("_NT_SYMBOL_PATH");
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/symbols/demangle", test_demangle);
    g_test_add_func("/symbols/undecorate-c-names", test_undecorate_c_names);
    g_test_add_func("/symbols/names-that-explode-are-bounded", test_names_that_explode_are_bounded);
    g_test_add_func("/symbols/loading-twice-adds-nothing", test_loading_twice_adds_nothing);
    g_test_add_func("/symbols/cancel", test_cancel);
    g_test_add_func("/symbols/offline-asks-no-server", test_offline_asks_no_server);
    g_test_add_func("/symbols/binary-overwritten-while-open", test_a_binary_overwritten_while_open);
    return g_test_run();
}
