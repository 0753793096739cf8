/* Downloads over HTTP and HTTPS, keeping connections open between files. For one thread. */
#pragma once

#include "base/error.h"

/* The largest symbol file that is downloaded or unpacked. */
#define TM_MAX_SYMBOL_FILE ((guint64)8 << 30)

typedef struct _TmFetcher TmFetcher;
typedef void (*TmFetchProgress)(double fraction, gpointer data);

TmFetcher *tm_fetcher_new(TmFetchProgress progress, gpointer data, GCancellable *cancellable);
void tm_fetcher_free(TmFetcher *fetcher);

/* Writes the whole reply to `fd`, or fails: with G_IO_ERROR_NOT_FOUND if the server has no such
 * file, and with G_IO_ERROR_HOST_UNREACHABLE if it is no use asking it for others. */
gboolean tm_fetch(TmFetcher *fetcher, const char *url, int fd, GError **error);
