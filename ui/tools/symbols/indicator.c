#include "tools/symbols/indicator.h"

#include "actions.h"
#include "dialogs.h"
#include "job.h"
#include "symbols/load.h"
#include "tools/symbols/symbol-path.h"
#include "widgets.h"

/* Of missing and of found modules each; the search finds the rest. */
#define MAX_LISTED 30

G_DECLARE_FINAL_TYPE(TmSymbolsIndicator, tm_symbols_indicator, TM, SYMBOLS_INDICATOR, AdwBin)

struct _TmSymbolsIndicator {
    AdwBin parent;
    GArray *modules; /* of TmModuleSymbols; may be NULL */

    /* From symbols-indicator.ui. */
    GtkMenuButton *button;
    GtkLabel *count;
    GtkWidget *spinner;
    GtkWidget *warning;
    GtkWidget *popover;
    GtkLabel *summary;
    GtkStack *controls;
    GtkProgressBar *progress;
    GtkEditable *search;
    GtkListBox *list;
};

G_DEFINE_FINAL_TYPE(TmSymbolsIndicator, tm_symbols_indicator, ADW_TYPE_BIN)

typedef struct {
    TmTrace *trace;
    char *path;
    gboolean offline;
    TmTrace *named;
    GArray *modules;

    /* Under the lock. */
    double fraction;
    char module_name[256];
} Load;

G_LOCK_DEFINE_STATIC(progress);

static const TmModuleSymbols *module_at(GArray *modules, guint index)
{
    return &g_array_index(modules, TmModuleSymbols, index);
}

static guint n_modules(TmSymbolsIndicator *self)
{
    return self->modules ? self->modules->len : 0;
}

static guint n_found(TmSymbolsIndicator *self)
{
    guint found = 0;

    for (guint i = 0; i < n_modules(self); i++)
        found += module_at(self->modules, i)->state != TM_SYMBOLS_MISSING;
    return found;
}

static void add_row(TmSymbolsIndicator *self, GtkWidget *child)
{
    gtk_list_box_append(self->list, g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", child,
                                                 "activatable", FALSE, NULL));
}

static GtkWidget *new_module_row(const TmModuleSymbols *module, const char *name)
{
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "column-spacing", 10, "row-spacing", 2, NULL);
    gboolean is_missing = module->state == TM_SYMBOLS_MISSING;
    GtkWidget *icon = gtk_image_new_from_icon_name(module->has_failed ? "dialog-warning-symbolic"
                                                   : is_missing ? "action-unavailable-symbolic"
                                                                : "object-select-symbolic");
    GtkWidget *detail = tm_wrapped_label_new(module->detail, "caption dim-label");
    g_autofree char *share =
        g_strdup_printf("%u of %u addresses named", module->n_named, module->n_locations);
    GtkWidget *figures = gtk_label_new(share);

    gtk_widget_add_css_class(icon, module->has_failed ? "warning"
                                   : is_missing       ? "dim-label"
                                                      : "success");
    tm_set_accessible_label(icon, is_missing ? "Missing" : "Found");
    gtk_widget_set_css_classes(figures, (const char *[]){"caption", "dim-label", "numeric", NULL});
    g_object_set(detail, "selectable", TRUE, "focusable", FALSE, "max-width-chars", 40, NULL);
    gtk_grid_attach(grid, icon, 0, 0, 1, 1);
    gtk_grid_attach(grid, tm_line_label_new(name, ""), 1, 0, 1, 1);
    gtk_grid_attach(grid, figures, 2, 0, 1, 1);
    gtk_grid_attach(grid, detail, 1, 1, 2, 1);
    return GTK_WIDGET(grid);
}

static void list_section(TmSymbolsIndicator *self, const char *title, gboolean missing)
{
    const TmTrace *trace = tm_window_get_trace(tm_window_of(self));
    g_autofree char *wanted = g_utf8_casefold(gtk_editable_get_text(self->search), -1);
    guint n_matches = 0;

    for (guint i = 0; i < n_modules(self); i++) {
        const TmModuleSymbols *module = module_at(self->modules, i);
        const char *name = tm_trace_text(trace, trace->stacks.modules.data[module->module].name);
        g_autofree char *folded = g_utf8_casefold(name, -1);

        if ((module->state == TM_SYMBOLS_MISSING) != missing || !strstr(folded, wanted))
            continue;
        if (!n_matches)
            add_row(self, tm_line_label_new(title, "caption-heading"));
        if (n_matches++ < MAX_LISTED)
            add_row(self, new_module_row(module, name));
    }
    if (n_matches > MAX_LISTED) {
        g_autofree char *rest =
            g_strdup_printf("and %u more; search to see them", n_matches - MAX_LISTED);
        add_row(self, tm_line_label_new(rest, "caption dim-label"));
    }
}

static void list_modules(TmSymbolsIndicator *self)
{
    tm_list_box_clear(self->list);
    if (!gtk_widget_get_visible(self->popover))
        return;
    list_section(self, "Missing", TRUE);
    list_section(self, "Found", FALSE);
}

static void show_state(TmSymbolsIndicator *self, gboolean is_loading)
{
    g_autofree char *count = g_strdup_printf("Symbols %u/%u", n_found(self), n_modules(self));
    g_autoptr(GString) summary = g_string_new(NULL);
    gboolean has_failed = FALSE;

    for (guint i = 0; i < n_modules(self); i++)
        has_failed |= module_at(self->modules, i)->has_failed;
    g_string_printf(summary, "Names for %u of ", n_found(self));
    tm_append_counted(summary, n_modules(self), "module", "modules");
    gtk_label_set_text(self->count, count);
    gtk_label_set_text(self->summary, summary->str);
    tm_set_accessible_label(self->button, count);
    gtk_widget_set_visible(GTK_WIDGET(self), n_modules(self) > 0);
    gtk_widget_set_visible(self->spinner, is_loading);
    gtk_widget_set_visible(self->warning, has_failed && !is_loading);
    gtk_stack_set_visible_child_name(self->controls, is_loading ? "loading" : "idle");
    list_modules(self);
}

static void note_progress(double fraction, const char *module_name, gpointer data)
{
    Load *load = data;

    G_LOCK(progress);
    load->fraction = fraction;
    g_strlcpy(load->module_name, module_name, sizeof load->module_name);
    G_UNLOCK(progress);
}

static void show_progress(gpointer owner, gpointer data)
{
    TmSymbolsIndicator *self = owner;
    const Load *load = data;

    G_LOCK(progress);
    double fraction = load->fraction;
    g_autofree char *text = g_strdup_printf("Looking for %s…", load->module_name);
    G_UNLOCK(progress);
    gtk_progress_bar_set_fraction(self->progress, fraction);
    tm_label_show_text(self->summary, text);
}

static void run_load(gpointer data, GCancellable *cancellable, GError **error)
{
    Load *load = data;
    TmSymbolOptions options = {load->path, load->offline, note_progress, load};

    load->named = tm_symbols_load(load->trace, &options, &load->modules, cancellable, error);
}

static void free_load(gpointer data)
{
    g_autofree Load *load = data;

    tm_trace_unref(load->trace);
    g_free(load->path);
    g_clear_pointer(&load->named, tm_trace_unref);
    g_clear_pointer(&load->modules, g_array_unref);
}

/* To a later load, the names from an earlier one seem to be the trace's own. */
static void keep_origins(GArray *modules, GArray *earlier)
{
    for (guint i = 0; earlier && i < modules->len; i++) {
        TmModuleSymbols *module = &g_array_index(modules, TmModuleSymbols, i);
        const TmModuleSymbols *before = module_at(earlier, i);

        if (before->state == TM_SYMBOLS_LOADED && module->state != TM_SYMBOLS_LOADED) {
            g_free(module->detail);
            *module = *before;
            module->detail = g_strdup(before->detail);
        }
    }
}

static void set_modules(TmSymbolsIndicator *self, GArray *modules)
{
    g_clear_pointer(&self->modules, g_array_unref);
    self->modules = modules ? g_array_ref(modules) : NULL;
    show_state(self, FALSE);
}

static void start_load(TmSymbolsIndicator *self, gboolean offline);

static void loaded(gpointer owner, gpointer data, const GError *error)
{
    TmSymbolsIndicator *self = owner;
    TmWindow *window = tm_window_of(self);
    const Load *load = data;
    guint found_before = n_found(self);

    if (error) {
        show_state(self, FALSE);
        tm_show_message(self, "Could Not Load Symbols", error->message);
    } else if (load->trace != tm_window_get_trace(window)) {
        /* Suppressions were added meanwhile, and must not be lost. */
        start_load(self, load->offline);
    } else {
        keep_origins(load->modules, self->modules);
        set_modules(self, load->modules);
        tm_window_rename_trace(window, load->named);
        if (n_found(self) > found_before) {
            g_autoptr(GString) text = g_string_new(NULL);
            tm_append_counted(text, n_found(self) - found_before, "module", "modules");
            tm_toast(self, "Loaded symbols for %s", text->str);
        } else if (!load->offline && load->named == load->trace) {
            tm_toast(self, "No further symbols were found");
        }
    }
}

static const TmJobType loading = {"symbols", run_load, loaded, free_load, show_progress};

static void start_load(TmSymbolsIndicator *self, gboolean offline)
{
    TmTrace *trace = tm_window_get_trace(tm_window_of(self));

    if (!trace)
        return;
    Load *load = g_new(Load, 1);
    *load = (Load){tm_trace_ref(trace), tm_symbol_path_text(), offline, .module_name = "symbols"};
    gtk_progress_bar_set_fraction(self->progress, 0);
    show_state(self, TRUE);
    tm_job_start(self, &loading, load);
}

static void stop_load(TmSymbolsIndicator *self)
{
    tm_job_drop(self, &loading);
    show_state(self, FALSE);
}

TM_ACTION(load_symbols, TmSymbolsIndicator)
{
    start_load(self, FALSE);
}

TM_ACTION(load_local_symbols, TmSymbolsIndicator)
{
    start_load(self, TRUE);
}

static void close_list(TmSymbolsIndicator *self)
{
    gtk_menu_button_popdown(self->button);
}

static void configure_clicked(TmSymbolsIndicator *self)
{
    close_list(self);
    gtk_widget_activate_action(GTK_WIDGET(self), "win.symbol-paths", NULL);
}

static void trace_changed(TmSymbolsIndicator *self, gboolean renamed, TmWindow *window)
{
    if (renamed)
        return;
    tm_job_drop(self, &loading);
    set_modules(self, tm_window_get_module_symbols(window));
    /* The search that is part of opening failed, and this one will say why. */
    if (!self->modules)
        start_load(self, TRUE);
}

GtkWidget *tm_symbols_indicator_new(TmWindow *window)
{
    static const GActionEntry entries[] = {{"load-symbols", load_symbols},
                                           {"load-local-symbols", load_local_symbols}};
    GtkWidget *self = g_object_new(tm_symbols_indicator_get_type(), "visible", FALSE, NULL);

    g_action_map_add_action_entries(G_ACTION_MAP(window), entries, G_N_ELEMENTS(entries), self);
    g_signal_connect_object(window, "trace-changed", G_CALLBACK(trace_changed), self,
                            G_CONNECT_SWAPPED);
    return self;
}

static void finalize(GObject *object)
{
    g_clear_pointer(&TM_SYMBOLS_INDICATOR(object)->modules, g_array_unref);
    G_OBJECT_CLASS(tm_symbols_indicator_parent_class)->finalize(object);
}

static void tm_symbols_indicator_class_init(TmSymbolsIndicatorClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = finalize;
    gtk_widget_class_set_template_from_resource(widget_class,
                                                TM_TOOLS_RESOURCES "/symbols-indicator.ui");
    TM_BIND(TmSymbolsIndicator, button);
    TM_BIND(TmSymbolsIndicator, count);
    TM_BIND(TmSymbolsIndicator, spinner);
    TM_BIND(TmSymbolsIndicator, warning);
    TM_BIND(TmSymbolsIndicator, popover);
    TM_BIND(TmSymbolsIndicator, summary);
    TM_BIND(TmSymbolsIndicator, controls);
    TM_BIND(TmSymbolsIndicator, progress);
    TM_BIND(TmSymbolsIndicator, search);
    TM_BIND(TmSymbolsIndicator, list);
    TM_BIND_CALLBACK(list_modules);
    TM_BIND_CALLBACK(close_list);
    TM_BIND_CALLBACK(stop_load);
    TM_BIND_CALLBACK(configure_clicked);
}

static void tm_symbols_indicator_init(TmSymbolsIndicator *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
