#include "formats/profiles/reader.h"

/* Generated from resources/presets. */
GResource *tm_presets_get_resource(void);

static TmProfile *read_builtin(void)
{
    TmProfile *profile = tm_profile_new();

    for (TmTableKind table = 0; table < TM_N_TABLES; table++) {
        g_autofree char *path =
            g_strdup_printf("/tidemark/presets/%s.wpaProfile", tm_table_info(table)->name);
        g_autoptr(GError) error = NULL;
        g_autoptr(GBytes) bytes =
            g_resource_lookup_data(tm_presets_get_resource(), path, 0, &error);
        g_autoptr(TmXml) xml = bytes ? tm_xml_parse(bytes, path, &error) : NULL;

        if (!xml || !tm_profile_read(profile, xml, "/", &error))
            g_error("%s", error->message);
    }
    return profile;
}

const TmProfile *tm_profile_builtin(void)
{
    static TmProfile *profile;

    if (g_once_init_enter(&profile))
        g_once_init_leave(&profile, read_builtin());
    return profile;
}
