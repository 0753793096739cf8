#include "views/paint.h"

#include <math.h>

#define MAX_KEPT_LAYOUTS 1500
/* No window shows more, and C++ names run to megabytes. */
#define MAX_SHOWN_CHARACTERS 400

TmPalette tm_palette_of(gpointer widget)
{
    GtkStyleContext *style = gtk_widget_get_style_context(widget);
    TmPalette palette = {};

    gtk_style_context_get_color(style, &palette.text);
    gtk_style_context_lookup_color(style, "view_bg_color", &palette.background);
    gtk_style_context_lookup_color(style, "popover_bg_color", &palette.card);
    gtk_style_context_lookup_color(style, "selection_color", &palette.selection);
    gtk_style_context_lookup_color(style, "gold_color", &palette.gold);
    gtk_style_context_lookup_color(style, "growth_color", &palette.growth);
    gtk_style_context_lookup_color(style, "shrinkage_color", &palette.shrinkage);
    for (guint i = 0; i <= TM_MAX_SERIES; i++) {
        char name[32];
        g_snprintf(name, sizeof name, "series_%u", i);
        gtk_style_context_lookup_color(style, name, &palette.series[i]);
    }
    return palette;
}

void tm_paint_box(GtkSnapshot *snapshot, GdkRGBA colour, double x, double y, double width,
                  double height)
{
    if (width > 0 && height > 0)
        gtk_snapshot_append_color(snapshot, &colour, &GRAPHENE_RECT_INIT(x, y, width, height));
}

void tm_paint_rounded(GtkSnapshot *snapshot, GdkRGBA colour, double x, double y, double width,
                      double height, double radius)
{
    GskRoundedRect shape;

    gsk_rounded_rect_init_from_rect(&shape, &GRAPHENE_RECT_INIT(x, y, width, height), radius);
    gtk_snapshot_push_rounded_clip(snapshot, &shape);
    tm_paint_box(snapshot, colour, x, y, width, height);
    gtk_snapshot_pop(snapshot);
}

void tm_paint_frame(GtkSnapshot *snapshot, GdkRGBA colour, graphene_rect_t box, double radius,
                    double thickness)
{
    GskRoundedRect shape;

    gsk_rounded_rect_init_from_rect(&shape, &box, radius);
    gtk_snapshot_append_border(snapshot, &shape,
                               (float[]){thickness, thickness, thickness, thickness},
                               (GdkRGBA[]){colour, colour, colour, colour});
}

void tm_paint_layout(GtkSnapshot *snapshot, PangoLayout *layout, GdkRGBA colour, double x, double y)
{
    gtk_snapshot_save(snapshot);
    gtk_snapshot_translate(snapshot, &GRAPHENE_POINT_INIT(round(x), round(y)));
    gtk_snapshot_append_layout(snapshot, layout, &colour);
    gtk_snapshot_restore(snapshot);
}

/* Made of boxes, which are sharp and cost next to nothing. */
void tm_paint_arrow(GtkSnapshot *snapshot, GdkRGBA colour, double x, double y,
                    GtkArrowType direction)
{
    for (int i = 0; i < 4; i++) {
        int along = direction == GTK_ARROW_UP || direction == GTK_ARROW_LEFT ? 1 - i : i - 2;

        if (direction == GTK_ARROW_LEFT || direction == GTK_ARROW_RIGHT)
            tm_paint_box(snapshot, colour, round(x) + along, round(y) - 4 + i, 1, 8 - 2 * i);
        else
            tm_paint_box(snapshot, colour, round(x) - 4 + i, round(y) + along, 8 - 2 * i, 1);
    }
}

void tm_paint_placeholder(GtkSnapshot *snapshot, gpointer widget, const char *text)
{
    int width = gtk_widget_get_width(widget), height = gtk_widget_get_height(widget);
    PangoLayout *layout = tm_text(widget, text, TM_TEXT_PLAIN, width - 24);

    tm_paint_layout(snapshot, layout, tm_fade(tm_palette_of(widget).text, 0.6),
                    (width - tm_layout_width(layout)) / 2.0,
                    (height - tm_layout_height(layout)) / 2.0);
}

int tm_layout_width(PangoLayout *layout)
{
    int width;

    pango_layout_get_pixel_size(layout, &width, NULL);
    return width;
}

int tm_layout_height(PangoLayout *layout)
{
    int height;

    pango_layout_get_pixel_size(layout, NULL, &height);
    return height;
}

static PangoLayout *new_layout(GtkWidget *widget, const char *text, TmTextStyle style)
{
    gboolean is_long = g_utf8_strlen(text, -1) > MAX_SHOWN_CHARACTERS;
    g_autofree char *start = is_long ? g_utf8_substring(text, 0, MAX_SHOWN_CHARACTERS) : NULL;
    PangoLayout *layout = gtk_widget_create_pango_layout(widget, is_long ? start : text);
    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    const char *bang = strchr(text, '!');

    pango_attr_list_insert(attributes, pango_attr_font_features_new("tnum"));
    if (style == TM_TEXT_BOLD)
        pango_attr_list_insert(attributes, pango_attr_weight_new(PANGO_WEIGHT_BOLD));
    if (style == TM_TEXT_FRAME && bang) {
        PangoAttribute *dim = pango_attr_foreground_alpha_new(G_MAXUINT16 * 0.6);
        dim->end_index = bang + 1 - text;
        pango_attr_list_insert(attributes, dim);
    }
    pango_layout_set_attributes(layout, attributes);
    pango_layout_set_single_paragraph_mode(layout, TRUE);
    pango_layout_set_auto_dir(layout, FALSE);
    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
    return layout;
}

PangoLayout *tm_text(gpointer widget, const char *text, TmTextStyle style, double room)
{
    GHashTable *layouts = g_object_get_data(widget, "layouts");
    int width = (int)CLAMP(room, 1, 10000);
    g_autofree char *key = g_strdup_printf("%d %d %s", style, width, text);

    if (!layouts || g_hash_table_size(layouts) > MAX_KEPT_LAYOUTS) {
        layouts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_object_unref);
        g_object_set_data_full(widget, "layouts", layouts, (GDestroyNotify)g_hash_table_unref);
    }
    PangoLayout *layout = g_hash_table_lookup(layouts, key);
    if (!layout) {
        layout = new_layout(widget, text, style);
        pango_layout_set_width(layout, width * PANGO_SCALE);
        g_hash_table_insert(layouts, g_steal_pointer(&key), layout);
    }
    return layout;
}

void tm_text_forget(gpointer widget)
{
    g_object_set_data(widget, "layouts", NULL);
}
