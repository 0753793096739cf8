#include "panel/panel-private.h"

#include <cairo-svg.h>

#include "dialogs.h"
#include "export/export.h"
#include "export/line-text.h"
#include "model/edits.h"
#include "window.h"

#define KEY_HEIGHT 26

static void saved(GObject *file, GAsyncResult *result, gpointer data)
{
    g_autoptr(GtkWidget) panel = data;
    g_autoptr(GError) error = NULL;
    g_autofree char *name = g_filename_display_basename(g_file_peek_path(G_FILE(file)));

    g_file_replace_contents_finish(G_FILE(file), result, NULL, &error);
    g_application_release(g_application_get_default());
    if (error)
        tm_show_message(panel, "Could Not Save", error->message);
    else
        tm_toast(panel, "Saved %s", name);
}

/* An old file stays until the new one is whole. */
static void save_bytes(TmPanel *self, const char *path, GString *contents)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(contents);

    g_application_hold(g_application_get_default());
    g_file_replace_contents_bytes_async(file, bytes, NULL, FALSE, G_FILE_CREATE_NONE, NULL, saved,
                                        g_object_ref(self));
}

/* With a path in `text` it writes all lines for a file, and otherwise the selected ones. */
static void run_export(TmCommand *command, TmExplorer *explorer, TmQuery *query,
                       GCancellable *cancellable, GError **error)
{
    g_autoptr(TmOutline) outline = tm_explorer_outline(explorer, query, cancellable, error);
    TmCsvOptions options =
        command->text ? (TmCsvOptions){',', TM_STYLE_PLAIN} : (TmCsvOptions){'\t', TM_STYLE_PEOPLE};

    if (!outline)
        return;
    command->output = g_string_new(NULL);
    tm_export_outline(outline, command->text || !query->selected.count ? NULL : &query->selected,
                      &options, command->output);
}

static void exported(TmCommand *command, TmAnalysis *analysis, const TmQuery *query)
{
    if (command->text)
        save_bytes(command->owner, command->text, g_steal_pointer(&command->output));
    else
        gdk_clipboard_set_text(gtk_widget_get_clipboard(command->owner), command->output->str);
}

void tm_panel_save_table(gpointer panel, const char *path)
{
    tm_analysis_enqueue(TM_PANEL(panel)->analysis,
                        (TmCommand){run_export, exported, .text = g_strdup(path), .owner = panel});
}

static void copy_stack(TmCommand *command, TmAnalysis *analysis, const TmQuery *query)
{
    g_autoptr(GString) text =
        tm_outline_stack_text(analysis->results.outline, tm_analysis_cursor_index(analysis));

    gdk_clipboard_set_text(gtk_widget_get_clipboard(command->owner), text->str);
}

void tm_panel_copy(TmPanel *self, gboolean whole_stack)
{
    tm_analysis_enqueue(self->analysis, whole_stack
                                            ? (TmCommand){.done = copy_stack, .owner = self}
                                            : (TmCommand){run_export, exported, .owner = self});
}

static cairo_status_t append_bytes(void *out, const unsigned char *data, unsigned length)
{
    g_string_append_len(out, (const char *)data, length);
    return CAIRO_STATUS_SUCCESS;
}

static void paint_widget(GtkWidget *widget, cairo_t *cr)
{
    GtkSnapshot *snapshot = gtk_snapshot_new();

    GTK_WIDGET_GET_CLASS(widget)->snapshot(widget, snapshot);
    GskRenderNode *node = gtk_snapshot_free_to_node(snapshot);
    if (node) {
        gsk_render_node_draw(node, cr);
        gsk_render_node_unref(node);
    }
}

void tm_panel_save_picture(gpointer panel, const char *path)
{
    TmPanel *self = panel;
    gboolean is_flame = self->analysis->picture.chart == TM_CHART_FLAME;
    GtkWidget *widget = is_flame ? GTK_WIDGET(self->flame) : GTK_WIDGET(self->graph);
    int width = gtk_widget_get_width(widget),
        height = gtk_widget_get_height(widget) + (is_flame ? 0 : KEY_HEIGHT);
    int scale = gtk_widget_get_scale_factor(widget);
    g_autofree char *lower_path = g_ascii_strdown(path, -1);
    gboolean is_svg = g_str_has_suffix(lower_path, ".svg");
    GString *contents = g_string_new(NULL);
    cairo_surface_t *surface =
        is_svg ? cairo_svg_surface_create_for_stream(append_bytes, contents, width, height)
               : cairo_image_surface_create(CAIRO_FORMAT_RGB24, width * scale, height * scale);
    TmChartScene scene = tm_graph_view_get_scene(self->graph);
    TmPalette palette = tm_palette_of(widget);

    if (!is_svg)
        cairo_surface_set_device_scale(surface, scale, scale);
    cairo_t *cr = cairo_create(surface);
    gdk_cairo_set_source_rgba(cr, &palette.background);
    cairo_paint(cr);
    if (is_flame) {
        paint_widget(widget, cr);
    } else {
        tm_chart_paint(&scene, cr);
        tm_chart_paint_key(&scene, cr, height - KEY_HEIGHT / 2.0);
    }
    cairo_destroy(cr);
    if (!is_svg)
        cairo_surface_write_to_png_stream(surface, append_bytes, contents);
    cairo_surface_finish(surface);
    cairo_surface_destroy(surface);
    save_bytes(self, path, contents);
}
