/* pooltag.txt of the Debugging Tools for Windows: lines of `Tag - driver.sys - description`. */
#pragma once

#include "store/trace-builder.h"

#define ETL_KERNEL_MODULE "ntoskrnl.exe"

typedef struct _EtlPoolTags EtlPoolTags;

EtlPoolTags *etl_pool_tags_load(const char *path, TmTraceBuilder *builder, GError **error);
void etl_pool_tags_free(EtlPoolTags *tags);

/* The module, in lower case, of a tag without its trailing spaces; or NULL. */
const char *etl_pool_tags_module(const EtlPoolTags *tags, const char *tag);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EtlPoolTags, etl_pool_tags_free)
