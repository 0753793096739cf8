/* Operators new and delete, and custom heaps. */
#include <cstdint>
#include <new>
#include <vector>

#include <VSCustomNativeHeapEtwProvider.h>

#include "scenario.h"

#ifdef OWN_OPERATORS
/* Blocks that only this delete can free. */
FRAME void *operator new(size_t size)
{
    char *block = static_cast<char *>(malloc(size + 16));
    if (!block)
        throw std::bad_alloc();
    return block + 16;
}

FRAME void operator delete(void *block) noexcept
{
    if (block)
        free(static_cast<char *>(block) - 16);
}

FRAME void operator delete(void *block, size_t) noexcept
{
    operator delete(block);
}
#endif

template <size_t Size> struct Bytes {
    char bytes[Size];
};

struct alignas(256) Aligned {
    char bytes[7168];
};

template <typename T> static T *kept(T *object)
{
    return static_cast<T *>(keep(object));
}

/* NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): these leak on purpose. */
static FRAME void operators(const char *)
{
    delete kept(new Bytes<7001>);
    delete[] kept(new char[7002]);
    delete kept(new (std::nothrow) Bytes<7003>);
    keep(new (std::nothrow) char[7004]);

    Aligned *aligned = kept(new Aligned);
    CHECK(reinterpret_cast<uintptr_t>(aligned) % alignof(Aligned) == 0);
    delete aligned;
    keep(nullptr);
}

static FRAME void out_of_memory(const char *)
{
    static volatile size_t too_much = SIZE_MAX / 4;

    std::set_new_handler([] {
        puts("handler");
        std::set_new_handler(nullptr);
    });
    try {
        keep(new char[too_much]);
    } catch (const std::bad_alloc &) {
        puts("caught");
    }
    CHECK(!keep(new (std::nothrow) char[too_much]));
    keep(new char[7005]);
}
/* NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks) */

/* Each frame allocates on the way in, and frees as the exception passes. */
static FRAME void throw_from(int depth)
{
    std::vector<char> held(7006);

    keep(held.data());
    if (depth == 1)
        throw Bytes<7007>();
    throw_from(depth - 1);
}

static void exceptions(const char *)
{
    for (int i = 0; i < 100; i++) {
        try {
            throw_from(5);
        } catch (const Bytes<7007> &) {
            putchar('.');
        }
    }
}

namespace game
{
struct Sprite {
    double x, y;
};
} // namespace game

static FRAME void custom_heaps(const char *)
{
    static game::Sprite memory[64];

    tidemark_mark("level \"1\"");
    {
        tidemark::Heap sprites("Sprites");
        sprites.allocate_objects(&memory[0], 3);
        sprites.allocate(&memory[3], 11);
        sprites.reallocate(&memory[4], 12, &memory[3]);
        sprites.deallocate(&memory[4]);
    }
    tidemark_snapshot("loaded");

    TidemarkHeap *numbers = tidemark_heap_open("Numbers");
    TIDEMARK_HEAP_ALLOCATE(numbers, memory, unsigned int, 5);

    VSHeapTrackerHandle handle = OpenHeapTracker("Windows");
    CHECK(handle != INVALID_VSHEAPTRACK_HANDLE_VALUE);
    CHECK(VSHeapTrackerAllocateEvent(handle, memory, 21) == 0);
    VSHeapTrackerReallocateEvent(handle, memory, 22, memory);
    VSHeapTrackerDeallocateEvent(handle, memory);
    VSHeapTrackerAllocateEvent(handle, memory, 23);
    CloseHeapTracker(handle);
}

int main(int argc, char **argv)
{
    static const Scenario scenarios[] = {{"operators", operators},
                                         {"out-of-memory", out_of_memory},
                                         {"exceptions", exceptions},
                                         {"custom-heaps", custom_heaps},
                                         {nullptr}};

    return run_scenario(scenarios, argc, argv);
}
