#include "record/preload/allocator-functions.h"

const TmAllocatorFunction tm_standard_functions[] = {
    {"malloc", TM_CALL_ALLOCATE, .size = 1},
    {"calloc", TM_CALL_ALLOCATE, .count = 1, .size = 2},
    {"aligned_alloc", TM_CALL_ALLOCATE, .size = 2},
    {"memalign", TM_CALL_ALLOCATE, .size = 2},
    {"valloc", TM_CALL_ALLOCATE, .size = 1},
    {"pvalloc", TM_CALL_ALLOCATE_PAGES, .size = 1},
    {"posix_memalign", TM_CALL_ALLOCATE_INTO, .block = 1, .size = 3},
    {"realloc", TM_CALL_REALLOCATE, .block = 1, .size = 2},
    {"free", TM_CALL_FREE, .block = 1},
    {},
};

#define ALLOCATE(name, ...) {name, TM_CALL_ALLOCATE, __VA_ARGS__},
#define NEW(name, ...) {name, TM_CALL_ALLOCATE, .throws = true, __VA_ARGS__},
#define REALLOCATE(name, ...) {name, TM_CALL_REALLOCATE, .block = 1, __VA_ARGS__},
#define FREE(name) {name, TM_CALL_FREE, .block = 1},

/* Most of mimalloc's functions have a twin that takes a heap first, and many have aligned forms. */
#define MI(name, kind, block, count, size)                                                         \
    {"mi_" name, TM_CALL_##kind, block, size, count},                                              \
        {"mi_heap_" name, TM_CALL_##kind, (block) + !!(block), (size) + !!(size),                  \
         (count) + !!(count)},
#define MI_ALIGNED(name, ...)                                                                      \
    MI(name, __VA_ARGS__) MI(name "_aligned", __VA_ARGS__) MI(name "_aligned_at", __VA_ARGS__)

/* clang-format off */
const TmAllocatorFunction tm_special_functions[] = {
    /* jemalloc */
    ALLOCATE("mallocx", .size = 1)
    REALLOCATE("rallocx", .size = 2)
    {"xallocx", TM_CALL_RESIZE, .block = 1, .size = 2},
    FREE("dallocx") FREE("sdallocx") FREE("free_sized") FREE("free_aligned_sized")

    /* tcmalloc */
    ALLOCATE("tc_malloc", .size = 1)
    ALLOCATE("tc_malloc_skip_new_handler", .size = 1)
    ALLOCATE("tc_calloc", .count = 1, .size = 2)
    ALLOCATE("tc_memalign", .size = 2)
    ALLOCATE("tc_valloc", .size = 1)
    {"tc_pvalloc", TM_CALL_ALLOCATE_PAGES, .size = 1},
    {"tc_posix_memalign", TM_CALL_ALLOCATE_INTO, .block = 1, .size = 3},
    REALLOCATE("tc_realloc", .size = 2)
    FREE("tc_free") FREE("tc_free_sized") FREE("tc_cfree") FREE("cfree")
#define TC_OPERATORS(form)                                                                         \
    NEW("tc_new" form, .size = 1) NEW("tc_newarray" form, .size = 1)                               \
    FREE("tc_delete" form) FREE("tc_deletearray" form)
    TC_OPERATORS("") TC_OPERATORS("_nothrow")
    TC_OPERATORS("_aligned") TC_OPERATORS("_aligned_nothrow")
    FREE("tc_delete_sized") FREE("tc_delete_sized_aligned")
    FREE("tc_deletearray_sized") FREE("tc_deletearray_sized_aligned")

    /* mimalloc: the block, count and size */
    MI_ALIGNED("malloc", ALLOCATE, 0, 0, 1)
    MI_ALIGNED("zalloc", ALLOCATE, 0, 0, 1)
    MI_ALIGNED("calloc", ALLOCATE, 0, 1, 2)
    MI_ALIGNED("realloc", REALLOCATE, 1, 0, 2)
    MI_ALIGNED("rezalloc", REALLOCATE, 1, 0, 2)
    MI_ALIGNED("recalloc", REALLOCATE, 1, 2, 3)
    MI("malloc_small", ALLOCATE, 0, 0, 1)
    MI("zalloc_small", ALLOCATE, 0, 0, 1)
    MI("mallocn", ALLOCATE, 0, 1, 2)
    MI("reallocn", REALLOCATE, 1, 2, 3)
    MI("reallocf", REALLOCATE_OR_FREE, 1, 0, 2)
    MI("strdup", COPY_STRING, 0, 0, 0)
    MI("strndup", COPY_STRING, 0, 0, 0)
    ALLOCATE("mi_memalign", .size = 2)
    ALLOCATE("mi_aligned_alloc", .size = 2)
    ALLOCATE("mi_valloc", .size = 1)
    {"mi_pvalloc", TM_CALL_ALLOCATE_PAGES, .size = 1},
    {"mi_posix_memalign", TM_CALL_ALLOCATE_INTO, .block = 1, .size = 3},
    REALLOCATE("mi_reallocarray", .count = 2, .size = 3)
    {"reallocf", TM_CALL_REALLOCATE_OR_FREE, .block = 1, .size = 2},
    {"mi_expand", TM_CALL_EXPAND, .block = 1, .size = 2},
    NEW("mi_new", .size = 1) NEW("mi_new_nothrow", .size = 1)
    NEW("mi_new_aligned", .size = 1) NEW("mi_new_aligned_nothrow", .size = 1)
    NEW("mi_new_n", .count = 1, .size = 2)
    NEW("mi_heap_alloc_new", .size = 2) NEW("mi_heap_alloc_new_n", .count = 2, .size = 3)
    REALLOCATE("mi_new_realloc", .size = 2, .throws = true)
    REALLOCATE("mi_new_reallocn", .count = 2, .size = 3, .throws = true)
    FREE("mi_free") FREE("mi_free_size") FREE("mi_free_aligned") FREE("mi_free_size_aligned")
    FREE("mi_cfree")
    /* It may end by jumping to mi_free() with a block of its own. */
    {"mi_heap_delete", TM_CALL_OTHER},
    {"mi_heap_destroy", TM_CALL_DESTROY_HEAP},
    {},
};
/* clang-format on */
