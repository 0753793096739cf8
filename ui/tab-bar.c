#include "tab-bar.h"

#include "menus.h"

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

/* A tab may be closed while the pointer is down on it. */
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

/* Its items act on the current tab. */
static void open_menu(GtkGesture *click, int n_presses, double x, double y, AdwTabBar *bar)
{
    gboolean is_on_button;
    AdwTabView *view = adw_tab_bar_get_view(bar);
    AdwTabPage *page = page_at(bar, x, y, &is_on_button);

    if (!view || !is_open(view, page))
        return;
    gtk_gesture_set_state(click, GTK_EVENT_SEQUENCE_CLAIMED);
    adw_tab_view_set_selected_page(view, page);
    tm_popup_menu(bar, tm_menu("tab"), x, y);
}

static void free_press(gpointer press)
{
    g_clear_weak_pointer(&((Press *)press)->page);
    g_free(press);
}

static void take_over_pointer(AdwTabBar *bar)
{
    GtkEventController *drag = GTK_EVENT_CONTROLLER(gtk_gesture_drag_new());
    Press *press = g_memdup2(&(Press){bar}, sizeof(Press));

    g_object_set_data_full(G_OBJECT(drag), "press", press, free_press);
    gtk_event_controller_set_propagation_phase(drag, GTK_PHASE_CAPTURE);
    g_signal_connect(drag, "drag-begin", G_CALLBACK(pressed), press);
    g_signal_connect(drag, "drag-update", G_CALLBACK(dragged), press);
    g_signal_connect(drag, "drag-end", G_CALLBACK(released), press);
    gtk_widget_add_controller(GTK_WIDGET(bar), drag);

    GtkEventController *click = g_object_new(GTK_TYPE_GESTURE_CLICK, "button", GDK_BUTTON_SECONDARY,
                                             "propagation-phase", GTK_PHASE_CAPTURE, NULL);
    g_signal_connect(click, "pressed", G_CALLBACK(open_menu), bar);
    gtk_widget_add_controller(GTK_WIDGET(bar), click);
}

static void hide(GtkWidget *bar)
{
    gtk_widget_set_child_visible(bar, FALSE);
}

static void show(GtkWidget *bar)
{
    gtk_widget_set_child_visible(bar, TRUE);
}

void tm_tab_bar_set_up(AdwTabBar *bar, AdwTabView *view)
{
    static const char *const changes[] = {"page-attached", "page-detached", "page-reordered"};

    /* A widget that is not mapped has no animations. These run just before and after the bar's own
     * handlers, so no frame is drawn without it. */
    for (guint i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_signal_connect_object(view, changes[i], G_CALLBACK(hide), bar, G_CONNECT_SWAPPED);
        g_signal_connect_object(view, changes[i], G_CALLBACK(show), bar,
                                G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    }
    adw_tab_bar_set_view(bar, view);
    take_over_pointer(bar);
}
