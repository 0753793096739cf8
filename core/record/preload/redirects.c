/* Calls that reach an allocator past the preloaded malloc: to its own interface, such as mallocx(),
 * from a library loaded with RTLD_DEEPBIND, or through dlsym() on its handle.
 *
 * Defining those functions here would make programs believe that the allocator is present. So the
 * allocator's own symbols are pointed at thunks, and so is whatever was bound to them already. */
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdckdint.h>

#include "record/preload/allocator-functions.h"
#include "record/preload/heap-records.h"
#include "record/preload/x86-64-thunks.h"

typedef uintptr_t (*AnyFunction)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

typedef struct {
    AnyFunction real;
    TmAllocatorFunction function;
    TmSpan library;
} Redirect;

static Redirect redirects[TM_N_THUNKS];
static uint32_t n_redirects;
static void *real_dlopen;
static void *real_dlmopen;

TM_DEFINE_THUNKS(tm_redirected_call);

static size_t size_asked(const TmAllocatorFunction *function, const uintptr_t *arguments)
{
    size_t size = function->size ? arguments[function->size - 1] : 0;

    if (function->count && ckd_mul(&size, size, arguments[function->count - 1]))
        return SIZE_MAX;
    return function->kind == TM_CALL_ALLOCATE_PAGES ? tm_whole_pages(size) : size;
}

static uintptr_t call_real(const Redirect *redirect, const uintptr_t *a)
{
    uintptr_t result;

    /* An exception would leave the thread marked as inside the allocator. */
    if (redirect->function.throws)
        return redirect->real(a[0], a[1], a[2], a[3], a[4], a[5]);
    TM_CALL_ALLOCATOR(result = redirect->real(a[0], a[1], a[2], a[3], a[4], a[5]));
    return result;
}

static void record_allocation(const void *block, size_t size, const TmRegisters *caller)
{
    if (block)
        tm_record_block(TM_RECORD_ALLOCATE, block, size, caller);
}

static uintptr_t call_recorded(const Redirect *redirect, const uintptr_t *arguments,
                               const TmRegisters *caller)
{
    const TmAllocatorFunction *function = &redirect->function;
    uintptr_t old = function->block ? arguments[function->block - 1] : 0;
    size_t size = size_asked(function, arguments);

    if (old && function->kind != TM_CALL_ALLOCATE_INTO)
        tm_record_address(function->kind == TM_CALL_FREE ? TM_RECORD_FREE : TM_RECORD_REALLOC_BEGIN,
                          old);

    uintptr_t result = call_real(redirect, arguments);
    const void *block = (const void *)result;
    switch (function->kind) {
    case TM_CALL_ALLOCATE:
    case TM_CALL_ALLOCATE_PAGES:
        record_allocation(block, size, caller);
        break;
    case TM_CALL_ALLOCATE_INTO:
        record_allocation((int)result == 0 && old ? *(void **)old : NULL, size, caller);
        break;
    case TM_CALL_COPY_STRING:
        record_allocation(block, block ? strlen(block) + 1 : 0, caller);
        break;
    case TM_CALL_REALLOCATE:
    case TM_CALL_REALLOCATE_OR_FREE:
        tm_record_reallocation(old, block, !size || function->kind == TM_CALL_REALLOCATE_OR_FREE,
                               size, caller);
        break;
    case TM_CALL_EXPAND:
        tm_record_reallocation(old, block, false, size, caller);
        break;
    case TM_CALL_RESIZE:
        /* It returns the usable size, having tried for up to arguments[2] more than was asked. */
        tm_record_reallocation(old, result < size ? NULL : (void *)old, false,
                               result - size < arguments[2] ? result : size + arguments[2], caller);
        break;
    case TM_CALL_DESTROY_HEAP:
        tm_process_problem(TM_PROBLEM_DESTROYED_HEAP, NULL);
        break;
    default:
        break;
    }
    return result;
}

uintptr_t tm_redirected_call(uint32_t number, const uintptr_t *arguments, const uintptr_t *frame)
{
    const Redirect *redirect = &redirects[number];
    TmRegisters caller = tm_registers_above(frame);

    /* One function of an allocator may call another, or jump to it. */
    if (tm_span_holds(redirect->library, caller.ip) || tm_span_holds(tm_own_span, caller.ip) ||
        tm_thread.in_allocator || !tm_recorder.heap)
        return call_real(redirect, arguments);
    return call_recorded(redirect, arguments, &caller);
}

/* A TmRebindFunc. Several names often stand for one function. */
static uintptr_t thunk_for(const char *name, uintptr_t real)
{
    for (uint32_t i = 0; i < n_redirects; i++)
        if ((uintptr_t)redirects[i].real == real)
            return tm_thunk(i);
    return 0;
}

static bool redirect_function(const struct link_map *library, const TmAllocatorFunction *function)
{
    ElfW(Sym) *symbol = tm_find_symbol(library, function->name);

    if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
        return true;

    uintptr_t real = library->l_addr + symbol->st_value;
    if (!thunk_for(function->name, real) && n_redirects < TM_N_THUNKS)
        redirects[n_redirects++] =
            (Redirect){(AnyFunction)real, *function, tm_module_span((void *)real)};

    uintptr_t thunk = thunk_for(function->name, real);
    return thunk && tm_module_write(library, &symbol->st_value, thunk - library->l_addr);
}

static bool redirect_functions(const struct link_map *library, const TmAllocatorFunction *function)
{
    while (function->name && redirect_function(library, function))
        function++;
    return !function->name;
}

static bool redirect_allocator(const struct link_map *library)
{
    bool succeeded = redirect_functions(library, tm_standard_functions) &&
                     redirect_functions(library, tm_special_functions);

    for (const char *const *name = tm_operator_names; *name && succeeded; name++)
        succeeded = redirect_function(
            library, strncmp(*name, "_Zn", 3) == 0
                         ? &(TmAllocatorFunction){*name, TM_CALL_ALLOCATE, .size = 1, .throws = 1}
                         : &(TmAllocatorFunction){*name, TM_CALL_FREE, .block = 1});
    return succeeded;
}

/* By name, since a library that only embeds an allocator calls it where no thunk can see. */
static bool is_allocator(const struct link_map *map)
{
    return strstr(map->l_name, "libjemalloc") || strstr(map->l_name, "libtcmalloc") ||
           strstr(map->l_name, "libmimalloc");
}

static bool is_redirected(const struct link_map *map)
{
    for (uint32_t i = 0; i < n_redirects; i++)
        if (tm_span_holds(redirects[i].library, (uintptr_t)map->l_ld))
            return true;
    return false;
}

bool tm_is_unseen_allocator(const struct link_map *map)
{
    return tm_recorder.heap && is_allocator(map) && !is_redirected(map);
}

/* Not by dlsym(), which would clear the error that dlerror() holds. */
void tm_find_openers(void)
{
    real_dlmopen = tm_find_next("dlmopen");
    real_dlopen = tm_find_next("dlopen");
}

void tm_redirects_start(void)
{
    const struct link_map *own = tm_module_at(&tm_recorder);
    const struct link_map *map = own;
    bool succeeded = true;

    while (map->l_prev)
        map = map->l_prev;
    for (const struct link_map *library = own; library; library = library->l_next)
        if (is_allocator(library))
            succeeded &= redirect_allocator(library);
    for (; map && n_redirects; map = map->l_next)
        if (map != own && !is_redirected(map))
            succeeded &= tm_module_rebind(map, thunk_for);
    if (!succeeded)
        tm_process_problem(TM_PROBLEM_UNREDIRECTED, NULL);
}

static void prepare_for_plugins(void)
{
    bool succeeded = tm_new_hooks_withdraw();

    if (tm_recorder.heap)
        succeeded &=
            redirect_functions(tm_module_at(gnu_get_libc_version()), tm_standard_functions);
    if (!succeeded)
        tm_process_problem(TM_PROBLEM_UNREDIRECTED, NULL);
}

/* The loader searches for a library by who asks, so these hooks jump to the real function. */
TM_DEFINE_JUMPING_HOOK(dlopen, tm_before_dlopen);
TM_DEFINE_JUMPING_HOOK(dlmopen, tm_before_dlmopen);

/* Only a program that opens libraries can get past the hooks to libc, so others do not pay. */
static void prepare_to_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (!real_dlopen)
        tm_find_openers();
    pthread_once(&once, prepare_for_plugins);
}

void *tm_before_dlopen(uintptr_t path)
{
    prepare_to_open();
    return real_dlopen;
}

void *tm_before_dlmopen(uintptr_t namespace)
{
    prepare_to_open();
    if ((Lmid_t)namespace != LM_ID_BASE)
        tm_process_problem(TM_PROBLEM_NAMESPACE, NULL);
    return real_dlmopen;
}
