#include "tools/symbols/path-dialog.h"

#include "dialogs.h"
#include "tools/symbols/symbol-path.h"
#include "widgets.h"

#define MICROSOFT_SERVER "srv*https://msdl.microsoft.com/download/symbols"

G_DECLARE_FINAL_TYPE(TmPathDialog, tm_path_dialog, TM, PATH_DIALOG, AdwWindow)

struct _TmPathDialog {
    AdwWindow parent;
    const char *closing_action; /* of the window; may be NULL */

    /* From path-dialog.ui. */
    GtkListBox *list;
    GtkEditable *entry;
    GtkLabel *failure;
    GtkWidget *load_button;
};

G_DEFINE_FINAL_TYPE(TmPathDialog, tm_path_dialog, ADW_TYPE_WINDOW)

static void show_elements(TmPathDialog *self);

static void show_change(TmPathDialog *self, const GError *error)
{
    self->closing_action = "win.load-local-symbols";
    tm_label_show_text(self->failure, error ? error->message : NULL);
    gtk_widget_grab_focus(GTK_WIDGET(self->entry));
    show_elements(self);
}

static void edit_row(TmPathDialog *self, GtkWidget *button, void (*edit)(gpointer, guint))
{
    GtkWidget *row = gtk_widget_get_ancestor(button, GTK_TYPE_LIST_BOX_ROW);

    edit(self, gtk_list_box_row_get_index(GTK_LIST_BOX_ROW(row)));
    show_change(self, NULL);
}

static void remove_clicked(TmPathDialog *self, GtkWidget *button)
{
    edit_row(self, button, tm_symbol_path_remove);
}

static void move_clicked(TmPathDialog *self, GtkWidget *button)
{
    edit_row(self, button, tm_symbol_path_move_up);
}

static gboolean is_server(const char *text)
{
    return g_regex_match_simple("https?://", text, G_REGEX_CASELESS, 0);
}

static const char *describe(const char *text)
{
    if (is_server(text))
        return "Server, asked when you choose Load Symbols";
    if (g_ascii_strncasecmp(text, "cache*", strlen("cache*")) == 0)
        return "Keeps a copy of what is found further down";
    if (strchr(text, '*'))
        return "Symbol store";
    return *text == '/' && !g_file_test(text, G_FILE_TEST_EXISTS) ? "Does not exist" : "Folder";
}

static GtkWidget *new_row(const char *text, const char *remark)
{
    g_autoptr(GRegex) password = g_regex_new("(?<=://)[^/*;]*@", 0, 0, NULL);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *title = g_regex_replace_literal(password, valid, -1, 0, "…@", 0, NULL);
    GtkWidget *row = tm_text_row_new(title, remark);

    adw_action_row_set_icon_name(ADW_ACTION_ROW(row),
                                 is_server(valid) ? "network-server-symbolic" : "folder-symbolic");
    return row;
}

static GtkWidget *add_button(TmPathDialog *self, GtkWidget *row, const char *icon, const char *name,
                             GCallback clicked)
{
    GtkWidget *button = tm_icon_button_new(icon, name);

    g_signal_connect_swapped(button, "clicked", clicked, self);
    adw_action_row_add_suffix(ADW_ACTION_ROW(row), button);
    return button;
}

static void show_elements(TmPathDialog *self)
{
    const GPtrArray *elements = tm_symbol_path_elements();
    const char *inherited = g_getenv("_NT_SYMBOL_PATH");

    tm_list_box_clear(self->list);
    for (guint i = 0; i < elements->len; i++) {
        const TmPathElement *element = elements->pdata[i];
        g_autofree char *valid = g_utf8_make_valid(element->text, -1);
        g_autofree char *remark = g_strconcat(
            describe(valid), element->is_saved ? NULL : " · from --symbols, not saved", NULL);
        GtkWidget *row = new_row(valid, remark);

        gtk_widget_set_sensitive(
            add_button(self, row, "go-up-symbolic", "Search Earlier", G_CALLBACK(move_clicked)),
            i > 0);
        add_button(self, row, "user-trash-symbolic", "Remove", G_CALLBACK(remove_clicked));
        gtk_list_box_append(self->list, row);
    }
    if (inherited && *inherited)
        gtk_list_box_append(self->list, new_row(inherited, "From _NT_SYMBOL_PATH"));
}

static gboolean add(TmPathDialog *self, const char *text)
{
    g_autoptr(GError) error = NULL;

    tm_symbol_path_add(self, text, &error);
    show_change(self, error);
    return !error;
}

static gboolean add_typed(TmPathDialog *self)
{
    const char *text = gtk_editable_get_text(self->entry);

    if (*text && !add(self, text))
        return FALSE;
    gtk_editable_set_text(self->entry, "");
    return TRUE;
}

static void folder_chosen(gpointer self, const char *path)
{
    add(self, path);
}

static void choose_folder(TmPathDialog *self)
{
    tm_ask_for_folder(self, "Add a Folder of Symbols", folder_chosen);
}

static void add_microsoft(TmPathDialog *self)
{
    add(self, MICROSOFT_SERVER);
}

static void load_clicked(TmPathDialog *self)
{
    if (!add_typed(self))
        return;
    self->closing_action = "win.load-symbols";
    gtk_window_close(GTK_WINDOW(self));
}

static gboolean close_request(GtkWindow *dialog)
{
    const char *action = TM_PATH_DIALOG(dialog)->closing_action;

    if (action)
        gtk_widget_activate_action(GTK_WIDGET(gtk_window_get_transient_for(dialog)), action, NULL);
    return GTK_WINDOW_CLASS(tm_path_dialog_parent_class)->close_request(dialog);
}

void tm_path_dialog_show(TmWindow *window)
{
    TmPathDialog *self = g_object_new(tm_path_dialog_get_type(), "transient-for", window, NULL);

    show_elements(self);
    gtk_widget_set_visible(self->load_button, tm_window_get_trace(window) != NULL);
    gtk_widget_grab_focus(GTK_WIDGET(self->entry));
    gtk_window_present(GTK_WINDOW(self));
}

static void tm_path_dialog_class_init(TmPathDialogClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    GTK_WINDOW_CLASS(class)->close_request = close_request;
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
    gtk_widget_class_set_template_from_resource(widget_class, TM_TOOLS_RESOURCES "/path-dialog.ui");
    TM_BIND(TmPathDialog, list);
    TM_BIND(TmPathDialog, entry);
    TM_BIND(TmPathDialog, failure);
    TM_BIND(TmPathDialog, load_button);
    TM_BIND_CALLBACK(add_typed);
    TM_BIND_CALLBACK(choose_folder);
    TM_BIND_CALLBACK(add_microsoft);
    TM_BIND_CALLBACK(load_clicked);
}

static void tm_path_dialog_init(TmPathDialog *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
