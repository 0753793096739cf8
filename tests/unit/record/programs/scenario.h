/* Programs for the recorder's end-to-end tests. `PROGRAM SCENARIO [ARGUMENT]` runs one scenario.
 * Tests know a block by its size, or by the function that allocates it. */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

typedef struct {
    const char *name;
    void (*run)(const char *argument);
} Scenario;

[[noreturn]] static inline void fail(const char *condition, int line)
{
    fprintf(stderr, "line %d: not true: %s\n", line, condition);
    _exit(99);
}

/* Keeps the compiler from removing an allocation, or making it a tail call. */
static inline __attribute__((always_inline)) void *keep(void *block)
{
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}

static inline void run_threads(int count, void *(*run)(void *), void *data)
{
    pthread_t threads[64];

    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, run, data) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static inline int wait_for(pid_t child)
{
    int status = -1;

    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

static inline int run_scenario(const Scenario *scenarios, int argc, char **argv)
{
    for (; argc > 1 && scenarios->name; scenarios++) {
        if (strcmp(scenarios->name, argv[1]) == 0) {
            scenarios->run(argv[2]);
            return 0;
        }
    }
    return 2;
}
