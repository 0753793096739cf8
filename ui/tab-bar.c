#include "tab-bar.h"

typedef struct {
    AdwTabBar *bar;
    AdwTabPage *page; /* that was pressed; weak */
    gboolean is_on_close_button;
} Press;

/* Only a tab's widget knows its page, and its type is private. */
static AdwTabPage *page_at(AdwTabBar *bar, double x, double y, gboolean *is_on_button)
{
    GtkWidget *widget = gtk_widget_pick(GTK_WIDGET(bar), x, y, GTK_PICK_DEFAULT);
    g_autoptr(AdwTabPage) page = NULL;

    *is_on_button = FALSE;
    for (; widget && !page && widget != GTK_WIDGET(bar); widget = gtk_widget_get_parent(widget)) {
        const GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(widget), "page");

        *is_on_button |= GTK_IS_BUTTON(widget);
        if (spec && spec->value_type == ADW_TYPE_TAB_PAGE)
            g_object_get(widget, "page", &page, NULL);
    }
    return page;
}

/* A closed tab stays in the bar while it shrinks. */
static gboolean is_open(AdwTabView *view, const AdwTabPage *page)
{
    for (int i = 0; i < adw_tab_view_get_n_pages(view); i++)
        if (adw_tab_view_get_nth_page(view, i) == page)
            return TRUE;
    return FALSE;
}

static AdwTabPage *page_under(const Press *press, GtkGestureDrag *drag, gboolean *is_on_button)
{
    double x = 0, y = 0, dx = 0, dy = 0;

    gtk_gesture_drag_get_start_point(drag, &x, &y);
    gtk_gesture_drag_get_offset(drag, &dx, &dy);
    AdwTabPage *page = page_at(press->bar, x + dx, y + dy, is_on_button);
    return is_open(adw_tab_bar_get_view(press->bar), page) ? page : NULL;
}

static void pressed(GtkGesture *gesture, double x, double y, Press *press)
{
    g_set_weak_pointer(&press->page, page_at(press->bar, x, y, &press->is_on_close_button));
    if (press->page && press->is_on_close_button)
        gtk_gesture_set_state(gesture, GTK_EVENT_SEQUENCE_CLAIMED);
}

/* At half of GTK's threshold, to be ahead of the bar's own drag. */
static void dragged(GtkGesture *gesture, double dx, double dy, Press *press)
{
    if (press->page &&
        gtk_drag_check_threshold(GTK_WIDGET(press->bar), 0, 0, (int)(2 * dx), (int)(2 * dy)))
        gtk_gesture_set_state(gesture, GTK_EVENT_SEQUENCE_CLAIMED);
}

static void released(GtkGestureDrag *drag, double dx, double dy, Press *press)
{
    AdwTabView *view = adw_tab_bar_get_view(press->bar);
    gboolean is_on_button;
    AdwTabPage *page = view ? page_under(press, drag, &is_on_button) : NULL;

    if (!page || !is_open(view, press->page))
        return;
    if (!press->is_on_close_button)
        adw_tab_view_reorder_page(view, press->page, adw_tab_view_get_page_position(view, page));
    else if (page == press->page && is_on_button)
        adw_tab_view_close_page(view, page);
}

static void free_press(gpointer press)
{
    g_clear_weak_pointer(&((Press *)press)->page);
    g_free(press);
}

void tm_tab_bar_take_over_pointer(AdwTabBar *bar)
{
    GtkEventController *drag = GTK_EVENT_CONTROLLER(gtk_gesture_drag_new());
    Press *press = g_memdup2(&(Press){bar}, sizeof(Press));

    g_object_set_data_full(G_OBJECT(drag), "press", press, free_press);
    gtk_event_controller_set_propagation_phase(drag, GTK_PHASE_CAPTURE);
    g_signal_connect(drag, "drag-begin", G_CALLBACK(pressed), press);
    g_signal_connect(drag, "drag-update", G_CALLBACK(dragged), press);
    g_signal_connect(drag, "drag-end", G_CALLBACK(released), press);
    gtk_widget_add_controller(GTK_WIDGET(bar), drag);
}
