/* Small programs with known faults, one for each first argument. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <tidemark-heap.h>

static void *volatile latest;

static void *xmalloc(size_t size)
{
    void *block = malloc(size);

    if (!block)
        abort();
    return block;
}

static void forget_requests(int count)
{
    for (int i = 0; i < count; i++)
        latest = xmalloc(10000);
}

static void forget_settings(void)
{
    latest = xmalloc(300000);
}

static void use_scratch(int count)
{
    for (int i = 0; i < count; i++)
        free(xmalloc(2000000));
}

/* Leaks `count` requests and the settings, and frees as many scratch buffers. */
static void leak(int count)
{
    use_scratch(count);
    forget_settings();
    forget_requests(count);
}

static void *innocent(void)
{
    return xmalloc(100000);
}

static void fill_cache(void)
{
    latest = xmalloc(20000);
}

static void *wait_for_ever(void *unused)
{
    pause();
    return NULL;
}

/* The larger, short-lived block is always the one that makes the allocator grow its heap. */
static void grow(int rounds)
{
    for (int i = 0; i < rounds; i++) {
        pthread_t thread;
        free(innocent());
        fill_cache();
        if (i % 100 == 50)
            pthread_create(&thread, NULL, wait_for_ever, NULL);
        usleep(2000);
    }
}

typedef struct {
    char bytes[48];
} Node;

typedef struct {
    char bytes[16];
} Edge;

static void snapshots(int count)
{
    static Node nodes[64];
    static Edge edges[64];
    TidemarkHeap *heap = tidemark_heap_open("graph");

    for (int i = 0; i < 10; i++)
        TIDEMARK_HEAP_ALLOCATE(heap, &edges[i], Edge, 1);
    forget_settings();
    tidemark_snapshot("before");
    for (int i = 0; i < count; i++)
        TIDEMARK_HEAP_ALLOCATE(heap, &nodes[i], Node, 1);
    for (int i = 0; i < 4; i++)
        tidemark_heap_deallocate(heap, &edges[i]);
    forget_requests(count);
    tidemark_snapshot("after");
    forget_requests(1);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;

    int count = (int)strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "leak") == 0)
        leak(count);
    else if (strcmp(argv[1], "grow") == 0)
        grow(count);
    else
        snapshots(count);
    return 0;
}
