#include "record/resident/smaps.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/int-map.h"
#include "record/session.h"
#include "record/text-files.h"

/* "7f0c5a200000-7f0c5a228000 r--p 00000000 fd:01 1234    /usr/lib/libc.so.6" */
static void parse_head(TmSmaps *smaps, char *line)
{
    TmArea area = {.start = strtoull(line, &line, 16)};

    if (*line != '-')
        return;
    area.end = strtoull(line + 1, &line, 16);
    if (strlen(line) < sizeof " r--p 0 0:0")
        return;
    area.executable = line[3] == 'x';
    area.shared = line[4] == 's';
    area.offset = strtoull(line + 5, &line, 16);

    guint64 device = strtoull(line, &line, 16) << 32;
    device |= strtoull(line + (*line == ':'), &line, 16);

    guint64 inode = strtoull(line, &line, 10);
    area.file = device ? tm_hash(tm_hash(device) ^ inode) : 0;
    area.name = line + strspn(line, " ");
    tm_vector_push(&smaps->areas, area);
}

static void parse_figure(TmArea *area, const char *line)
{
    const char *colon = strchr(line, ':');
    gboolean is_private = g_str_has_prefix(line, "Private_");
    /* Rss leaves out the pages of hugetlbfs. */
    gboolean is_resident = g_str_has_prefix(line, "Rss:") ||
                           g_str_has_prefix(line, "Private_Hugetlb:") ||
                           g_str_has_prefix(line, "Shared_Hugetlb:");
    guint64 bytes = colon && (is_private || is_resident) ? strtoull(colon + 1, NULL, 10) << 10 : 0;

    /* The recorder marks its working memory so, for kernels that keep no name for it. */
    if (g_str_has_prefix(line, "VmFlags:") && !*area->name && strstr(line, " dd ") &&
        strstr(line, " rr "))
        area->owner = TM_AREA_RECORDER;
    area->private_bytes += is_private ? bytes : 0;
    area->resident_bytes += is_resident ? bytes : 0;
}

static gboolean is_shared_memory(const TmArea *area)
{
    static const char *const prefixes[] = {"/SYSV",     "/memfd:",        "/dev/shm/",
                                           "/dev/zero", "/anon_hugepage", "[anon_shmem:"};

    for (guint i = 0; area->shared && i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(area->name, prefixes[i]))
            return TRUE;
    return FALSE;
}

static TmPageCategory category_of(const TmArea *area, const TmIntMap *code_files)
{
    if (g_str_equal(area->name, "[heap]"))
        return TM_PAGE_HEAP;
    if (g_str_equal(area->name, "[stack]"))
        return TM_PAGE_STACK;
    if (g_str_equal(area->name, "[vdso]"))
        return TM_PAGE_IMAGE;
    if (is_shared_memory(area))
        return TM_PAGE_SHARED;
    if (!area->file || g_str_has_prefix(area->name, "/anon_hugepage") ||
        g_str_equal(area->name, "/dev/zero"))
        return TM_PAGE_ANONYMOUS;
    return tm_int_map_get(code_files, area->file) != TM_NONE ? TM_PAGE_IMAGE : TM_PAGE_MAPPED_FILE;
}

static gboolean is_recorder_library(const TmArea *area)
{
    return strstr(area->name, "/libtidemark-preload.so") != NULL;
}

static TmAreaOwner owner_of(const TmArea *area, const TmArea *before)
{
    gboolean is_bss =
        before && is_recorder_library(before) && before->end == area->start && !*area->name;

    if (g_str_has_prefix(area->name, "/SYSV00000000") &&
        area->end - area->start - sizeof(TmSession) < (gsize)getpagesize())
        return TM_AREA_RECORDER_SHARED;
    return is_bss || is_recorder_library(area) || g_str_equal(area->name, "[anon:tidemark]")
               ? TM_AREA_RECORDER
               : area->owner;
}

void tm_smaps_parse(TmSmaps *smaps, char *text)
{
    g_auto(TmIntMap) code_files = {};

    smaps->text = text;
    for (char *line; (line = strsep(&text, "\n"));) {
        if (!g_ascii_isupper(*line))
            parse_head(smaps, line);
        else if (smaps->areas.len)
            parse_figure(&smaps->areas.data[smaps->areas.len - 1], line);
    }

    TmArea *areas = smaps->areas.data;
    for (gsize i = 0; i < smaps->areas.len; i++)
        if (areas[i].executable)
            tm_int_map_put(&code_files, areas[i].file, 0);
    for (gsize i = 0; i < smaps->areas.len; i++) {
        areas[i].category = category_of(&areas[i], &code_files);
        areas[i].owner = owner_of(&areas[i], i ? &areas[i - 1] : NULL);
    }
}

gboolean tm_smaps_read(TmSmaps *smaps, GPid pid)
{
    tm_smaps_parse(smaps, tm_read_text_at(AT_FDCWD, "/proc/%d/smaps", pid));
    return smaps->areas.len > 0;
}

void tm_smaps_clear(TmSmaps *smaps)
{
    tm_vector_clear(&smaps->areas);
    g_clear_pointer(&smaps->text, g_free);
}

gboolean tm_smaps_has_recorder(const TmSmaps *smaps)
{
    for (gsize i = 0; i < smaps->areas.len; i++)
        if (smaps->areas.data[i].owner == TM_AREA_RECORDER_SHARED)
            return TRUE;
    return FALSE;
}

gint64 tm_status_bytes(const char *status, const char *name)
{
    const char *line = status ? strstr(status, name) : NULL;

    return line ? strtoll(line + strlen(name), NULL, 10) * 1024 : 0;
}
