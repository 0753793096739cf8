/* Preloaded into a real program, plants a fault in it from a thread of its own.
 *
 * PLANT="KIND SEED MILLISECONDS BYTES": growth, spike or step, within about that time. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static struct {
    void (*plant)(void);
    unsigned seed;
    long milliseconds;
    long bytes;
    struct timespec start;
} plan;

static void *volatile latest;

static long between(long low, long high)
{
    return low + rand_r(&plan.seed) % (high - low);
}

static void wait_until(long thousandths)
{
    long nanoseconds = plan.start.tv_nsec + plan.milliseconds * thousandths * 1000;
    struct timespec until = {plan.start.tv_sec + nanoseconds / 1000000000,
                             nanoseconds % 1000000000};

    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) != 0)
        continue;
}

static void *xmalloc(long size)
{
    return malloc(size);
}

static void planted_growth(void)
{
    long n_blocks = between(100, 1000);

    /* On past the planned end, since the program may take longer. */
    for (long i = 0; i < 10 * n_blocks; i++) {
        wait_until(1000 * i / n_blocks);
        latest = xmalloc(plan.bytes / n_blocks);
    }
}

static void planted_spike(void)
{
    void *blocks[64];
    long n_blocks = between(1, 64);
    long n_spikes = between(1, 12);

    for (long spike = 0; spike < n_spikes; spike++) {
        wait_until(300 + 500 * spike / n_spikes);
        for (long i = 0; i < n_blocks; i++)
            blocks[i] = xmalloc(plan.bytes / n_blocks);
        wait_until(300 + 500 * spike / n_spikes + between(0, 15));
        for (long i = 0; i < n_blocks; i++)
            free(blocks[i]);
    }
}

static void planted_step(void)
{
    long n_blocks = between(1, 500);

    wait_until(between(300, 750));
    for (long i = 0; i < n_blocks; i++)
        latest = xmalloc(plan.bytes / n_blocks);
}

static void *run(void *unused)
{
    plan.plant();
    return NULL;
}

__attribute__((constructor)) static void start(void)
{
    const char *text = getenv("PLANT");
    char *rest = text ? strchr(text, ' ') : NULL;
    pthread_t thread;

    if (!rest)
        return;
    plan.plant = strstr(text, "growth")  ? planted_growth
                 : strstr(text, "spike") ? planted_spike
                                         : planted_step;
    plan.seed = strtoul(rest, &rest, 10);
    plan.milliseconds = strtol(rest, &rest, 10);
    plan.bytes = strtol(rest, &rest, 10);
    clock_gettime(CLOCK_MONOTONIC, &plan.start);
    pthread_create(&thread, NULL, run, NULL);
}
