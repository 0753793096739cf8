#include "dialogs.h"

#include "widgets.h"

#define MAX_LISTED 12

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

void tm_show_list(gpointer owner, const char *heading, const GPtrArray *lines)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < MIN(lines->len, MAX_LISTED); i++)
        g_string_append_printf(text, "%s\n", (const char *)lines->pdata[i]);
    if (lines->len > MAX_LISTED)
        g_string_append_printf(text, "and %u more", lines->len - MAX_LISTED);
    if (lines->len)
        tm_show_message(owner, heading, g_strchomp(text->str));
}
