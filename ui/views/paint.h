/* Colours, boxes and text for the widgets that draw themselves. */
#pragma once

#include <gtk/gtk.h>

#include "analysis/graph.h"

/* The colours are defined in resources/style.css. */
typedef struct {
    GdkRGBA text;
    GdkRGBA background;
    GdkRGBA card;
    GdkRGBA selection;
    GdkRGBA gold;
    GdkRGBA growth;
    GdkRGBA shrinkage;
    GdkRGBA series[TM_MAX_SERIES + 1];
} TmPalette;

TmPalette tm_palette_of(gpointer widget);

static inline GdkRGBA tm_fade(GdkRGBA colour, double alpha)
{
    colour.alpha *= (float)alpha;
    return colour;
}

void tm_paint_box(GtkSnapshot *snapshot, GdkRGBA colour, double x, double y, double width,
                  double height);
void tm_paint_rounded(GtkSnapshot *snapshot, GdkRGBA colour, double x, double y, double width,
                      double height, double radius);
void tm_paint_frame(GtkSnapshot *snapshot, GdkRGBA colour, graphene_rect_t box, double radius,
                    double thickness);
void tm_paint_layout(GtkSnapshot *snapshot, PangoLayout *layout, GdkRGBA colour, double x,
                     double y);

/* A small triangle around the point. */
void tm_paint_arrow(GtkSnapshot *snapshot, GdkRGBA colour, double x, double y,
                    GtkArrowType direction);

/* Dim text in the middle of a widget that has nothing else to show. */
void tm_paint_placeholder(GtkSnapshot *snapshot, gpointer widget, const char *text);

typedef enum {
    TM_TEXT_PLAIN,
    TM_TEXT_BOLD,
    TM_TEXT_FRAME, /* module!function, with the module dimmed */
} TmTextStyle;

/* Laying text out costs more than drawing it, so a widget keeps its recent layouts.
 * The result is good until the next call. It is cut short if wider than `room`. */
PangoLayout *tm_text(gpointer widget, const char *text, TmTextStyle style, double room);

/* For when the widget's font changes. */
void tm_text_forget(gpointer widget);

int tm_layout_width(PangoLayout *layout);
int tm_layout_height(PangoLayout *layout);
