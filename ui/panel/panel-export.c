#include "panel/panel-private.h"

#include <cairo-svg.h>

#include "export/export.h"
#include "export/line-text.h"
#include "file-queue.h"
#include "model/edits.h"
#include "window.h"

#define KEY_HEIGHT 26

typedef struct {
    char *path;
    GString *contents;
} Export;

/* Not g_file_replace_contents(), which puts the new file in place even after a failed write. */
static gboolean write_export(gpointer data, GError **error)
{
    const Export *export = data;

    return g_file_set_contents(export->path, export->contents->str, (gssize)export->contents->len,
                               error);
}

static void saved(gpointer panel, gpointer export)
{
    g_autofree char *name = g_filename_display_basename(((Export *)export)->path);

    if (panel)
        tm_toast(panel, "Saved %s", name);
}

static void free_export(gpointer data)
{
    g_autofree Export *export = data;

    g_free(export->path);
    g_string_free(export->contents, TRUE);
}

/* Takes over `contents`. */
static void save_bytes(TmPanel *self, const char *path, GString *contents)
{
    static const TmErrandType saving = {"Could Not Save", write_export, saved, free_export};

    tm_file_queue_add(self, &saving,
                      g_memdup2(&(Export){g_strdup(path), contents}, sizeof(Export)));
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
