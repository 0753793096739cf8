#include "record/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/injection.h"
#include "record/preload-paths.h"

struct _TmCommand {
    const TmRecordingOptions *options;
    char *path;
    GStrv environment;
    char *library;
    int library_fd;

    GPid pid; /* 0 once it is reaped */
    int exit_status;
    int socket; /* tells the child to exec, and brings back the errno if that fails */
};

static gboolean fail_to_run(const TmRecordingOptions *options, const char *cause, GError **error)
{
    g_autofree char *name = g_filename_display_name(options->argv[0]);

    return tm_fail(error, TM_ERROR_FAILED, "cannot run %s: %s", name, cause);
}

static char *find_program(const TmRecordingOptions *options, GError **error)
{
    const char *name = options->argv[0];

    if (options->folder && !g_file_test(options->folder, G_FILE_TEST_IS_DIR)) {
        g_autofree char *folder = g_filename_display_name(options->folder);
        g_set_error(error, TM_ERROR, TM_ERROR_FAILED, "there is no folder %s", folder);
        return NULL;
    }
    if (!strchr(name, '/')) {
        char *found = g_find_program_in_path(name);
        if (!found)
            fail_to_run(options, "there is no such program in PATH", error);
        return found;
    }

    g_autofree char *path = options->folder && !g_path_is_absolute(name)
                                ? g_build_filename(options->folder, name, NULL)
                                : g_strdup(name);
    int cause = access(path, X_OK) != 0 ? errno : g_file_test(path, G_FILE_TEST_IS_DIR) * EISDIR;
    if (!cause)
        return g_steal_pointer(&path);
    fail_to_run(options, g_strerror(cause), error);
    return NULL;
}

TmCommand *tm_command_new(const TmRecordingOptions *options, GError **error)
{
    char *path = find_program(options, error);

    if (!path)
        return NULL;

    TmCommand *command = g_new(TmCommand, 1);
    *command = (TmCommand){options, path, g_get_environ(), .library_fd = -1, .socket = -1};
    if (options->folder) {
        g_autofree char *folder = g_canonicalize_filename(options->folder, NULL);
        command->environment = g_environ_setenv(command->environment, "PWD", folder, TRUE);
    }
    return command;
}

static gpointer reap(gpointer pid)
{
    while (waitpid(GPOINTER_TO_INT(pid), NULL, 0) < 0 && errno == EINTR)
        continue;
    return NULL;
}

void tm_command_free(TmCommand *command)
{
    if (command->socket >= 0)
        close(command->socket);
    if (command->library_fd >= 0)
        close(command->library_fd);
    if (command->pid)
        g_thread_unref(g_thread_new("reaper", reap, GINT_TO_POINTER(command->pid)));
    g_strfreev(command->environment);
    g_free(command->library);
    g_free(command->path);
    g_free(command);
}

const char *tm_command_path(const TmCommand *command)
{
    return command->path;
}

const char *tm_command_find_library(TmCommand *command, GError **error)
{
    static const char *const places[] = {TM_PRELOAD_IN_BUILD, TM_PRELOAD_INSTALLED};
    g_autofree char *program = g_file_read_link("/proc/self/exe", error);

    if (!program)
        return NULL;

    g_autofree char *folder = g_path_get_dirname(program);
    for (guint i = 0; i < G_N_ELEMENTS(places) && command->library_fd < 0; i++) {
        g_free(command->library);
        command->library = g_canonicalize_filename(places[i], folder);
        command->library_fd = open(command->library, O_RDONLY | O_CLOEXEC);
    }
    if (command->library_fd < 0) {
        g_set_error(error, TM_ERROR, TM_ERROR_FAILED,
                    "cannot open the recorder's library, which is built for x86-64 only: %s: %s",
                    command->library, g_strerror(errno));
        return NULL;
    }
    /* LD_PRELOAD has no way to quote these. */
    if (strpbrk(command->library, " :$")) {
        g_free(command->library);
        command->library = g_strdup_printf("/proc/%d/fd/%d", getpid(), command->library_fd);
    }
    return command->library;
}

void tm_command_inject(TmCommand *command, int session_id)
{
    g_autofree char *id = g_strdup_printf("%d", session_id);
    g_auto(GStrv) plain = command->environment;
    g_autofree void *memory = g_malloc(tm_injection_size(plain, command->library));

    command->environment = g_strdupv(tm_injection_add(memory, plain, command->library, id));
}

/* Between fork and exec, so it makes only async-signal-safe calls. */
[[noreturn]] static void run_child(const TmCommand *command, int socket, const sigset_t *mask)
{
    const TmRecordingOptions *options = command->options;
    const char *path = strchr(options->argv[0], '/') ? options->argv[0] : command->path;
    struct sigaction action;
    char go;

    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &action) == 0 &&
            (action.sa_handler != SIG_IGN || (number == SIGPIPE && options->no_terminal)))
            signal(number, SIG_DFL);
    if (options->no_terminal)
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    if (read(socket, &go, 1) != 1)
        _exit(EXIT_FAILURE);
    sigprocmask(SIG_SETMASK, mask, NULL);
    /* Unlike execve(), this gives a script without #! to the shell. */
    if (!options->folder || chdir(options->folder) == 0)
        execvpe(path, (char *const *)options->argv, command->environment);

    int cause = errno;
    send(socket, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(EXIT_FAILURE);
}

/* While SIGCHLD is ignored, the kernel throws exit statuses away. The command has inherited that
 * by now, as it would alone. */
static void keep_exit_statuses(void)
{
    struct sigaction action;

    if (sigaction(SIGCHLD, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
        signal(SIGCHLD, SIG_DFL);
}

GPid tm_command_fork(TmCommand *command, GError **error)
{
    int sockets[2];
    sigset_t all;
    sigset_t mask;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return fail_to_run(command->options, g_strerror(errno), error);

    /* This program's handlers must not run in the child. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    pid_t pid = fork();
    int cause = errno;
    if (pid == 0) {
        close(sockets[0]);
        run_child(command, sockets[1], &mask);
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    keep_exit_statuses();
    close(sockets[1]);
    command->socket = sockets[0];
    if (pid < 0)
        return fail_to_run(command->options, g_strerror(cause), error);
    return command->pid = pid;
}

gboolean tm_command_exec(TmCommand *command, GError **error)
{
    int cause = 0;

    send(command->socket, "", 1, MSG_NOSIGNAL);
    while (read(command->socket, &cause, sizeof cause) < 0 && errno == EINTR)
        continue;
    return !cause || fail_to_run(command->options, g_strerror(cause), error);
}

gboolean tm_command_has_ended(TmCommand *command, int *exit_status)
{
    int status = 0;

    if (command->pid && waitpid(command->pid, &status, WNOHANG) != 0) {
        command->pid = 0;
        command->exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
    *exit_status = command->exit_status;
    return !command->pid;
}
