/* WPA's .wpaProfile and .stacktags files. The built-in presets and saved views are such files. */
#pragma once

#include "analysis/view.h"

typedef enum {
    TM_CHART_LINES,
    TM_CHART_STACKED,
    TM_CHART_LIFETIMES,
    TM_CHART_FLAME,
} TmChart;

typedef enum {
    TM_LAYOUT_BOTH,
    TM_LAYOUT_TABLE,
    TM_LAYOUT_GRAPH,
} TmLayout;

/* A named way to show a table. */
typedef struct {
    char *name;
    TmView view;
    TmChart chart;
    TmLayout layout;
    TmFilter *expand; /* see tm_explorer_apply() */
    TmFilter *select;
} TmPreset;

typedef struct {
    char *title;
    GPtrArray *graphs; /* of TmPreset */
} TmProfileTab;

typedef struct {
    GPtrArray *tabs;    /* of TmProfileTab */
    GPtrArray *presets; /* of TmPreset: those that it defines for the drop-downs */
    GPtrArray *skipped; /* of text: each graph, column or file that was left out, and why */
} TmProfile;

TmPreset *tm_preset_new(const char *name, const TmView *view);
TmPreset *tm_preset_copy(const TmPreset *preset);
void tm_preset_free(TmPreset *preset);

TmProfile *tm_profile_new(void);
TmProfileTab *tm_profile_add_tab(TmProfile *profile, const char *title);
void tm_profile_free(TmProfile *profile);

/* Stack tag files that it names are read too, into its views. Errors name the file. */
TmProfile *tm_profile_load(const char *path, GError **error);

/* Replaces the file only once the new one is whole. */
gboolean tm_profile_save(const TmProfile *profile, const char *path, GError **error);

/* Its `presets` cover every table; the first of a table is that table's default. */
const TmProfile *tm_profile_builtin(void);

TmStackTags *tm_stack_tags_load(const char *path, GError **error);

/* Adds a file's rules to tags that are not in use yet. A file that fails adds none. */
gboolean tm_stack_tags_read(TmStackTags *tags, const char *path, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmPreset, tm_preset_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmProfile, tm_profile_free)
