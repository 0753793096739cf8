#include "tools/record/record-dialog.h"

#include <signal.h>

#include "dialogs.h"
#include "job.h"
#include "settings.h"
#include "tools/record/request.h"
#include "widgets.h"

#define DEMO_SECONDS 5
#define DIALOG_KEY "record-dialog"

G_DECLARE_FINAL_TYPE(TmRecordDialog, tm_record_dialog, TM, RECORD_DIALOG, AdwWindow)

struct _TmRecordDialog {
    AdwWindow parent;
    gboolean is_demo;

    /* From record-dialog.ui. */
    GtkStack *pages;
    GtkLabel *failure;
    GtkScrolledWindow *form;
    GtkCheckButton *boot;
    GtkEditable *command;
    GtkEditable *folder;
    GtkEditable *output;
    GtkCheckButton *heap;
    GtkCheckButton *commits;
    GtkCheckButton *resident;
    GtkCheckButton *pool;
    GtkCheckButton *whole_system;
    GtkLabel *subject;
    GtkLabel *clock;
    GtkLabel *figures;
    GtkWidget *stop_buttons;
    GtkWidget *stop_button;
};

G_DEFINE_FINAL_TYPE(TmRecordDialog, tm_record_dialog, ADW_TYPE_WINDOW)

static void start(TmRecordDialog *self, gboolean overwrite);

static void show_failure(TmRecordDialog *self, const char *message)
{
    g_autofree char *text = g_strdup(message);

    text[0] = g_ascii_toupper(text[0]);
    tm_label_show_text(self->failure, text);
    gtk_adjustment_set_value(gtk_scrolled_window_get_vadjustment(self->form), 0);
    gtk_widget_grab_focus(GTK_WIDGET(self->command));
}

static void replace_output(TmRecordDialog *self)
{
    start(self, TRUE);
}

static void ask_to_replace(TmRecordDialog *self, const char *path)
{
    g_autofree char *name = g_filename_display_name(path);
    AdwMessageDialog *question =
        ADW_MESSAGE_DIALOG(adw_message_dialog_new(GTK_WINDOW(self), "Replace the File?", NULL));

    adw_message_dialog_format_body(question, "“%s” exists. Recording over it loses what it holds.",
                                   name);
    adw_message_dialog_add_responses(question, "cancel", "_Keep", "replace", "_Replace", NULL);
    adw_message_dialog_set_response_appearance(question, "replace", ADW_RESPONSE_DESTRUCTIVE);
    adw_message_dialog_set_default_response(question, "cancel");
    g_signal_connect_object(question, "response::replace", G_CALLBACK(replace_output), self,
                            G_CONNECT_SWAPPED);
    gtk_window_present(GTK_WINDOW(question));
}

static void open_result(TmRecordDialog *self, const TmRecordRequest *request)
{
    TmWindow *window = TM_WINDOW(gtk_window_get_transient_for(GTK_WINDOW(self)));
    const TmRecordingResult *result = &request->result;

    gtk_window_destroy(GTK_WINDOW(self));
    tm_window_open(window, result->path);
    if (result->exit_status)
        tm_toast(window, "The program ended with status %d", result->exit_status);
    else if (result->stopped && !request->options.stop_signal)
        tm_toast(window, "The program is still running");
    else if (!self->is_demo)
        tm_toast(window, "Saved as %s", result->path);
}

static void recorded(gpointer owner, gpointer data, const GError *error)
{
    TmRecordDialog *self = owner;
    const TmRecordRequest *request = data;

    if (!error) {
        open_result(self, request);
        return;
    }
    gtk_stack_set_visible_child_name(self->pages, "form");
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_EXISTS) && !request->options.overwrite)
        ask_to_replace(self, request->output);
    else
        show_failure(self, error->message);
}

static void show_progress(gpointer owner, gpointer request)
{
    TmRecordDialog *self = owner;
    TmRecordingProgress progress = tm_record_request_progress(request);
    int seconds = (int)(progress.elapsed / TM_SECOND);
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "%d:%02d", seconds / 60, seconds % 60);
    gtk_label_set_text(self->clock, text->str);
    tm_append_counted(g_string_truncate(text, 0), (gint64)progress.n_events, "event", "events");
    if (progress.n_processes)
        tm_append_counted(g_string_append(text, " · "), progress.n_processes, "process",
                          "processes");
    tm_append_bytes(g_string_append(text, " · "), (gint64)progress.n_bytes);
    g_string_append(text, " written");
    gtk_label_set_text(self->figures, text->str);
}

static const TmJobType recording = {"recording", tm_record_request_run, recorded,
                                    tm_record_request_free, show_progress};

static TmRecordRequest *read_form(TmRecordDialog *self, GError **error)
{
    TmRecordingOptions what = {
        .heap = gtk_check_button_get_active(self->heap),
        .commits = gtk_check_button_get_active(self->commits),
        .resident = gtk_check_button_get_active(self->resident),
        .pool = gtk_check_button_get_active(self->pool),
        .whole_system = gtk_check_button_get_active(self->whole_system),
        .boot = gtk_check_button_get_active(self->boot),
    };

    return tm_record_request_new(gtk_editable_get_text(self->command),
                                 gtk_editable_get_text(self->folder),
                                 gtk_editable_get_text(self->output), what, error);
}

static void start(TmRecordDialog *self, gboolean overwrite)
{
    g_autoptr(GError) error = NULL;

    if (tm_job_get(self, &recording))
        return;
    TmRecordRequest *request = read_form(self, &error);
    if (!request) {
        show_failure(self, error->message);
        return;
    }
    request->options.overwrite = overwrite;
    if (!self->is_demo) {
        tm_settings_set(NULL, "Record", "Command", gtk_editable_get_text(self->command));
        tm_settings_set(NULL, "Record", "Folder", request->folder);
    }
    tm_label_show_text(self->failure, NULL);
    gtk_label_set_text(self->subject, self->is_demo ? "memory-test-app, for five seconds"
                                      : request->options.boot
                                          ? "What the kernel has traced since it started"
                                          : gtk_editable_get_text(self->command));
    gtk_widget_set_sensitive(self->stop_buttons, !request->options.boot);
    show_progress(self, request);
    gtk_stack_set_visible_child_name(self->pages, "progress");
    gtk_widget_grab_focus(self->stop_button);
    tm_job_start(self, &recording, request);
}

static void record_clicked(TmRecordDialog *self)
{
    self->is_demo = FALSE;
    start(self, FALSE);
}

static void stop(TmRecordDialog *self, int signal_number)
{
    TmRecordRequest *request = tm_job_get(self, &recording);

    if (!request || !gtk_widget_get_sensitive(self->stop_buttons))
        return;
    /* The other thread reads it only once it has seen the cancellation. */
    request->options.stop_signal = signal_number;
    tm_job_interrupt(self, &recording);
    gtk_widget_set_sensitive(self->stop_buttons, FALSE);
    gtk_label_set_text(self->subject, "Finishing the trace…");
}

static void stop_clicked(TmRecordDialog *self)
{
    stop(self, 0);
}

static void end_clicked(TmRecordDialog *self)
{
    stop(self, SIGTERM);
}

static gboolean close_request(GtkWindow *window)
{
    if (!tm_job_get(window, &recording))
        return GTK_WINDOW_CLASS(tm_record_dialog_parent_class)->close_request(window);
    stop(TM_RECORD_DIALOG(window), 0);
    return GDK_EVENT_STOP;
}

static void fill_entry(gpointer entry, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    gtk_editable_set_text(entry, valid);
    gtk_editable_set_position(entry, -1);
}

static void fill_command(gpointer entry, const char *path)
{
    g_autofree char *quoted = g_shell_quote(path);

    fill_entry(entry, strpbrk(path, " \t'\"\\#|&;<>()$`*?[") ? quoted : path);
}

static void choose_program(TmRecordDialog *self)
{
    tm_ask_for_file(self->command, "Choose a Program", NULL, fill_command);
}

static void choose_folder(TmRecordDialog *self)
{
    tm_ask_for_folder(self->folder, "Choose the Working Folder", fill_entry);
}

static void choose_output(TmRecordDialog *self)
{
    tm_ask_for_file(self->output, "Save the Trace As", "trace.tidemark", fill_entry);
}

static void forget_dialog(TmRecordDialog *self, TmWindow *window)
{
    g_object_set_data(G_OBJECT(window), DIALOG_KEY, NULL);
}

static TmRecordDialog *present(TmWindow *window)
{
    TmRecordDialog *self = g_object_get_data(G_OBJECT(window), DIALOG_KEY);

    if (!self) {
        self = g_object_new(tm_record_dialog_get_type(), "transient-for", window, NULL);
        g_object_set_data(G_OBJECT(window), DIALOG_KEY, self);
        g_signal_connect_object(self, "unrealize", G_CALLBACK(forget_dialog), window, 0);
        g_signal_connect_object(window, "unrealize", G_CALLBACK(gtk_window_destroy), self,
                                G_CONNECT_SWAPPED);
        gtk_widget_grab_focus(GTK_WIDGET(self->command));
    }
    gtk_window_present(GTK_WINDOW(self));
    return self;
}

void tm_record_dialog_show(TmWindow *window)
{
    present(window);
}

char *tm_find_demo(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : "/");
    g_autofree char *demo = g_build_filename(folder, "memory-test-app", NULL);

    return g_file_test(demo, G_FILE_TEST_IS_EXECUTABLE) ? g_steal_pointer(&demo) : NULL;
}

void tm_record_demo(TmWindow *window)
{
    g_autofree char *demo = tm_find_demo();
    TmRecordDialog *self = present(window);

    if (!demo || tm_job_get(self, &recording))
        return;
    g_autofree char *quoted = g_shell_quote(demo);
    g_autofree char *command = g_strdup_printf("%s --seconds %d", quoted, DEMO_SECONDS);
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "tidemark", NULL);
    g_mkdir_with_parents(folder, 0700);
    fill_entry(self->command, command);
    fill_entry(self->folder, folder);
    fill_entry(self->output, "");
    gtk_check_button_set_active(self->boot, FALSE);
    self->is_demo = TRUE;
    start(self, FALSE);
}

static void tm_record_dialog_class_init(TmRecordDialogClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    GTK_WINDOW_CLASS(class)->close_request = close_request;
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                TM_TOOLS_RESOURCES "/record-dialog.ui");
    TM_BIND(TmRecordDialog, pages);
    TM_BIND(TmRecordDialog, failure);
    TM_BIND(TmRecordDialog, form);
    TM_BIND(TmRecordDialog, boot);
    TM_BIND(TmRecordDialog, command);
    TM_BIND(TmRecordDialog, folder);
    TM_BIND(TmRecordDialog, output);
    TM_BIND(TmRecordDialog, heap);
    TM_BIND(TmRecordDialog, commits);
    TM_BIND(TmRecordDialog, resident);
    TM_BIND(TmRecordDialog, pool);
    TM_BIND(TmRecordDialog, whole_system);
    TM_BIND(TmRecordDialog, subject);
    TM_BIND(TmRecordDialog, clock);
    TM_BIND(TmRecordDialog, figures);
    TM_BIND(TmRecordDialog, stop_buttons);
    TM_BIND(TmRecordDialog, stop_button);
    TM_BIND_CALLBACK(record_clicked);
    TM_BIND_CALLBACK(stop_clicked);
    TM_BIND_CALLBACK(end_clicked);
    TM_BIND_CALLBACK(choose_program);
    TM_BIND_CALLBACK(choose_folder);
    TM_BIND_CALLBACK(choose_output);
}

static void tm_record_dialog_init(TmRecordDialog *self)
{
    g_autofree char *command = tm_settings_get("Record", "Command");
    g_autofree char *folder = tm_settings_get("Record", "Folder");
    g_autofree char *here = g_get_current_dir();

    gtk_widget_init_template(GTK_WIDGET(self));
    fill_entry(self->command, command);
    fill_entry(self->folder, g_file_test(folder, G_FILE_TEST_IS_DIR) ? folder : here);
}
