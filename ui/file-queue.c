#include "file-queue.h"

#include "dialogs.h"
#include "widgets.h"

typedef struct {
    const TmErrandType *type;
    GtkWidget *owner; /* weak */
    gpointer data;
    GError *error;
} Errand;

static GMutex lock;
static GCond emptied;
static guint n_waiting;

static gboolean finish(gpointer data)
{
    g_autofree Errand *errand = data;
    g_autoptr(GError) error = errand->error;
    GtkWidget *owner = errand->owner && tm_is_in_open_window(errand->owner) ? errand->owner : NULL;

    g_clear_weak_pointer(&errand->owner);
    if (error && owner && errand->type->failure)
        tm_show_message(owner, errand->type->failure, error->message);
    else if (error)
        g_printerr("tidemark: %s\n", error->message);
    else if (errand->type->done)
        errand->type->done(owner, errand->data);
    errand->type->free(errand->data);
    g_application_release(g_application_get_default());
    return G_SOURCE_REMOVE;
}

static void run(gpointer data, gpointer unused)
{
    Errand *errand = data;

    errand->type->run(errand->data, &errand->error);
    /* As urgent as a GTask's result, so that it comes before that of a worker which waited. */
    g_idle_add_full(G_PRIORITY_DEFAULT, finish, errand, NULL);
    g_mutex_lock(&lock);
    n_waiting--;
    g_cond_broadcast(&emptied);
    g_mutex_unlock(&lock);
}

void tm_file_queue_add(gpointer owner, const TmErrandType *type, gpointer data)
{
    static GThreadPool *thread;
    Errand *errand = g_new(Errand, 1);

    *errand = (Errand){type, NULL, data};
    g_set_weak_pointer(&errand->owner, owner);
    if (!thread)
        thread = g_thread_pool_new(run, NULL, 1, FALSE, NULL);
    g_application_hold(g_application_get_default());
    g_mutex_lock(&lock);
    n_waiting++;
    g_mutex_unlock(&lock);
    g_thread_pool_push(thread, errand, NULL);
}

void tm_file_queue_wait(void)
{
    g_mutex_lock(&lock);
    while (n_waiting)
        g_cond_wait(&emptied, &lock);
    g_mutex_unlock(&lock);
}

void tm_make_folder_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);

    g_mkdir_with_parents(folder, 0700);
}
