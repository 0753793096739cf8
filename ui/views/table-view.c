#include "views/table-private.h"

#include "export/line-text.h"
#include "model/edits.h"
#include "widgets.h"

#define NARROWEST_STRETCHED 200
#define ROOMY_STRETCHED 420
#define NARROWEST_KEY 56
#define FEWEST_ROWS_WITH_TOTALS 8

G_DEFINE_FINAL_TYPE(TmTableView, tm_table_view, TM_TYPE_SCROLLABLE)

const TmView *tm_table_view_view(TmTableView *self)
{
    return self->outline ? tm_outline_view(self->outline) : &self->analysis->query.view;
}

guint32 tm_table_view_length(TmTableView *self)
{
    return self->outline ? tm_outline_length(self->outline) : 0;
}

int tm_table_view_body_height(TmTableView *self)
{
    return MAX(gtk_widget_get_height(GTK_WIDGET(self)) - self->header_height - self->footer_height,
               0);
}

static double scroll_of(TmTableView *self)
{
    return tm_scrollable_offset(self, GTK_ORIENTATION_VERTICAL);
}

TmRows tm_table_view_rows(TmTableView *self)
{
    return (TmRows){tm_table_view_length(self), self->row_height, self->header_height,
                    tm_table_view_body_height(self), scroll_of(self)};
}

void tm_table_view_rows_in_sight(TmTableView *self, guint32 *first, guint32 *end)
{
    tm_rows_in_sight(tm_table_view_rows(self), first, end);
}

double tm_table_view_row_y(TmTableView *self, guint32 index)
{
    return tm_rows_y(tm_table_view_rows(self), index);
}

double tm_table_view_column_x(TmTableView *self, guint position)
{
    return self->columns[position].x - tm_scrollable_offset(self, GTK_ORIENTATION_HORIZONTAL);
}

int tm_table_view_column_at(TmTableView *self, double x)
{
    for (guint i = 0; i < self->n_columns; i++)
        if (x < tm_table_view_column_x(self, i) + self->columns[i].width)
            return (int)i;
    return -1;
}

static gboolean is_in_tree(TmTableView *self, const TmLine *line)
{
    TmColumn key = line->kind == TM_LINE_GROUP ? line->key : self->columns[self->n_keys - 1].column;

    return key && tm_column_info(key)->type == TM_VALUE_TREE;
}

/* Single rows stand one level in from their group. */
static guint32 level_of(TmTableView *self, const TmLine *line)
{
    if (line->kind == TM_LINE_GROUP || line->parent == TM_NONE)
        return line->tree_depth;
    return tm_outline_line(self->outline, line->parent).tree_depth + 1;
}

TmIndent tm_table_view_indent(TmTableView *self)
{
    guint32 first, end, least = G_MAXUINT32, most = 0;

    tm_table_view_rows_in_sight(self, &first, &end);
    for (guint32 i = first; i < end; i++) {
        TmLine line = tm_outline_line(self->outline, i);
        if (is_in_tree(self, &line)) {
            least = MIN(least, level_of(self, &line));
            most = MAX(most, level_of(self, &line));
        }
    }
    return tm_indent_fit(least, most, self->columns[self->stretched].width);
}

double tm_table_view_expander_x(TmTableView *self, guint32 index, TmIndent indent)
{
    TmLine line = tm_outline_line(self->outline, index);
    int position = tm_columns_find(&tm_table_view_view(self)->keys, line.key);
    double x = tm_table_view_column_x(self, position < 0 ? self->n_keys - 1 : (guint)position) + 2;

    if (!is_in_tree(self, &line))
        return x + level_of(self, &line) * TM_INDENT_STEP;
    return x + tm_indent_x(indent, level_of(self, &line));
}

static int natural_width(TmTableView *self, TmColumn column, gboolean is_key)
{
    static const char *const samples[] = {
        [TM_VALUE_TEXT] = "memory-test-app (12345)",
        [TM_VALUE_TREE] = "module!a_function_with_a_long_name_in_it",
        [TM_VALUE_NUMBER] = "00000000",
        [TM_VALUE_ADDRESS] = "0x0000000000000000",
        [TM_VALUE_COUNT] = "000,000,000",
        [TM_VALUE_BYTES] = "-0000.00 MB",
        [TM_VALUE_TIME] = "000.000000000 s",
        [TM_VALUE_DURATION] = "000.00 ms",
    };
    const char *title = column ? tm_column_title(column, tm_table_view_view(self)->table) : "";
    int width = tm_layout_width(tm_text(self, title, TM_TEXT_BOLD, 1000)) + 14;

    /* A key's text runs on into the blank cells beside it. */
    if (!is_key) {
        const char *sample = samples[tm_column_info(column)->type];
        int sample_width = tm_layout_width(tm_text(self, sample, TM_TEXT_PLAIN, 1000));
        width = MAX(width, sample_width);
    }
    return width + 2 * TM_CELL_PADDING;
}

static void lay_columns_out(TmTableView *self, int available)
{
    const TmView *view = tm_table_view_view(self);
    int spare = available - TM_GOLD_BAR_WIDTH, x = 0;

    self->n_keys = MAX(view->keys.len, 1);
    self->n_columns = self->n_keys + view->columns.len;
    self->stretched = self->n_keys - 1;
    for (guint i = 0; i < self->n_columns; i++) {
        gboolean is_key = i < self->n_keys;
        TmColumn column = !is_key          ? view->columns.items[i - self->n_keys]
                          : view->keys.len ? view->keys.items[i]
                                           : TM_COLUMN_NONE;
        int chosen = self->chosen_widths[column];

        self->columns[i] =
            (TmTableColumn){column, 0, chosen ? chosen : natural_width(self, column, is_key)};
        spare -= self->columns[i].width;
        if (column && tm_column_info(column)->type == TM_VALUE_TREE && (is_key || !view->keys.len))
            self->stretched = i;
    }
    TmTableColumn *stretched = &self->columns[self->stretched];
    /* In a narrow table the stack matters more than the titles of the keys before it. */
    for (guint i = 0; i < self->stretched && view->keys.len; i++) {
        TmTableColumn *key = &self->columns[i];
        int wanted = (ROOMY_STRETCHED - stretched->width - spare) / (int)(self->stretched - i);
        int given = self->chosen_widths[key->column]
                        ? 0
                        : CLAMP(wanted, 0, MAX(key->width - NARROWEST_KEY, 0));

        key->width -= given;
        spare += given;
    }
    stretched->width = MAX(stretched->width + spare, NARROWEST_STRETCHED);
    if (self->stretched && !view->keys.len) {
        int number_width = NARROWEST_STRETCHED / 2 + TM_EXPANDER_WIDTH;
        stretched->width =
            MAX(stretched->width + self->columns[0].width - number_width, NARROWEST_STRETCHED);
        self->columns[0].width = number_width;
    }
    for (guint i = 0; i < self->n_columns; i++) {
        self->columns[i].x = x;
        x += self->columns[i].width;
        if (i + 1 == self->n_keys) {
            self->gold_x = x;
            x += TM_GOLD_BAR_WIDTH;
        }
    }
    tm_scrollable_configure(self, GTK_ORIENTATION_HORIZONTAL,
                            tm_scrollable_offset(self, GTK_ORIENTATION_HORIZONTAL), x, available);
}

static void lay_out(TmTableView *self, double scroll)
{
    GtkWidget *widget = GTK_WIDGET(self);

    self->row_height = tm_row_height(self);
    self->header_height = self->row_height + 4;
    self->footer_height =
        gtk_widget_get_height(widget) >= FEWEST_ROWS_WITH_TOTALS * self->row_height
            ? self->row_height + 2
            : 0;
    lay_columns_out(self, gtk_widget_get_width(widget));
    tm_scrollable_configure(self, GTK_ORIENTATION_VERTICAL, scroll,
                            (double)tm_table_view_length(self) * self->row_height,
                            tm_table_view_body_height(self));
}

static guint32 find_line(TmTableView *self, TmLineId id, guint32 likely)
{
    if (likely < tm_table_view_length(self) && tm_outline_line(self->outline, likely).id == id)
        return likely;
    return self->outline && id ? tm_outline_find(self->outline, id) : TM_NONE;
}

/* The cursor's row stays where it is on the screen; if it is out of sight, the top row does. */
static void show_outline(TmTableView *self, TmOutline *outline)
{
    double scroll = scroll_of(self);
    guint32 first, end;

    tm_table_view_rows_in_sight(self, &first, &end);
    guint32 held = self->cursor >= first && self->cursor < end ? self->cursor : first;
    TmLineId id = held < end && scroll > 0 ? tm_outline_line(self->outline, held).id : 0;

    g_clear_pointer(&self->outline, tm_outline_unref);
    self->outline = outline ? tm_outline_ref(outline) : NULL;
    guint32 index = id ? find_line(self, id, held) : TM_NONE;
    lay_out(self, index == TM_NONE ? scroll : scroll + ((double)index - held) * self->row_height);
}

/* Screen readers see one widget, so its name is the row that the cursor is on. */
static void speak_cursor(TmTableView *self)
{
    const TmView *view = tm_table_view_view(self);
    g_autoptr(GString) text = g_string_new(NULL);

    if (self->cursor == TM_NONE) {
        tm_set_accessible_label(self, tm_table_info(view->table)->title);
        return;
    }
    TmLine line = tm_outline_line(self->outline, self->cursor);
    tm_outline_append_label(self->outline, self->cursor, text);
    for (guint i = 0; i < view->columns.len; i++) {
        g_string_append_printf(text, ", %s ", tm_column_title(view->columns.items[i], view->table));
        tm_outline_append_cell(self->outline, self->cursor, view->columns.items[i], TM_STYLE_PEOPLE,
                               text);
    }
    g_string_append_printf(text, ", level %u%s", line.depth + 1, line.expanded ? ", expanded" : "");
    tm_set_accessible_label(self, text->str);
}

static void follow_analysis(TmTableView *self)
{
    TmAnalysis *analysis = self->analysis;

    if (self->outline != analysis->results.outline || !self->outline)
        show_outline(self, analysis->results.outline);
    self->cursor = tm_analysis_cursor_index(analysis);
    if (self->cursor != TM_NONE && self->cursor_moves_seen != analysis->cursor_moves &&
        tm_table_view_body_height(self)) {
        self->cursor_moves_seen = analysis->cursor_moves;
        /* A pointer would find another row under it if its own row scrolled away from an edge. */
        double margin = self->cursor == self->hovered
                            ? 0
                            : MIN(self->row_height, tm_table_view_body_height(self) / 4);
        double y = (double)self->cursor * self->row_height;
        tm_scrollable_reveal(self, GTK_ORIENTATION_VERTICAL, y - margin,
                             y + self->row_height + margin);
    }
    if (!self->focused_header)
        speak_cursor(self);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    lay_out(TM_TABLE_VIEW(widget), scroll_of(TM_TABLE_VIEW(widget)));
    follow_analysis(TM_TABLE_VIEW(widget));
}

static gboolean query_tooltip(GtkWidget *widget, int x, int y, gboolean by_keyboard,
                              GtkTooltip *tooltip)
{
    TmTableView *self = TM_TABLE_VIEW(widget);
    int position = tm_table_view_column_at(self, x);
    guint32 index = tm_rows_at(tm_table_view_rows(self), y);
    g_autoptr(GString) text = g_string_new(NULL);

    if (by_keyboard || position < 0 || self->drag.state != TM_HEADER_IDLE)
        return FALSE;
    TmColumn column = self->columns[position].column;
    if (y < self->header_height && column) {
        g_string_append(text, tm_column_info(column)->help);
    } else if (index != TM_NONE && (guint)position < self->n_keys) {
        double room = self->gold_x -
                      tm_table_view_expander_x(self, index, tm_table_view_indent(self)) -
                      TM_EXPANDER_WIDTH;
        tm_outline_append_label(self->outline, index, text);
        if (!pango_layout_is_ellipsized(tm_text(self, text->str, TM_TEXT_PLAIN, room)))
            return FALSE;
    } else if (index != TM_NONE) {
        gint64 value = tm_outline_value(self->outline, index, column);
        if (tm_column_info(column)->type == TM_VALUE_BYTES && value != TM_NO_VALUE) {
            tm_append_count(text, value);
            g_string_append(text, " bytes");
        } else {
            tm_outline_append_cell(self->outline, index, column, TM_STYLE_PEOPLE, text);
        }
    }
    gtk_tooltip_set_text(tooltip, text->str);
    return text->len > 0;
}

void tm_table_view_focus(TmTableView *self, gboolean headers)
{
    gtk_widget_grab_focus(GTK_WIDGET(self));
    self->focused_header = TM_COLUMN_NONE;
    if (headers)
        tm_table_view_header_key(self, GDK_KEY_Home, 0);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

GtkWidget *tm_table_view_new(TmAnalysis *analysis)
{
    TmTableView *self = g_object_new(TM_TYPE_TABLE_VIEW, "has-tooltip", TRUE, NULL);

    self->analysis = g_object_ref(analysis);
    g_signal_connect_object(analysis, "updated", G_CALLBACK(follow_analysis), self,
                            G_CONNECT_SWAPPED);
    lay_out(self, 0);
    return GTK_WIDGET(self);
}

static void finalize(GObject *object)
{
    TmTableView *self = TM_TABLE_VIEW(object);

    g_clear_pointer(&self->outline, tm_outline_unref);
    g_object_unref(self->analysis);
    G_OBJECT_CLASS(tm_table_view_parent_class)->finalize(object);
}

static void tm_table_view_class_init(TmTableViewClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = finalize;
    widget_class->snapshot = tm_table_view_paint;
    widget_class->size_allocate = size_allocate;
    widget_class->query_tooltip = query_tooltip;
    gtk_widget_class_set_css_name(widget_class, "outline");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_TREE_GRID);
}

static void tm_table_view_init(TmTableView *self)
{
    self->cursor = self->hovered = TM_NONE;
    tm_table_view_listen_to_header(self);
    tm_table_view_listen_to_rows(self);
}
