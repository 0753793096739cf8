/* The most bytes that each group has outstanding at once in the range. */
#pragma once

#include "analysis/pivot/routes.h"

/* `peaks` are by group. Those that no way leads to get nothing useful. */
void tm_find_peaks(const TmRoutes *routes, gint64 *peaks);
