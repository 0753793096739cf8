/* C++'s operators new and delete, which jemalloc, tcmalloc and mimalloc define without malloc.
 *
 * The standard library's and those allocators' operators all mean malloc and free, and are carried
 * out so. Only a failed new goes on to the real one, which runs the handler and throws. Where the
 * program has operators of its own, the standard library's may call them, so calls to those go on;
 * what they take from malloc is seen. */
#include <dlfcn.h>
#include <stdlib.h>

#include "record/preload/preload.h"

/* The mangled name, and whether the second argument is an alignment. */
#define EACH_NEW(X)                                                                                \
    X(_Znwm, false)                                                                                \
    X(_Znam, false)                                                                                \
    X(_ZnwmRKSt9nothrow_t, false)                                                                  \
    X(_ZnamRKSt9nothrow_t, false)                                                                  \
    X(_ZnwmSt11align_val_t, true)                                                                  \
    X(_ZnamSt11align_val_t, true)                                                                  \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, true)                                                    \
    X(_ZnamSt11align_val_tRKSt9nothrow_t, true)

#define EACH_DELETE(X)                                                                             \
    X(_ZdlPv)                                                                                      \
    X(_ZdaPv)                                                                                      \
    X(_ZdlPvm)                                                                                     \
    X(_ZdaPvm)                                                                                     \
    X(_ZdlPvRKSt9nothrow_t)                                                                        \
    X(_ZdaPvRKSt9nothrow_t)                                                                        \
    X(_ZdlPvSt11align_val_t)                                                                       \
    X(_ZdaPvSt11align_val_t)                                                                       \
    X(_ZdlPvmSt11align_val_t)                                                                      \
    X(_ZdaPvmSt11align_val_t)                                                                      \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t)                                                         \
    X(_ZdaPvSt11align_val_tRKSt9nothrow_t)

/* Every operator takes at most three words, so one type serves to pass any of them on. */
typedef void *(*Operator)(uintptr_t, uintptr_t, uintptr_t);

#define NAME(name, ...) #name,
#define NUMBER(name, ...) NUMBER##name,

const char *const tm_operator_names[] = {EACH_NEW(NAME) EACH_DELETE(NAME) NULL};
enum {
    EACH_NEW(NUMBER) EACH_DELETE(NUMBER) N_OPERATORS
};

static _Atomic(Operator) real[N_OPERATORS];
static bool means_malloc[N_OPERATORS];

static bool is_standard(const void *function)
{
    const struct link_map *map = tm_module_at(function);

    if (!function || tm_span_holds(tm_allocator_span, (uintptr_t)function))
        return true;
    return map && (strstr(map->l_name, "/libstdc++.so") || strstr(map->l_name, "/libc++"));
}

void tm_new_hooks_start(void)
{
    bool standard = true;

    /* A C program has no operators, or gets them later with a plugin. */
    for (unsigned i = 0; i < N_OPERATORS; i++) {
        real[i] = i == 0 || real[0] ? (Operator)tm_find_next(tm_operator_names[i]) : NULL;
        standard = standard && is_standard(real[i]) && !tm_is_overridden(tm_operator_names[i]);
    }
    for (unsigned i = 0; i < N_OPERATORS; i++)
        means_malloc[i] = standard || tm_span_holds(tm_allocator_span, (uintptr_t)real[i]);
}

bool tm_new_hooks_withdraw(void)
{
    const struct link_map *own = tm_module_at(&tm_recorder);
    bool succeeded = true;

    /* The loader passes over a symbol whose value is 0. */
    for (unsigned i = 0; i < N_OPERATORS; i++)
        if (!real[i])
            succeeded &=
                tm_module_write(own, &tm_find_symbol(own, tm_operator_names[i])->st_value, 0);
    return succeeded;
}

/* What libc loads by itself, such as a name service in C++, is bound to these hooks. Its standard
 * library lies outside the scope that RTLD_NEXT searches. */
static Operator find_real(unsigned number)
{
    static const char *const libraries[] = {"libstdc++.so.6", "libc++.so.1"};

    for (unsigned i = 0; i < sizeof libraries / sizeof *libraries && !real[number]; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        if (library)
            real[number] = (Operator)dlsym(library, tm_operator_names[number]);
    }
    return real[number];
}

static void *fail(unsigned number)
{
    if (!strstr(tm_operator_names[number], "nothrow"))
        abort();
    return NULL;
}

#define DEFINE_NEW(name, aligned)                                                                  \
    TM_EXPORT void *name(size_t size, uintptr_t second, uintptr_t third);                          \
    void *name(size_t size, uintptr_t second, uintptr_t third)                                     \
    {                                                                                              \
        if (likely(means_malloc[NUMBER##name]) || !find_real(NUMBER##name)) {                      \
            TmRegisters caller = TM_CALLER();                                                      \
            void *block = tm_heap_allocate(size, (aligned) ? second : 0, &caller);                 \
            if (likely(block))                                                                     \
                return block;                                                                      \
        }                                                                                          \
        Operator next = find_real(NUMBER##name);                                                   \
        return next ? next(size, second, third) : fail(NUMBER##name);                              \
    }

#define DEFINE_DELETE(name)                                                                        \
    TM_EXPORT void name(void *block, uintptr_t second, uintptr_t third);                           \
    void name(void *block, uintptr_t second, uintptr_t third)                                      \
    {                                                                                              \
        Operator next = likely(means_malloc[NUMBER##name]) ? NULL : find_real(NUMBER##name);       \
        if (next)                                                                                  \
            next((uintptr_t)block, second, third);                                                 \
        else                                                                                       \
            tm_heap_free(block);                                                                   \
    }

EACH_NEW(DEFINE_NEW)
EACH_DELETE(DEFINE_DELETE)
