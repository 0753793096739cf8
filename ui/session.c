#include "session.h"

#include <glib/gstdio.h>

#include "file-queue.h"

TmSession *tm_session_load(const char *trace_path)
{
    TmSession *session = g_new0(TmSession, 1);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA1, trace_path, -1);
    GStatBuf status = {};

    session->stem = g_build_filename(g_get_user_state_dir(), "tidemark", name, NULL);
    session->places = g_key_file_new();
    tm_file_queue_wait();
    g_stat(trace_path, &status);

    g_autofree char *places_path = g_strconcat(session->stem, ".ini", NULL);
    g_autofree char *profile_path = g_strconcat(session->stem, ".wpaProfile", NULL);
    g_key_file_load_from_file(session->places, places_path, G_KEY_FILE_NONE, NULL);
    g_autofree char *old_version = g_key_file_get_string(session->places, "trace", "version", NULL);
    session->version = g_strdup_printf("%ld %ld.%ld", status.st_size, status.st_mtim.tv_sec,
                                       status.st_mtim.tv_nsec);
    if (g_strcmp0(old_version, session->version) == 0)
        session->profile = tm_profile_load(profile_path, NULL);
    return session;
}

void tm_session_free(TmSession *session)
{
    g_clear_pointer(&session->profile, tm_profile_free);
    g_key_file_unref(session->places);
    g_free(session->stem);
    g_free(session->version);
    g_free(session);
}

static gboolean write_session(gpointer data, GError **error)
{
    const TmSession *session = data;
    g_autofree char *places_path = g_strconcat(session->stem, ".ini", NULL);
    g_autofree char *profile_path = g_strconcat(session->stem, ".wpaProfile", NULL);

    tm_make_folder_of(session->stem);
    g_key_file_set_string(session->places, "trace", "version", session->version);
    if (tm_profile_save(session->profile, profile_path, error) &&
        g_key_file_save_to_file(session->places, places_path, error))
        return TRUE;
    g_prefix_error(error, "the trace will not reopen as it was left: ");
    return FALSE;
}

void tm_session_save(const TmSession *session, TmProfile *profile, GKeyFile *places)
{
    static const TmErrandType saving = {.run = write_session,
                                        .free = (GDestroyNotify)tm_session_free};
    TmSession copy = {g_strdup(session->stem), g_strdup(session->version), profile, places};

    tm_file_queue_add(NULL, &saving, g_memdup2(&copy, sizeof copy));
}
