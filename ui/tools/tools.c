#include "tools/tools.h"

#include "actions.h"
#include "dialogs.h"
#include "tools/compare/comparison-page.h"
#include "tools/record/record-dialog.h"
#include "tools/sidebar/findings-list.h"
#include "tools/sidebar/leaks.h"
#include "tools/sidebar/marks-list.h"
#include "tools/symbols/indicator.h"
#include "tools/symbols/path-dialog.h"
#include "widgets.h"

typedef struct {
    const char *action; /* of the window */
    const char *label;  /* in the primary menu */
    const char *keys;
    gboolean needs_trace;
} Tool;

/* The actions without a handler below belong to the widgets that tm_tools_attach() adds. */
static const Tool tools[] = {
    {"record", "_Record…", "<Control>r"},
    {"compare-ranges", "_Compare Ranges", "<Control><Shift>n", TRUE},
    {"compare-traces", "Compare with Another _Trace…", NULL, TRUE},
    {"show-leaks", "Show _Leaks", NULL, TRUE},
    {"load-suppressions", "Load S_uppressions…", NULL, TRUE},
    {"load-symbols", "Load S_ymbols", "<Control><Shift>l", TRUE},
    {"symbol-paths", "Confi_gure Symbol Paths…"},
    {"focus-findings", NULL, "<Control>i", TRUE},
};

TM_ACTION(record, TmWindow)
{
    tm_record_dialog_show(self);
}

TM_ACTION(record_demo, TmWindow)
{
    tm_record_demo(self);
}

TM_ACTION(compare_ranges, TmWindow)
{
    tm_compare_ranges(self);
}

TM_ACTION(compare_traces, TmWindow)
{
    tm_ask_for_file(self, "Choose the Baseline Trace", NULL, (TmAnswerFunc)tm_compare_with_file);
}

TM_ACTION(show_leaks, TmWindow)
{
    tm_show_leaks(self);
}

TM_ACTION(load_suppressions, TmWindow)
{
    tm_ask_for_file(self, "Load Leak Suppressions", NULL, (TmAnswerFunc)tm_load_suppressions);
}

TM_ACTION(symbol_paths, TmWindow)
{
    tm_path_dialog_show(self);
}

static void enable_tools(TmWindow *window)
{
    for (const Tool *tool = tools; tool < tools + G_N_ELEMENTS(tools); tool++)
        tm_action_enable(window, tool->action, !tool->needs_trace || tm_window_get_trace(window));
}

static void offer_tool(TmWindow *window, const Tool *tool)
{
    g_autofree char *action = g_strconcat("win.", tool->action, NULL);

    if (tool->label)
        g_menu_append(tm_window_get_tools_menu(window), tool->label, action);
    if (tool->keys)
        gtk_application_set_accels_for_action(gtk_window_get_application(GTK_WINDOW(window)),
                                              action, (const char *[]){tool->keys, NULL});
}

static void add_welcome_button(TmWindow *window, const char *label, const char *action,
                               const char *tooltip)
{
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "label", label, "use-underline", TRUE,
                                     "action-name", action, "tooltip-text", tooltip, NULL);

    gtk_widget_add_css_class(button, "pill");
    tm_window_add_to_slot(window, TM_SLOT_WELCOME, button);
}

static void add_record_buttons(TmWindow *window)
{
    g_autofree char *demo = tm_find_demo();

    tm_window_add_to_slot(window, TM_SLOT_HEADER_START,
                          g_object_new(GTK_TYPE_BUTTON, "label", "Record…", "action-name",
                                       "win.record", "tooltip-text", "Record a Program", NULL));
    add_welcome_button(window, "_Record a Program…", "win.record", NULL);
    if (demo)
        add_welcome_button(window, "Try the _Demo", "win.record-demo",
                           "Record a small program that has a step, ten spikes and a leak");
}

static void load_style_once(void)
{
    static GtkCssProvider *style;

    if (style)
        return;
    style = gtk_css_provider_new();
    gtk_css_provider_load_from_resource(style, TM_TOOLS_RESOURCES "/tools.css");
    gtk_style_context_add_provider_for_display(gdk_display_get_default(), GTK_STYLE_PROVIDER(style),
                                               GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
}

void tm_tools_attach(TmWindow *window)
{
    static const GActionEntry entries[] = {
        {"record", record},
        {"record-demo", record_demo},
        {"compare-ranges", compare_ranges},
        {"compare-traces", compare_traces},
        {"show-leaks", show_leaks},
        {"load-suppressions", load_suppressions},
        {"symbol-paths", symbol_paths},
    };

    load_style_once();
    g_action_map_add_action_entries(G_ACTION_MAP(window), entries, G_N_ELEMENTS(entries), window);
    add_record_buttons(window);
    tm_window_add_to_slot(window, TM_SLOT_HEADER_END, tm_symbols_indicator_new(window));
    tm_window_add_to_slot(window, TM_SLOT_SIDEBAR, tm_findings_list_new(window));
    tm_window_add_to_slot(window, TM_SLOT_SIDEBAR, tm_marks_list_new(window));
    for (guint i = 0; i < G_N_ELEMENTS(tools); i++)
        offer_tool(window, &tools[i]);
    g_signal_connect(window, "trace-changed", G_CALLBACK(enable_tools), NULL);
    enable_tools(window);
}
