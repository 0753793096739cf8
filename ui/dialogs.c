#include "dialogs.h"

#include "application.h"

typedef struct {
    GWeakRef owner;
    TmAnswerFunc func;
} Question;

static GtkWindow *window_of(gpointer widget)
{
    return GTK_WINDOW(gtk_widget_get_root(widget));
}

static Question *new_question(gpointer owner, TmAnswerFunc func)
{
    Question *question = g_new(Question, 1);

    g_weak_ref_init(&question->owner, owner);
    question->func = func;
    return question;
}

static void free_question(gpointer data, GClosure *closure)
{
    g_weak_ref_clear(&((Question *)data)->owner);
    g_free(data);
}

static void give_answer(Question *question, const char *answer)
{
    g_autoptr(GtkWidget) owner = g_weak_ref_get(&question->owner);

    if (answer && *answer && owner && gtk_widget_get_root(owner))
        question->func(owner, answer);
}

static void file_chosen(GtkFileChooser *chooser, int response, Question *question)
{
    g_autoptr(GFile) file =
        response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file(chooser) : NULL;

    give_answer(question, file ? g_file_peek_path(file) : NULL);
    g_object_unref(chooser);
}

static void ask_for_path(gpointer owner, const char *title, GtkFileChooserAction action,
                         const char *save_name, TmAnswerFunc func)
{
    GtkFileChooserNative *chooser =
        gtk_file_chooser_native_new(title, window_of(owner), action, NULL, NULL);

    if (save_name)
        gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(chooser), save_name);
    g_signal_connect_data(chooser, "response", G_CALLBACK(file_chosen), new_question(owner, func),
                          free_question, 0);
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), TRUE);
    gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}

void tm_ask_for_file(gpointer owner, const char *title, const char *save_name, TmAnswerFunc func)
{
    ask_for_path(owner, title,
                 save_name ? GTK_FILE_CHOOSER_ACTION_SAVE : GTK_FILE_CHOOSER_ACTION_OPEN, save_name,
                 func);
}

void tm_ask_for_folder(gpointer owner, const char *title, TmAnswerFunc func)
{
    ask_for_path(owner, title, GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, NULL, func);
}

static void name_given(AdwMessageDialog *dialog, const char *response, Question *question)
{
    GtkEditable *entry = GTK_EDITABLE(adw_message_dialog_get_extra_child(dialog));
    g_autofree char *name = g_strdup(gtk_editable_get_text(entry));

    give_answer(question, g_strstrip(name));
}

void tm_ask_for_name(gpointer owner, const char *title, const char *verb, const char *name,
                     TmAnswerFunc func)
{
    AdwMessageDialog *dialog =
        ADW_MESSAGE_DIALOG(adw_message_dialog_new(window_of(owner), title, NULL));
    GtkWidget *entry = g_object_new(GTK_TYPE_ENTRY, "text", name, "activates-default", TRUE, NULL);

    tm_set_accessible_label(entry, "Name");
    adw_message_dialog_set_extra_child(dialog, entry);
    adw_message_dialog_add_responses(dialog, "cancel", "_Cancel", "accept", verb, NULL);
    adw_message_dialog_set_response_appearance(dialog, "accept", ADW_RESPONSE_SUGGESTED);
    adw_message_dialog_set_default_response(dialog, "accept");
    g_signal_connect_data(dialog, "response::accept", G_CALLBACK(name_given),
                          new_question(owner, func), free_question, 0);
    gtk_window_present(GTK_WINDOW(dialog));
    gtk_widget_grab_focus(entry);
}

void tm_show_message(gpointer owner, const char *heading, const char *body)
{
    g_autofree char *text = g_utf8_make_valid(body, -1);
    GtkWidget *dialog = adw_message_dialog_new(window_of(owner), heading, text);

    adw_message_dialog_add_response(ADW_MESSAGE_DIALOG(dialog), "close", "_Close");
    gtk_window_present(GTK_WINDOW(dialog));
}

GMenuModel *tm_menu(const char *id)
{
    static GtkBuilder *menus;

    if (!menus)
        menus = gtk_builder_new_from_resource(TM_RESOURCES "/menus.ui");
    return G_MENU_MODEL(gtk_builder_get_object(menus, id));
}

void tm_menu_add(GMenu *menu, const char *label, const char *action, const char *target)
{
    g_autoptr(GString) text = g_string_new(label);

    g_string_replace(text, "_", "__", 0);
    g_autoptr(GMenuItem) item = g_menu_item_new(text->str, NULL);
    g_menu_item_set_action_and_target_value(item, action,
                                            target ? g_variant_new_string(target) : NULL);
    g_menu_append_item(menu, item);
}

/* A widget keeps its popover: GTK 4.8 crashes if one goes away while the pointer is still on it. */
static GtkWidget *popover_of(gpointer widget, GtkWidget *holder)
{
    GtkWidget *popover = g_object_get_data(widget, "popover");

    if (!popover) {
        popover = gtk_popover_menu_new_from_model(NULL);
        gtk_widget_set_parent(popover, holder);
        gtk_widget_set_halign(popover, GTK_ALIGN_START);
        gtk_popover_set_has_arrow(GTK_POPOVER(popover), FALSE);
        g_signal_connect_object(popover, "closed", G_CALLBACK(gtk_widget_grab_focus), widget,
                                G_CONNECT_SWAPPED);
        g_object_set_data(widget, "popover", popover);
    }
    return popover;
}

void tm_popup_menu(gpointer widget, GMenuModel *menu, double x, double y)
{
    /* A box looks after any popover that it holds. */
    GtkWidget *holder = gtk_widget_get_ancestor(widget, GTK_TYPE_BOX);
    GtkWidget *popover = popover_of(widget, holder);

    gtk_widget_translate_coordinates(widget, holder, x, y, &x, &y);
    gtk_popover_menu_set_menu_model(GTK_POPOVER_MENU(popover), menu);
    gtk_popover_set_pointing_to(GTK_POPOVER(popover), &(GdkRectangle){(int)x, (int)y, 1, 1});
    gtk_popover_popup(GTK_POPOVER(popover));
}

void tm_set_accessible_label(gpointer widget, const char *label)
{
    gtk_accessible_update_property(widget, GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
}

gboolean tm_is_menu_key(guint key, GdkModifierType modifiers)
{
    return key == GDK_KEY_Menu || (key == GDK_KEY_F10 && (modifiers & GDK_SHIFT_MASK));
}

void tm_listen(gpointer widget, gpointer controller, ...)
{
    va_list arguments;

    va_start(arguments, controller);
    for (const char *signal; (signal = va_arg(arguments, const char *));)
        g_signal_connect_swapped(controller, signal, va_arg(arguments, GCallback), widget);
    va_end(arguments);
    gtk_widget_add_controller(widget, controller);
}
