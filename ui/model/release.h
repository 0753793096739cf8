#pragma once

#include <gio/gio.h>

/* Calls `destroy` on a worker, once the window is idle. Giving gigabytes back takes a while. */
void tm_release_later(gpointer data, GDestroyNotify destroy);
