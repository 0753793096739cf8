#pragma once

#include <gio/gio.h>

/* Applies the user's last choice of light or dark, and adds the action "style" that changes it. */
void tm_style_add_action(GActionMap *application);
