#include "formats/etl/history.h"

static EtlMeanings *find_list(const EtlHistory *history, guint64 id)
{
    guint32 index = tm_int_map_get(&history->lists_by_id, id);

    return index == TM_NONE ? NULL : &history->lists.data[index];
}

void etl_history_add(EtlHistory *history, guint64 id, TmTime time, EtlEdge edge, guint32 value)
{
    EtlMeanings *list = find_list(history, id);

    if (!list) {
        tm_int_map_put(&history->lists_by_id, id, history->lists.len);
        tm_vector_push(&history->lists, (EtlMeanings){});
        list = &history->lists.data[history->lists.len - 1];
    }
    tm_vector_push(list, (EtlMeaning){time, value, edge});
}

const EtlMeaning *etl_history_last(const EtlHistory *history, guint64 id)
{
    const EtlMeanings *list = find_list(history, id);

    return list ? &list->data[list->len - 1] : NULL;
}

static guint32 look_up(const EtlHistory *history, guint64 id, TmTime time, gboolean or_nearest)
{
    const EtlMeanings *list = find_list(history, id);
    gsize low = 0;

    if (!list)
        return TM_NONE;
    for (gsize high = list->len; low < high;) {
        gsize middle = (low + high) / 2;
        if (list->data[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }

    const EtlMeaning *before = low > 0 ? &list->data[low - 1] : NULL;
    const EtlMeaning *after = low < list->len ? &list->data[low] : NULL;
    if (before && (before->edge != ETL_ENDS || before->time == time))
        return before->value;
    if (after && after->edge != ETL_BEGINS)
        return after->value;
    if (or_nearest && before && (!after || time - before->time < after->time - time))
        return before->value;
    return or_nearest && after ? after->value : TM_NONE;
}

guint32 etl_history_at(const EtlHistory *history, guint64 id, TmTime time)
{
    return look_up(history, id, time, FALSE);
}

guint32 etl_history_near(const EtlHistory *history, guint64 id, TmTime time)
{
    return look_up(history, id, time, TRUE);
}

void etl_history_clear(EtlHistory *history)
{
    for (gsize i = 0; i < history->lists.len; i++)
        tm_vector_clear(&history->lists.data[i]);
    tm_vector_clear(&history->lists);
    tm_int_map_clear(&history->lists_by_id);
}
