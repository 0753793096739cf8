/* Joins the session when a program starts, and again in each forked child. */
#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include "record/injection.h"
#include "record/preload/preload.h"

TmRecorder tm_recorder;

/* Name, newline, command line. It is a copy, since programs overwrite their arguments. */
static char description[TM_MAX_RECORD_TEXT];
static const char *program_path;
static uint32_t announced_process;
static pthread_key_t main_thread_key;

bool tm_collector_lives(void)
{
    if (tm_recorder.active && !tm_owner_lives(&tm_recorder.session->collector))
        tm_recorder.active = tm_recorder.heap = tm_recorder.commits = false;
    return tm_recorder.active;
}

void *tm_private_memory(size_t size)
{
    long memory = tm_syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (tm_syscall_failed(memory))
        return NULL;
    /* Few kernels keep the name, so the flags "rr dd" in smaps also tell this memory. */
    tm_syscall(SYS_madvise, memory, size, MADV_DONTDUMP);
    tm_syscall(SYS_madvise, memory, size, MADV_RANDOM);
    tm_syscall(SYS_prctl, PR_SET_VMA, PR_SET_VMA_ANON_NAME, memory, size, "tidemark");
    return (void *)memory;
}

void tm_process_announce(TmWriter *writer)
{
    size_t length = strlen(description);
    TmRecord *record = tm_writer_begin(writer, TM_RECORD_PROCESS, tm_record_size_with_text(length));

    if (!record)
        return;
    record->address = tm_recorder.pid = tm_syscall(SYS_getpid);
    record->length = tm_syscall(SYS_getppid);
    record->extra = announced_process;
    memcpy(record->text, description, length + 1);
    tm_writer_publish(writer, record);
    announced_process = writer->process;
    tm_modules_announce_all(writer);
    /* No stack may ever pass through a Go program. */
    tm_modules_find_index(getauxval(AT_ENTRY), writer);
}

void tm_process_problem(TmProblem problem, const char *program)
{
    tm_emit(&(TmRecord){TM_RECORD_PROBLEM, .extra = problem}, NULL,
            program ? program : program_path, SIZE_MAX);
}

/* Runs when the main thread ends by pthread_exit(), which the process outlives. */
static void main_thread_exits(void *unused)
{
    tm_emit(&(TmRecord){TM_RECORD_MAIN_THREAD_EXIT}, NULL, NULL, 0);
}

static void begin_process(void)
{
    TmWriter *writer = tm_writer_acquire_slowly();

    if (writer)
        tm_writer_release(writer);
    pthread_setspecific(main_thread_key, &main_thread_key);
}

static void add_to_description(const char *separator, const char *text)
{
    strncat(description, separator, sizeof description - 1 - strlen(description));
    strncat(description, text, sizeof description - 1 - strlen(description));
}

static void describe(const char *program, char **arguments)
{
    const char *slash = strrchr(program, '/');

    add_to_description("", slash ? slash + 1 : program);
    for (size_t i = 0; arguments[i] && !description[sizeof description - 2]; i++)
        add_to_description(i ? " " : "\n", arguments[i]);
}

static bool attach(const char *id)
{
    int number = 0;

    for (size_t i = 0; id[i] >= '0' && id[i] <= '9' && i < 10; i++) {
        tm_recorder.session_id[i] = id[i];
        number = (int)(number * 10U + (id[i] - '0'));
    }

    struct shmid_ds status;
    if (shmctl(number, IPC_STAT, &status) != 0 || status.shm_segsz != sizeof(TmSession))
        return false;

    TmSession *session = shmat(number, NULL, 0);
    if ((intptr_t)session == -1)
        return false;
    tm_recorder.process = tm_private_memory(TM_PAGE_SIZE);
    if (session->magic != TM_SESSION_MAGIC || !tm_recorder.process ||
        tm_syscall(SYS_madvise, tm_recorder.process, TM_PAGE_SIZE, MADV_WIPEONFORK) != 0) {
        shmdt(session);
        return false;
    }
    tm_syscall(SYS_madvise, session, sizeof *session, MADV_DONTDUMP);
    tm_recorder.session = session;
    tm_recorder.session_number = number;
    tm_recorder.counts_cycles = session->counts_cycles;
    return true;
}

/* The library is linked to be initialised first, before even libc has set `environ`. */
static __attribute__((constructor)) void start(int n_arguments, char **arguments,
                                               char **environment)
{
    tm_heap_hooks_start();

    const char *id = tm_environment_get(environment, TM_SESSION_VARIABLE);
    const char *program = (const char *)getauxval(AT_EXECFN);
    int saved_errno = errno;

    tm_new_hooks_start();
    tm_find_openers();
    if (id && program && attach(id)) {
        bool has_own_allocator = tm_is_overridden("malloc");
        bool patched = tm_system_hooks_start();

        /* Unless exec is hooked, children can only inherit the variables. */
        if (patched)
            tm_injection_hide(environment, tm_recorder.session->library);
        describe(program_path = program, arguments);
        pthread_key_create(&main_thread_key, main_thread_exits);
        pthread_atfork(NULL, NULL, begin_process);

        tm_recorder.active = true;
        tm_recorder.heap = tm_recorder.session->records_heap;
        tm_recorder.commits = tm_recorder.session->records_commits;
        begin_process();
        if (has_own_allocator && tm_recorder.heap)
            tm_process_problem(TM_PROBLEM_OWN_ALLOCATOR, NULL);
        if (tm_recorder.heap)
            tm_redirects_start();
        if (!patched)
            tm_process_problem(TM_PROBLEM_UNPATCHED, NULL);
    }
    errno = saved_errno;
}

/* Without this, a program built with AddressSanitizer refuses to run behind another library. */
TM_EXPORT const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
