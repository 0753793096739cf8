/* The container of a PDB: numbered streams, each scattered over the file's blocks. */
#pragma once

#include "base/error.h"
#include "symbols/pdb/slice.h"

typedef struct _TmMsf TmMsf;

TmMsf *tm_msf_open(GBytes *bytes, GError **error);
void tm_msf_free(TmMsf *msf);

/* Empty if there is no such stream. Lives as long as `msf`. */
TmSlice tm_msf_stream(TmMsf *msf, guint32 number);
