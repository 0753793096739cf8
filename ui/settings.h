/* What the tools remember: tidemark/settings.ini in the user's config folder. */
#pragma once

#include <glib.h>

/* A new string, empty if nothing is set. */
char *tm_settings_get(const char *group, const char *key);

/* Leaves a file that it cannot read as it is. */
gboolean tm_settings_set(const char *group, const char *key, const char *value, GError **error);
