#pragma once

#include "session.h"
#include "tab.h"
#include "window.h"

struct _TmWindow {
    AdwApplicationWindow parent;
    TmTrace *trace;
    GArray *module_symbols;
    TmSession *session;
    TmTab *tab; /* the current analysis tab, or the last one */
    guint n_tabs_made;
    TmLoad *load; /* while a trace is loading */
    char *pending_profile;
    GStrv recent_uris;
    GMenu *tools_menu;
    AdwToast *toast; /* while it shows */
    char *news;      /* markup for the next */
    guint toast_timer;

    /* From window.ui. */
    AdwToastOverlay *toasts;
    AdwWindowTitle *heading;
    AdwSplitButton *open_button;
    GtkMenuButton *primary_button;
    GtkBox *header_start;
    GtkBox *header_end;
    GtkStack *pages;
    GtkLabel *failure;
    GtkBox *welcome_buttons;
    GtkListBox *recent;
    GtkLabel *loading_label;
    GtkProgressBar *progress;
    GtkWidget *notice_bar;
    GtkLabel *notice;
    GtkWidget *sidebar;
    GtkBox *sidebar_box;
    GtkListBox *graph_explorer;
    AdwTabBar *tab_bar;
    AdwTabView *tabs;
};

/* Takes over `symbols` and `session`. */
void tm_window_show_trace(TmWindow *self, TmTrace *trace, GArray *symbols, TmSession *session);

/* Shows the page and title for whether a trace is loading, open, or neither. */
void tm_window_refresh(TmWindow *self);

/* window-tabs.c */
void tm_window_follow_tabs(TmWindow *self);
void tm_window_leave_tabs(TmWindow *self);

/* With a NULL title the tab is numbered. */
AdwTabPage *tm_window_add_tab(TmWindow *self, TmTab *tab, const char *title);
void tm_window_add_default_tab(TmWindow *self);
void tm_window_close_tabs(TmWindow *self);

/* The current or last analysis tab, selected; a new one if there is none. */
TmTab *tm_window_present_tab(TmWindow *self);

/* window-toasts.c */
void tm_window_forget_toasts(TmWindow *self);

/* window-load.c */
const char *tm_window_loading_path(TmWindow *self);
void tm_window_cancel_load(TmWindow *self);

/* window-recent.c */
void tm_window_follow_recent(TmWindow *self);
void tm_window_add_recent(TmWindow *self, const char *path);

/* window-profiles.c */
void tm_window_save_session(TmWindow *self);
void tm_window_save_profile(TmWindow *self, const char *path);

/* Those of the profile that waits, or else of the session, or else the default. */
void tm_window_add_first_tabs(TmWindow *self);

/* window-actions.c */
void tm_window_add_actions(TmWindow *self);
void tm_window_refresh_actions(TmWindow *self);
