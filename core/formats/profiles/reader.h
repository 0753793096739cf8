/* What the files that read and write a profile share. */
#pragma once

#include "formats/profiles/profile.h"
#include "formats/profiles/xml.h"

typedef struct {
    TmProfile *profile;
    TmStackTags *stack_tags;
    GHashTable *said; /* the texts in profile->skipped */
} TmProfileReader;

/* By TmLayout and TmStackMode. */
extern const char *const tm_layout_names[];
extern const char *const tm_stack_mode_names[];

/* Adds to `profile`. Files that it refers to are looked for from `folder`. */
gboolean tm_profile_read(TmProfile *profile, TmXml *xml, const char *folder, GError **error);

void tm_profile_reader_skip(TmProfileReader *reader, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* `table` is TM_N_TABLES if the graph's GUID is unknown. A preset that is skipped gives NULL. */
gboolean tm_profile_reader_preset(TmProfileReader *profile_reader, const xmlNode *node,
                                  TmTableKind table, TmPreset **result, GError **error);
