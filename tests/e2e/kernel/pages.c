/* Touches known numbers of pages of each kind: pages SCENARIO [FILE]. */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../../core/record/include/tidemark-heap.h"

#define MB ((size_t)1 << 20)

static char *map(size_t size, int flags, int fd)
{
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        flags | MAP_NORESERVE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

    if (memory == MAP_FAILED)
        err(1, "mmap");
    return memory;
}

static char *touch(char *memory, size_t size)
{
    for (size_t i = 0; i < size; i += 4096)
        ((volatile char *)memory)[i] = 1;
    return memory;
}

static void look_at(const volatile char *memory, size_t size)
{
    for (size_t i = 0; i < size; i += 4096)
        (void)memory[i];
}

static void print_smaps(void)
{
    static char text[MB];
    int fd = open("/proc/self/smaps", O_RDONLY);
    size_t length = 0;

    touch(text, sizeof text);
    for (ssize_t n; (n = read(fd, text + length, sizeof text - length)) > 0;)
        length += n;
    if (write(STDOUT_FILENO, text, length) < 0)
        err(1, "write");
}

static void *snapshot_on_deep_stack(void *unused)
{
    char frame[2 * MB];

    touch(frame, sizeof frame);
    tidemark_snapshot("loaded");
    tidemark_snapshot("loaded");
    print_smaps();
    return NULL;
}

static void use_each_kind(const char *path)
{
    int fd = open(path, O_RDONLY);
    char *heap = touch(malloc(12 * MB), 12 * MB);
    /* The second part is only read, which takes no memory. */
    char *anonymous = touch(map(36 * MB, MAP_PRIVATE, -1), 20 * MB);
    const size_t terabyte = MB * MB;
    pthread_t thread;

    look_at(anonymous, 36 * MB);
    look_at(map(3 * MB, MAP_PRIVATE, fd), 3 * MB);
    look_at(map(3 * MB, MAP_PRIVATE, fd), 3 * MB);
    touch(map(5 * MB, MAP_SHARED, -1), 5 * MB);
    touch(map(terabyte, MAP_PRIVATE, -1) + terabyte - 4 * MB, 4 * MB);
    pthread_create(&thread, NULL, snapshot_on_deep_stack, NULL);
    pthread_join(thread, NULL);
    munmap(anonymous, 36 * MB);
    free(heap);
}

/* Both children see the parent's 32 MB and its 5 shared ones, and add 4 MB each. */
static void share_with_children(void)
{
    char *shared = touch(map(5 * MB, MAP_SHARED, -1), 5 * MB);
    int ready[2];
    pid_t children[2];
    char byte = 0;

    touch(map(32 * MB, MAP_PRIVATE, -1), 32 * MB);
    if (pipe(ready) != 0)
        err(1, "pipe");
    for (int i = 0; i < 2; i++) {
        if ((children[i] = fork()) == 0) {
            look_at(shared, 5 * MB);
            touch(map(4 * MB, MAP_PRIVATE, -1), 4 * MB);
            _exit(write(ready[1], &byte, 1) != 1 || pause());
        }
        if (children[i] < 0 || read(ready[0], &byte, 1) != 1)
            err(1, "fork");
    }
    tidemark_snapshot("family");
    for (int i = 0; i < 2; i++) {
        kill(children[i], SIGKILL);
        waitpid(children[i], NULL, 0);
    }
}

static __attribute__((noinline)) void allocate_at_depth(int depth)
{
    if (depth > 0)
        allocate_at_depth(depth - 1);

    void *volatile block = malloc(1);
    free(block);
}

static void *unwind_far(void *barrier)
{
    allocate_at_depth(4000);
    pthread_barrier_wait(barrier);
    return NULL;
}

/* The recorder keeps a copy of each thread's stack. */
static void make_the_recorder_work(void)
{
    pthread_t threads[32];
    pthread_barrier_t barrier;

    pthread_barrier_init(&barrier, NULL, 32);
    for (int i = 0; i < 32; i++)
        pthread_create(&threads[i], NULL, unwind_far, &barrier);
    for (int i = 0; i < 32; i++)
        pthread_join(threads[i], NULL);
    print_smaps();
}

int main(int argc, char **argv)
{
    /* Huge pages would round what is touched. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    if (argc == 3 && strcmp(argv[1], "kinds") == 0) {
        use_each_kind(argv[2]);
    } else if (argc == 2 && strcmp(argv[1], "family") == 0) {
        share_with_children();
    } else if (argc == 2 && strcmp(argv[1], "deep-threads") == 0) {
        make_the_recorder_work();
    } else {
        touch(map(24 * MB, MAP_PRIVATE, -1), 24 * MB);
        if (argc == 2 && strcmp(argv[1], "killed") == 0) {
            sleep(2);
            raise(SIGKILL);
        }
    }
    return 0;
}
