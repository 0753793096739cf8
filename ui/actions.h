/* Shorthands for GActions. */
#pragma once

#include <gio/gio.h>

/* Defines a handler for a GActionEntry, with `self` and `parameter` in scope. */
#define TM_ACTION(name, Type)                                                                      \
    static void name##_on(typeof(Type) *self, GVariant *parameter);                                \
    static void name(GSimpleAction *action, GVariant *parameter, gpointer self)                    \
    {                                                                                              \
        name##_on(self, parameter);                                                                \
    }                                                                                              \
    static void name##_on(typeof(Type) *self, GVariant *parameter)

static inline void tm_action_enable(gpointer map, const char *name, gboolean enabled)
{
    g_simple_action_set_enabled(G_SIMPLE_ACTION(g_action_map_lookup_action(map, name)), enabled);
}

static inline void tm_action_set_state(gpointer map, const char *name, GVariant *state)
{
    g_simple_action_set_state(G_SIMPLE_ACTION(g_action_map_lookup_action(map, name)), state);
}

static inline const char *tm_action_text(GVariant *parameter)
{
    return g_variant_get_string(parameter, NULL);
}
