/* The series of an analysis's graph. It shares the table's selection and expansion. */
#pragma once

#include <adwaita.h>

#include "model/analysis.h"

#define TM_TYPE_LEGEND (tm_legend_get_type())
G_DECLARE_FINAL_TYPE(TmLegend, tm_legend, TM, LEGEND, AdwBin)

GtkWidget *tm_legend_new(TmAnalysis *analysis);
void tm_legend_focus(TmLegend *self);
