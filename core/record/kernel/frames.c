#include "record/kernel/frames.h"

#include <inttypes.h>

#define KERNEL 0

/* One loading of a module, or the kernel. */
typedef struct {
    const char *name;
    const TmKernelImage *image;
    guint32 in_trace; /* TM_NONE until a stack uses it */
    gboolean loaded;
} Code;

/* What a frame means for the frames that it calls. */
typedef enum {
    ROLE_PLAIN,
    ROLE_INTERRUPT,    /* they do not work for its callers */
    ROLE_LOADS_MODULE, /* they may be start-up code, which is in no module's range */
    ROLE_CALLS_INIT,
    ROLE_TRACING,
} Role;

typedef struct {
    guint32 code; /* TM_NONE where unknown */
    const char *function;
    const char *subsystem;
    Role role;
    guint32 location; /* TM_NONE until a stack uses it */
} Frame;

struct _TmKernelFrames {
    TmNativeWriter *writer;
    const TmKernelEvents *events;
    TM_VECTOR(Code) codes;
    TmIntMap loading; /* thread to the code that it loaded last */

    /* Forgotten whenever a module comes or goes. */
    TM_VECTOR(Frame) frames;
    TmIntMap frame_ids; /* by address */
    TM_VECTOR(TmKernelCaller) callers;
    TmIntMap caller_ids; /* by chain and the code that the thread loaded */
};

TmKernelFrames *tm_kernel_frames_new(TmNativeWriter *writer, const TmKernelEvents *events,
                                     const TmKernelImage *kernel)
{
    TmKernelFrames *frames = g_new0(TmKernelFrames, 1);

    frames->writer = writer;
    frames->events = events;
    tm_kernel_frames_load(frames, kernel->name, kernel, TM_NONE);
    return frames;
}

static void forget_frames(TmKernelFrames *frames)
{
    tm_vector_clear(&frames->frames);
    tm_int_map_clear(&frames->frame_ids);
    tm_vector_clear(&frames->callers);
    tm_int_map_clear(&frames->caller_ids);
}

void tm_kernel_frames_free(TmKernelFrames *frames)
{
    forget_frames(frames);
    tm_vector_clear(&frames->codes);
    tm_int_map_clear(&frames->loading);
    g_free(frames);
}

void tm_kernel_frames_load(TmKernelFrames *frames, const char *module, const TmKernelImage *image,
                           guint32 thread)
{
    tm_kernel_frames_unload(frames, module);
    tm_int_map_put(&frames->loading, thread, frames->codes.len);
    tm_vector_push(&frames->codes, (Code){module, image, TM_NONE, TRUE});
}

void tm_kernel_frames_unload(TmKernelFrames *frames, const char *module)
{
    for (gsize i = KERNEL + 1; i < frames->codes.len; i++)
        if (g_str_equal(frames->codes.data[i].name, module))
            frames->codes.data[i].loaded = FALSE;
    forget_frames(frames);
}

static Role role_of(const char *function)
{
    static const struct {
        const char *prefix;
        Role role;
    } roles[] = {
        {"asm_sysvec_", ROLE_INTERRUPT},      {"asm_common_interrupt", ROLE_INTERRUPT},
        {"el1h_64_irq", ROLE_INTERRUPT},      {"handle_softirqs", ROLE_INTERRUPT},
        {"__do_softirq", ROLE_INTERRUPT},     {"do_init_module", ROLE_LOADS_MODULE},
        {"do_one_initcall", ROLE_CALLS_INIT}, {"perf_event_init_task", ROLE_TRACING},
    };

    for (guint i = 0; i < G_N_ELEMENTS(roles); i++)
        if (g_str_has_prefix(function, roles[i].prefix))
            return roles[i].role;
    return ROLE_PLAIN;
}

/* A call can be a function's last instruction, so the byte before the return address counts. */
static const char *function_at(const Code *code, guint64 address)
{
    return code->image ? tm_kernel_image_function(code->image, address - 1) : NULL;
}

static Frame *find_frame(TmKernelFrames *frames, guint64 address)
{
    guint32 id = tm_int_map_get(&frames->frame_ids, address);
    Frame frame = {.code = TM_NONE, .location = TM_NONE};
    guint64 nearest = 0;

    if (id != TM_NONE)
        return &frames->frames.data[id];
    for (guint32 i = 0; i < frames->codes.len; i++) {
        const TmKernelImage *image = frames->codes.data[i].image;
        if (frames->codes.data[i].loaded && image && address > image->start &&
            address <= image->end && image->start >= nearest) {
            nearest = image->start;
            frame.code = i;
        }
    }
    if (frame.code != TM_NONE)
        frame.function = function_at(&frames->codes.data[frame.code], address);
    if (frame.code == KERNEL && frame.function) {
        frame.role = role_of(frame.function);
        frame.subsystem = tm_kernel_subsystem(frame.function);
    }
    tm_int_map_put(&frames->frame_ids, address, frames->frames.len);
    tm_vector_push(&frames->frames, frame);
    return &frames->frames.data[frames->frames.len - 1];
}

static guint32 write_module(TmKernelFrames *frames, guint32 id)
{
    Code *code = &frames->codes.data[id];

    if (code->in_trace != TM_NONE)
        return code->in_trace;

    /* A module that is loaded again may have been rebuilt, so each loading is its own. */
    g_autofree char *identity = g_strdup_printf("load-%u", id);
    code->in_trace =
        tm_native_writer_module(frames->writer, TM_MODULE_OTHER, code->name, NULL, identity);
    if (code->image) {
        g_autofree char *range = g_strdup_printf("%s 0x%" PRIx64 "-0x%" PRIx64, code->name,
                                                 code->image->start, code->image->end);
        tm_native_writer_fact(frames->writer, "Kernel code", range);
    }
    return code->in_trace;
}

static guint32 write_location(TmKernelFrames *frames, const Frame *frame, guint64 address)
{
    TmStacks *stacks = tm_native_writer_stacks(frames->writer);
    gsize n_known = stacks->locations.len;
    guint32 module = TM_UNKNOWN_MODULE;

    if (frame->code != TM_NONE) {
        const TmKernelImage *image = frames->codes.data[frame->code].image;
        module = write_module(frames, frame->code);
        if (image && address > image->start && address <= image->end)
            address -= image->start;
    }

    guint32 location = tm_stacks_location(stacks, module, address);
    if (location == n_known && frame->function)
        tm_native_writer_function(frames->writer, location, frame->function);
    return location;
}

static Frame start_up_frame(TmKernelFrames *frames, guint32 code, guint64 address,
                            gboolean is_entry)
{
    Frame frame = {code, function_at(&frames->codes.data[code], address)};

    /* The name that the kernel knows every module's entry by. */
    if (!frame.function && is_entry)
        frame.function = "init_module";
    frame.location = write_location(frames, &frame, address);
    return frame;
}

/* The owner is the innermost module, or else the innermost subsystem. */
static TmKernelCaller describe_chain(TmKernelFrames *frames, guint32 chain, guint32 loaded)
{
    TmStacks *stacks = tm_native_writer_stacks(frames->writer);
    TmKernelCaller caller = {TM_NO_STACK};
    const char *module = NULL;
    const char *subsystem = NULL;
    gboolean starting = FALSE;
    Role outer_role = ROLE_PLAIN;
    gsize depth;
    const guint64 *addresses = tm_kernel_events_get_chain(frames->events, chain, &depth);

    while (depth--) {
        Frame *known = find_frame(frames, addresses[depth]);
        Frame frame;

        if (starting && known->code == TM_NONE) {
            frame = start_up_frame(frames, loaded, addresses[depth], outer_role == ROLE_CALLS_INIT);
        } else {
            if (known->location == TM_NONE)
                known->location = write_location(frames, known, addresses[depth]);
            frame = *known;
        }
        if (frame.role == ROLE_INTERRUPT) {
            module = subsystem = NULL;
            starting = FALSE;
        }
        starting |= frame.role == ROLE_LOADS_MODULE && loaded != TM_NONE;
        /* An entry that ends in a tail call leaves no frame of its own. */
        if (starting && frame.role == ROLE_CALLS_INIT)
            module = frames->codes.data[loaded].name;
        if (frame.code != KERNEL && frame.code != TM_NONE)
            module = frames->codes.data[frame.code].name;
        if (frame.subsystem)
            subsystem = frame.subsystem;
        outer_role = frame.role;
        caller.is_tracing |= frame.role == ROLE_TRACING;
        caller.function = frame.function;
        caller.stack = tm_stacks_node(stacks, caller.stack, frame.location);
    }
    caller.owner = module ? module : subsystem ? subsystem : "kernel";
    return caller;
}

const TmKernelCaller *tm_kernel_frames_caller(TmKernelFrames *frames, guint32 chain, guint32 thread)
{
    guint32 loaded = tm_int_map_get(&frames->loading, thread);
    guint64 key = (guint64)loaded << 32 | chain;
    guint32 id = tm_int_map_get(&frames->caller_ids, key);

    if (id == TM_NONE) {
        TmKernelCaller caller = describe_chain(frames, chain, loaded);
        id = frames->callers.len;
        tm_int_map_put(&frames->caller_ids, key, id);
        tm_vector_push(&frames->callers, caller);
    }
    return &frames->callers.data[id];
}
