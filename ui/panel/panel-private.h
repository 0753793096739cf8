#pragma once

#include "panel/panel.h"
#include "views/flame-view.h"
#include "views/graph-view.h"
#include "views/legend.h"
#include "views/table-view.h"

struct _TmPanel {
    GtkBox parent;
    TmAnalysis *analysis;
    GSimpleActionGroup *actions;
    char *preset_name;
    TmLayout layout;
    GPtrArray *filters; /* each step's whole filter, apart from the heap */
    guint filter_step;
    char *heap; /* NULL for all */
    guint spinner_timer;

    TmGraphView *graph;
    TmFlameView *flame;
    TmLegend *legend;
    TmTableView *table;

    /* From panel.ui. */
    GtkWidget *handle;
    GtkLabel *title;
    GtkMenuButton *presets;
    GtkLabel *preset_label;
    GtkMenuButton *heaps;
    GtkLabel *heap_label;
    GtkWidget *filter_chip;
    GtkLabel *filter_label;
    GtkWidget *stacks_chip;
    GtkLabel *stacks_label;
    GtkSpinner *spinner;
    GtkMenuButton *menu;
    GtkSearchBar *search_bar;
    GtkSearchEntry *search;
    GtkLabel *search_status;

    GtkStack *pictures;
    GtkBox *graph_box;

    GtkScrolledWindow *flame_window;
    GtkPaned *table_box;
    GtkScrolledWindow *table_window;
};

void tm_panel_add_actions(TmPanel *self);

/* Brings the header and the actions' states in line with the analysis. */
void tm_panel_refresh(TmPanel *self);
void tm_panel_refresh_actions(TmPanel *self);
void tm_panel_use_preset(TmPanel *self, const TmPreset *preset);
void tm_panel_use_chart(TmPanel *self, TmChart chart);
void tm_panel_share_height(TmPanel *self, double picture_share);

/* Gives the analysis the current step's filter, and the heap's. */
void tm_panel_apply_filters(TmPanel *self);

/* panel-search.c */
void tm_panel_connect_search(TmPanel *self);
void tm_panel_find(TmPanel *self, gboolean backward);
void tm_panel_filter_by_search(TmPanel *self);

/* panel-export.c; these are TmAnswerFuncs. */
void tm_panel_save_table(gpointer panel, const char *path);
void tm_panel_save_picture(gpointer panel, const char *path);
void tm_panel_copy(TmPanel *self, gboolean whole_stack);

/* panel-tags.c; a TmAnswerFunc. */
void tm_panel_load_stack_tags(gpointer panel, const char *path);
