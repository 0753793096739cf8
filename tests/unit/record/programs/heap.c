/* The malloc family, threads, and stacks that are hard to unwind. */
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#include "scenario.h"

static volatile size_t too_much = SIZE_MAX / 2;

static FRAME void family(const char *unused)
{
    void *aligned = NULL;

    keep(malloc(1001));
    free(keep(calloc(2, 501)));
    keep(realloc(keep(malloc(1003)), 100004));
    CHECK(posix_memalign(&aligned, 64, 1005) == 0);
    keep(aligned_alloc(64, 1024));
    keep(memalign(64, 1007));
    keep(valloc(1008));
    keep(pvalloc(1011));
    keep(reallocarray(keep(NULL), 1, 1009));

    void *survivor = keep(malloc(1010));
    errno = 0;
    CHECK(!keep(realloc(keep(survivor), too_much)));
    CHECK(!keep(malloc(too_much)) && !keep(reallocarray(NULL, too_much, 4)) && errno == ENOMEM);
    free(keep(NULL));
}

static FRAME void keeps_errno(const char *unused)
{
    for (int i = 0; i < 100000; i++) {
        errno = EDOM;
        free(keep(realloc(keep(malloc(10)), 20)));
        munmap(mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
        CHECK(errno == EDOM);
    }
    CHECK(!dlerror());
}

static _Atomic(void *) mailboxes[16];

/* Threads free and resize each other's blocks, so addresses pass between them all the time. */
static FRAME void *trade(void *unused)
{
    for (int i = 0; i < 20000; i++) {
        void *block = atomic_exchange(&mailboxes[i % 16], keep(malloc(2001)));
        free(keep(realloc(block, 4002)));
    }
    return NULL;
}

static void trading_threads(const char *unused)
{
    mallopt(M_ARENA_MAX, 1);
    run_threads(8, trade, NULL);
    for (int i = 0; i < 16; i++)
        free(mailboxes[i]);
}

static FRAME void *leak_once(void *unused)
{
    return keep(malloc(3001));
}

/* More threads in all than the recorder has streams. */
static void thread_churn(const char *unused)
{
    for (int i = 0; i < 4000; i++)
        run_threads(4, leak_once, NULL);
}

static volatile sig_atomic_t n_signals;

static FRAME void handler(int number)
{
    /* From the thread's cache, which is the most that glibc allows in a handler. */
    free(keep(malloc(401)));
    n_signals++;
}

static void start_timer(void (*on_signal)(int), long microseconds)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};

    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static FRAME void signals(const char *unused)
{
    long n_loops = 0;

    free(keep(malloc(401)));
    free(keep(malloc(101)));
    start_timer(handler, 100);
    for (; n_signals < 2000; n_loops++)
        free(keep(malloc(101)));
    start_timer(SIG_IGN, 0);
    printf("%d %ld\n", n_signals + 1, n_loops + 1);
}

static sigjmp_buf escape;

static void jump_out(int number)
{
    siglongjmp(escape, 1);
}

/* The jumps leave the recorder in the middle of its work. */
static FRAME void jumps(const char *unused)
{
    static volatile int n_jumps;

    free(keep(malloc(101)));
    if (!sigsetjmp(escape, 1))
        start_timer(jump_out, 200);
    if (n_jumps++ < 500)
        for (;;)
            munmap((void *)0x10000, 4096);
    start_timer(SIG_IGN, 0);
    for (int i = 0; i < 100; i++)
        keep(malloc(3002));
}

static FRAME void recurse(long depth)
{
    if (depth > 1)
        recurse(depth - 1);
    else
        keep(malloc(3003));
    keep(NULL);
}

static void deep(const char *depth)
{
    recurse(strtol(depth, NULL, 10));
    recurse(3);
}

static FRAME void leaf(size_t size)
{
    keep(malloc(size));
}

static FRAME void with_alloca(size_t padding, size_t size)
{
    keep(alloca(padding));
    leaf(size);
    keep(NULL);
}

static FRAME void realigned(size_t padding)
{
    alignas(128) char aligned[128];

    keep(aligned);
    keep(alloca(padding));
    leaf(3006);
    keep(NULL);
}

static FRAME void detour(size_t padding)
{
    with_alloca(padding, 3005);
    keep(NULL);
}

/* At some padding both paths put leaf() at one address, above the other path's stale frames. */
static FRAME void odd_frames(const char *unused)
{
    for (size_t padding = 16; padding < 512; padding += 16) {
        detour(256);
        with_alloca(padding, 3004);
        realigned(padding);
    }
    keep(NULL);
}

static FRAME void by_left(void)
{
    leaf(3010);
    keep(NULL);
}

static FRAME void by_right(void)
{
    leaf(3011);
    keep(NULL);
}

/* Stacks that differ in one word, often enough for the recorder to remember them. */
static FRAME void look_alikes(const char *unused)
{
    unsigned seed = 1;

    for (int i = 0; i < 2000; i++) {
        int choice = rand_r(&seed) % 64;
        if (choice < 8)
            (choice % 2 ? by_left : by_right)();
        else if (choice % 2)
            detour(16 * (size_t)(choice / 8));
        else
            with_alloca(16 * (size_t)(choice / 8), 3004);
    }
    keep(NULL);
}

static ucontext_t scheduler;
static ucontext_t coroutines[3];

static FRAME void coroutine(int index)
{
    for (;;) {
        leaf(3007);
        swapcontext(&coroutines[index], &scheduler);
    }
}

static void own_stacks(const char *unused)
{
    const size_t size = 16384;

    for (int round = 0; round < 50; round++) {
        char *stacks = mmap(NULL, 3 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
        for (volatile int i = 0; i < 3; i++) {
            getcontext(&coroutines[i]);
            coroutines[i].uc_stack = (stack_t){stacks + i * size, 0, size};
            makecontext(&coroutines[i], (void (*)(void))coroutine, 1, i);
        }
        for (int i = 0; i < 12; i++)
            swapcontext(&scheduler, &coroutines[i % 3]);
        munmap(stacks, 3 * size);
    }
}

/* Its unwind table says that the caller's frame is at address 4096. */
void lying_frame(void (*callee)(size_t), size_t size);
__asm__(".text\n.type lying_frame, @function\nlying_frame:\n.cfi_startproc\n"
        "push %rbp\nmov $4096, %rbp\n.cfi_def_cfa %rbp, 16\nmov %rdi, %rax\nmov %rsi, %rdi\n"
        "call *%rax\npop %rbp\nret\n.cfi_endproc\n.size lying_frame, . - lying_frame");

static void wrong_unwind_table(const char *unused)
{
    lying_frame(leaf, 3008);
}

/* The two plugins take turns at the same addresses. */
static void *load_plugins(void *folder)
{
    for (int i = 0; i < 200; i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/librecord-plugin-%d.so", (char *)folder, i % 2);
        void *plugin = dlopen(path, RTLD_NOW);
        CHECK(plugin);
        ((void (*)(void))dlsym(plugin, "plugin_entry"))();
        dlclose(plugin);
    }
    return NULL;
}

static void plugins(const char *folder)
{
    run_threads(3, load_plugins, (void *)folder);
}

static void leak_in_handler(int number)
{
    keep(leak_once(NULL));
}

/* Only the full unwinder gets past a signal's frame. */
static void *leak_twice(void *unused)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = leak_in_handler}, NULL);
    raise(SIGUSR1);
    return leak_once(NULL);
}

static int wait_for_allocation(struct dl_phdr_info *module, size_t size, void *unused)
{
    run_threads(1, leak_twice, NULL);
    return 1;
}

/* Another thread allocates, on a stack that was never seen, while this one holds the lock. */
static void loader_lock(const char *unused)
{
    dl_iterate_phdr(wait_for_allocation, NULL);
}

int main(int argc, char **argv)
{
    static const Scenario scenarios[] = {
        {"family", family},
        {"errno", keeps_errno},
        {"trading-threads", trading_threads},
        {"thread-churn", thread_churn},
        {"signals", signals},
        {"jumps", jumps},
        {"deep", deep},
        {"odd-frames", odd_frames},
        {"look-alikes", look_alikes},
        {"own-stacks", own_stacks},
        {"wrong-unwind-table", wrong_unwind_table},
        {"plugins", plugins},
        {"loader-lock", loader_lock},
        {NULL},
    };

    return run_scenario(scenarios, argc, argv);
}
