/* A trace file's bytes, with gzip, zstd or xz undone, and the load's progress and cancellation. */
#pragma once

#include "formats/open.h"

/* Compressed input may grow to this many times its size, and always to TM_FREE_EXPANSION bytes. */
#define TM_MAX_EXPANSION 5000
#define TM_FREE_EXPANSION ((guint64)256 << 20)

gboolean tm_check_expansion(guint64 n_stored, guint64 n_unpacked, GError **error);

typedef struct _TmSource TmSource;

TmSource *tm_source_open(const char *path, const TmOpenOptions *options, GCancellable *cancellable,
                         GError **error);
void tm_source_free(TmSource *source);

const char *tm_source_path(const TmSource *source);
const TmOpenOptions *tm_source_options(const TmSource *source);

/* Up to 4096 bytes from the start. Reading still begins at the start. */
const guint8 *tm_source_head(const TmSource *source, gsize *length);

/* Fills the buffer, and returns less only at the end. Reports progress. Returns -1 when cancelled
 * or past a limit. Damage ends the bytes early, and the trace gets a notice of it. */
gssize tm_source_read(TmSource *source, void *buffer, gsize size, GError **error);

/* All of the bytes, instead of tm_source_read(); a plain file is mapped. Reports no progress. */
GBytes *tm_source_read_all(TmSource *source, GError **error);

/* For readers that track their own progress. Fails when cancelled, or short of memory. */
gboolean tm_source_progress(TmSource *source, double fraction, GError **error);

/* Why the bytes ended early, or NULL. */
const char *tm_source_damage(const TmSource *source);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmSource, tm_source_free)
