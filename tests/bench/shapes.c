/* Allocates in the patterns that are hardest on a viewer. usage: shapes NAME */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define N_KEPT 4096

/* Blocks live for a while, so that every range has all four kinds. */
static NOINLINE void churn(unsigned number)
{
    static thread_local void *kept[N_KEPT];
    void **slot = &kept[number * 2654435761U >> 20];

    free(*slot);
    *slot = malloc(16 + number % 200);
}

static void turn_right(unsigned path, unsigned depth, unsigned number);

static NOINLINE void turn_left(unsigned path, unsigned depth, unsigned number)
{
    if (depth)
        (path & 1 ? turn_right : turn_left)(path >> 1, depth - 1, number);
    else
        churn(number);
}

static NOINLINE void turn_right(unsigned path, unsigned depth, unsigned number)
{
    if (depth)
        (path & 1 ? turn_right : turn_left)(path >> 1, depth - 1, number);
    else
        churn(number + 1);
}

static void *work(void *count)
{
    for (unsigned i = 0; i < (size_t)count; i++)
        turn_left(i, 6, i);
    return NULL;
}

static void many_stacks(void)
{
    for (unsigned i = 0; i < 5 << 20; i++)
        turn_left(i * 40503, 20, i);
}

static void all_live(void)
{
    void **newest = NULL;

    for (unsigned i = 0; i < 50000000; i++) {
        void **block = malloc(sizeof *block + i % 16);
        *block = newest;
        newest = block;
    }
    while (newest) {
        void **older = *newest;
        free(newest);
        newest = older;
    }
}

static void deep_stacks(void)
{
    for (unsigned i = 0; i < 500000; i++)
        turn_left(i % 1024, 1000, i);
}

static void many_processes(void)
{
    for (unsigned i = 0; i < 1000; i++) {
        if (fork() == 0) {
            work((void *)(size_t)(1000 + i * 8));
            _exit(0);
        }
        wait(NULL);
    }
}

static void many_threads(void)
{
    pthread_t threads[64];

    for (unsigned i = 0; i < 64; i++)
        pthread_create(&threads[i], NULL, work, (void *)100000);
    for (unsigned i = 0; i < 64; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } shapes[] = {
        {"many-stacks", many_stacks},   {"all-live", all_live},
        {"deep-stacks", deep_stacks},   {"many-processes", many_processes},
        {"many-threads", many_threads},
    };

    for (size_t i = 0; argc == 2 && i < sizeof shapes / sizeof *shapes; i++) {
        if (strcmp(argv[1], shapes[i].name) == 0) {
            shapes[i].run();
            return 0;
        }
    }
    fputs("usage: shapes NAME\n", stderr);
    return 2;
}
