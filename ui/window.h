/* One trace, with its Graph Explorer and analysis tabs.
 *
 * Signals:
 *   trace-changed (gboolean renamed)  another trace is open, or the same one has more names
 *   timeline-changed ()               the current tab, its range or its time selection changed */
#pragma once

#include <adwaita.h>

#include "model/analysis.h"

#define TM_TYPE_WINDOW (tm_window_get_type())
G_DECLARE_FINAL_TYPE(TmWindow, tm_window, TM, WINDOW, AdwApplicationWindow)

TmWindow *tm_window_new(GtkApplication *application);

static inline TmWindow *tm_window_of(gpointer widget)
{
    return TM_WINDOW(gtk_widget_get_root(widget));
}

/* Loads in the background. The open trace stays if the new one cannot be read. */
void tm_window_open(TmWindow *self, const char *path);

/* The same in two steps, so that reading can begin before GTK has started. The main loop must not
 * run between them. The load is NULL for a path that names a profile. */
typedef struct _TmLoad TmLoad;
TmLoad *tm_load_begin(const char *path);
void tm_window_await(TmWindow *self, const char *path, TmLoad *load);

/* Lays the tabs out by a .wpaProfile, now or when the trace that is loading has opened. */
void tm_window_apply_profile(TmWindow *self, const char *path);

/* NULL until one has opened. */
TmTrace *tm_window_get_trace(TmWindow *self);

/* The TmModuleSymbols from the offline search that is part of opening. May be NULL. */
GArray *tm_window_get_module_symbols(TmWindow *self);

/* Swaps in the open trace under other names. Every panel keeps its place. */
void tm_window_rename_trace(TmWindow *self, TmTrace *trace);

/* Of the current analysis tab, or of the last one while another page shows. May be NULL. */
TmTimeline *tm_window_get_timeline(TmWindow *self);

/* Shows a view of a table that the trace has, in a tab of that title. It takes the place of any
 * earlier one, so that tabs do not pile up. An empty range is the whole trace. */
TmAnalysis *tm_window_show_view(TmWindow *self, const char *title, const TmView *view,
                                TmRange range);

/* A new array of the TmPanels of all tabs. */
GPtrArray *tm_window_list_panels(TmWindow *self);

/* Adds and selects a tab. It closes when another trace opens. */
AdwTabPage *tm_window_add_page(TmWindow *self, GtkWidget *page, const char *title);

typedef enum {
    TM_SLOT_HEADER_START,
    TM_SLOT_HEADER_END,
    TM_SLOT_SIDEBAR, /* below the Graph Explorer, and scrolling with it */
    TM_SLOT_WELCOME, /* beside the Open button; give buttons the style class "pill" */
} TmSlot;

void tm_window_add_to_slot(TmWindow *self, TmSlot slot, GtkWidget *widget);

/* A section of this window's primary menu. */
GMenu *tm_window_get_tools_menu(TmWindow *self);

/* Plain text, in the window that holds `widget`. */
void tm_toast(gpointer widget, const char *format, ...) G_GNUC_PRINTF(2, 3);
