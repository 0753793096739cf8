/* Counts records by kind and provider, to say what a trace holds. */
#pragma once

#include "formats/etl/record.h"
#include "store/trace-builder.h"

typedef struct {
    guint8 guid[ETL_GUID_SIZE];
    guint64 count;
    char *name;
} EtlProvider;

/* A zeroed census is empty. */
typedef struct {
    guint64 by_hook[G_MAXUINT16 + 1];
    TM_VECTOR(EtlProvider) providers;
    TmIntMap provider_ids;
} EtlCensus;

void etl_census_note_provider(EtlCensus *census, const EtlRecord *record);

static inline void etl_census_count(EtlCensus *census, const EtlRecord *record)
{
    census->by_hook[record->hook]++;
    if (record->hook == ETL_PROVIDER_EVENT || record->hook == ETL_EVENT_INFO)
        etl_census_note_provider(census, record);
}

void etl_census_add(EtlCensus *census, const EtlCensus *other);
guint64 etl_census_total(const EtlCensus *census);

/* Adds the counts as facts, and advice where memory events are missing. */
void etl_census_describe(const EtlCensus *census, TmTraceBuilder *builder);
void etl_census_clear(EtlCensus *census);
