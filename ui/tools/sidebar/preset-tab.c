#include "tools/sidebar/preset-tab.h"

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

TmTableKind tm_main_lifetime_table(const TmTrace *trace)
{
    static const TmTableKind tables[] = {TM_TABLE_HEAP, TM_TABLE_COMMIT, TM_TABLE_POOL};

    for (guint i = 0; i < G_N_ELEMENTS(tables); i++)
        if (trace->tables[tables[i]])
            return tables[i];
    return TM_N_TABLES;
}
