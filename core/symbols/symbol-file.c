#include "symbols/symbol-file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

void tm_symbol_file_free(TmSymbolFile *file)
{
    if (file)
        file->free(file);
}

void tm_symbol_file_find(TmSymbolFile *file, guint64 return_address, TmFound *found)
{
    found->n_frames = 0;
    found->allocated_type = NULL;
    found->function_offset = 0;
    if (return_address > 0)
        file->find(file, return_address, found);
}

static gboolean has_better_frames(const TmFound *found, const TmNames *names, TmLocationNames known)
{
    if (found->n_frames == 0)
        return FALSE;
    if (known.n_symbols == 0)
        return TRUE;

    const TmSymbol *old = &names->symbols.data[known.first_symbol];
    const TmFoundFrame *innermost = &found->frames[found->n_frames - 1];
    return (innermost->function && !old->function) || (innermost->line && !old->line);
}

gboolean tm_found_improves(const TmFound *found, const TmNames *names, guint32 location)
{
    TmLocationNames known = tm_names_get(names, location);

    return has_better_frames(found, names, known) ||
           (found->allocated_type && !known.allocated_type) ||
           (found->function_offset && !known.function_offset && known.n_symbols == 0);
}

void tm_found_store(const TmFound *found, TmNames *names, guint32 location)
{
    if (has_better_frames(found, names, tm_names_get(names, location))) {
        TmSymbol symbols[TM_MAX_INLINE_DEPTH];
        for (guint i = 0; i < found->n_frames; i++) {
            const TmFoundFrame *frame = &found->frames[found->n_frames - 1 - i];
            symbols[i] =
                (TmSymbol){tm_strings_intern(names->strings, frame->function, -1),
                           tm_strings_intern(names->strings, frame->file, -1), frame->line};
        }
        tm_names_set_symbols(names, location, symbols, found->n_frames);
    }

    TmLocationNames *entry = tm_names_edit(names, location);
    if (!entry->allocated_type)
        entry->allocated_type = tm_strings_intern(names->strings, found->allocated_type, -1);
    if (!entry->function_offset)
        entry->function_offset = found->function_offset;
}

GBytes *tm_map_regular_file(const char *path, GError **error)
{
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        g_set_error_literal(error, TM_ERROR, TM_ERROR_FORMAT, "it is not a regular file");
        return NULL;
    }

    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        int cause = errno;
        g_set_error_literal(error, G_IO_ERROR, g_io_error_from_errno(cause), g_strerror(cause));
        return NULL;
    }
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, TRUE, error);
    close(fd);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}
