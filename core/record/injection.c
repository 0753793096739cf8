#include "record/injection.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD"
#define LOADER "ld-linux-x86-64.so.2"
#define MAX_ID_LENGTH 16

/* Through syscall(), as open(), pread() and close() would act on a pending thread cancellation. */
static bool read_at(long fd, void *buffer, size_t size, size_t offset)
{
    return syscall(SYS_pread64, fd, buffer, size, offset) == (long)size;
}

static TmProblem check_elf(long fd, const char *path)
{
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    char loader[sizeof LOADER];

    if (!read_at(fd, &header, sizeof header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return TM_PROBLEM_NONE;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64)
        return TM_PROBLEM_FOREIGN;
    for (size_t i = 0; i < header.e_phnum; i++) {
        if (!read_at(fd, &segment, sizeof segment, header.e_phoff + i * sizeof segment))
            return TM_PROBLEM_NONE;
        if (segment.p_type != PT_INTERP)
            continue;
        size_t name_offset = segment.p_offset + segment.p_filesz - sizeof loader;
        bool is_glibc = read_at(fd, loader, sizeof loader, name_offset) &&
                        memcmp(loader, LOADER, sizeof loader) == 0;
        return is_glibc ? TM_PROBLEM_NONE : TM_PROBLEM_FOREIGN;
    }
    return strstr(path, LOADER) ? TM_PROBLEM_NONE : TM_PROBLEM_STATIC;
}

static bool gains_privileges(const char *path, const struct stat *status)
{
    struct statvfs mount;
    bool asks = ((status->st_mode & S_ISUID) && status->st_uid != getuid()) ||
                ((status->st_mode & S_ISGID) && status->st_gid != getgid()) ||
                (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);

    return asks && statvfs(path, &mount) == 0 && !(mount.f_flag & ST_NOSUID);
}

TmProblem tm_injection_problem(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return TM_PROBLEM_NONE;
    if (gains_privileges(path, &status))
        return TM_PROBLEM_PRIVILEGED;

    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return TM_PROBLEM_NONE;
    TmProblem problem = check_elf(fd, path);
    syscall(SYS_close, fd);
    return problem;
}

static char *value_of(char *variable, const char *name)
{
    size_t length = strlen(name);

    return strncmp(variable, name, length) == 0 && variable[length] == '=' ? variable + length + 1
                                                                           : NULL;
}

static size_t count_variables(char *const *environment)
{
    size_t count = 0;

    while (environment && environment[count])
        count++;
    return count;
}

const char *tm_environment_get(char *const *environment, const char *name)
{
    const char *value = NULL;

    for (size_t i = count_variables(environment); i > 0 && !value; i--)
        value = value_of(environment[i - 1], name);
    return value;
}

size_t tm_injection_size(char *const *environment, const char *library)
{
    const char *others = tm_environment_get(environment, PRELOAD);

    return (count_variables(environment) + 3) * sizeof(char *) + sizeof(PRELOAD "=:") +
           strlen(library) + (others ? strlen(others) : 0) + sizeof(TM_SESSION_VARIABLE "=") +
           MAX_ID_LENGTH;
}

char **tm_injection_add(void *memory, char *const *environment, const char *library,
                        const char *session_id)
{
    const char *others = tm_environment_get(environment, PRELOAD);
    size_t count = count_variables(environment);
    char **copy = memory;

    for (size_t i = 0; i < count; i++)
        copy[i] = environment[i];
    /* The program's own LD_PRELOAD stays as it is, before this one. */
    copy[count] = (char *)&copy[count + 3];
    char *end = stpcpy(stpcpy(copy[count], PRELOAD "="), library);
    if (others)
        end = stpcpy(stpcpy(end, ":"), others);
    copy[count + 1] = end + 1;
    *stpncpy(stpcpy(copy[count + 1], TM_SESSION_VARIABLE "="), session_id, MAX_ID_LENGTH) = '\0';
    copy[count + 2] = NULL;
    return copy;
}

void tm_injection_hide(char **environment, const char *library)
{
    size_t count = count_variables(environment);
    size_t length = strlen(library);
    size_t n_kept = 0;
    bool has_own_preload = false;

    for (size_t i = 0; i < count; i++) {
        char *variable = environment[i];
        char *preloads = value_of(variable, PRELOAD);
        if (value_of(variable, TM_SESSION_VARIABLE))
            continue;
        if (preloads && strncmp(preloads, library, length) == 0) {
            if (has_own_preload || !preloads[length])
                continue;
            /* A program without the library passed on only our copy of the user's list. */
            variable = memmove(variable + length + 1, variable, preloads - variable);
        }
        has_own_preload |= preloads != NULL;
        environment[n_kept++] = variable;
    }
    for (size_t i = n_kept; i < count; i++)
        environment[i] = NULL;
    /* Some runtimes find the auxiliary vector by walking past the environment's end. */
    if (count - n_kept == 2)
        environment[n_kept + 1] = (char *)AT_IGNORE;
}
