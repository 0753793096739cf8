/* What a reused id (of a process, thread or file) meant at each moment. */
#pragma once

#include "base/int-map.h"
#include "base/units.h"

typedef enum {
    ETL_BEGINS,
    ETL_HOLDS, /* a rundown: the id meant this before and after */
    ETL_ENDS,
} EtlEdge;

typedef struct {
    TmTime time;
    guint32 value;
    EtlEdge edge;
} EtlMeaning;

typedef TM_VECTOR(EtlMeaning) EtlMeanings;

/* A zeroed history is empty. */
typedef struct {
    TmIntMap lists_by_id;
    TM_VECTOR(EtlMeanings) lists;
} EtlHistory;

/* For one id, calls come in time order. */
void etl_history_add(EtlHistory *history, guint64 id, TmTime time, EtlEdge edge, guint32 value);

/* What was added last for this id, or NULL. */
const EtlMeaning *etl_history_last(const EtlHistory *history, guint64 id);

/* TM_NONE while the id is not in use. */
guint32 etl_history_at(const EtlHistory *history, guint64 id, TmTime time);

/* The same, but between two uses it gives the nearer. */
guint32 etl_history_near(const EtlHistory *history, guint64 id, TmTime time);

void etl_history_clear(EtlHistory *history);
