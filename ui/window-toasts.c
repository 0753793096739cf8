/* One toast at a time, with the latest news.
 *
 * libadwaita 1.2 crashes if a toast that came while another slid out is dismissed at once. So news
 * takes over the toast that shows, or waits until the last one has gone. */
#include "window-private.h"

#define SLIDE_OUT_MS 400

static void show_news(TmWindow *self);

static void toast_gone(gpointer window)
{
    TM_WINDOW(window)->toast_timer = 0;
    show_news(window);
}

static void toast_dismissed(TmWindow *self)
{
    if (self->toast)
        self->toast_timer = g_timeout_add_once(SLIDE_OUT_MS, toast_gone, self);
    g_clear_object(&self->toast);
}

static void show_news(TmWindow *self)
{
    if (!self->news || self->toast_timer)
        return;
    if (!self->toast) {
        self->toast = adw_toast_new("");
        g_signal_connect_object(self->toast, "dismissed", G_CALLBACK(toast_dismissed), self,
                                G_CONNECT_SWAPPED);
    }
    adw_toast_set_title(self->toast, self->news);
    g_clear_pointer(&self->news, g_free);
    /* Adding one that shows restarts its time. */
    adw_toast_overlay_add_toast(self->toasts, g_object_ref(self->toast));
}

void tm_toast(gpointer widget, const char *format, ...)
{
    GtkRoot *root = gtk_widget_get_root(widget);
    va_list arguments;

    if (!TM_IS_WINDOW(root))
        return;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    TmWindow *self = TM_WINDOW(root);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_free(self->news);
    self->news = g_markup_escape_text(valid, -1);
    show_news(self);
}

void tm_window_forget_toasts(TmWindow *self)
{
    g_clear_handle_id(&self->toast_timer, g_source_remove);
    g_clear_pointer(&self->news, g_free);
    g_clear_object(&self->toast);
}
