#include "formats/etl/tables.h"

void etl_add_hard_faults(const EtlContext *context)
{
    TmTableBuilder *table = tm_trace_builder_table(context->builder, TM_TABLE_HARD_FAULTS);
    const EtlOrder *records = &context->scan->records;

    for (gsize i = 0; i < records->len; i++) {
        const EtlRecord *record = records->data[i];
        if (record->hook != ETL_HARD_FAULT)
            continue;

        /* The record is logged when the read ends. */
        TmTime began = (TmTime)etl_u64(record, 0, 0);
        TmOrigin origin = {.thread = etl_u32(record, 2, 16)};
        origin.process = etl_system_thread_process(context->system, origin.thread, record->time);
        origin.labels[TM_LABEL_PATH] =
            etl_system_file_path(context->system, etl_pointer(record, 1, 16), record->time);
        guint32 site =
            tm_table_builder_site(table, tm_table_builder_origin(table, &origin), TM_NO_STACK);
        tm_table_builder_fault(table, record->time, site, etl_u32(record, 2, 20),
                               etl_pointer(record, 0, 16), record->time - began);
    }
}
