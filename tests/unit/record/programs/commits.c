/* Mappings. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "scenario.h"

#define MB (1L << 20)
#define READ_WRITE (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

static FRAME void big_malloc(void)
{
    free(keep(realloc(keep(malloc(10 * MB)), 20 * MB)));
}

static FRAME void reserve_then_commit(void)
{
    char *memory = mmap(NULL, 64 * MB, PROT_NONE, ANONYMOUS, -1, 0);

    CHECK(mprotect(memory, 3 * MB, READ_WRITE) == 0);
    CHECK(mprotect(memory, 3 * MB, READ_WRITE) == 0);
    CHECK(madvise(memory, 3 * MB, MADV_DONTNEED) == 0);
    CHECK(mprotect(memory + MB, MB, PROT_READ) == 0);
    CHECK(munmap(memory + 1, MB) == -1 && errno == EINVAL);
}

static FRAME void not_commits(void)
{
    void *file = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, open("/proc/self/exe", O_RDONLY), 0);

    CHECK(mprotect(file, 4096, READ_WRITE) == 0);
    CHECK(mmap(NULL, MB, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    /* NOLINTNEXTLINE(clang-analyzer-unix.StdCLibraryFunctions): it is meant to fail. */
    CHECK(mmap(NULL, 0, READ_WRITE, ANONYMOUS, -1, 0) == MAP_FAILED && errno == EINVAL);
}

static FRAME void remap(void)
{
    void *memory = mmap(NULL, 5 * MB, READ_WRITE, ANONYMOUS, -1, 0);

    CHECK(mremap(memory, 5 * MB, 1L << 60, 0) == MAP_FAILED);
    CHECK(mremap(memory, 5 * MB, 7 * MB, MREMAP_MAYMOVE) != MAP_FAILED);
}

static FRAME void move_break(void)
{
    char *start = sbrk(2 * MB);

    CHECK(sbrk(0) == start + 2 * MB && brk(start + MB) == 0);
}

static FRAME void through_syscall(void)
{
    CHECK(syscall(SYS_mmap, NULL, 1L, (long)READ_WRITE, (long)ANONYMOUS, -1L, 0L) != -1);
}

static FRAME void with_protection_key(void)
{
    char *memory = mmap(NULL, 2 * MB, PROT_NONE, ANONYMOUS, -1, 0);
    int key = pkey_alloc(0, 0); /* -1, which stands for no key, where the processor has none */

    CHECK(pkey_mprotect(memory, 2 * MB, READ_WRITE, key) == 0);
    CHECK(syscall(SYS_pkey_mprotect, memory, MB, (long)PROT_NONE, (long)key) == 0);
    CHECK(pkey_mprotect(memory, MB, READ_WRITE, 1000) == -1 && errno == EINVAL);
}

static FRAME void *fill_arena(void *unused)
{
    for (int i = 0; i < 100; i++)
        keep(malloc(50000));
    return NULL;
}

static void meanings(const char *unused)
{
    /* Sets the main arena up here, rather than under big_malloc(). */
    free(keep(malloc(1)));
    big_malloc();
    reserve_then_commit();
    not_commits();
    remap();
    move_break();
    through_syscall();
    with_protection_key();
    run_threads(1, fill_arena, NULL);
}

static FRAME void *map_and_move(void *unused)
{
    for (int i = 0; i < 2000; i++) {
        void *memory = mmap(NULL, 4096, READ_WRITE, ANONYMOUS, -1, 0);
        CHECK(munmap(mremap(memory, 4096, 3 * 4096L, MREMAP_MAYMOVE), 3 * 4096L) == 0);
    }
    return NULL;
}

static void racing_threads(const char *unused)
{
    run_threads(8, map_and_move, NULL);
}

int main(int argc, char **argv)
{
    static const Scenario scenarios[] = {
        {"meanings", meanings}, {"racing-threads", racing_threads}, {NULL}};

    return run_scenario(scenarios, argc, argv);
}
