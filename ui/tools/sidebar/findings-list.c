#include "tools/sidebar/findings-list.h"

#include "actions.h"
#include "findings/findings.h"
#include "job.h"
#include "model/edits.h"
#include "panel/panel.h"
#include "tools/sidebar/leaks.h"
#include "widgets.h"

G_DECLARE_FINAL_TYPE(TmFindingsList, tm_findings_list, TM, FINDINGS_LIST, GtkBox)

struct _TmFindingsList {
    GtkBox parent;
    TmFindings *findings; /* NULL until the first are there */
    GtkWidget *sentence;  /* the one that shows, or NULL */

    /* From findings-list.ui. */
    GtkWidget *spinner;
    GtkLabel *status;
    GtkListBox *list;
};

G_DEFINE_FINAL_TYPE(TmFindingsList, tm_findings_list, GTK_TYPE_BOX)

typedef struct {
    TmTrace *trace;
    TmFindings *findings;
} Search;

/* The module matters less than the function, and the sidebar is narrow. */
static const char *culprit_of(const TmFinding *finding)
{
    const char *frame = finding->frame;
    const char *bang = frame ? strchr(frame, '!') : NULL;

    if (bang && !g_str_has_prefix(bang, "!0x"))
        return bang + 1;
    return frame ? frame : finding->process;
}

static GtkWidget *new_row(const char *icon, const char *title, TmTableKind table,
                          const char *culprit, const char *sentence)
{
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "column-spacing", 8, "row-spacing", 1, NULL);
    GtkWidget *image = g_object_new(GTK_TYPE_IMAGE, "icon-name", icon, "valign", GTK_ALIGN_START,
                                    "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);
    GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", grid, "hexpand", FALSE, NULL);
    GtkWidget *explanation = tm_wrapped_label_new(sentence, "caption sentence");
    const char *spoken = gtk_label_get_text(GTK_LABEL(explanation));
    g_autofree char *place =
        g_strconcat(tm_table_info(table)->short_title, culprit ? " · " : NULL, culprit, NULL);

    gtk_grid_attach(grid, image, 0, 0, 1, 1);
    gtk_grid_attach(grid, tm_wrapped_label_new(title, "finding-title"), 1, 0, 1, 1);
    gtk_grid_attach(grid, tm_line_label_new(place, "caption dim-label"), 1, 1, 1, 1);
    gtk_grid_attach(grid, explanation, 0, 2, 2, 1);
    gtk_widget_hide(explanation);
    g_object_set_data(G_OBJECT(row), "sentence", explanation);
    g_object_set_data(G_OBJECT(row), "table", GUINT_TO_POINTER(table));
    gtk_widget_set_tooltip_text(row, spoken);
    tm_set_accessible_label(row, spoken);
    return row;
}

static void add_suppressed(TmFindingsList *self, TmTableKind table)
{
    const TmShares *shares = &self->findings->suppressed[table];
    g_autoptr(GString) title = g_string_new(NULL);
    g_autoptr(GString) patterns = g_string_new(NULL);
    g_autoptr(GString) sentence = g_string_new("Never freed, but accepted:");
    gint64 bytes = 0;

    if (!shares->len)
        return;
    for (gsize i = 0; i < shares->len; i++) {
        bytes += shares->data[i].bytes;
        tm_append_bytes(g_string_append(sentence, i ? ", " : " "), shares->data[i].bytes);
        g_string_append_printf(sentence, " by leak:%s", shares->data[i].name);
    }
    tm_append_bytes(title, bytes);
    g_string_append(title, " suppressed");
    tm_append_counted(patterns, (gint64)shares->len, "pattern", "patterns");
    gtk_list_box_append(self->list, new_row("finding-suppressed-symbolic", title->str, table,
                                            patterns->str, sentence->str));
}

/* Takes over `findings`, which may be NULL. */
static void show_findings(TmFindingsList *self, TmFindings *findings)
{
    self->sentence = NULL;
    tm_list_box_clear(self->list);
    g_clear_pointer(&self->findings, tm_findings_unref);
    self->findings = findings;
    for (gsize i = 0; findings && i < findings->items.len; i++) {
        const TmFinding *finding = &findings->items.data[i];
        g_autofree char *icon =
            g_strdup_printf("finding-%s-symbolic", tm_finding_kind_name(finding->kind));

        gtk_list_box_append(self->list, new_row(icon, finding->title, finding->table,
                                                culprit_of(finding), finding->sentence));
    }
    for (TmTableKind table = 0; findings && table < TM_N_TABLES; table++)
        add_suppressed(self, table);
    gtk_widget_set_visible(GTK_WIDGET(self->list),
                           gtk_list_box_get_row_at_index(self->list, 0) != NULL);
    tm_label_show_text(self->status, !findings             ? "Looking…"
                                     : findings->items.len ? NULL
                                                           : "No step, spike or leak stands out.");
}

static void explain(TmFindingsList *self, GtkListBoxRow *row)
{
    gtk_list_box_select_row(self->list, row);
    if (self->sentence)
        gtk_widget_hide(self->sentence);
    self->sentence = g_object_get_data(G_OBJECT(row), "sentence");
    gtk_widget_show(self->sentence);
}

static void row_activated(TmFindingsList *self, GtkListBoxRow *row)
{
    gsize index = gtk_list_box_row_get_index(row);

    explain(self, row);
    if (index < self->findings->items.len) {
        const TmFinding *finding = &self->findings->items.data[index];
        TmAnalysis *analysis =
            tm_window_show_view(tm_window_of(self), "Finding", &finding->view, finding->zoom);
        if (finding->frame)
            tm_analysis_reveal_stack(analysis, finding->frame);
    } else {
        tm_show_leaks_of(tm_window_of(self),
                         GPOINTER_TO_UINT(g_object_get_data(G_OBJECT(row), "table")));
    }
}

static void run_search(gpointer data, GCancellable *cancellable, GError **error)
{
    Search *search = data;

    search->findings = tm_findings_new(search->trace, cancellable, error);
}

/* In every panel that still has the old one's filter. `successor` may be NULL. */
static void replace_filter(TmWindow *window, const TmFinding *old, const TmFinding *successor)
{
    g_autoptr(GPtrArray) panels = tm_window_list_panels(window);

    for (guint i = 0; old->view.filter && i < panels->len; i++) {
        TmAnalysis *analysis = tm_panel_get_analysis(panels->pdata[i]);

        if (analysis->query.view.filter != old->view.filter)
            continue;
        tm_panel_set_filter(panels->pdata[i], successor ? successor->view.filter : NULL);
        if (successor && successor->frame)
            tm_analysis_reveal_stack(analysis, successor->frame);
    }
}

/* A finding's filter names frames, and matches nothing once symbols have renamed them. */
static void carry_over(TmFindingsList *self, const TmFindings *earlier, int selected)
{
    for (gsize i = 0; i < earlier->items.len; i++) {
        const TmFinding *old = &earlier->items.data[i],
                        *new = tm_findings_successor(self->findings, old);

        if (new && (int)i == selected)
            explain(self, gtk_list_box_get_row_at_index(self->list,
                                                        (int)(new - self->findings->items.data)));
        replace_filter(tm_window_of(self), old, new);
    }
}

static void searched(gpointer owner, gpointer search, const GError *error)
{
    TmFindingsList *self = owner;
    g_autoptr(TmFindings) earlier = g_steal_pointer(&self->findings);
    GtkListBoxRow *row = gtk_list_box_get_selected_row(self->list);
    int selected = row ? gtk_list_box_row_get_index(row) : -1;

    gtk_widget_hide(self->spinner);
    show_findings(self, g_steal_pointer(&((Search *)search)->findings));
    if (earlier && self->findings)
        carry_over(self, earlier, selected);
}

static void free_search(gpointer data)
{
    g_autofree Search *search = data;

    tm_trace_unref(search->trace);
    g_clear_pointer(&search->findings, tm_findings_unref);
}

static void trace_changed(TmFindingsList *self, gboolean renamed, TmWindow *window)
{
    static const TmJobType searching = {"findings", run_search, searched, free_search,
                                        .is_unasked = TRUE};
    TmTrace *trace = tm_window_get_trace(window);
    Search search = {tm_trace_ref(trace)};

    if (!renamed)
        show_findings(self, NULL);
    gtk_widget_set_visible(GTK_WIDGET(self), tm_main_lifetime_table(trace) != TM_N_TABLES);
    gtk_widget_show(self->spinner);
    tm_job_start(self, &searching, g_memdup2(&search, sizeof search));
}

TM_ACTION(focus_findings, TmFindingsList)
{
    GtkListBoxRow *row = gtk_list_box_get_selected_row(self->list);

    if (!row)
        row = gtk_list_box_get_row_at_index(self->list, 0);
    if (row && !gtk_widget_get_mapped(GTK_WIDGET(self)))
        gtk_widget_activate_action(GTK_WIDGET(self), "win.sidebar", NULL);
    if (row)
        gtk_widget_grab_focus(GTK_WIDGET(row));
}

GtkWidget *tm_findings_list_new(TmWindow *window)
{
    static const GActionEntry entries[] = {{"focus-findings", focus_findings}};
    GtkWidget *self = g_object_new(tm_findings_list_get_type(), NULL);

    g_action_map_add_action_entries(G_ACTION_MAP(window), entries, G_N_ELEMENTS(entries), self);
    g_signal_connect_object(window, "trace-changed", G_CALLBACK(trace_changed), self,
                            G_CONNECT_SWAPPED);
    return self;
}

static void finalize(GObject *object)
{
    g_clear_pointer(&TM_FINDINGS_LIST(object)->findings, tm_findings_unref);
    G_OBJECT_CLASS(tm_findings_list_parent_class)->finalize(object);
}

static void tm_findings_list_class_init(TmFindingsListClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = finalize;
    gtk_widget_class_set_template_from_resource(widget_class,
                                                TM_TOOLS_RESOURCES "/findings-list.ui");
    TM_BIND(TmFindingsList, spinner);
    TM_BIND(TmFindingsList, status);
    TM_BIND(TmFindingsList, list);
    TM_BIND_CALLBACK(row_activated);
}

static void tm_findings_list_init(TmFindingsList *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
