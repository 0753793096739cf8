#include "tools/compare/side-picker.h"

#include "dialogs.h"
#include "formats/open.h"
#include "job.h"
#include "symbols/load.h"
#include "tools/symbols/symbol-path.h"
#include "widgets.h"

/* The items of the drop-down; the trace's marks follow. */
enum {
    WHOLE_TRACE,
    RANGE,
    MOMENT,
    FIRST_MARK,
};

struct _TmSidePicker {
    GtkBox parent;
    TmSide side;
    char *warning;
    gboolean is_showing; /* so the widgets change without the user */

    /* From side-picker.ui. */
    GtkWidget *file_button;
    GtkLabel *file_name;
    GtkDropDown *when;
    GtkStringList *choices;
    GtkEditable *from;
    GtkEditable *to;
};

G_DEFINE_FINAL_TYPE(TmSidePicker, tm_side_picker, GTK_TYPE_BOX)

static guint changed;

typedef struct {
    char *path; /* NULL to look for more names of `trace` */
    char *symbol_path;
    TmTrace *trace;
} Load;

/* A trace shares its strings with itself under other names. */
static gboolean is_same_trace(const TmTrace *a, const TmTrace *b)
{
    return a && b && a->strings == b->strings;
}

static void show_time(GtkEditable *entry, TmTime time, gboolean visible)
{
    g_autoptr(GString) text = g_string_new(NULL);

    tm_append_time(text, time);
    if (!g_str_equal(text->str, gtk_editable_get_text(entry)))
        gtk_editable_set_text(entry, text->str);
    gtk_widget_remove_css_class(GTK_WIDGET(entry), "error");
    gtk_widget_set_visible(GTK_WIDGET(entry), visible);
}

static void show_choice(TmSidePicker *self, guint choice)
{
    self->is_showing = TRUE;
    gtk_drop_down_set_selected(self->when, choice);
    show_time(self->from, self->side.range.from, choice == RANGE);
    show_time(self->to, self->side.range.to, choice == RANGE || choice == MOMENT);
    gtk_widget_set_sensitive(GTK_WIDGET(self->when), self->side.trace != NULL);
    self->is_showing = FALSE;
}

static guint choice_for(TmSide side)
{
    if (!side.trace || tm_range_equal(side.range, tm_trace_range(side.trace)))
        return WHOLE_TRACE;
    if (!tm_range_is_empty(side.range))
        return RANGE;
    for (gsize i = 0; i < side.trace->marks.len; i++)
        if (side.trace->marks.data[i].time == side.range.to)
            return FIRST_MARK + i;
    return MOMENT;
}

static void offer_marks(TmSidePicker *self, const TmTrace *trace)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    for (gsize i = 0; trace && i < trace->marks.len; i++) {
        const TmMark *mark = &trace->marks.data[i];
        g_autoptr(GString) text = g_string_new(NULL);

        g_string_printf(text, "Live at %s (", tm_trace_text(trace, mark->name));
        tm_append_duration(text, mark->time);
        g_strv_builder_add(builder, g_string_append_c(text, ')')->str);
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    self->is_showing = TRUE;
    gtk_string_list_splice(self->choices, FIRST_MARK,
                           g_list_model_get_n_items(G_LIST_MODEL(self->choices)) - FIRST_MARK,
                           (const char *const *)names);
    gtk_drop_down_set_enable_search(self->when, trace && trace->marks.len > 10);
    self->is_showing = FALSE;
}

static void show_file(TmSidePicker *self, const char *path)
{
    g_autofree char *name = g_filename_display_basename(path);

    gtk_label_set_text(self->file_name, name);
}

/* The window shows the notices of its own trace. */
static char *describe_notices(TmSidePicker *self, const TmTrace *trace)
{
    if (!trace || !trace->notices.len ||
        is_same_trace(trace, tm_window_get_trace(tm_window_of(self))))
        return NULL;

    GString *text = g_string_append_c(g_string_new(gtk_label_get_text(self->file_name)), ':');
    for (gsize i = 0; i < trace->notices.len; i++)
        g_string_append_printf(text, " %s", tm_trace_text(trace, trace->notices.data[i].text));
    return g_string_free(text, FALSE);
}

static void set_trace(TmSidePicker *self, TmTrace *trace)
{
    g_autoptr(TmTrace) before = self->side.trace;

    self->side.trace = trace ? tm_trace_ref(trace) : NULL;
    if (is_same_trace(before, trace))
        return;
    if (trace)
        show_file(self, trace->path);
    offer_marks(self, trace);
    g_free(self->warning);
    self->warning = describe_notices(self, trace);
}

void tm_side_picker_set(TmSidePicker *self, TmSide side)
{
    set_trace(self, side.trace);
    self->side.range = side.range;
    show_choice(self, choice_for(side));
}

TmSide tm_side_picker_get(TmSidePicker *self)
{
    return self->side;
}

const char *tm_side_picker_get_warning(TmSidePicker *self)
{
    return self->warning;
}

static void choice_made(TmSidePicker *self)
{
    guint choice = gtk_drop_down_get_selected(self->when);
    const TmTrace *trace = self->side.trace;
    TmRange *range = &self->side.range;

    if (self->is_showing || !trace || choice == GTK_INVALID_LIST_POSITION)
        return;
    if (choice >= FIRST_MARK)
        range->to = trace->marks.data[choice - FIRST_MARK].time;
    if (choice >= MOMENT)
        range->from = range->to;
    else if (choice == WHOLE_TRACE || !range->to)
        *range = tm_trace_range(trace);
    else if (tm_range_is_empty(*range))
        range->from = 0;
    show_choice(self, choice);
    g_signal_emit(self, changed, 0);
}

static gboolean read_time(GtkEditable *entry, TmTime *time)
{
    gboolean is_valid = tm_parse_time(gtk_editable_get_text(entry), TM_SECOND, time, NULL);

    return is_valid && *time >= 0;
}

/* Takes effect as it is typed. Text that is no time, or no range, changes nothing. */
static void time_typed(TmSidePicker *self, GtkWidget *entry)
{
    TmRange range = {};

    if (self->is_showing || !self->side.trace)
        return;
    gboolean is_valid = read_time(self->to, &range.to);
    if (gtk_drop_down_get_selected(self->when) == RANGE)
        is_valid &= read_time(self->from, &range.from) && range.from < range.to;
    else
        range.from = range.to;
    gtk_widget_remove_css_class(GTK_WIDGET(self->from), "error");
    gtk_widget_remove_css_class(GTK_WIDGET(self->to), "error");
    if (is_valid) {
        self->side.range = range;
        g_signal_emit(self, changed, 0);
    } else {
        gtk_widget_add_css_class(entry, "error");
    }
}

static void run_load(gpointer data, GCancellable *cancellable, GError **error)
{
    Load *load = data;
    TmSymbolOptions options = {load->symbol_path, .offline = TRUE};

    if (load->path)
        load->trace = tm_trace_open(load->path, NULL, cancellable, error);

    TmTrace *named =
        load->trace ? tm_symbols_load(load->trace, &options, NULL, cancellable, NULL) : NULL;
    if (named) {
        tm_trace_unref(load->trace);
        load->trace = named;
    }
}

static void loaded(gpointer owner, gpointer data, const GError *error)
{
    TmSidePicker *self = owner;
    const Load *load = data;

    if (error) {
        g_free(self->warning);
        self->warning = g_strdup(error->message);
    } else if (load->path) {
        tm_side_picker_set(self, (TmSide){load->trace, tm_trace_range(load->trace)});
    } else if (is_same_trace(self->side.trace, load->trace)) {
        set_trace(self, load->trace);
    }
    g_signal_emit(self, changed, 0);
}

static void free_load(gpointer data)
{
    g_autofree Load *load = data;

    g_free(load->path);
    g_free(load->symbol_path);
    g_clear_pointer(&load->trace, tm_trace_unref);
}

static const TmJobType loading = {"side", run_load, loaded, free_load};

gboolean tm_side_picker_is_loading(TmSidePicker *self)
{
    return tm_job_get(self, &loading) != NULL;
}

static void start_load(TmSidePicker *self, const char *path, TmTrace *trace)
{
    Load load = {g_strdup(path), tm_symbol_path_text(), trace ? tm_trace_ref(trace) : NULL};

    tm_job_start(self, &loading, g_memdup2(&load, sizeof load));
}

void tm_side_picker_load(TmSidePicker *self, const char *path)
{
    TmTrace *open = tm_window_get_trace(tm_window_of(self));

    tm_job_drop(self, &loading);
    if (g_str_equal(path, open->path)) {
        tm_side_picker_set(self, (TmSide){open, tm_trace_range(open)});
    } else {
        tm_side_picker_set(self, (TmSide){});
        show_file(self, path);
        start_load(self, path, NULL);
    }
    g_signal_emit(self, changed, 0);
}

static void choose_file(TmSidePicker *self)
{
    tm_ask_for_file(self, "Choose a Trace to Compare", NULL, (TmAnswerFunc)tm_side_picker_load);
}

/* Stacks match by name, so another file must get the symbols that the window's trace got. */
static void follow_symbols(TmSidePicker *self, gboolean renamed, TmWindow *window)
{
    TmTrace *open = tm_window_get_trace(window);

    if (!renamed || !self->side.trace || !gtk_widget_get_root(GTK_WIDGET(self)))
        return;
    if (is_same_trace(self->side.trace, open)) {
        set_trace(self, open);
        g_signal_emit(self, changed, 0);
    } else {
        start_load(self, NULL, self->side.trace);
    }
}

static void name_part(gpointer widget, const char *role, const char *part)
{
    g_autofree char *name = g_strconcat(role, " ", part, NULL);

    gtk_widget_set_tooltip_text(widget, name);
    tm_set_accessible_label(widget, name);
}

void tm_side_picker_attach(TmSidePicker *self, TmWindow *window, const char *role)
{
    name_part(self->file_button, role, "Trace");
    name_part(self->when, role, "Time");
    name_part(self->from, role, "Start");
    name_part(self->to, role, "End");
    g_signal_connect_object(window, "trace-changed", G_CALLBACK(follow_symbols), self,
                            G_CONNECT_SWAPPED);
}

static void dispose(GObject *object)
{
    g_clear_pointer(&TM_SIDE_PICKER(object)->side.trace, tm_trace_unref);
    g_clear_pointer(&TM_SIDE_PICKER(object)->warning, g_free);
    G_OBJECT_CLASS(tm_side_picker_parent_class)->dispose(object);
}

static void tm_side_picker_class_init(TmSidePickerClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = dispose;
    changed = g_signal_new("changed", TM_TYPE_SIDE_PICKER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                           G_TYPE_NONE, 0);
    gtk_widget_class_set_template_from_resource(widget_class, TM_TOOLS_RESOURCES "/side-picker.ui");
    TM_BIND(TmSidePicker, file_button);
    TM_BIND(TmSidePicker, file_name);
    TM_BIND(TmSidePicker, when);
    TM_BIND(TmSidePicker, choices);
    TM_BIND(TmSidePicker, from);
    TM_BIND(TmSidePicker, to);
    TM_BIND_CALLBACK(choose_file);
    TM_BIND_CALLBACK(choice_made);
    TM_BIND_CALLBACK(time_typed);
}

static void tm_side_picker_init(TmSidePicker *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
