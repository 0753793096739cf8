/* What the window remembers: tidemark/settings.ini in the user's config folder. */
#pragma once

#include <glib.h>

/* A new string, empty if nothing is set. The file is read once, at the start. */
char *tm_settings_get(const char *group, const char *key);

/* Saves in the background, and leaves a file that it cannot read as it is. A failure shows in the
 * window of `owner`, which may be NULL. */
void tm_settings_set(gpointer owner, const char *group, const char *key, const char *value);
