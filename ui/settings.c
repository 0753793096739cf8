#include "settings.h"

/* Commands and the addresses of servers may hold passwords. */
#define FILE_MODE 0600
#define FOLDER_MODE 0700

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

char *tm_settings_get(const char *group, const char *key)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GKeyFile) file = load(&error);
    char *value = file ? g_key_file_get_string(file, group, key, NULL) : NULL;

    if (error)
        g_printerr("tidemark: %s\n", error->message);
    return value ? value : g_strdup("");
}

gboolean tm_settings_set(const char *group, const char *key, const char *value, GError **error)
{
    g_autoptr(GKeyFile) file = load(error);

    if (!file)
        return FALSE;
    g_key_file_set_string(file, group, key, value);

    g_autofree char *path = settings_path();
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    g_mkdir_with_parents(folder, FOLDER_MODE);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, FILE_MODE,
                                    error);
}
