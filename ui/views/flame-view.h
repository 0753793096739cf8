/* Draws any TmFlame, from the top down. Put it in a GtkScrolledWindow.
 * Boxes with a `change` are red where they grew and blue where they shrank.
 *
 * Signals, each with the guint index of a box:
 *   box-selected   a click or an arrow key
 *   box-activated  a double click or Enter; TM_NONE for Escape */
#pragma once

#include "analysis/flame.h"
#include "views/scrollable.h"

#define TM_TYPE_FLAME_VIEW (tm_flame_view_get_type())
G_DECLARE_FINAL_TYPE(TmFlameView, tm_flame_view, TM, FLAME_VIEW, TmScrollable)

GtkWidget *tm_flame_view_new(void);

/* `flame` may be NULL. Its values are of the column `measure`. */
void tm_flame_view_set_flame(TmFlameView *self, TmFlame *flame, TmColumn measure);
TmFlame *tm_flame_view_get_flame(TmFlameView *self);
void tm_flame_view_set_selected(TmFlameView *self, TmLineId id);

/* What a right click opens; none by default. */
void tm_flame_view_set_menu(TmFlameView *self, GMenuModel *menu);

/* Where a box is drawn. */
graphene_rect_t tm_flame_view_bounds(TmFlameView *self, guint32 index);
