#include "style.h"

#include <adwaita.h>

#include "actions.h"
#include "settings.h"

static void apply(GSimpleAction *action, const char *style)
{
    AdwColorScheme scheme = g_str_equal(style, "dark")    ? ADW_COLOR_SCHEME_FORCE_DARK
                            : g_str_equal(style, "light") ? ADW_COLOR_SCHEME_FORCE_LIGHT
                                                          : ADW_COLOR_SCHEME_DEFAULT;

    g_simple_action_set_state(
        action, g_variant_new_string(scheme == ADW_COLOR_SCHEME_DEFAULT ? "system" : style));
    adw_style_manager_set_color_scheme(adw_style_manager_get_default(), scheme);
}

static void chosen(GSimpleAction *action, GVariant *style)
{
    apply(action, tm_action_text(style));
    tm_settings_set(NULL, "Window", "Style", tm_action_text(style));
}

void tm_style_add_action(GActionMap *application)
{
    g_autoptr(GSimpleAction) action =
        g_simple_action_new_stateful("style", G_VARIANT_TYPE_STRING, g_variant_new_string(""));
    g_autofree char *style = tm_settings_get("Window", "Style");

    apply(action, style);
    g_signal_connect(action, "change-state", G_CALLBACK(chosen), NULL);
    g_action_map_add_action(application, G_ACTION(action));
}
