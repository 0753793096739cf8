/* What to show of a table, for any trace and range. */
#pragma once

#include "analysis/filter.h"
#include "analysis/stack-tags.h"

typedef enum {
    TM_STACKS_TOP_DOWN,
    TM_STACKS_INVERTED,
    TM_STACKS_CALLEES, /* of `focus_frame`, from its outermost call */
    TM_STACKS_CALLERS, /* of `focus_frame`, from its innermost call */
} TmStackMode;

typedef struct {
    TmTableKind table;
    TmColumns keys;
    TmFilter *filter;
    TmStackMode stack_mode;
    char *focus_frame;
    TmStackTags *stack_tags;

    /* Changing these regroups nothing. */
    TmColumns columns;
    TmColumn sort; /* a key orders its own level; ties, and TM_COLUMN_NONE, go by size */
    gboolean ascending;
} TmView;

/* The default keys, and those of count, impacting-size and size that the table has. */
void tm_view_init(TmView *view, TmTableKind table);

/* Adds left-at-exit where the trace has any, as the window and text reports do. */
void tm_view_add_left_at_exit(TmView *view, const TmTrace *trace);

/* `copy` must be cleared or zeroed. */
void tm_view_copy(TmView *copy, const TmView *view);
void tm_view_clear(TmView *view);

/* Whether one pivot serves both. Filters and tags compare by address. */
gboolean tm_view_groups_like(const TmView *a, const TmView *b);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TmView, tm_view_clear)
