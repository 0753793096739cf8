#include "symbols/load.h"

#include "base/sort.h"
#include "symbols/search.h"

#define LOCATIONS_BETWEEN_CANCEL_CHECKS 1024

typedef struct {
    TmTrace *trace;
    TmSymbolSearch *search;
    GCancellable *cancellable;
    TmNames *names; /* a copy, made when the first new name is found */
} Load;

typedef struct {
    guint32 n_named;
    guint32 n_with_line;
} Coverage;

static const TmNames *current_names(const Load *load)
{
    return load->names ? load->names : load->trace->names;
}

static Coverage measure_coverage(const TmNames *names, const TmIds *locations)
{
    Coverage coverage = {};

    for (gsize i = 0; i < locations->len; i++) {
        TmLocationNames known = tm_names_get(names, locations->data[i]);
        if (known.n_symbols > 0) {
            coverage.n_named += names->symbols.data[known.first_symbol].function != 0;
            coverage.n_with_line += names->symbols.data[known.first_symbol].line != 0;
        }
    }
    return coverage;
}

static void name_locations(Load *load, TmSymbolFile *file, const TmIds *locations)
{
    TmFound found;

    for (gsize i = 0; i < locations->len; i++) {
        guint32 location = locations->data[i];
        if (i % LOCATIONS_BETWEEN_CANCEL_CHECKS == 0 &&
            g_cancellable_is_cancelled(load->cancellable))
            break;
        tm_symbol_file_find(file, load->trace->stacks.locations.data[location].offset, &found);
        if (!tm_found_improves(&found, current_names(load), location))
            continue;
        if (!load->names)
            load->names = tm_names_copy(load->trace->names);
        tm_found_store(&found, load->names, location);
    }
}

static gboolean wants_symbols(const Load *load, const TmModule *module, Coverage coverage,
                              gsize n_locations)
{
    if (module->kind == TM_MODULE_OTHER)
        return FALSE;
    if (coverage.n_named < n_locations)
        return TRUE;
    /* A debug file can still add lines and inlined calls to names from a symbol table. */
    return module->kind == TM_MODULE_ELF && coverage.n_with_line == 0 &&
           tm_symbol_search_covers_elf(load->search);
}

static void load_module(Load *load, TmModuleSymbols *status, const TmIds *locations, double from,
                        double to)
{
    const TmModule *module = &load->trace->stacks.modules.data[status->module];
    Coverage before = measure_coverage(load->trace->names, locations);
    g_auto(TmSearchResult) result = {};

    if (wants_symbols(load, module, before, locations->len))
        tm_symbol_search_open(load->search, module, from, to, &result);
    if (result.file)
        name_locations(load, result.file, locations);

    Coverage after = measure_coverage(current_names(load), locations);
    gboolean has_gained = after.n_named > before.n_named || after.n_with_line > before.n_with_line;
    gboolean is_named = after.n_named == locations->len;
    const char *detail = "Names are in the trace.";
    status->n_named = after.n_named;
    status->state = TM_SYMBOLS_IN_TRACE;
    /* A stripped library names its exported functions only, and that is no success. */
    if (result.is_complete || (is_named && has_gained)) {
        status->state = TM_SYMBOLS_LOADED;
        detail = result.origin;
    } else if (result.problems && (!is_named || result.has_failed)) {
        status->state = is_named ? TM_SYMBOLS_IN_TRACE : TM_SYMBOLS_MISSING;
        detail = result.problems->str;
    } else if (after.n_named == 0) {
        status->state = TM_SYMBOLS_MISSING;
        detail = "The trace has no names for it, and does not say which build it is.";
    }
    status->has_failed = result.has_failed && status->state != TM_SYMBOLS_LOADED;
    status->detail = g_utf8_make_valid(detail, -1);
}

static void clear_status(gpointer data)
{
    g_free(((TmModuleSymbols *)data)->detail);
}

static int compare_statuses(gconstpointer a, gconstpointer b)
{
    return TM_COMPARE(((const TmModuleSymbols *)b)->n_locations,
                      ((const TmModuleSymbols *)a)->n_locations);
}

static GArray *list_modules(const TmStacks *stacks, TmIds *locations_by_module)
{
    GArray *statuses = g_array_new(FALSE, FALSE, sizeof(TmModuleSymbols));

    g_array_set_clear_func(statuses, clear_status);
    for (gsize i = 0; i < stacks->locations.len; i++)
        tm_vector_push(&locations_by_module[stacks->locations.data[i].module], i);
    for (gsize i = TM_UNKNOWN_MODULE + 1; i < stacks->modules.len; i++) {
        TmModuleSymbols status = {.module = i, .n_locations = locations_by_module[i].len};
        if (status.n_locations > 0)
            g_array_append_val(statuses, status);
    }
    g_array_sort(statuses, compare_statuses);
    return statuses;
}

TmTrace *tm_symbols_load(TmTrace *trace, const TmSymbolOptions *options, GArray **modules,
                         GCancellable *cancellable, GError **error)
{
    g_autoptr(TmSymbolSearch) search = tm_symbol_search_new(trace, options, cancellable, error);
    if (!search)
        return NULL;

    const TmStacks *stacks = &trace->stacks;
    g_autofree TmIds *locations = g_new0(TmIds, stacks->modules.len);
    g_autoptr(GArray) statuses = list_modules(stacks, locations);
    Load load = {trace, search, cancellable};
    for (guint i = 0; i < statuses->len && !g_cancellable_is_cancelled(cancellable); i++) {
        TmModuleSymbols *status = &g_array_index(statuses, TmModuleSymbols, i);
        double from = (double)i / statuses->len;
        if (options->progress)
            options->progress(from, tm_trace_text(trace, stacks->modules.data[status->module].name),
                              options->progress_data);
        load_module(&load, status, &locations[status->module], from, from + 1.0 / statuses->len);
    }
    for (gsize i = 0; i < stacks->modules.len; i++)
        tm_ids_clear(&locations[i]);

    g_autoptr(TmNames) names = load.names;
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
        return NULL;
    if (modules)
        *modules = g_steal_pointer(&statuses);
    return names ? tm_trace_with_names(trace, g_steal_pointer(&names)) : tm_trace_ref(trace);
}
