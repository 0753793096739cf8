#pragma once

#include <adwaita.h>

/* Shows the view's tabs in the bar, but keeps it from what can crash in libadwaita 1.2: its drag,
 * its animations, and its close button and menu, which use from an idle handler what may be gone.
 * Tabs move only within the bar, since they belong to their window's trace. */
void tm_tab_bar_set_up(AdwTabBar *bar, AdwTabView *view);
