#include "compare/figures.h"

const char *tm_figure_title(TmFigure figure)
{
    static const char *const titles[] = {"Baseline Count", "Count", "Difference",
                                         "Baseline Size",  "Size",  "Difference"};

    return titles[figure];
}

gint64 tm_figure_value(const TmCompared *node, TmFigure figure)
{
    TmAmount difference = tm_compared_difference(node);
    const gint64 values[] = {node->baseline.count, node->value.count, difference.count,
                             node->baseline.bytes, node->value.bytes, difference.bytes};

    return values[figure];
}

gboolean tm_figure_is_difference(TmFigure figure)
{
    return figure == TM_FIGURE_COUNT_DIFFERENCE || figure == TM_FIGURE_SIZE_DIFFERENCE;
}

void tm_append_figure(GString *out, const TmCompared *node, TmFigure figure)
{
    gint64 value = tm_figure_value(node, figure);

    if (tm_figure_is_difference(figure) && value > 0)
        g_string_append_c(out, '+');
    (figure < TM_FIGURE_BASELINE_SIZE ? tm_append_count : tm_append_bytes)(out, value);
}

static void append_three(GString *out, const TmCompared *node, TmFigure baseline)
{
    tm_append_figure(out, node, baseline);
    tm_append_figure(g_string_append(out, " → "), node, baseline + 1);
    tm_append_figure(g_string_append(out, " ("), node, baseline + 2);
    g_string_append_c(out, ')');
}

void tm_append_change(GString *out, const TmCompared *node)
{
    append_three(out, node, TM_FIGURE_BASELINE_SIZE);
    append_three(g_string_append(out, ", count "), node, TM_FIGURE_BASELINE_COUNT);
}
