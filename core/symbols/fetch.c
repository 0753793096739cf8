#include "symbols/fetch.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#define LIBRARY "libcurl.so.4"
#define DEFAULT_TIMEOUT_SECONDS 20
#define STALLED_BYTES_PER_SECOND 100L
#define MAX_REDIRECTS 10L

/* libcurl and the thirty libraries behind it take longer to load than a small report takes to
 * run, so they are loaded for the first download. */
static struct {
    typeof(curl_easy_init) *init;
    typeof(curl_easy_setopt) *set;
    typeof(curl_easy_perform) *perform;
    typeof(curl_easy_getinfo) *get;
    typeof(curl_easy_strerror) *describe;
    typeof(curl_easy_cleanup) *cleanup;
} curl;

struct _TmFetcher {
    CURL *handle;
    TmFetchProgress progress;
    gpointer progress_data;
    GCancellable *cancellable;
    int fd;
    int write_error;
    guint64 n_written;
    char message[CURL_ERROR_SIZE];
};

static gpointer load_curl(gpointer unused)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY);

    if (library) {
        curl.init = dlsym(library, "curl_easy_init");
        curl.set = dlsym(library, "curl_easy_setopt");
        curl.perform = dlsym(library, "curl_easy_perform");
        curl.get = dlsym(library, "curl_easy_getinfo");
        curl.describe = dlsym(library, "curl_easy_strerror");
        curl.cleanup = dlsym(library, "curl_easy_cleanup");
    }
    return library;
}

TmFetcher *tm_fetcher_new(TmFetchProgress progress, gpointer data, GCancellable *cancellable)
{
    TmFetcher *fetcher = g_new(TmFetcher, 1);

    *fetcher = (TmFetcher){.progress = progress, .progress_data = data, .cancellable = cancellable};
    return fetcher;
}

void tm_fetcher_free(TmFetcher *fetcher)
{
    if (fetcher->handle)
        curl.cleanup(fetcher->handle);
    g_free(fetcher);
}

static size_t write_reply(char *data, size_t one, size_t size, void *user_data)
{
    TmFetcher *fetcher = user_data;

    fetcher->n_written += size;
    if (fetcher->n_written > TM_MAX_SYMBOL_FILE)
        fetcher->write_error = EFBIG;
    for (size_t done = 0; done < size && !fetcher->write_error;) {
        ssize_t n = write(fetcher->fd, data + done, size - done);
        if (n >= 0)
            done += n;
        else if (errno != EINTR)
            fetcher->write_error = errno;
    }
    return fetcher->write_error ? 0 : size;
}

static int report_progress(void *data, curl_off_t total, curl_off_t done, curl_off_t upload_total,
                           curl_off_t upload_done)
{
    TmFetcher *fetcher = data;

    if (total > 0)
        fetcher->progress(MIN((double)done / (double)total, 1), fetcher->progress_data);
    return g_cancellable_is_cancelled(fetcher->cancellable);
}

static long timeout_seconds(void)
{
    const char *text = g_getenv("TIDEMARK_SYMBOL_TIMEOUT");
    gint64 seconds;

    return text && g_ascii_string_to_signed(text, 10, 1, 86400, &seconds, NULL)
               ? seconds
               : DEFAULT_TIMEOUT_SECONDS;
}

static gboolean make_handle(TmFetcher *fetcher)
{
    static GOnce once = G_ONCE_INIT;
    CURL *handle = fetcher->handle = g_once(&once, load_curl, NULL) ? curl.init() : NULL;

    if (!handle)
        return FALSE;
    curl.set(handle, CURLOPT_USERAGENT, "Tidemark/" TM_VERSION);
    curl.set(handle, CURLOPT_NOSIGNAL, 1L);
    curl.set(handle, CURLOPT_FAILONERROR, 1L);
    curl.set(handle, CURLOPT_ACCEPT_ENCODING, "");
    curl.set(handle, CURLOPT_FOLLOWLOCATION, 1L);
    curl.set(handle, CURLOPT_MAXREDIRS, MAX_REDIRECTS);
    curl.set(handle, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)TM_MAX_SYMBOL_FILE);
    curl.set(handle, CURLOPT_CONNECTTIMEOUT, timeout_seconds());
    curl.set(handle, CURLOPT_LOW_SPEED_TIME, timeout_seconds());
    curl.set(handle, CURLOPT_LOW_SPEED_LIMIT, STALLED_BYTES_PER_SECOND);
    curl.set(handle, CURLOPT_ERRORBUFFER, fetcher->message);
    curl.set(handle, CURLOPT_WRITEFUNCTION, write_reply);
    curl.set(handle, CURLOPT_WRITEDATA, fetcher);
    curl.set(handle, CURLOPT_NOPROGRESS, 0L);
    curl.set(handle, CURLOPT_XFERINFOFUNCTION, report_progress);
    curl.set(handle, CURLOPT_XFERINFODATA, fetcher);
    return TRUE;
}

static void explain(TmFetcher *fetcher, CURLcode result, GError **error)
{
    const char *message = *fetcher->message ? fetcher->message : curl.describe(result);
    long status = 0;

    curl.get(fetcher->handle, CURLINFO_RESPONSE_CODE, &status);
    switch (result) {
    case CURLE_HTTP_RETURNED_ERROR:
        g_set_error(error, G_IO_ERROR, status == 404 ? G_IO_ERROR_NOT_FOUND : G_IO_ERROR_FAILED,
                    "the server answered with status %ld", status);
        break;
    case CURLE_OPERATION_TIMEDOUT:
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_HOST_UNREACHABLE,
                    "the server stalled for %ld s and timed out", timeout_seconds());
        break;
    case CURLE_URL_MALFORMAT:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_PEER_FAILED_VERIFICATION:
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_HOST_UNREACHABLE, message);
        break;
    case CURLE_PARTIAL_FILE:
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "the reply was cut off (%s)", message);
        break;
    default:
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_FAILED,
                            fetcher->write_error ? g_strerror(fetcher->write_error) : message);
    }
}

gboolean tm_fetch(TmFetcher *fetcher, const char *url, int fd, GError **error)
{
    if (g_cancellable_set_error_if_cancelled(fetcher->cancellable, error))
        return FALSE;
    if (!fetcher->handle && !make_handle(fetcher)) {
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_HOST_UNREACHABLE,
                            "downloads need " LIBRARY ", which cannot be loaded");
        return FALSE;
    }

    /* This also bounds redirects: never to a local file, nor from HTTPS down to HTTP. */
    gboolean is_secure = g_strcmp0(g_uri_peek_scheme(url), "https") == 0;
    curl.set(fetcher->handle, CURLOPT_PROTOCOLS_STR, is_secure ? "https" : "http,https");
    curl.set(fetcher->handle, CURLOPT_URL, url);
    fetcher->fd = fd;
    fetcher->write_error = 0;
    fetcher->n_written = 0;

    CURLcode result = curl.perform(fetcher->handle);
    if (result != CURLE_OK)
        explain(fetcher, result, error);
    return result == CURLE_OK;
}
