#include "record/resident/pages.h"

#include <fcntl.h>
#include <linux/kernel-page-flags.h>
#include <unistd.h>

#include "record/kernel/images.h"
#include "record/text-files.h"

/* An entry of /proc/PID/pagemap. The frame is 0 without CAP_SYS_ADMIN. */
#define PRESENT ((guint64)1 << 63)
#define FILE_OR_SHARED ((guint64)1 << 61)
#define EXCLUSIVE ((guint64)1 << 56)
#define FRAME_MASK (((guint64)1 << 55) - 1)

#define ENTRIES_PER_READ 4096
/* Sanitizers and language runtimes reserve terabytes, and pagemap has an entry for each page of
 * that. The search gives up after this many absent pages, and places the rest unseen. */
#define MAX_ABSENT_PAGES (1 << 22)

void tm_page_lister_init(TmPageLister *lister, TmTime time)
{
    *lister = (TmPageLister){
        .snapshot = tm_resident_snapshot_new(time, getpagesize()),
        .page_size = getpagesize(),
        .page_flags = open("/proc/kpageflags", O_RDONLY | O_CLOEXEC),
        .first_frame = G_MAXUINT64,
    };
}

TmResidentSnapshot *tm_page_lister_finish(TmPageLister *lister)
{
    if (lister->page_flags >= 0)
        close(lister->page_flags);
    tm_int_map_clear(&lister->listed);
    return g_steal_pointer(&lister->snapshot);
}

static guint64 flags_of(TmPageLister *lister, guint64 frame)
{
    guint64 first = frame - frame % G_N_ELEMENTS(lister->flags);

    if (!frame || lister->page_flags < 0)
        return 0;
    if (first != lister->first_frame &&
        pread(lister->page_flags, lister->flags, sizeof lister->flags,
              (off_t)(first * sizeof(guint64))) != sizeof lister->flags)
        memset(lister->flags, 0, sizeof lister->flags);
    lister->first_frame = first;
    return lister->flags[frame - first];
}

static TmPageList list_of(guint64 flags)
{
    if (flags & (1 << KPF_ACTIVE | 1 << KPF_UNEVICTABLE))
        return TM_PAGE_LIST_ACTIVE;
    /* A new page is on no list until the kernel adds its batch to the inactive one. */
    return flags ? TM_PAGE_LIST_INACTIVE : TM_PAGE_LIST_UNKNOWN;
}

/* Without frame numbers, a file's page is known by its place in the file, and a private page that
 * a fork left shared by its address. */
static gboolean is_first_sight(TmPageLister *lister, const TmArea *area, guint64 page,
                               guint64 entry)
{
    guint64 key = entry & FRAME_MASK;

    if (entry & EXCLUSIVE)
        return TRUE;
    if (!key && entry & FILE_OR_SHARED)
        key = tm_hash(area->file ^ g_str_hash(area->file ? "" : area->name)) + page -
              area->start / lister->page_size + area->offset / lister->page_size;
    else if (!key)
        key = page;
    return tm_int_map_put(&lister->listed, key, 0) == TM_NONE;
}

typedef struct {
    guint64 number;
    guint64 entry;
} Page;

typedef TM_VECTOR(Page) Pages;

/* Memory that was only read maps the kernel's page of zeros, which is nobody's. Without privilege
 * it looks like a page that a fork shares, so only the area's total tells how many there are. */
static gboolean may_be_zero_page(const TmArea *area, guint64 entry)
{
    return !(entry & (FRAME_MASK | EXCLUSIVE)) && !(area->file && entry & FILE_OR_SHARED);
}

/* Returns how many of the pages found are certainly resident. */
static guint64 find_pages(TmPageLister *lister, int pagemap, const TmArea *area, Pages *pages,
                          gboolean *gave_up)
{
    guint64 entries[ENTRIES_PER_READ];
    guint64 end = area->end / lister->page_size;
    guint64 n_resident = area->resident_bytes / lister->page_size;
    guint64 n_certain = 0;
    guint64 n_absent = 0;

    for (guint64 page = area->start / lister->page_size; page < end && n_certain < n_resident;) {
        gssize n = pread(pagemap, entries, MIN(end - page, ENTRIES_PER_READ) * sizeof *entries,
                         (off_t)(page * sizeof *entries));
        if ((*gave_up = n <= 0 || n_absent > MAX_ABSENT_PAGES))
            break;
        for (gsize i = 0; i < n / sizeof *entries; i++, page++) {
            guint64 entry = entries[i];
            if (!(entry & PRESENT) || (!(entry & EXCLUSIVE) &&
                                       flags_of(lister, entry & FRAME_MASK) & 1 << KPF_ZERO_PAGE)) {
                n_absent++;
                continue;
            }
            n_certain += !may_be_zero_page(area, entry);
            tm_vector_push(pages, (Page){page, entry});
        }
    }
    return n_certain;
}

static void add_area(TmPageLister *lister, int pagemap, const TmArea *area)
{
    Pages pages = {};
    gboolean gave_up = FALSE;
    guint64 n_certain = find_pages(lister, pagemap, area, &pages, &gave_up);
    guint64 n_left = MAX(area->resident_bytes / lister->page_size, n_certain) - n_certain;
    guint64 next = area->start / lister->page_size;

    for (gsize i = 0; i < pages.len; i++) {
        Page page = pages.data[i];
        if (may_be_zero_page(area, page.entry)) {
            if (!n_left)
                continue;
            n_left--;
        }
        if (is_first_sight(lister, area, page.number, page.entry))
            tm_resident_snapshot_page(lister->snapshot, page.number,
                                      list_of(flags_of(lister, page.entry & FRAME_MASK)));
        next = page.number + 1;
    }
    while (gave_up && n_left--)
        tm_resident_snapshot_page(lister->snapshot, next++, TM_PAGE_LIST_UNKNOWN);
    tm_vector_clear(&pages);
}

void tm_page_lister_add_process(TmPageLister *lister, guint32 process, GPid pid,
                                const TmSmaps *smaps)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/pagemap", pid);
    int pagemap = open(path, O_RDONLY | O_CLOEXEC);

    for (gsize i = 0; i < smaps->areas.len; i++) {
        const TmArea *area = &smaps->areas.data[i];
        /* Other kinds have names too, but no file behind them. */
        gboolean has_path = (area->file && area->category == TM_PAGE_IMAGE) ||
                            area->category == TM_PAGE_MAPPED_FILE ||
                            g_str_has_prefix(area->name, "/dev/shm/");

        if (area->owner != TM_AREA_PROGRAM || !area->resident_bytes)
            continue;
        tm_resident_snapshot_mapping(lister->snapshot, process, area->category,
                                     has_path ? area->name : "");
        add_area(lister, pagemap, area);
    }
    if (pagemap >= 0)
        close(pagemap);
}

/* Linux never pages a module out. Its address is left out, as the trace may be for anyone. */
void tm_page_lister_add_modules(TmPageLister *lister)
{
    g_autofree char *text = tm_read_text_at(AT_FDCWD, TM_MODULE_LIST);
    g_autoptr(TmKernelImages) images = tm_kernel_images_parse(NULL, text);

    for (gsize i = 0; i < images->modules.len; i++) {
        const TmKernelImage *module = &images->modules.data[i];
        g_autofree char *file = g_strconcat(module->name, ".ko", NULL);

        tm_resident_snapshot_mapping(lister->snapshot, TM_NONE, TM_PAGE_DRIVER, file);
        for (guint64 page = 0; page * lister->page_size < module->size; page++)
            tm_resident_snapshot_page(lister->snapshot, page, TM_PAGE_LIST_ACTIVE);
    }
}
