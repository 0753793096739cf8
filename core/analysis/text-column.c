#include "analysis/text-column.h"

#include "analysis/kinds.h"
#include "findings/suppressions.h"

static guint32 origin_text(const TmTrace *trace, const TmOrigin *origin, TmColumn column,
                           TmStrings *texts)
{
    static const char *const freed_by[TM_N_FREED_BY] = {"free", "realloc", "destroy", "exit", ""};
    const TmProcess *process = &trace->processes.data[origin->process];
    const char *name = tm_trace_text(trace, process->name);

    if (column == TM_COLUMN_PROCESS && process->pid >= 0)
        return tm_strings_printf(texts, "%s (%" G_GINT64_FORMAT ")", name, process->pid);
    if (column == TM_COLUMN_PROCESS || column == TM_COLUMN_PROCESS_NAME)
        return tm_strings_intern(texts, name, -1);
    if (column == TM_COLUMN_FREED_BY)
        return tm_strings_intern(texts, freed_by[origin->freed_by], -1);
    return tm_strings_intern(
        texts, tm_trace_text(trace, origin->labels[tm_column_info(column)->label]), -1);
}

static void fill_kinds(TmTextColumn *result, TmColumn column)
{
    static const char *const types[] = {"AIFI", "AIFO", "AOFI", "AOFO"};
    static const char *const impacts[] = {"Transient", "Impacting", "Impacting", "Persistent"};

    for (TmKind kind = 0; kind < TM_N_KINDS; kind++)
        tm_vector_push(&result->own_values,
                       tm_strings_intern(result->own_texts,
                                         column == TM_COLUMN_TYPE ? types[kind] : impacts[kind],
                                         -1));
}

static void fill_from_calls(TmTextColumn *result, TmTrace *trace, TmTableKind table,
                            TmColumn column)
{
    const TmCalls *calls = tm_calls_get(trace);
    const TmIds *nodes = &calls->node_of_site[table];

    if (column == TM_COLUMN_STACK) {
        result->texts = calls->labels;
        result->tree = calls->tree;
        result->values = nodes->data;
        return;
    }
    result->texts = calls->parts;
    for (gsize site = 0; site < nodes->len; site++) {
        const TmFrame *frame = &calls->frames.data[calls->tree->label.data[nodes->data[site]]];
        tm_vector_push(&result->own_values,
                       column == TM_COLUMN_MODULE ? frame->module : frame->function);
    }
}

static void fill_sources(TmTextColumn *result, const TmTrace *trace, const TmTable *table)
{
    g_auto(TmIds) of_location = {};

    tm_vector_resize(&of_location, trace->stacks.locations.len);
    for (guint32 location = 0; location < of_location.len; location++) {
        TmLocationNames known = tm_names_get(trace->names, location);
        const TmSymbol *symbol =
            known.n_symbols ? &trace->names->symbols.data[known.first_symbol] : NULL;
        if (symbol && symbol->file)
            of_location.data[location] = tm_strings_printf(
                result->own_texts, "%s:%u", tm_strings_get(trace->names->strings, symbol->file),
                symbol->line);
    }
    for (guint32 site = 0; site < tm_table_n_sites(table); site++) {
        guint32 stack = tm_table_site_stack(table, site);
        tm_vector_push(&result->own_values,
                       stack ? of_location.data[tm_stacks_node_location(&trace->stacks, stack)]
                             : 0);
    }
}

/* What the program said, or else the type of the innermost call that symbols give one for. */
static void fill_allocated_types(TmTextColumn *result, const TmTrace *trace, const TmTable *table)
{
    const TmStacks *stacks = &trace->stacks;
    g_auto(TmIds) of_origin = {};
    g_auto(TmIds) of_location = {};
    g_auto(TmIds) of_stack = {};

    tm_vector_resize(&of_origin, table->origins.len);
    tm_vector_resize(&of_location, stacks->locations.len);
    for (gsize i = 0; i < table->origins.len; i++) {
        guint32 type = table->origins.data[i].labels[TM_LABEL_ALLOCATED_TYPE];
        of_origin.data[i] = tm_strings_intern(result->own_texts, tm_trace_text(trace, type), -1);
    }
    for (guint32 location = 0; location < stacks->locations.len; location++) {
        guint32 type = tm_names_get(trace->names, location).allocated_type;
        of_location.data[location] =
            type ? tm_strings_intern(result->own_texts, tm_strings_get(trace->names->strings, type),
                                     -1)
                 : 0;
    }
    tm_vector_resize(&of_stack, stacks->nodes.items.len);
    for (guint32 stack = 1; stack < of_stack.len; stack++) {
        guint32 own = of_location.data[tm_stacks_node_location(stacks, stack)];
        of_stack.data[stack] = own ? own : of_stack.data[tm_stacks_caller(stacks, stack)];
    }
    for (guint32 site = 0; site < tm_table_n_sites(table); site++) {
        guint32 said = of_origin.data[table->sites.items.data[site].second];
        tm_vector_push(&result->own_values,
                       said ? said : of_stack.data[tm_table_site_stack(table, site)]);
    }
}

static void fill_path_tree(TmTextColumn *result, const TmTrace *trace, const TmTable *table)
{
    g_auto(TmIds) of_origin = {};
    TmPairs draft;

    tm_tree_draft_init(&draft, 0);
    for (gsize i = 0; i < table->origins.len; i++) {
        const char *path = tm_trace_text(trace, table->origins.data[i].labels[TM_LABEL_PATH]);
        g_auto(GStrv) parts = g_strsplit(path, *path == '/' ? "/" : "\\", -1);
        guint32 node = 0;
        for (char **part = parts; *part; part++)
            if (**part)
                node = tm_pairs_intern(
                    &draft, node,
                    tm_strings_intern(result->own_texts, g_strdelimit(*part, ";", ':'), -1));
        tm_vector_push(&of_origin, node);
    }
    result->tree = result->own_tree = tm_tree_new(&draft, result->own_texts, &of_origin);
    for (guint32 site = 0; site < tm_table_n_sites(table); site++)
        tm_vector_push(&result->own_values, of_origin.data[table->sites.items.data[site].second]);
}

static TmTextColumn *new_column(void)
{
    TmTextColumn *result = g_new0(TmTextColumn, 1);

    result->texts = result->own_texts = tm_strings_new();
    return result;
}

static gpointer build(TmTrace *trace, guint variant)
{
    const TmTable *table = trace->tables[variant / TM_N_COLUMNS];
    TmColumn column = variant % TM_N_COLUMNS;
    TmTextColumn *result = new_column();

    if (tm_column_info(column)->depends == TM_BY_ORIGIN) {
        for (gsize i = 0; i < table->origins.len; i++)
            tm_vector_push(&result->own_values,
                           origin_text(trace, &table->origins.data[i], column, result->own_texts));
    } else if (tm_column_info(column)->depends == TM_BY_KIND) {
        fill_kinds(result, column);
    } else if (column == TM_COLUMN_SOURCE) {
        fill_sources(result, trace, table);
    } else if (column == TM_COLUMN_ALLOCATED_TYPE) {
        fill_allocated_types(result, trace, table);
    } else if (column == TM_COLUMN_SUPPRESSED_BY) {
        tm_suppressions_apply(trace, table->kind, result->own_texts, &result->own_values);
    } else if (column == TM_COLUMN_PATH_TREE) {
        fill_path_tree(result, trace, table);
    } else {
        fill_from_calls(result, trace, table->kind, column);
    }
    if (!result->values)
        result->values = result->own_values.data;
    return result;
}

const TmTextColumn *tm_text_column_get(TmTrace *trace, TmTableKind table, TmColumn column)
{
    static const TmDerivation derivation = {build, (GDestroyNotify)tm_text_column_free,
                                            .uses_names = TRUE};

    return tm_trace_derive(trace, &derivation, table * TM_N_COLUMNS + column);
}

TmTextColumn *tm_text_column_new_tags(TmTrace *trace, TmTableKind table, const TmStackTags *tags)
{
    const TmCalls *calls = tm_calls_get(trace);
    TmTextColumn *result = new_column();
    g_auto(TmIds) tag_of_node = {};

    tm_stack_tags_apply(tags, calls, result->own_texts, &tag_of_node);
    for (gsize site = 0; site < calls->node_of_site[table].len; site++)
        tm_vector_push(&result->own_values,
                       tag_of_node.data[calls->node_of_site[table].data[site]]);
    result->values = result->own_values.data;
    return result;
}

void tm_text_column_free(TmTextColumn *column)
{
    g_clear_pointer(&column->own_tree, tm_tree_free);
    tm_strings_free(column->own_texts);
    tm_vector_clear(&column->own_values);
    g_free(column);
}
