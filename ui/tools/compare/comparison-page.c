#include "tools/compare/comparison-page.h"

#include "compare/figures.h"
#include "dialogs.h"
#include "findings/findings.h"
#include "job.h"
#include "tools/compare/comparison-table.h"
#include "tools/compare/question.h"
#include "tools/compare/side-picker.h"
#include "views/flame-view.h"
#include "widgets.h"

G_DECLARE_FINAL_TYPE(TmComparisonPage, tm_comparison_page, TM, COMPARISON_PAGE, GtkBox)

struct _TmComparisonPage {
    GtkBox parent;
    TmComparison *comparison; /* the one that shows; may be NULL */
    TmTableKind table;
    TmTableKind offered[TM_N_TABLES]; /* in the drop-down */
    gboolean is_quiet;                /* the drop-downs change without the user */

    /* From comparison-page.ui. */
    TmSidePicker *baseline;
    TmSidePicker *compared;
    GtkWidget *swap_button;
    GtkLabel *difference;
    GtkLabel *totals;
    GtkLabel *warning;
    GtkDropDown *tables;
    GtkDropDown *measures;
    GtkDropDown *groupings;
    GtkWidget *spinner;
    GtkWidget *export_button;
    TmFlameView *flame;
    TmComparisonTable *rows;
    GtkLabel *cursor_name;
    GtkLabel *cursor_figures;
};

G_DEFINE_FINAL_TYPE(TmComparisonPage, tm_comparison_page, GTK_TYPE_BOX)

static void show_warnings(TmComparisonPage *self, const GError *error)
{
    TmSidePicker *pickers[] = {self->baseline, self->compared};
    g_autoptr(GString) text = g_string_new(error ? error->message : NULL);

    for (guint i = 0; i < G_N_ELEMENTS(pickers); i++) {
        const TmTrace *trace = tm_side_picker_get(pickers[i]).trace;
        const char *warning = tm_side_picker_get_warning(pickers[i]);

        if (trace && !trace->tables[self->table])
            g_string_append_printf(text, "\nThe %s trace has no %s table, which counts as empty.",
                                   i ? "compared" : "baseline", tm_table_info(self->table)->name);
        if (warning)
            g_string_append_printf(text, "\n%s", warning);
    }
    tm_label_show_text(self->warning, g_strchug(text->str));
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->warning), gtk_label_get_text(self->warning));
}

static void show_totals(TmComparisonPage *self)
{
    const TmCompared *root = self->comparison ? self->comparison->nodes.data : NULL;
    gint64 change = root ? tm_compared_difference(root).bytes : 0;
    const char *classes[] = {"title-2", "numeric",
                             change > 0   ? "grew"
                             : change < 0 ? "shrank"
                                          : NULL,
                             NULL};
    g_autoptr(GString) difference = g_string_new(NULL);
    g_autoptr(GString) totals = g_string_new(NULL);

    if (root) {
        tm_append_figure(difference, root, TM_FIGURE_SIZE_DIFFERENCE);
        tm_append_figure(totals, root, TM_FIGURE_BASELINE_SIZE);
        tm_append_figure(g_string_append(totals, " → "), root, TM_FIGURE_SIZE);
    }
    gtk_label_set_text(self->difference, difference->str);
    gtk_widget_set_css_classes(GTK_WIDGET(self->difference), classes);
    gtk_label_set_text(self->totals, totals->str);
}

static void show_answer(TmComparisonPage *self, TmComparison *comparison, TmFlame *flame)
{
    tm_flame_view_set_flame(self->flame, flame, TM_COLUMN_SIZE);
    if (comparison != self->comparison) {
        g_clear_pointer(&self->comparison, tm_comparison_unref);
        self->comparison = comparison ? tm_comparison_ref(comparison) : NULL;
        tm_comparison_table_set(self->rows, comparison);
    }
    gtk_widget_set_sensitive(self->export_button, comparison != NULL);
    show_totals(self);
}

static void answered(gpointer owner, gpointer data, const GError *error)
{
    TmComparisonPage *self = owner;
    const TmQuestion *question = data;

    gtk_widget_hide(self->spinner);
    show_answer(self, question->comparison, question->flame);
    show_warnings(self, error);
}

static const TmJobType comparing = {"comparison", tm_question_answer, answered, tm_question_free};

static void ask(TmComparisonPage *self, const TmJobType *type, TmQuestion question)
{
    tm_job_start(self, type, g_memdup2(&question, sizeof question));
}

static void compare(TmComparisonPage *self)
{
    TmSide baseline = tm_side_picker_get(self->baseline), side = tm_side_picker_get(self->compared);
    gboolean has_range = !tm_range_is_empty(baseline.range) || !tm_range_is_empty(side.range);
    gboolean is_ready = baseline.trace && side.trace;

    if (self->is_quiet || !gtk_widget_get_root(GTK_WIDGET(self)))
        return;
    gtk_widget_set_visible(GTK_WIDGET(self->measures),
                           has_range && tm_table_has_column(self->table, TM_COLUMN_STACK));
    gtk_widget_set_sensitive(self->swap_button, is_ready);
    gtk_widget_set_visible(self->spinner, is_ready || tm_side_picker_is_loading(self->baseline) ||
                                              tm_side_picker_is_loading(self->compared));
    if (!is_ready) {
        tm_job_drop(self, &comparing);
        show_answer(self, NULL, NULL);
        show_warnings(self, NULL);
        return;
    }
    tm_trace_ref(baseline.trace);
    tm_trace_ref(side.trace);
    ask(self, &comparing,
        (TmQuestion){{baseline, side},
                     self->table,
                     tm_grouping_nth(self->table, gtk_drop_down_get_selected(self->groupings)),
                     gtk_drop_down_get_selected(self->measures)});
}

/* Takes over `items`. */
static void offer(TmComparisonPage *self, GtkDropDown *menu, GtkStringList *items, guint selected)
{
    self->is_quiet = TRUE;
    gtk_drop_down_set_model(menu, G_LIST_MODEL(items));
    gtk_drop_down_set_selected(menu, selected);
    self->is_quiet = FALSE;
    g_object_unref(items);
}

static void set_table(TmComparisonPage *self, TmTableKind table)
{
    GtkStringList *titles = gtk_string_list_new(NULL);

    self->table = table;
    for (guint i = 0; tm_grouping_nth(table, i); i++)
        gtk_string_list_append(titles, tm_grouping_nth(table, i)->title);
    offer(self, self->groupings, titles, 0);
}

static void table_chosen(TmComparisonPage *self)
{
    guint choice = gtk_drop_down_get_selected(self->tables);

    if (self->is_quiet || choice >= TM_N_TABLES)
        return;
    set_table(self, self->offered[choice]);
    compare(self);
}

static gboolean has_table(TmSidePicker *picker, TmTableKind table)
{
    const TmTrace *trace = tm_side_picker_get(picker).trace;

    return trace && trace->tables[table];
}

static void sides_changed(TmComparisonPage *self)
{
    GtkStringList *titles = gtk_string_list_new(NULL);
    guint n_offered = 0, selected = 0;

    for (TmTableKind table = 0; table < TM_N_TABLES; table++) {
        if (table == self->table)
            selected = n_offered;
        else if (!has_table(self->baseline, table) && !has_table(self->compared, table))
            continue;
        self->offered[n_offered++] = table;
        gtk_string_list_append(titles, tm_table_info(table)->short_title);
    }
    offer(self, self->tables, titles, selected);
    compare(self);
}

static void swap_sides(TmComparisonPage *self)
{
    TmSide baseline = tm_side_picker_get(self->baseline);
    g_autoptr(TmTrace) held = tm_trace_ref(baseline.trace);

    tm_side_picker_set(self->baseline, tm_side_picker_get(self->compared));
    tm_side_picker_set(self->compared, (TmSide){held, baseline.range});
    compare(self);
}

/* The top of a deep flame is the same few frames for every stack. */
static void scroll_flame_to(TmFlameView *view, TmLineId id)
{
    const TmFlame *flame = tm_flame_view_get_flame(view);
    guint32 index = flame ? tm_flame_find(flame, id) : TM_NONE;
    double page = gtk_widget_get_height(GTK_WIDGET(view));

    if (index == TM_NONE)
        return;
    graphene_rect_t box = tm_flame_view_bounds(view, index);
    double y = box.origin.y + tm_scrollable_offset(view, GTK_ORIENTATION_VERTICAL);
    if (box.origin.y >= 0 && box.origin.y + box.size.height <= page)
        return;
    /* A new flame's height is known only once it is allocated, which corrects this one. */
    tm_scrollable_configure(view, GTK_ORIENTATION_VERTICAL, y - page / 3, y + page, page);
    gtk_widget_queue_resize(GTK_WIDGET(view));
}

static void cursor_moved(TmComparisonPage *self)
{
    const TmCompared *node = tm_comparison_table_get_cursor(self->rows);
    g_autoptr(GString) figures = g_string_new(NULL);

    if (node)
        tm_append_change(figures, node);
    tm_label_show_text(self->cursor_name, node ? node->name : NULL);
    gtk_label_set_text(self->cursor_figures, figures->str);
    tm_flame_view_set_selected(self->flame, node ? node->id : 0);
    if (node)
        scroll_flame_to(self->flame, node->id);
}

static TmLineId id_of_box(TmComparisonPage *self, guint index)
{
    return index == TM_NONE ? 0 : tm_flame_view_get_flame(self->flame)->boxes.data[index].id;
}

static void box_selected(TmComparisonPage *self, guint index)
{
    tm_comparison_table_reveal(self->rows, id_of_box(self, index));
}

static void box_activated(TmComparisonPage *self, guint index)
{
    const TmQuestion *pending = tm_job_get(self, &comparing);

    if (self->comparison && !(pending && pending->grouping))
        ask(self, &comparing,
            (TmQuestion){.comparison = tm_comparison_ref(self->comparison),
                         .flame_focus = id_of_box(self, index)});
}

static void exported(gpointer self, gpointer question, const GError *error)
{
    if (error)
        tm_show_message(self, "Could Not Export the Comparison", error->message);
    else
        tm_toast(self, "Saved as %s", ((TmQuestion *)question)->csv_path);
}

static void export_to(gpointer owner, const char *path)
{
    static const TmJobType exporting = {"export", tm_question_answer, exported, tm_question_free};
    TmComparisonPage *self = owner;

    if (self->comparison)
        ask(self, &exporting,
            (TmQuestion){.comparison = tm_comparison_ref(self->comparison),
                         .csv_path = g_strdup(path)});
}

static void export_clicked(TmComparisonPage *self)
{
    tm_ask_for_file(self, "Export the Comparison", "comparison.csv", export_to);
}

static TmTableKind first_table(const TmTrace *trace)
{
    TmTableKind table = tm_main_lifetime_table(trace);

    if (table != TM_N_TABLES)
        return table;
    return trace->tables[TM_TABLE_RESIDENT]      ? TM_TABLE_RESIDENT
           : trace->tables[TM_TABLE_HARD_FAULTS] ? TM_TABLE_HARD_FAULTS
                                                 : TM_TABLE_HEAP;
}

/* With a `path`, that file is the baseline. */
static void add_page(TmWindow *window, const char *path, TmRange baseline, TmRange range)
{
    TmComparisonPage *self = g_object_new(tm_comparison_page_get_type(), NULL);
    TmTrace *trace = tm_window_get_trace(window);

    tm_window_add_page(window, GTK_WIDGET(self), "Comparison");
    tm_side_picker_attach(self->baseline, window, "Baseline");
    tm_side_picker_attach(self->compared, window, "Compared");
    tm_side_picker_set(self->baseline, (TmSide){trace, baseline});
    tm_side_picker_set(self->compared, (TmSide){trace, range});
    set_table(self, first_table(trace));
    if (path)
        tm_side_picker_load(self->baseline, path);
    else
        sides_changed(self);
    gtk_widget_grab_focus(GTK_WIDGET(self->rows));
}

void tm_compare_ranges(TmWindow *window)
{
    TmTimeline *timeline = tm_window_get_timeline(window);
    TmRange whole = tm_trace_range(tm_window_get_trace(window));
    TmTimes times = timeline ? *tm_timeline_get(timeline) : (TmTimes){.range = whole};
    TmRange range = tm_range_is_empty(times.selection) ? times.range : times.selection;
    TmTime width = tm_range_width(range), middle = tm_range_time_at(range, 0.5);

    if (!tm_range_is_empty(times.highlight) && !tm_range_equal(times.highlight, range))
        add_page(window, NULL, times.highlight, range);
    else if (range.from >= width)
        add_page(window, NULL, (TmRange){range.from - width, range.from}, range);
    else if (range.to + width <= whole.to)
        add_page(window, NULL, range, (TmRange){range.to, range.to + width});
    else
        add_page(window, NULL, (TmRange){range.from, middle}, (TmRange){middle, range.to});
}

void tm_compare_with_file(TmWindow *window, const char *path)
{
    TmRange whole = tm_trace_range(tm_window_get_trace(window));

    add_page(window, path, whole, whole);
}

void tm_compare_marks(TmWindow *window, const TmMark *baseline, const TmMark *mark)
{
    TmTime start = baseline ? baseline->time : 0;

    add_page(window, NULL, (TmRange){start, start}, (TmRange){mark->time, mark->time});
}

static void dispose(GObject *object)
{
    TM_COMPARISON_PAGE(object)->is_quiet = TRUE;
    g_clear_pointer(&TM_COMPARISON_PAGE(object)->comparison, tm_comparison_unref);
    G_OBJECT_CLASS(tm_comparison_page_parent_class)->dispose(object);
}

static void tm_comparison_page_class_init(TmComparisonPageClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = dispose;
    g_type_ensure(TM_TYPE_COMPARISON_TABLE);
    g_type_ensure(TM_TYPE_FLAME_VIEW);
    g_type_ensure(TM_TYPE_SIDE_PICKER);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                TM_TOOLS_RESOURCES "/comparison-page.ui");
    TM_BIND(TmComparisonPage, baseline);
    TM_BIND(TmComparisonPage, compared);
    TM_BIND(TmComparisonPage, swap_button);
    TM_BIND(TmComparisonPage, difference);
    TM_BIND(TmComparisonPage, totals);
    TM_BIND(TmComparisonPage, warning);
    TM_BIND(TmComparisonPage, tables);
    TM_BIND(TmComparisonPage, measures);
    TM_BIND(TmComparisonPage, groupings);
    TM_BIND(TmComparisonPage, spinner);
    TM_BIND(TmComparisonPage, export_button);
    TM_BIND(TmComparisonPage, flame);
    TM_BIND(TmComparisonPage, rows);
    TM_BIND(TmComparisonPage, cursor_name);
    TM_BIND(TmComparisonPage, cursor_figures);
    TM_BIND_CALLBACK(compare);
    TM_BIND_CALLBACK(table_chosen);
    TM_BIND_CALLBACK(sides_changed);
    TM_BIND_CALLBACK(swap_sides);
    TM_BIND_CALLBACK(cursor_moved);
    TM_BIND_CALLBACK(box_selected);
    TM_BIND_CALLBACK(box_activated);
    TM_BIND_CALLBACK(export_clicked);
}

static void tm_comparison_page_init(TmComparisonPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
