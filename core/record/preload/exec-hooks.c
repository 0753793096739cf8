/* Passes the library on to each program that this one runs. The caller may be a vfork child. */
#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/injection.h"
#include "record/preload/preload.h"

/* posix_spawn() leaves its child about 32 KB of stack. */
#define MAX_ON_STACK 8192
#define DESCRIPTORS "/proc/self/fd/"

/* A vfork child borrows its parent's memory, and with it the parent's identity in the trace. */
static bool is_own_process(void)
{
    return tm_recorder.active && *tm_recorder.process && tm_syscall(SYS_getpid) == tm_recorder.pid;
}

static void record_ending(TmRecordKind kind)
{
    tm_emit(&(TmRecord){kind, tm_recorder.session->pauses ? TM_FLAG_PAUSED : 0}, NULL, NULL, 0);
}

/* After a chroot or a change of user, the loader would complain on the program's stderr. */
static bool is_within_reach(void)
{
    struct shmid_ds status;
    struct rlimit limit;

    if (access(tm_recorder.session->library, R_OK) != 0 ||
        shmctl(tm_recorder.session_number, IPC_STAT, &status) != 0)
        return false;
    /* Those may have passed by capabilities, which the exec drops. */
    if (geteuid() != getuid() || getegid() != getgid() ||
        (geteuid() != 0 && geteuid() != status.shm_perm.uid))
        return false;
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur > 3 * sizeof(TmSession) / 2;
}

static bool should_inject(const char *path, char *const *environment)
{
    /* Leave a nested recording to its own collector, and the output of ldd as it is. */
    if (!tm_collector_lives() || tm_environment_get(environment, TM_SESSION_VARIABLE) ||
        tm_environment_get(environment, "LD_TRACE_LOADED_OBJECTS"))
        return false;

    TmProblem problem = is_within_reach() ? tm_injection_problem(path) : TM_PROBLEM_OUT_OF_REACH;
    if (problem)
        tm_process_problem(problem, path);
    /* A static program may yet run others that are not. */
    return !problem || problem == TM_PROBLEM_STATIC;
}

/* A path to the file that execveat() would run. */
static const char *path_through(int folder, const char *path, char *buffer)
{
    char digits[sizeof "2147483647"] = "";
    char *first = &digits[sizeof digits - 1];

    if (folder < 0 || *path == '/' || strlen(path) >= PATH_MAX)
        return path;
    do
        *--first = (char)('0' + folder % 10);
    while (folder /= 10);
    stpcpy(stpcpy(stpcpy(stpcpy(buffer, DESCRIPTORS), first), *path ? "/" : ""), path);
    return buffer;
}

long tm_exec(int folder, const char *path, char *const *arguments, char *const *environment,
             int flags)
{
    bool is_plain = folder == AT_FDCWD && !flags;
    /* A search of PATH tries many files that are not there. */
    bool is_hopeless = is_plain && tm_syscall(SYS_access, path, F_OK) == -ENOENT;
    bool replaces_process = !is_hopeless && is_own_process();
    const char *program = is_plain ? path : path_through(folder, path, alloca(2UL * PATH_MAX));
    void *mapped = NULL;
    size_t size = 0;

    if (!is_hopeless && should_inject(program, environment)) {
        const char *library = tm_recorder.session->library;
        size = tm_injection_size(environment, library);
        void *memory = size <= MAX_ON_STACK ? alloca(size) : (mapped = tm_private_memory(size));
        if (memory)
            environment = tm_injection_add(memory, environment, library, tm_recorder.session_id);
    }
    if (replaces_process)
        record_ending(TM_RECORD_EXEC);

    long result = is_plain ? tm_syscall(SYS_execve, path, arguments, environment)
                           : tm_syscall(SYS_execveat, folder, path, arguments, environment, flags);
    if (replaces_process)
        tm_emit(&(TmRecord){TM_RECORD_EXEC_FAILED}, NULL, NULL, 0);
    if (mapped)
        tm_syscall(SYS_munmap, mapped, size);
    return result;
}

void tm_exit(int status)
{
    if (is_own_process())
        record_ending(TM_RECORD_EXIT);
    for (;;)
        tm_syscall(SYS_exit_group, status);
}
