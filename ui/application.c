#include "application.h"

#include <glib-unix.h>
#include <malloc.h>

#include "actions.h"
#include "base/memory.h"
#include "inspect.h"
#include "style.h"
#include "window.h"

struct _TmApplication {
    AdwApplication parent;
    char **paths;
    GPtrArray *loads; /* by path */
    char *profile;
    char *symbol_path;
    gboolean wants_version;
};

G_DEFINE_FINAL_TYPE(TmApplication, tm_application, ADW_TYPE_APPLICATION)

const char *tm_application_get_symbol_path(TmApplication *self)
{
    return self->symbol_path;
}

static void open_window(TmApplication *self, const char *path, TmLoad *load)
{
    TmWindow *window = tm_window_new(GTK_APPLICATION(self));

    if (path)
        tm_window_await(window, path, load);
    if (self->profile)
        tm_window_apply_profile(window, self->profile);
    gtk_window_present(GTK_WINDOW(window));
}

static void activate(GApplication *application)
{
    TmApplication *self = TM_APPLICATION(application);

    for (guint i = 0; i < self->loads->len; i++)
        open_window(self, self->paths[i], self->loads->pdata[i]);
    if (!self->loads->len)
        open_window(self, NULL, NULL);
    g_ptr_array_set_size(self->loads, 0);
}

/* Closing a window is what saves its tabs. */
static gboolean close_windows(gpointer application)
{
    g_autoptr(GList) windows = g_list_copy(gtk_application_get_windows(application));

    for (GList *window = windows; window; window = window->next)
        if (g_list_find(gtk_application_get_windows(application), window->data))
            gtk_window_close(window->data);
    return G_SOURCE_REMOVE;
}

TM_ACTION(quit, TmApplication)
{
    close_windows(self);
}

static void startup(GApplication *application)
{
    static const GActionEntry entries[] = {{"quit", quit}};

    G_APPLICATION_CLASS(tm_application_parent_class)->startup(application);
    g_action_map_add_action_entries(G_ACTION_MAP(application), entries, G_N_ELEMENTS(entries),
                                    application);
    tm_style_add_action(G_ACTION_MAP(application));
    gtk_window_set_default_icon_name(TM_APPLICATION_ID);
    g_unix_signal_add(SIGINT, close_windows, application);
    if (g_getenv("TIDEMARK_INSPECT"))
        tm_inspect_start();
}

static int handle_local_options(GApplication *application, GVariantDict *options)
{
    TmApplication *self = TM_APPLICATION(application);

    if (self->wants_version) {
        g_print("tidemark %s\n", TM_VERSION);
        return 0;
    }
    for (char **path = self->paths; path && *path; path++) {
        g_autoptr(GFile) file = g_file_new_for_commandline_arg(*path);
        if (g_file_peek_path(file)) {
            g_free(*path);
            *path = g_file_get_path(file);
        }
        g_ptr_array_add(self->loads, tm_load_begin(*path));
    }
    return -1;
}

TmApplication *tm_application_new(void)
{
    /* Each start is a process of its own, so that one huge trace takes no other window down. */
    return g_object_new(TM_TYPE_APPLICATION, "application-id", TM_APPLICATION_ID, "flags",
                        G_APPLICATION_NON_UNIQUE, NULL);
}

static void finalize(GObject *object)
{
    g_strfreev(TM_APPLICATION(object)->paths);
    g_ptr_array_unref(TM_APPLICATION(object)->loads);
    g_free(TM_APPLICATION(object)->profile);
    g_free(TM_APPLICATION(object)->symbol_path);
    G_OBJECT_CLASS(tm_application_parent_class)->finalize(object);
}

static void tm_application_class_init(TmApplicationClass *class)
{
    GApplicationClass *application_class = G_APPLICATION_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = finalize;
    application_class->startup = startup;
    application_class->activate = activate;
    application_class->handle_local_options = handle_local_options;
}

static void tm_application_init(TmApplication *self)
{
    const GOptionEntry entries[] = {
        {"profile", 0, 0, G_OPTION_ARG_FILENAME, &self->profile,
         "Lay the tabs out by this .wpaProfile", "FILE"},
        {"symbols", 0, 0, G_OPTION_ARG_FILENAME, &self->symbol_path,
         "Look for symbols on this path", "PATH"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &self->wants_version, "Print the version", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->paths, NULL, "[TRACE…]"},
        {NULL},
    };

    /* Left alone, glibc raises these after one large block, and every worker's heap keeps more. */
    mallopt(M_MMAP_THRESHOLD, TM_MEMORY_UNIT);
    mallopt(M_TRIM_THRESHOLD, TM_MEMORY_UNIT);
    /* Where another malloc has taken over, the first call sets glibc's up, and must be alone. */
    malloc_trim(0);
    self->loads = g_ptr_array_new();
    g_set_application_name("Tidemark");
    g_application_add_main_option_entries(G_APPLICATION(self), entries);
    g_application_set_option_context_summary(
        G_APPLICATION(self),
        "Shows memory traces: Tidemark's own, heaptrack's, and Windows .etl files.");
}
