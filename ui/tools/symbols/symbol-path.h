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

/* A new string: what --symbols gave, and then what the user has configured. */
char *tm_symbol_path_text(void);

/* Each saves the path on behalf of a widget. `text` may hold several elements; if it is malformed,
 * nothing is added. */
gboolean tm_symbol_path_add(gpointer owner, const char *text, GError **error);
void tm_symbol_path_remove(gpointer owner, guint index);
void tm_symbol_path_move_up(gpointer owner, guint index);
