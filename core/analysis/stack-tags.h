/* Rules that give each stack one tag, as WPA's .stacktags files do. They never change once read. */
#pragma once

#include "analysis/calls.h"

#define TM_UNTAGGED "Other"

typedef struct _TmStackTags TmStackTags;

/* A hint adds the matching frame's neighbour to the tag. */
typedef enum {
    TM_HINT_NONE,
    TM_HINT_CALLER,
    TM_HINT_CALLEE,
} TmHint;

/* The rule of highest priority wins, then the innermost frame's, then the first. */
typedef struct {
    const char *tag;
    const char *module;   /* `*` is a wildcard; letter case does not matter */
    const char *function; /* `*` is a wildcard */
    gint64 priority;
    TmHint hint;
    gboolean hint_has_function; /* else only the neighbour's module */
} TmTagRule;

TmStackTags *tm_stack_tags_new(void);
void tm_stack_tags_add_rule(TmStackTags *tags, const TmTagRule *rule);

/* The files that the rules came from, which a saved profile refers to. */
void tm_stack_tags_add_file(TmStackTags *tags, const char *path);
const GPtrArray *tm_stack_tags_files(const TmStackTags *tags);

/* Both accept NULL. */
TmStackTags *tm_stack_tags_ref(TmStackTags *tags);
void tm_stack_tags_unref(TmStackTags *tags);

/* Fills `tag_of_node` with a string of `texts` for each node of the call tree. NULL has no rules.
 * A stack that no rule matches reads TM_UNTAGGED. */
void tm_stack_tags_apply(const TmStackTags *tags, const TmCalls *calls, TmStrings *texts,
                         TmIds *tag_of_node);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmStackTags, tm_stack_tags_unref)
