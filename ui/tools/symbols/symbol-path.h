/* The elements of the symbol path, which all windows share. Only the window's thread calls these.
 */
#pragma once

#include <glib.h>

typedef struct {
    char *text;
    gboolean is_saved; /* FALSE for what --symbols gave */
} TmPathElement;

/* Of TmPathElement, in the order of the search. */
const GPtrArray *tm_symbol_path_elements(void);

/* Each saves the path. `text` may hold several elements; if it is malformed, nothing is added. */
gboolean tm_symbol_path_add(const char *text, GError **error);
gboolean tm_symbol_path_remove(guint index, GError **error);
gboolean tm_symbol_path_move_up(guint index, GError **error);
