#include "formats/etl/images.h"

#include "base/sort.h"

#define SYSTEM_PID 4

typedef struct {
    guint64 base;
    guint64 end;
    guint32 process;
    guint32 path;
    guint32 module;       /* TM_UNKNOWN_MODULE until a frame lies in the image */
    const EtlRecord *pdb; /* or NULL */
} Image;

typedef struct {
    TmTime time;
    Image *image;
    gboolean loads;
} Change;

typedef struct {
    GTree *loaded; /* of Image, none overlapping */

    /* These hold only until an address that was looked up changes its meaning. */
    gboolean any_unknown;
    TmIntMap locations;                /* by address */
    TmIntMap nodes;                    /* by the caller's node and half a stack */
    TM_VECTOR(guint64) last_addresses; /* the half that was added last, outermost first */
    TmIds last_nodes;                  /* its caller, and then a node for each address */
} Space;

struct _EtlImages {
    EtlSystem *system;
    const EtlScan *scan;
    TmTrace *trace;
    GPtrArray *all;
    TM_VECTOR(Space) spaces; /* the kernel's, and then one for each process */
    TM_VECTOR(Change) changes;
    gsize next_change;
    TmIntMap driver_paths; /* in lower case */
    TmIntMap builds;       /* modules, by their name and their PDB's identity */
};

static int compare_bases(gconstpointer a, gconstpointer b)
{
    return TM_COMPARE(((const Image *)a)->base, ((const Image *)b)->base);
}

static Space *space_of(EtlImages *images, guint32 process)
{
    guint32 index = process + 1;

    while (images->spaces.len <= index)
        tm_vector_push(&images->spaces, (Space){g_tree_new(compare_bases)});
    return &images->spaces.data[index];
}

/* The highest loaded image that overlaps [first, last]. */
static Image *find_overlap(const Space *space, guint64 first, guint64 last)
{
    GTreeNode *above = g_tree_upper_bound(space->loaded, &(Image){.base = last});
    GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(space->loaded);
    Image *image = node ? g_tree_node_key(node) : NULL;

    return image && image->end > first ? image : NULL;
}

static void forget_addresses(Space *space)
{
    space->any_unknown = FALSE;
    tm_int_map_clear(&space->locations);
    tm_int_map_clear(&space->nodes);
    tm_vector_clear(&space->last_addresses);
    tm_vector_clear(&space->last_nodes);
}

static void apply(EtlImages *images, Change change)
{
    Space *space = space_of(images, change.image->process);
    gboolean is_stale = change.loads && space->any_unknown;

    for (Image *old; (old = find_overlap(space, change.image->base, change.image->end - 1));) {
        is_stale |= old->module != TM_UNKNOWN_MODULE;
        g_tree_remove(space->loaded, old);
    }
    if (change.loads)
        g_tree_insert(space->loaded, change.image, NULL);
    if (is_stale)
        forget_addresses(space);
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '\\');

    return slash ? slash + 1 : path;
}

static guint32 lower_case(TmStrings *strings, const char *text)
{
    g_autofree char *lower = g_utf8_strdown(text, -1);

    return tm_strings_intern(strings, lower, -1);
}

static guint64 image_key(guint32 owner, guint64 base, TmTime time)
{
    return tm_hash(tm_hash(base) + owner) + (guint64)time;
}

static guint32 image_pid(const EtlRecord *record)
{
    return record->version == 0 ? record->pid : etl_u32(record, 2, 0);
}

static Image decode_image(EtlImages *images, const EtlRecord *record)
{
    gsize offset = record->version == 0   ? etl_after(record, 1, 4)
                   : record->version == 1 ? etl_after(record, 2, 4)
                                          : etl_after(record, 3, 32);
    g_autofree char *nt_path = etl_wide_text(record, &offset);
    guint64 base = etl_pointer(record, 0, 0);
    guint64 size = record->version == 0 ? etl_u32(record, 1, 0) : etl_pointer(record, 1, 0);
    guint32 pid = image_pid(record);
    gboolean in_kernel = pid == 0 || (etl_is_kernel_address(base, record->pointer_size) &&
                                      (record->pointer_size == 8 || pid == SYSTEM_PID));

    return (Image){
        .base = base,
        .end = etl_range_end(base, size),
        .process = in_kernel ? ETL_KERNEL : etl_system_process(images->system, pid, record->time),
        .path = etl_system_path(images->system, nt_path),
    };
}

/* Returns the image that the record speaks of. `loaded` has places in `all`. */
static Image *read_image(EtlImages *images, const EtlRecord *record, TmIntMap *loaded)
{
    Image seen = decode_image(images, record);
    guint64 key = image_key(seen.process, seen.base, 0);
    guint32 index = tm_int_map_get(loaded, key);

    if (seen.base == seen.end)
        return NULL;
    if (index == TM_NONE || record->hook == ETL_IMAGE_LOAD ||
        ((Image *)images->all->pdata[index])->end != seen.end) {
        index = images->all->len;
        g_ptr_array_add(images->all, g_memdup2(&seen, sizeof seen));
        tm_int_map_put(loaded, key, index);
        if (seen.process == ETL_KERNEL) {
            const char *path = tm_trace_text(images->trace, seen.path);
            tm_int_map_put(&images->driver_paths, lower_case(images->trace->strings, path), 0);
        }

        /* An image whose load was not seen has been there all along. */
        Change load = {record->time, images->all->pdata[index], TRUE};
        if (record->hook == ETL_IMAGE_LOAD)
            tm_vector_push(&images->changes, load);
        else if (!find_overlap(space_of(images, seen.process), seen.base, seen.end - 1))
            apply(images, load);
    }
    if (record->hook == ETL_IMAGE_UNLOAD)
        tm_vector_push(&images->changes, (Change){record->time, images->all->pdata[index]});
    return images->all->pdata[index];
}

EtlImages *etl_images_new(EtlSystem *system, const EtlScan *scan)
{
    EtlImages *images = g_new(EtlImages, 1);
    const EtlOrder *records = &scan->records;
    g_auto(TmIntMap) pdbs = {};
    g_auto(TmIntMap) loaded = {};

    *images =
        (EtlImages){system, scan, system->builder->trace, g_ptr_array_new_with_free_func(g_free)};
    for (gsize i = 0; i < records->len; i++) {
        const EtlRecord *record = records->data[i];
        if (record->hook == ETL_IMAGE_PDB)
            tm_int_map_put(
                &pdbs, image_key(etl_u32(record, 1, 0), etl_pointer(record, 0, 0), record->time),
                i);
    }
    for (gsize i = 0; i < records->len; i++) {
        const EtlRecord *record = records->data[i];
        gboolean is_image =
            record->hook == ETL_IMAGE_LOAD || record->hook >> 8 == ETL_IMAGE_UNLOAD >> 8;
        Image *image = is_image ? read_image(images, record, &loaded) : NULL;
        if (image && !image->pdb) {
            guint32 pdb =
                tm_int_map_get(&pdbs, image_key(image_pid(record), image->base, record->time));
            image->pdb = pdb == TM_NONE ? NULL : records->data[pdb];
        }
    }
    return images;
}

void etl_images_free(EtlImages *images)
{
    for (gsize i = 0; i < images->spaces.len; i++) {
        g_tree_unref(images->spaces.data[i].loaded);
        forget_addresses(&images->spaces.data[i]);
    }
    tm_vector_clear(&images->spaces);
    tm_vector_clear(&images->changes);
    tm_int_map_clear(&images->driver_paths);
    tm_int_map_clear(&images->builds);
    g_ptr_array_unref(images->all);
    g_free(images);
}

void etl_images_advance(EtlImages *images, TmTime time)
{
    while (images->next_change < images->changes.len &&
           images->changes.data[images->next_change].time <= time)
        apply(images, images->changes.data[images->next_change++]);
}

static TmModule describe_module(TmTrace *trace, const Image *image)
{
    TmModule module = {
        .kind = TM_MODULE_PE,
        .name = lower_case(trace->strings, file_name(tm_trace_text(trace, image->path))),
        .path = image->path,
    };

    if (image->pdb) {
        gsize offset = etl_after(image->pdb, 1, 24);
        g_autofree char *pdb_path = etl_text(image->pdb, &offset);
        g_autofree char *guid = etl_guid_text(image->pdb->payload + etl_after(image->pdb, 1, 4));
        g_autoptr(GString) identity = g_string_new(guid);

        g_string_replace(identity, "-", "", 0);
        g_string_append_printf(identity, "%x", etl_u32(image->pdb, 1, 20));
        module.identity = tm_strings_intern(trace->strings, g_string_ascii_up(identity)->str, -1);
        module.pdb_path = tm_strings_intern(trace->strings, pdb_path, -1);
    }
    return module;
}

/* Load events and rundowns spell one file's path differently, so a build is one module wherever it
 * lies. Files that only share a name, as the 32-bit and 64-bit clr.dll do, stay apart. */
static guint32 add_module(EtlImages *images, const Image *image)
{
    TmModule module = describe_module(images->trace, image);
    guint64 build = (guint64)module.name << 32 | module.identity;

    if (!module.identity || tm_int_map_get(&images->builds, build) == TM_NONE)
        tm_int_map_put(&images->builds, build, tm_stacks_module(&images->trace->stacks, &module));
    return tm_int_map_get(&images->builds, build);
}

static inline guint32 locate(EtlImages *images, Space *space, guint64 address)
{
    TmStacks *stacks = &images->trace->stacks;
    guint32 location = tm_int_map_get(&space->locations, address);

    if (G_LIKELY(location != TM_NONE))
        return location;

    Image *image = find_overlap(space, address, address);
    space->any_unknown |= !image;
    /* Beyond a callback from the kernel, a user half has kernel frames again. */
    if (!image)
        image = find_overlap(space_of(images, ETL_KERNEL), address, address);
    if (image && image->module == TM_UNKNOWN_MODULE)
        image->module = add_module(images, image);
    location = image ? tm_stacks_location(stacks, image->module, address - image->base)
                     : tm_stacks_location(stacks, TM_UNKNOWN_MODULE, address);
    tm_int_map_put(&space->locations, address, location);
    return location;
}

/* Successive stacks mostly share their outer frames, so only the rest is looked up. */
static guint32 add_frames(EtlImages *images, Space *space, guint32 caller, guint32 half)
{
    gsize depth;
    const guint64 *addresses = etl_scan_addresses(images->scan, half, &depth);
    gboolean same_caller = space->last_nodes.len && space->last_nodes.data[0] == caller;
    gsize n_comparable = same_caller ? MIN(depth, space->last_addresses.len) : 0;
    gsize level = 0;

    tm_vector_resize(&space->last_addresses, depth);
    tm_vector_resize(&space->last_nodes, depth + 1);
    guint64 *last = space->last_addresses.data;
    guint32 *nodes = space->last_nodes.data;
    while (level < n_comparable && last[level] == addresses[depth - 1 - level])
        level++;

    /* Two loops, since the lookups of the first do not wait for each other. */
    for (gsize i = level; i < depth; i++) {
        last[i] = addresses[depth - 1 - i];
        nodes[i + 1] = locate(images, space, last[i]);
    }
    nodes[0] = caller;
    for (gsize i = level; i < depth; i++)
        nodes[i + 1] = tm_stacks_node(&images->trace->stacks, nodes[i], nodes[i + 1]);
    return nodes[depth];
}

static guint32 add_half(EtlImages *images, guint32 process, guint32 caller, guint32 half)
{
    if (!half)
        return caller;

    Space *space = space_of(images, process);
    guint64 key = (guint64)caller << 32 | half;
    guint32 node = tm_int_map_get(&space->nodes, key);
    if (node != TM_NONE)
        return node;

    node = add_frames(images, space, caller, half);
    tm_int_map_put(&space->nodes, key, node);
    return node;
}

guint32 etl_images_stack(EtlImages *images, guint32 process, EtlStack stack)
{
    return add_half(images, ETL_KERNEL, add_half(images, process, TM_NO_STACK, stack.user),
                    stack.kernel);
}

guint32 etl_images_path_at(EtlImages *images, guint32 process, guint64 address)
{
    const Image *image = find_overlap(space_of(images, process), address, address);

    return image ? image->path : 0;
}

gboolean etl_images_is_driver(const EtlImages *images, guint32 path)
{
    g_autofree char *lower = g_utf8_strdown(tm_trace_text(images->trace, path), -1);

    return tm_int_map_get(&images->driver_paths, tm_strings_find(images->trace->strings, lower)) !=
           TM_NONE;
}

void etl_images_describe(const EtlImages *images)
{
    TmTraceBuilder *builder = images->system->builder;
    guint n_identified = 0;

    for (guint i = 0; i < images->all->len; i++)
        n_identified += ((const Image *)images->all->pdata[i])->pdb != NULL;
    tm_trace_builder_fact(builder, "Images", "%u, of which %u name their PDB", images->all->len,
                          n_identified);
    if (!n_identified)
        tm_trace_builder_notice(builder, "unmerged-trace", images->trace->stacks.modules.len - 1,
                                "Modules whose symbols cannot be found, since the trace names no "
                                "PDB. On the machine that recorded it, run: wpr -merge in.etl "
                                "out.etl");
}
