/* usage: score-findings FIRST-SEED N-SEEDS   prints detection rates as JSON, and misses on stderr
 *        score-findings TRACE                prints the seconds that opening and findings take */
#include <stdio.h>

#include "analysis/explorer.h"
#include "formats/open.h"
#include "planted.h"

static double lap(gint64 *start)
{
    gint64 before = *start;

    *start = g_get_monotonic_time();
    return (double)(*start - before) / G_USEC_PER_SEC;
}

/* The first table of any window builds the call tree, so findings are timed with and without. */
static int time_findings(const char *path)
{
    gint64 start = g_get_monotonic_time();
    g_autoptr(TmTrace) trace = tm_trace_open(path, &(TmOpenOptions){}, NULL, NULL);

    if (!trace)
        return 1;
    tm_explorer_prepare(trace);
    printf("{\"open\": %f", lap(&start));
    tm_findings_unref(tm_findings_new(trace, NULL, NULL));
    printf(", \"findings\": %f}\n", lap(&start));
    return 0;
}

int main(int argc, char **argv)
{
    g_autoptr(GString) log = g_string_new("");
    Score planted = {};
    Score clean = {};

    if (argc != 3)
        return argc == 2 ? time_findings(argv[1]) : 2;

    guint32 first = g_ascii_strtoull(argv[1], NULL, 10);
    for (guint32 i = g_ascii_strtoull(argv[2], NULL, 10); i-- > 0;) {
        planted_score(first + i, FALSE, &planted, log);
        planted_score(first + i, TRUE, &clean, log);
    }
    fputs(log->str, stderr);
    printf("{\"false-in-clean\": %u, \"false-in-planted\": %u", clean.n_false, planted.n_false);
    for (TmFindingKind kind = 0; kind < N_KINDS; kind++)
        if (planted.planted[kind])
            printf(", \"%s\": [%u, %u]", tm_finding_kind_name(kind), planted.found[kind],
                   planted.planted[kind]);
    puts("}");
    return 0;
}
