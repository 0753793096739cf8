#include "panel/source-pane.h"

#include <glib/gstdio.h>

#include "widgets.h"

#define MAX_PLACES 8
#define LINES_AROUND 3
#define LONGEST_LINE 300
#define LARGEST_FILE (16 << 20)

struct _TmSourcePane {
    AdwBin parent;
    TmAnalysis *analysis;
    GtkLabel *text;
    TmOutline *asked_outline;
    TmLineId asked_line;
    gboolean waiting;
};

G_DEFINE_FINAL_TYPE(TmSourcePane, tm_source_pane, ADW_TYPE_BIN)

static void append_escaped(GString *out, const char *text, gsize length)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    g_autofree char *escaped = g_markup_escape_text(valid, -1);

    g_string_append(out, escaped);
}

/* The path comes from the trace, so it may name a pipe or a device. */
static char *read_source(const char *path)
{
    char *contents = NULL;
    GStatBuf status;

    if (g_stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
        status.st_size <= LARGEST_FILE)
        g_file_get_contents(path, &contents, NULL, NULL);
    return contents;
}

static void append_place(GString *out, const TmSourceLine *place)
{
    g_autofree char *contents = read_source(place->file);
    g_autofree char *name = g_path_get_basename(place->file);
    const char *line = contents;

    g_string_append(out, out->len ? "\n\n<b>" : "<b>");
    append_escaped(out, name, strlen(name));
    g_string_append_printf(out, ":%u</b>   Size ", place->line);
    tm_append_bytes(out, place->size);
    g_string_append(out, ", Count ");
    tm_append_count(out, place->count);
    if (!contents) {
        g_string_append(out, "\n<span alpha='60%'>Not on this machine: ");
        append_escaped(out, place->file, strlen(place->file));
        g_string_append(out, "</span>");
    }
    for (gint64 number = 1; line && *line && number <= (gint64)place->line + LINES_AROUND;
         number++) {
        const char *end = strchr(line, '\n');

        if (number + LINES_AROUND >= place->line) {
            g_string_append_printf(out, "\n<tt><span %s>%5u  ",
                                   number == place->line ? "bgcolor='#3584e4' bgalpha='25%'"
                                                         : "alpha='70%'",
                                   (guint)number);
            append_escaped(out, line, MIN(strcspn(line, "\r\n"), LONGEST_LINE));
            g_string_append(out, "</span></tt>");
        }
        line = end ? end + 1 : NULL;
    }
}

static void run_source(TmCommand *command, TmExplorer *explorer, TmQuery *query,
                       GCancellable *cancellable, GError **error)
{
    g_autoptr(GArray) places =
        command->line ? tm_explorer_source_lines(explorer, query, command->line, cancellable, error)
                      : NULL;

    command->output = g_string_new(NULL);
    for (guint i = 0; places && i < MIN(places->len, MAX_PLACES); i++)
        append_place(command->output, &g_array_index(places, TmSourceLine, i));
}

/* The pane may have been closed meanwhile, so the analysis says which one is open. */
static void show_source(TmCommand *command, TmAnalysis *analysis, const TmQuery *query)
{
    TmSourcePane *self = g_object_get_data(G_OBJECT(analysis), "source-pane");

    if (!self)
        return;
    self->waiting = FALSE;
    gtk_label_set_markup(self->text,
                         command->output->len
                             ? command->output->str
                             : "<span alpha='60%'>Select a frame that has line numbers.</span>");
}

static void follow_analysis(TmSourcePane *self)
{
    TmAnalysis *analysis = self->analysis;

    self->waiting &= analysis->results.outline != NULL;
    if (self->waiting || !analysis->results.outline ||
        (self->asked_line == analysis->cursor && self->asked_outline == analysis->results.outline))
        return;
    g_clear_pointer(&self->asked_outline, tm_outline_unref);
    self->asked_outline = tm_outline_ref(analysis->results.outline);
    self->asked_line = analysis->cursor;
    self->waiting = TRUE;
    tm_analysis_enqueue(analysis, (TmCommand){run_source, show_source});
}

GtkWidget *tm_source_pane_new(TmAnalysis *analysis)
{
    TmSourcePane *self = g_object_new(TM_TYPE_SOURCE_PANE, NULL);

    self->analysis = g_object_ref(analysis);
    g_object_set_data(G_OBJECT(analysis), "source-pane", self);
    g_signal_connect_object(analysis, "updated", G_CALLBACK(follow_analysis), self,
                            G_CONNECT_SWAPPED);
    follow_analysis(self);
    return GTK_WIDGET(self);
}

static void finalize(GObject *object)
{
    TmSourcePane *self = TM_SOURCE_PANE(object);

    g_object_replace_data(G_OBJECT(self->analysis), "source-pane", self, NULL, NULL, NULL);
    g_clear_pointer(&self->asked_outline, tm_outline_unref);
    g_object_unref(self->analysis);
    G_OBJECT_CLASS(tm_source_pane_parent_class)->finalize(object);
}

static void tm_source_pane_class_init(TmSourcePaneClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    gtk_widget_class_set_css_name(GTK_WIDGET_CLASS(class), "source");
}

static void tm_source_pane_init(TmSourcePane *self)
{
    self->text =
        g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "yalign", 0.0, "selectable", TRUE, NULL);
    tm_set_accessible_label(self, "Source");
    adw_bin_set_child(ADW_BIN(self), g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->text,
                                                  "width-request", 380, NULL));
}
