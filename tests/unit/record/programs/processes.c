/* Forks, execs and sudden ends. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "scenario.h"

#define SELF "/proc/self/exe"

static char *const *leak_command(const char *size)
{
    static const char *arguments[] = {"child", "leak", NULL, NULL};

    arguments[2] = size;
    return (char *const *)arguments;
}

static FRAME void leak(const char *size)
{
    keep(malloc(strtol(size, NULL, 10)));
}

static void children(const char *unused)
{
    char *const no_environment[] = {NULL};
    void *inherited = keep(malloc(6000));
    char *reserved = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();

    if (child == 0) {
        free(inherited);
        mprotect(reserved, 1 << 20, PROT_READ | PROT_WRITE);
        leak("6001");
        execve(SELF, leak_command("6002"), no_environment);
    }
    CHECK(wait_for(child) == 0);
    CHECK(posix_spawn(&child, SELF, NULL, NULL, leak_command("6003"), environ) == 0);
    CHECK(wait_for(child) == 0);
    if ((child = (pid_t)syscall(SYS_fork)) == 0) {
        leak("6004");
        _exit(0);
    }
    CHECK(wait_for(child) == 0);
    if ((child = fork()) == 0)
        fexecve(open(SELF, O_RDONLY), leak_command("6005"), environ);
    CHECK(wait_for(child) == 0);

    CHECK(execv("/dev/null", leak_command("0")) == -1);
    leak("6006");
}

static void becomes_another(const char *unused)
{
    leak("6007");
    execv(SELF, leak_command("6008"));
}

static void *exec_another(void *unused)
{
    becomes_another(NULL);
    return NULL;
}

/* The kernel gives the thread its process's id, and so never marks its robust mutexes. */
static void execs_from_thread(const char *unused)
{
    run_threads(1, exec_another, NULL);
}

/* The next program may not make memory both writable and executable. Linux 6.3 and later. */
static void hardened(const char *unused)
{
    const int set_mdwe = 65;

    if (prctl(set_mdwe, 1L, 0L, 0L, 0L) == 0)
        execv(SELF, leak_command("6013"));
    puts("unsupported");
}

static void *fork_often(void *unused)
{
    for (int i = 0; i < 50; i++) {
        free(keep(malloc(100)));
        pid_t child = fork();
        if (child == 0) {
            leak("6009");
            _exit(0);
        }
        CHECK(wait_for(child) == 0);
    }
    return NULL;
}

static void forking_threads(const char *unused)
{
    run_threads(4, fork_often, NULL);
}

static void *outlive_main(void *unused)
{
    usleep(100000);
    leak("6010");
    return NULL;
}

static void main_exits_first(const char *unused)
{
    pthread_t thread;
    pid_t child = fork();

    if (child == 0) {
        pthread_create(&thread, NULL, outlive_main, NULL);
        pthread_exit(NULL);
    }
    CHECK(wait_for(child) == 0);
}

static void closes_everything(const char *unused)
{
    CHECK(close_range(0, ~0U, 0) == 0);
    for (int i = 0; i < 100000; i++)
        free(keep(malloc(6011)));
    CHECK(open("/dev/null", O_RDONLY) == 0);
}

static void dies(const char *signal_number)
{
    for (int i = 0; i < 50000; i++)
        keep(malloc(61));
    raise((int)strtol(signal_number, NULL, 10));
}

/* Says when it has begun, and allocates after a line on its input. */
static void on_cue(const char *count)
{
    char line;

    keep(malloc(6012));
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6 && read(STDIN_FILENO, &line, 1) == 1);
    for (long i = strtol(count, NULL, 10); i > 0; i--)
        free(keep(malloc(62)));
    /* NOLINTNEXTLINE(bugprone-command-processor): system() is what is tried. */
    CHECK(system("echo done") == 0);
}

/* Prints each child's pid, and how many allocations it had finished when it was killed. */
static void kills(const char *count)
{
    volatile long *n_done =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    unsigned seed = 1;

    for (long i = strtol(count, NULL, 10); i > 0; i--) {
        long wanted = rand_r(&seed) % 500;
        *n_done = 0;
        pid_t child = fork();
        if (child == 0) {
            for (; *n_done < 2000; ++*n_done)
                free(keep(malloc(63)));
            pause();
        }
        while (*n_done < wanted)
            sched_yield();
        kill(child, SIGKILL);
        wait_for(child);
        printf("%d %ld\n", child, *n_done);
    }
}

int main(int argc, char **argv)
{
    static const Scenario scenarios[] = {
        {"leak", leak},
        {"children", children},
        {"becomes-another", becomes_another},
        {"execs-from-thread", execs_from_thread},
        {"hardened", hardened},
        {"forking-threads", forking_threads},
        {"main-exits-first", main_exits_first},
        {"closes-everything", closes_everything},
        {"dies", dies},
        {"on-cue", on_cue},
        {"kills", kills},
        {NULL},
    };

    return run_scenario(scenarios, argc, argv);
}
