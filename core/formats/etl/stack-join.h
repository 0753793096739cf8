/* Windows logs a stack apart from its event, often in two halves. This puts them together. */
#pragma once

#include "formats/etl/scan.h"

/* Sets the `stack` of the scan's events, and their thread where their header had none. */
void etl_join_stacks(EtlScan *scan, TmTraceBuilder *builder);
