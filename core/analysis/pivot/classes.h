/* A *class* is rows that a pivot need not tell apart. Totals and order are worked out by class.
 *
 * Most views need only a row's origin and its stack by name, and so share one set of classes, which
 * is often several times smaller than that of the sites. Other views split those further. */
#pragma once

#include "analysis/cells.h"

typedef struct {
    const guint32 *sites; /* the table's column */
    TmIds of_site;
    TmIds of_row; /* instead of `of_site`, where rows of one site can differ */
    TmIds firsts; /* by class: its first site, or with `of_row` its first row */
} TmClasses;

/* The shared ones, in the order of the call tree: built on first use, and owned by the trace. */
const TmClasses *tm_classes_get(TmTrace *trace, TmTableKind table);

typedef guint32 (*TmSiteFunc)(guint32 site, gconstpointer data);

/* Splits classes whose sites have different values. NULL if none has. */
TmClasses *tm_classes_split(const TmClasses *classes, TmSiteFunc value, gconstpointer data);
void tm_classes_free(TmClasses *classes);

static inline guint32 tm_classes_count(const TmClasses *classes)
{
    return classes->firsts.len;
}

static inline guint32 tm_class_of_row(const TmClasses *classes, guint32 row)
{
    return classes->of_row.data ? classes->of_row.data[row]
                                : classes->of_site.data[classes->sites[row]];
}

void tm_classes_of_rows(const TmClasses *classes, const guint32 *rows, guint n_rows, guint32 *ids);

static inline guint32 tm_class_of_subject(const TmClasses *classes, TmSubject subject)
{
    return subject.row == TM_NONE ? classes->of_site.data[subject.site]
                                  : tm_class_of_row(classes, subject.row);
}

static inline TmSubject tm_class_subject(const TmClasses *classes, guint32 class_id)
{
    guint32 first = classes->firsts.data[class_id];

    return classes->of_row.data ? (TmSubject){classes->sites[first], first}
                                : (TmSubject){first, TM_NONE};
}
