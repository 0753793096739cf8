#include "settings.h"

#include "file-queue.h"

/* Commands and the addresses of servers may hold passwords. */
#define FILE_MODE 0600

typedef struct {
    const char *group;
    const char *key;
    char *value;
} Setting;

static char *settings_path(void)
{
    return g_build_filename(g_get_user_config_dir(), "tidemark", "settings.ini", NULL);
}

static GKeyFile *load(GError **error)
{
    g_autofree char *path = settings_path();
    g_autoptr(GKeyFile) file = g_key_file_new();

    if (!g_file_test(path, G_FILE_TEST_EXISTS) ||
        g_key_file_load_from_file(file, path, G_KEY_FILE_KEEP_COMMENTS, error))
        return g_steal_pointer(&file);
    g_prefix_error(error, "%s: ", path);
    return NULL;
}

static GKeyFile *settings(void)
{
    static GKeyFile *file;
    g_autoptr(GError) error = NULL;

    if (!file)
        file = load(&error);
    if (!file)
        file = g_key_file_new();
    if (error)
        g_printerr("tidemark: %s\n", error->message);
    return file;
}

char *tm_settings_get(const char *group, const char *key)
{
    char *value = g_key_file_get_string(settings(), group, key, NULL);

    return value ? value : g_strdup("");
}

/* The file is read anew, since another process may have changed other keys. */
static gboolean write_setting(gpointer data, GError **error)
{
    const Setting *setting = data;
    g_autoptr(GKeyFile) file = load(error);

    if (!file)
        return FALSE;
    g_key_file_set_string(file, setting->group, setting->key, setting->value);

    g_autofree char *path = settings_path();
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    tm_make_folder_of(path);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, FILE_MODE,
                                    error);
}

static void free_setting(gpointer setting)
{
    g_free(((Setting *)setting)->value);
    g_free(setting);
}

void tm_settings_set(gpointer owner, const char *group, const char *key, const char *value)
{
    static const TmErrandType saving = {"Could Not Save the Settings", write_setting, NULL,
                                        free_setting};
    Setting setting = {g_intern_string(group), g_intern_string(key), g_strdup(value)};

    g_key_file_set_string(settings(), group, key, value);
    tm_file_queue_add(owner, &saving, g_memdup2(&setting, sizeof setting));
}
