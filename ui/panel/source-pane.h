/* The source lines at which the cursor's frame calls on or allocates, with what each accounts for.
 */
#pragma once

#include <adwaita.h>

#include "model/analysis.h"

#define TM_TYPE_SOURCE_PANE (tm_source_pane_get_type())
G_DECLARE_FINAL_TYPE(TmSourcePane, tm_source_pane, TM, SOURCE_PANE, AdwBin)

GtkWidget *tm_source_pane_new(TmAnalysis *analysis);
