#include "trace-options.h"

#include <stdio.h>
#include <unistd.h>

#include "cli.h"
#include "findings/suppressions.h"
#include "formats/open.h"
#include "symbols/load.h"

#define MAX_LISTED_MODULES 12

void cli_trace_options_add(CliTraceOptions *options, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"symbols", 0, 0, G_OPTION_ARG_FILENAME, &options->symbols,
         "Look for symbols here: FOLDER;srv*[CACHE*]URL;debuginfod*URL", "PATH"},
        {"pool-tags", 0, 0, G_OPTION_ARG_FILENAME, &options->pool_tags,
         "Name the module of each pool tag from this pooltag.txt", "FILE"},
        {"suppressions", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->suppressions,
         "Known leaks, as leak:PATTERN lines; they fill suppressed-by", "FILE"},
        {NULL},
    };

    g_option_context_add_main_entries(context, entries, NULL);
}

void cli_trace_options_clear(CliTraceOptions *options)
{
    g_free(options->symbols);
    g_free(options->pool_tags);
    g_strfreev(options->suppressions);
}

static void say_notices(const char *path, const TmTrace *trace)
{
    for (gsize i = 0; i < trace->notices.len; i++) {
        const TmNotice *notice = &trace->notices.data[i];
        cli_say("%s: notice %s (%" G_GUINT64_FORMAT "): %s", path,
                tm_trace_text(trace, notice->name), notice->count,
                tm_trace_text(trace, notice->text));
    }
}

/* A file that could not be used is always worth a line. Files that are merely absent are the rule
 * for system libraries, so they are listed only for someone who asked for symbols. */
static void say_missing_symbols(const char *path, const TmTrace *trace, GArray *modules,
                                gboolean has_asked)
{
    guint n_absent = 0;

    for (guint i = 0; i < modules->len; i++) {
        const TmModuleSymbols *status = &g_array_index(modules, TmModuleSymbols, i);
        const TmModule *module = &trace->stacks.modules.data[status->module];
        if (status->state != TM_SYMBOLS_MISSING && !(status->has_failed && has_asked))
            continue;
        if (!status->has_failed && (!has_asked || ++n_absent > MAX_LISTED_MODULES))
            continue;
        cli_say("%s: no %ssymbols for %s: %s", path, status->n_named > 0 ? "further " : "",
                tm_trace_text(trace, module->name), status->detail);
    }
    if (n_absent > MAX_LISTED_MODULES)
        cli_say("%s: no symbols for %u more modules, which have fewer frames", path,
                n_absent - MAX_LISTED_MODULES);
}

/* Only a download takes long enough to need it. */
static void show_progress(double fraction, const char *module_name, gpointer data)
{
    const gint64 *start = data;
    g_autoptr(GString) name = g_string_new(NULL);

    if (g_get_monotonic_time() - *start < G_USEC_PER_SEC)
        return;
    tm_append_printable(name, module_name);
    fprintf(stderr, "\r\033[KLoading symbols, %.0f%%: %.40s\r", 100 * fraction, name->str);
}

static gboolean add_suppressions(TmTrace **trace, char **paths, GError **error)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);

    for (; paths && *paths && *trace; paths++) {
        g_autoptr(TmTrace) before = *trace;
        *trace = tm_suppressions_load(before, *paths, warnings, error);
    }
    for (guint i = 0; i < warnings->len; i++)
        cli_say("%s", (const char *)warnings->pdata[i]);
    return *trace != NULL;
}

TmTrace *cli_open_trace(const char *path, const CliTraceOptions *options, GError **error)
{
    TmOpenOptions open_options = {.pool_tags = options->pool_tags};
    g_autoptr(TmTrace) trace = tm_trace_open(path, &open_options, NULL, error);
    if (!trace || !add_suppressions(&trace, options->suppressions, error))
        return NULL;
    say_notices(path, trace);
    if (options->shows_no_names && !options->symbols)
        return g_steal_pointer(&trace);

    g_autoptr(GArray) modules = NULL;
    gint64 start = g_get_monotonic_time();
    TmSymbolOptions symbol_options = {
        .path = options->symbols,
        .progress = isatty(STDERR_FILENO) ? show_progress : NULL,
        .progress_data = &start,
    };
    TmTrace *named = tm_symbols_load(trace, &symbol_options, &modules, NULL, error);
    if (symbol_options.progress && g_get_monotonic_time() - start >= G_USEC_PER_SEC)
        fputs("\033[K", stderr);
    if (named)
        say_missing_symbols(path, named, modules, options->symbols != NULL);
    return named;
}
