#include "trace-page.h"

#include <adwaita.h>

#include "widgets.h"

#define MAX_FACTS 200

static AdwPreferencesGroup *add_group(GtkWidget *page, const char *title)
{
    AdwPreferencesGroup *group = g_object_new(ADW_TYPE_PREFERENCES_GROUP, "title", title, NULL);

    adw_preferences_page_add(ADW_PREFERENCES_PAGE(page), group);
    return group;
}

static GtkWidget *new_text(const char *text, double alignment)
{
    return g_object_new(GTK_TYPE_LABEL, "label", text, "selectable", TRUE, "focusable", FALSE,
                        "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "xalign", alignment, NULL);
}

static void add_fact(AdwPreferencesGroup *group, const char *name, const char *value)
{
    GtkWidget *row = tm_text_row_new(name, "");
    GtkWidget *label = new_text(value, 1);

    gtk_label_set_max_width_chars(GTK_LABEL(label), 45);
    gtk_widget_add_css_class(label, "dim-label");
    adw_action_row_add_suffix(ADW_ACTION_ROW(row), label);
    adw_preferences_group_add(group, row);
}

static void add_facts(GtkWidget *page, const TmTrace *trace)
{
    AdwPreferencesGroup *group = add_group(page, "Trace");
    g_autofree char *path = g_filename_display_name(trace->path);
    g_autoptr(GString) text = g_string_new(NULL);

    add_fact(group, "File", path);
    add_fact(group, "Format", trace->format);
    tm_append_duration(text, trace->duration);
    add_fact(group, "Duration", text->str);
    tm_append_count(g_string_truncate(text, 0), (gint64)trace->processes.len);
    add_fact(group, "Processes", text->str);
    for (gsize i = 0; i < MIN(trace->facts.len, MAX_FACTS); i++)
        add_fact(group, tm_trace_text(trace, trace->facts.data[i].name),
                 tm_trace_text(trace, trace->facts.data[i].value));
}

GtkWidget *tm_trace_page_new(const TmTrace *trace)
{
    GtkWidget *page = adw_preferences_page_new();
    gboolean has_tables = FALSE;

    for (TmTableKind table = 0; table < TM_N_TABLES; table++)
        has_tables |= trace->tables[table] != NULL;
    if (trace->advice || !has_tables) {
        GtkWidget *advice = new_text(trace->advice ? tm_trace_text(trace, trace->advice)
                                                   : "Nothing was allocated while it was recorded.",
                                     0);
        gtk_widget_set_css_classes(advice, (const char *[]){"card", "advice", NULL});
        adw_preferences_group_add(
            add_group(page, has_tables ? "Recording More" : "This Trace Has No Memory Events"),
            advice);
    }
    AdwPreferencesGroup *notices = trace->notices.len ? add_group(page, "Notices") : NULL;
    for (gsize i = 0; i < trace->notices.len; i++) {
        const TmNotice *notice = &trace->notices.data[i];
        g_autoptr(GString) title = g_string_new(tm_trace_text(trace, notice->name));

        g_string_append(title, " × ");
        tm_append_count(title, (gint64)notice->count);
        adw_preferences_group_add(notices,
                                  tm_text_row_new(title->str, tm_trace_text(trace, notice->text)));
    }
    add_facts(page, trace);
    return page;
}
