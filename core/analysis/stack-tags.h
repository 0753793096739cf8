/* Rules that give each stack one tag, as WPA's .stacktags files do. They never change once read. */
#pragma once

#include "analysis/calls.h"

typedef struct _TmStackTags TmStackTags;

/* Both accept NULL. */
TmStackTags *tm_stack_tags_ref(TmStackTags *tags);
void tm_stack_tags_unref(TmStackTags *tags);

/* Fills `tag_of_node` with a string of `texts` for each node of the call tree. NULL has no rules.
 */
void tm_stack_tags_apply(const TmStackTags *tags, const TmCalls *calls, TmStrings *texts,
                         TmIds *tag_of_node);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmStackTags, tm_stack_tags_unref)
