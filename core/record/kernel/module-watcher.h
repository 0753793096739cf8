/* Reads a module's names the moment it is loaded: the kernel drops those of its start-up code when
 * that returns, and a module under test may be unloaded milliseconds later. */
#pragma once

#include "record/kernel/images.h"
#include "record/kernel/tracepoints.h"

typedef struct _TmModuleWatcher TmModuleWatcher;

TmModuleWatcher *tm_module_watcher_new(const TmTracepoint *module_load,
                                       const TmKernelImages *present, GError **error);
void tm_module_watcher_free(TmModuleWatcher *watcher);

/* The modules as first read after `time` (CLOCK_MONOTONIC), which may take a moment. Times must not
 * run backward. The result lives as long as the watcher. */
const TmKernelImages *tm_module_watcher_after(TmModuleWatcher *watcher, gint64 time);
