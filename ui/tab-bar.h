#pragma once

#include <adwaita.h>

/* Does the dragging and closing of tabs in the bar's stead. In libadwaita 1.2 a drag can crash, and
 * a close button uses its tab from an idle handler, when a second click may have destroyed it.
 * Tabs move only within the bar, since they belong to their window's trace. */
void tm_tab_bar_take_over_pointer(AdwTabBar *bar);
