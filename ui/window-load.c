/* Opening a trace in the background. */
#include "window-private.h"

#include "analysis/explorer.h"
#include "dialogs.h"
#include "formats/open.h"
#include "presets.h"
#include "symbols/load.h"
#include "tools/symbols/symbol-path.h"

#define PROGRESS_INTERVAL_MS 50
#define PROGRESS_STEPS 1000
#define READING_SHARE 0.9

struct _TmLoad {
    TmWindow *window; /* NULL until one awaits it, and once cancelled */
    char *path;
    GCancellable *cancellable;
    char *symbol_path;
    int progress; /* atomic */
    guint timer;

    TmTrace *trace;
    GArray *symbols;
    TmSession *session;
    GError *error;
};

static void note_reading(double fraction, gpointer data)
{
    g_atomic_int_set(&((TmLoad *)data)->progress, (int)(fraction * READING_SHARE * PROGRESS_STEPS));
}

static void note_naming(double fraction, const char *module, gpointer data)
{
    note_reading(1 + fraction * (1 - READING_SHARE) / READING_SHARE, data);
}

static void run_load(GTask *task, gpointer source, gpointer data, GCancellable *unused)
{
    TmLoad *load = data;
    TmOpenOptions options = {.progress = note_reading, .progress_data = load};
    TmSymbolOptions symbols = {load->symbol_path, .offline = TRUE, note_naming, load};
    g_autoptr(TmTrace) trace = tm_trace_open(load->path, &options, load->cancellable, &load->error);

    if (trace) {
        load->trace = tm_symbols_load(trace, &symbols, &load->symbols, load->cancellable, NULL);
        if (!load->trace)
            load->trace = tm_trace_ref(trace);
        load->session = tm_session_load(load->path);
    }
    g_task_return_boolean(task, TRUE);
}

static gboolean show_progress(gpointer data)
{
    TmLoad *load = data;

    gtk_progress_bar_set_fraction(load->window->progress,
                                  (double)g_atomic_int_get(&load->progress) / PROGRESS_STEPS);
    return G_SOURCE_CONTINUE;
}

static void show_failure(TmWindow *self, const char *message)
{
    g_autofree char *text = g_utf8_make_valid(message, -1);

    g_printerr("tidemark: %s\n", text);
    gtk_label_set_text(self->failure, text);
    gtk_widget_show(GTK_WIDGET(self->failure));
    tm_window_refresh(self);
    if (self->trace)
        tm_show_message(self, "Could Not Open the Trace", text);
}

static void run_preparation(GTask *task, gpointer source, gpointer data, GCancellable *unused)
{
    g_autoptr(TmTrace) trace = data;

    tm_explorer_prepare(trace);
    g_task_return_boolean(task, TRUE);
}

/* Goes on while the panels are made. */
static void prepare(TmTrace *trace)
{
    g_autoptr(GTask) task = g_task_new(NULL, NULL, NULL, NULL);

    g_task_set_task_data(task, tm_trace_ref(trace), NULL);
    g_task_run_in_thread(task, run_preparation);
}

static void loaded(GObject *source, GAsyncResult *result, gpointer data)
{
    TmLoad *load = data;
    TmWindow *self = load->window;

    if (self) {
        tm_window_cancel_load(self);
        if (load->trace) {
            prepare(load->trace);
            tm_window_show_trace(self, load->trace, g_steal_pointer(&load->symbols),
                                 g_steal_pointer(&load->session));
            tm_window_add_recent(self, load->path);
        } else {
            show_failure(self, load->error->message);
        }
    }
    g_clear_pointer(&load->trace, tm_trace_unref);
    g_clear_pointer(&load->symbols, g_array_unref);
    g_clear_pointer(&load->session, tm_session_free);
    g_clear_error(&load->error);
    g_object_unref(load->cancellable);
    g_free(load->path);
    g_free(load->symbol_path);
    g_free(load);
}

const char *tm_window_loading_path(TmWindow *self)
{
    return self->load->path;
}

void tm_window_cancel_load(TmWindow *self)
{
    TmLoad *load = g_steal_pointer(&self->load);

    if (!load)
        return;
    g_cancellable_cancel(load->cancellable);
    g_source_remove(load->timer);
    load->window = NULL;
}

TmLoad *tm_load_begin(const char *path)
{
    g_autofree char *lower_path = g_ascii_strdown(path, -1);

    if (g_str_has_suffix(lower_path, ".wpaprofile"))
        return NULL;

    TmLoad *load = g_new(TmLoad, 1);
    g_autoptr(GTask) task = g_task_new(NULL, NULL, loaded, load);

    *load = (TmLoad){NULL, g_canonicalize_filename(path, NULL), g_cancellable_new(),
                     tm_symbol_path_text()};
    /* The load waits for the queue of files, so the presets are there before the trace. */
    tm_presets_reload();
    g_task_set_task_data(task, load, NULL);
    g_task_run_in_thread(task, run_load);
    return load;
}

void tm_window_await(TmWindow *self, const char *path, TmLoad *load)
{
    if (!load) {
        tm_window_apply_profile(self, path);
        return;
    }
    tm_window_cancel_load(self);
    self->load = load;
    load->window = self;
    load->timer = g_timeout_add(PROGRESS_INTERVAL_MS, show_progress, load);
    show_progress(load);
    tm_window_refresh(self);
}

void tm_window_open(TmWindow *self, const char *path)
{
    tm_window_save_session(self);
    tm_window_await(self, path, tm_load_begin(path));
}
