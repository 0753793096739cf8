#include "formats/profiles/profile.h"

TmPreset *tm_preset_new(const char *name, const TmView *view)
{
    TmPreset *preset = g_new0(TmPreset, 1);

    preset->name = g_strdup(name);
    preset->chart = TM_CHART_STACKED;
    tm_view_copy(&preset->view, view);
    return preset;
}

TmPreset *tm_preset_copy(const TmPreset *preset)
{
    TmPreset *copy = tm_preset_new(preset->name, &preset->view);

    copy->chart = preset->chart;
    copy->layout = preset->layout;
    copy->expand = tm_filter_ref(preset->expand);
    copy->select = tm_filter_ref(preset->select);
    return copy;
}

void tm_preset_free(TmPreset *preset)
{
    g_free(preset->name);
    tm_view_clear(&preset->view);
    tm_filter_unref(preset->expand);
    tm_filter_unref(preset->select);
    g_free(preset);
}

static void free_tab(gpointer data)
{
    TmProfileTab *tab = data;

    g_free(tab->title);
    g_ptr_array_unref(tab->graphs);
    g_free(tab);
}

TmProfile *tm_profile_new(void)
{
    TmProfile *profile = g_new0(TmProfile, 1);

    profile->tabs = g_ptr_array_new_with_free_func(free_tab);
    profile->presets = g_ptr_array_new_with_free_func((GDestroyNotify)tm_preset_free);
    profile->skipped = g_ptr_array_new_with_free_func(g_free);
    return profile;
}

TmProfileTab *tm_profile_add_tab(TmProfile *profile, const char *title)
{
    TmProfileTab *tab = g_new0(TmProfileTab, 1);

    tab->title = g_strdup(title);
    tab->graphs = g_ptr_array_new_with_free_func((GDestroyNotify)tm_preset_free);
    g_ptr_array_add(profile->tabs, tab);
    return tab;
}

void tm_profile_free(TmProfile *profile)
{
    g_ptr_array_unref(profile->tabs);
    g_ptr_array_unref(profile->presets);
    g_ptr_array_unref(profile->skipped);
    g_free(profile);
}
