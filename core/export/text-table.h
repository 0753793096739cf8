/* Columns that line up in a terminal. */
#pragma once

#include "base/vector.h"

typedef struct _TmTextTable TmTextTable;

typedef enum {
    TM_ALIGN_LEFT,
    TM_ALIGN_RIGHT,
} TmAlign;

/* Add all columns, then the cells row by row. Control characters are spelled out. */
TmTextTable *tm_text_table_new(void);
void tm_text_table_add_column(TmTextTable *table, const char *title, TmAlign align);
void tm_text_table_add_cell(TmTextTable *table, const char *text);
void tm_text_table_append(const TmTextTable *table, GString *out);
void tm_text_table_free(TmTextTable *table);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmTextTable, tm_text_table_free)
