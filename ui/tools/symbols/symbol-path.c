#include "tools/symbols/symbol-path.h"

#include "application.h"
#include "settings.h"
#include "symbols/path.h"

static void free_element(gpointer element)
{
    g_free(((TmPathElement *)element)->text);
    g_free(element);
}

static void add_element(GPtrArray *list, const char *text, gboolean is_saved)
{
    for (guint i = 0; i < list->len; i++) {
        TmPathElement *known = list->pdata[i];
        if (g_str_equal(known->text, text)) {
            known->is_saved |= is_saved;
            return;
        }
    }
    g_ptr_array_add(list,
                    g_memdup2(&(TmPathElement){g_strdup(text), is_saved}, sizeof(TmPathElement)));
}

static void add_elements(GPtrArray *list, const char *text, gboolean is_saved)
{
    g_autofree char *whole = g_strstrip(g_strdup(text ? text : ""));
    /* Quotes around a whole path, as it is pasted from Windows, belong to no element. */
    gboolean is_quoted = *whole == '"' && strchr(whole + 1, '"') == whole + strlen(whole) - 1;
    g_auto(GStrv) parts = g_strsplit_set(whole, is_quoted ? ";\n\"" : ";\n", -1);

    for (char **part = parts; *part; part++) {
        if (!*g_strstrip(*part))
            continue;
        /* The next run may start in another folder. */
        gboolean is_folder = !strpbrk(*part, "*:~\"\\");
        g_autofree char *absolute = is_folder ? g_canonicalize_filename(*part, NULL) : NULL;
        add_element(list, is_folder ? absolute : *part, is_saved);
    }
}

static GPtrArray *elements(void)
{
    static GPtrArray *list;

    if (!list) {
        g_autofree char *saved = tm_settings_get("Symbols", "Path");
        TmApplication *application = TM_APPLICATION(g_application_get_default());

        list = g_ptr_array_new_with_free_func(free_element);
        add_elements(list, tm_application_get_symbol_path(application), FALSE);
        add_elements(list, saved, TRUE);
    }
    return list;
}

const GPtrArray *tm_symbol_path_elements(void)
{
    return elements();
}

static char *join(gboolean only_saved)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < elements()->len; i++) {
        const TmPathElement *element = elements()->pdata[i];
        if (element->is_saved || !only_saved)
            g_string_append_printf(text, "%s%s", text->len ? ";" : "", element->text);
    }
    return g_string_free(text, FALSE);
}

char *tm_symbol_path_text(void)
{
    return join(FALSE);
}

static void save(gpointer owner)
{
    g_autofree char *text = join(TRUE);

    tm_settings_set(owner, "Symbols", "Path", text);
}

gboolean tm_symbol_path_add(gpointer owner, const char *text, GError **error)
{
    g_autoptr(GPtrArray) places = tm_symbol_places_new();

    if (!tm_symbol_places_add_path(places, text, FALSE, error))
        return FALSE;
    add_elements(elements(), text, TRUE);
    save(owner);
    return TRUE;
}

void tm_symbol_path_remove(gpointer owner, guint index)
{
    if (index < elements()->len)
        g_ptr_array_remove_index(elements(), index);
    save(owner);
}

void tm_symbol_path_move_up(gpointer owner, guint index)
{
    if (index > 0 && index < elements()->len)
        g_ptr_array_insert(elements(), (int)index - 1, g_ptr_array_steal_index(elements(), index));
    save(owner);
}
