#include "views/flame-view.h"

#include <math.h>

#include "analysis/cells.h"
#include "menus.h"
#include "views/paint.h"
#include "widgets.h"

#define MARGIN 6
#define NARROWEST_NAMED_BOX 28

struct _TmFlameView {
    TmScrollable parent;
    TmFlame *flame;
    TmColumn measure;
    TmLineId selected;
    gboolean is_comparison;
    gboolean has_frames;
    GMenuModel *menu;
};

G_DEFINE_FINAL_TYPE(TmFlameView, tm_flame_view, TM_TYPE_SCROLLABLE)

static guint box_selected, box_activated;

static int row_height(TmFlameView *self)
{
    return tm_layout_height(tm_text(self, "X", TM_TEXT_PLAIN, 100)) + 4;
}

static guint32 n_boxes(TmFlameView *self)
{
    return self->flame ? self->flame->boxes.len : 0;
}

static graphene_rect_t bounds_of(TmFlameView *self, const TmFlameBox *box, int height)
{
    double width = gtk_widget_get_width(GTK_WIDGET(self)) - 2 * MARGIN;
    double left = round(box->start * width), right = round((box->start + box->width) * width);
    double y = box->depth * height - tm_scrollable_offset(self, GTK_ORIENTATION_VERTICAL);

    return GRAPHENE_RECT_INIT(MARGIN + left, MARGIN + y, MAX(right - left - 1, 1), height - 1);
}

graphene_rect_t tm_flame_view_bounds(TmFlameView *self, guint32 index)
{
    return bounds_of(self, &self->flame->boxes.data[index], row_height(self));
}

static guint32 box_at(TmFlameView *self, double x, double y)
{
    int height = row_height(self);

    for (guint32 i = 0; i < n_boxes(self); i++) {
        graphene_rect_t bounds = bounds_of(self, &self->flame->boxes.data[i], height);
        if (graphene_rect_contains_point(&bounds, &GRAPHENE_POINT_INIT(x, y)))
            return i;
    }
    return TM_NONE;
}

static guint32 selected_box(TmFlameView *self)
{
    for (guint32 i = 0; i < n_boxes(self); i++)
        if (self->flame->boxes.data[i].id == self->selected)
            return i;
    return TM_NONE;
}

/* The frames of one module share a hue, and the groups above them are grey. */
static GdkRGBA colour_of(TmFlameView *self, const TmFlameBox *box, const TmPalette *palette)
{
    if (self->is_comparison && box->change) {
        double share = fabs((double)box->change) / MAX(fabs((double)box->value), 1);
        return tm_fade(box->change > 0 ? palette->growth : palette->shrinkage,
                       0.15 + 0.55 * MIN(share, 1));
    }
    if (self->is_comparison || (self->has_frames && box->key != TM_COLUMN_STACK))
        return tm_fade(palette->text, 0.12);
    g_autofree char *module = g_strndup(box->name, strcspn(box->name, "!"));
    return tm_fade(palette->series[g_str_hash(module) % 5],
                   0.35 + 0.04 * (g_str_hash(box->name) % 6));
}

static void snapshot_flame(GtkWidget *widget, GtkSnapshot *snapshot)
{
    TmFlameView *self = TM_FLAME_VIEW(widget);
    TmPalette palette = tm_palette_of(self);
    int height = row_height(self);

    if (self->flame && !n_boxes(self))
        tm_paint_placeholder(snapshot, self, "Nothing to draw in this range");
    for (guint32 i = 0; i < n_boxes(self); i++) {
        const TmFlameBox *box = &self->flame->boxes.data[i];
        graphene_rect_t at = bounds_of(self, box, height);

        if (at.origin.y + height < 0 || at.origin.y > gtk_widget_get_height(widget))
            continue;
        tm_paint_box(snapshot, colour_of(self, box, &palette), at.origin.x, at.origin.y,
                     at.size.width, at.size.height);
        if (at.size.width >= NARROWEST_NAMED_BOX) {
            /* The hue tells the module, so a small box spends its room on the function. */
            const char *bang = at.size.width < 300 ? strchr(box->name, '!') : NULL;
            PangoLayout *name =
                tm_text(self, bang ? bang + 1 : box->name, TM_TEXT_FRAME, at.size.width - 7);
            tm_paint_layout(snapshot, name, palette.text, at.origin.x + 4, at.origin.y + 1);
        }
        if (box->id == self->selected)
            tm_paint_frame(snapshot, palette.selection, at, 0, 2);
    }
}

static char *describe(TmFlameView *self, const TmFlameBox *box)
{
    const TmColumnInfo *measure = tm_column_info(self->measure);
    GString *text = g_string_new(NULL);

    g_string_append_printf(text, "%s\n%s ", box->name, measure->title);
    tm_append_value(text, measure->type, box->value, TM_STYLE_PEOPLE);
    if (self->is_comparison) {
        g_string_append(text, box->change > 0 ? ", change +" : ", change ");
        tm_append_value(text, measure->type, box->change, TM_STYLE_PEOPLE);
    } else if (self->measure != TM_COLUMN_COUNT) {
        g_string_append(text, ", Count ");
        tm_append_count(text, box->count);
    }
    return g_string_free(text, FALSE);
}

static gboolean query_tooltip(GtkWidget *widget, int x, int y, gboolean by_keyboard,
                              GtkTooltip *tooltip)
{
    TmFlameView *self = TM_FLAME_VIEW(widget);
    guint32 index = by_keyboard ? selected_box(self) : box_at(self, x, y);

    if (index == TM_NONE)
        return FALSE;
    g_autofree char *text = describe(self, &self->flame->boxes.data[index]);
    gtk_tooltip_set_text(tooltip, text);
    return TRUE;
}

static void select_box(TmFlameView *self, guint32 index)
{
    const TmFlameBox *box = &self->flame->boxes.data[index];
    g_autofree char *text = describe(self, box);
    int height = row_height(self);

    tm_flame_view_set_selected(self, box->id);
    tm_set_accessible_label(self, text);
    tm_scrollable_reveal(self, GTK_ORIENTATION_VERTICAL, box->depth * height,
                         (box->depth + 1) * height + 2 * MARGIN);
    g_signal_emit(self, box_selected, 0, index);
}

static void pressed(TmFlameView *self, int n_presses, double x, double y, GtkGestureSingle *gesture)
{
    guint32 index = box_at(self, x, y);

    gtk_widget_grab_focus(GTK_WIDGET(self));
    if (index != TM_NONE)
        select_box(self, index);
    if (gtk_gesture_single_get_current_button(gesture) == GDK_BUTTON_SECONDARY && self->menu)
        tm_popup_menu(self, self->menu, x, y);
    else if (n_presses == 2)
        g_signal_emit(self, box_activated, 0, index);
}

/* The parent, the widest child, or the nearest box in the same row. */
static guint32 neighbour(TmFlameView *self, guint32 index, guint key)
{
    const TmFlameBox *from = &self->flame->boxes.data[index];
    guint32 best = key == GDK_KEY_Up ? from->parent : TM_NONE;
    double best_score = 0;

    for (guint32 i = 0; key != GDK_KEY_Up && i < n_boxes(self); i++) {
        const TmFlameBox *box = &self->flame->boxes.data[i];
        double ahead = (box->start - from->start) * (key == GDK_KEY_Left ? -1 : 1);
        double score = key == GDK_KEY_Down ? (box->parent == index) * box->width
                       : box->depth == from->depth && ahead > 0 ? 1 / ahead
                                                                : 0;
        if (score > best_score) {
            best = i;
            best_score = score;
        }
    }
    return best;
}

static gboolean key_pressed(TmFlameView *self, guint key, guint code, GdkModifierType modifiers)
{
    guint32 index = selected_box(self);

    if (key >= GDK_KEY_Left && key <= GDK_KEY_Down && n_boxes(self)) {
        index = index == TM_NONE ? 0 : neighbour(self, index, key);
        if (index != TM_NONE)
            select_box(self, index);
    } else if (key == GDK_KEY_Return || key == GDK_KEY_Escape) {
        g_signal_emit(self, box_activated, 0, key == GDK_KEY_Return ? index : TM_NONE);
    } else if (tm_is_menu_key(key, modifiers) && self->menu) {
        tm_popup_menu(self, self->menu, MARGIN, MARGIN);
    } else {
        return GDK_EVENT_PROPAGATE;
    }
    return GDK_EVENT_STOP;
}

static void size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    TmFlameView *self = TM_FLAME_VIEW(widget);
    guint32 depth = self->flame ? self->flame->depth : 0;

    tm_scrollable_configure(self, GTK_ORIENTATION_VERTICAL,
                            tm_scrollable_offset(self, GTK_ORIENTATION_VERTICAL),
                            depth * row_height(self) + 2 * MARGIN, height);
}

void tm_flame_view_set_flame(TmFlameView *self, TmFlame *flame, TmColumn measure)
{
    if (flame == self->flame)
        return;
    g_clear_pointer(&self->flame, tm_flame_unref);
    self->flame = flame ? tm_flame_ref(flame) : NULL;
    self->measure = measure;
    self->is_comparison = self->has_frames = FALSE;
    for (guint32 i = 0; i < n_boxes(self); i++) {
        self->is_comparison |= self->flame->boxes.data[i].change != 0;
        self->has_frames |= self->flame->boxes.data[i].key == TM_COLUMN_STACK;
    }
    gtk_widget_queue_resize(GTK_WIDGET(self));
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

TmFlame *tm_flame_view_get_flame(TmFlameView *self)
{
    return self->flame;
}

void tm_flame_view_set_selected(TmFlameView *self, TmLineId id)
{
    if (id != self->selected)
        gtk_widget_queue_draw(GTK_WIDGET(self));
    self->selected = id;
}

void tm_flame_view_set_menu(TmFlameView *self, GMenuModel *menu)
{
    g_set_object(&self->menu, menu);
}

GtkWidget *tm_flame_view_new(void)
{
    return g_object_new(TM_TYPE_FLAME_VIEW, "has-tooltip", TRUE, NULL);
}

static void finalize(GObject *object)
{
    TmFlameView *self = TM_FLAME_VIEW(object);

    g_clear_pointer(&self->flame, tm_flame_unref);
    g_clear_object(&self->menu);
    G_OBJECT_CLASS(tm_flame_view_parent_class)->finalize(object);
}

static guint add_signal(const char *name)
{
    return g_signal_new(name, TM_TYPE_FLAME_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                        G_TYPE_NONE, 1, G_TYPE_UINT);
}

static void tm_flame_view_class_init(TmFlameViewClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = finalize;
    widget_class->snapshot = snapshot_flame;
    widget_class->size_allocate = size_allocate;
    widget_class->query_tooltip = query_tooltip;
    gtk_widget_class_set_css_name(widget_class, "flame");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_TREE);
    box_selected = add_signal("box-selected");
    box_activated = add_signal("box-activated");
}

static void tm_flame_view_init(TmFlameView *self)
{
    GtkGesture *click = gtk_gesture_click_new();

    gtk_gesture_single_set_button(GTK_GESTURE_SINGLE(click), 0);
    tm_listen(self, click, "pressed", pressed, NULL);
    tm_listen(self, gtk_event_controller_key_new(), "key-pressed", key_pressed, NULL);
    tm_set_accessible_label(self, "Flame graph");
}
