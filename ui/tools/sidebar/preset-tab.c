#include "tools/sidebar/preset-tab.h"

#include "model/edits.h"
#include "window-private.h"

static AdwTabPage *find_page(AdwTabView *tabs, const char *title)
{
    for (int i = 0; i < adw_tab_view_get_n_pages(tabs); i++)
        if (g_str_equal(adw_tab_page_get_title(adw_tab_view_get_nth_page(tabs, i)), title))
            return adw_tab_view_get_nth_page(tabs, i);
    return NULL;
}

void tm_show_in_tab(TmWindow *window, const char *title, const TmView *view, TmRange range,
                    const char *frame)
{
    g_autoptr(TmPreset) preset = tm_preset_new(title, view);
    AdwTabPage *earlier = find_page(window->tabs, title);

    preset->chart = TM_CHART_STACKED;
    tm_window_show_place(window, &(TmPlace){.preset = preset, .range = range, .stack = frame});
    if (earlier)
        adw_tab_view_close_page(window->tabs, earlier);
}

void tm_open_heaviest_stack(TmWindow *window)
{
    tm_analysis_descend(tm_panel_get_analysis(tm_tab_get_active_panel(window->tab)), G_MAXUINT);
}

void tm_replace_filter(TmWindow *window, const TmFilter *stale, TmFilter *filter, const char *frame)
{
    for (int i = 0; stale && i < adw_tab_view_get_n_pages(window->tabs); i++) {
        GtkWidget *page = adw_tab_page_get_child(adw_tab_view_get_nth_page(window->tabs, i));
        const GPtrArray *panels = TM_IS_TAB(page) ? tm_tab_get_panels(TM_TAB(page)) : NULL;

        for (guint p = 0; panels && p < panels->len; p++) {
            TmAnalysis *analysis = tm_panel_get_analysis(panels->pdata[p]);
            if (analysis->query.view.filter != stale)
                continue;
            tm_panel_set_filter(panels->pdata[p], filter);
            if (frame)
                tm_analysis_reveal_stack(analysis, frame);
        }
    }
}

TmTableKind tm_main_lifetime_table(const TmTrace *trace)
{
    static const TmTableKind tables[] = {TM_TABLE_HEAP, TM_TABLE_COMMIT, TM_TABLE_POOL};

    for (guint i = 0; i < G_N_ELEMENTS(tables); i++)
        if (trace->tables[tables[i]])
            return tables[i];
    return TM_N_TABLES;
}
