/* One ELF file: a program, a library or a separate debug file. Addresses are the file's own. */
#pragma once

#include <gelf.h>

#include "base/error.h"

typedef struct _TmElfImage TmElfImage;

/* Hexadecimal, or "" for a file without one. */
char *tm_elf_build_id(Elf *elf);

/* Each fails unless the file's build id is `build_id`. `bytes` must be writable. */
Elf *tm_elf_open(GBytes *bytes, const char *build_id, GError **error);
TmElfImage *tm_elf_image_open(const char *path, const char *build_id, GError **error);
void tm_elf_image_free(TmElfImage *image);

const char *tm_elf_image_path(const TmElfImage *image);
Elf *tm_elf_image_elf(const TmElfImage *image);
gboolean tm_elf_image_has_dwarf(const TmElfImage *image);
gboolean tm_elf_image_has_symbol_table(const TmElfImage *image);
guint32 tm_elf_image_crc(const TmElfImage *image);

/* dwz moves what a package's debug files have in common into one more file. Returns that file's
 * build id and sets its path, which may be relative to this one; or returns NULL. */
char *tm_elf_image_shared_file(const TmElfImage *image, const char **path);

/* Whether the file was written over in place, after which its mapping must not be read. */
gboolean tm_elf_image_is_overwritten(const TmElfImage *image);

/* Where the unwind table says that the function around `address` begins, or 0. */
guint64 tm_elf_image_function_start(const TmElfImage *image, guint64 address);

/* The symbol around `address`, still mangled, or NULL. One without a size counts only if it lies
 * at `*start`, which the call then sets to the symbol's address. */
const char *tm_elf_image_symbol(TmElfImage *image, guint64 address, guint64 *start);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmElfImage, tm_elf_image_free)
