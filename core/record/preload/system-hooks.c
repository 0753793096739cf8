/* Mappings, exec and exit.
 *
 * libc calls its own mmap, brk and execve directly, so preloading cannot see what malloc or
 * posix_spawn do. Each is a thin wrapper of a system call, and is overwritten with a jump here. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/preload/preload.h"

#define NO_KEY (-1)

/* libc's note of the break, which sbrk() relies on. */
extern void *__curbrk;

static long with_errno(long result)
{
    if (!tm_syscall_failed(result))
        return result;
    errno = (int)-result;
    return -1;
}

static void record(TmRecordKind kind, unsigned flags, uintptr_t address, size_t size,
                   const TmRegisters *caller)
{
    if (!tm_recorder.commits)
        return;
    if (tm_thread.in_allocator)
        flags |= TM_FLAG_ALLOCATOR | TM_FLAG_INSIDE_CALL;
    if (caller && tm_span_holds(tm_allocator_span, caller->ip))
        flags |= TM_FLAG_ALLOCATOR;
    tm_emit(&(TmRecord){kind, flags, .address = address, .length = tm_whole_pages(size)}, caller,
            NULL, 0);
}

static long map(const TmRegisters *caller, long address, size_t size, int protection, int flags,
                long fd, long offset)
{
    long result = tm_syscall(SYS_mmap, address, size, protection, flags, fd, offset);
    bool anonymous = (flags & MAP_ANONYMOUS) && (flags & MAP_TYPE) == MAP_PRIVATE;

    if (!tm_syscall_failed(result))
        record(TM_RECORD_MAP,
               (anonymous ? TM_FLAG_ANONYMOUS : 0) |
                   (protection & PROT_WRITE ? TM_FLAG_WRITABLE : 0) |
                   (flags & (MAP_STACK | MAP_GROWSDOWN) ? TM_FLAG_STACK : 0) |
                   (flags & MAP_FIXED ? TM_FLAG_FIXED : 0),
               result, size, caller);
    return with_errno(result);
}

static long hook_mmap(long address, size_t size, int protection, int flags, int fd, long offset)
{
    TmRegisters caller = TM_CALLER();

    return map(&caller, address, size, protection, flags, fd, offset);
}

static long hook_munmap(uintptr_t address, size_t size)
{
    const uintptr_t address_space = (uintptr_t)1 << 47;

    /* It is recorded first, as another thread may map the range at once; so foresee a refusal. */
    if (address % TM_PAGE_SIZE == 0 && size && size < address_space &&
        address < address_space - size)
        record(TM_RECORD_UNMAP, 0, address, size, NULL);
    return with_errno(tm_syscall(SYS_munmap, address, size));
}

static long protect(const TmRegisters *caller, long address, size_t size, int protection, int key)
{
    long result = tm_syscall(key == NO_KEY ? SYS_mprotect : SYS_pkey_mprotect, address, size,
                             protection, key);

    if (result == 0 && (protection & PROT_WRITE))
        record(TM_RECORD_PROTECT, TM_FLAG_WRITABLE, address, size, caller);
    else if (result == 0)
        record(TM_RECORD_PROTECT, 0, address, size, NULL);
    return with_errno(result);
}

static long hook_mprotect(long address, size_t size, int protection)
{
    TmRegisters caller = TM_CALLER();

    return protect(&caller, address, size, protection, NO_KEY);
}

/* libc never calls this one itself, so it needs no patch. */
TM_EXPORT int pkey_mprotect(void *addr, size_t len, int prot, int pkey)
{
    TmRegisters caller = TM_CALLER();

    return (int)protect(&caller, (long)addr, len, prot, pkey);
}

static long remap(const TmRegisters *caller, long old, size_t old_size, size_t size, int flags,
                  long target)
{
    record(TM_RECORD_REMAP_BEGIN, 0, old, flags & MREMAP_DONTUNMAP ? 0 : old_size, NULL);

    long result = tm_syscall(SYS_mremap, old, old_size, size, flags, target);
    if (tm_syscall_failed(result))
        record(TM_RECORD_REMAP_FAILED, 0, 0, 0, NULL);
    else
        record(TM_RECORD_REMAP_END, 0, result, size, caller);
    return with_errno(result);
}

static long hook_mremap(long old, size_t old_size, size_t size, int flags, long target)
{
    TmRegisters caller = TM_CALLER();

    return remap(&caller, old, old_size, size, flags,
                 flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? target : 0);
}

static long hook_brk(uintptr_t wanted)
{
    TmRegisters caller = TM_CALLER();
    uintptr_t before = tm_whole_pages(__curbrk ? (long)__curbrk : tm_syscall(SYS_brk, 0));
    uintptr_t end = tm_syscall(SYS_brk, wanted);
    uintptr_t after = tm_whole_pages(end);

    __curbrk = (void *)end;
    if (after > before)
        record(TM_RECORD_MAP, TM_FLAG_ANONYMOUS | TM_FLAG_WRITABLE, before, after - before,
               &caller);
    else if (after < before)
        record(TM_RECORD_UNMAP, 0, after, before - after, NULL);
    return with_errno(end < wanted ? -ENOMEM : 0);
}

static long hook_execve(const char *path, char *const *arguments, char *const *environment)
{
    return with_errno(tm_exec(AT_FDCWD, path, arguments, environment, 0));
}

static long hook_execveat(int folder, const char *path, char *const *arguments,
                          char *const *environment, int flags)
{
    return with_errno(tm_exec(folder, path, arguments, environment, flags));
}

static long hook_fexecve(int fd, char *const *arguments, char *const *environment)
{
    if (fd < 0 || !arguments || !environment)
        return with_errno(-EINVAL);
    return hook_execveat(fd, "", arguments, environment, AT_EMPTY_PATH);
}

/* tcmalloc and some runtimes make their mappings this way. */
TM_EXPORT long syscall(long sysno, ...)
{
    TmRegisters caller = TM_CALLER();
    va_list list;
    long a[6];

    va_start(list, sysno);
    for (unsigned i = 0; i < 6; i++)
        a[i] = va_arg(list, long);
    va_end(list);

    switch (sysno) {
    case SYS_mmap:
        return map(&caller, a[0], a[1], (int)a[2], (int)a[3], a[4], a[5]);
    case SYS_munmap:
        return hook_munmap(a[0], a[1]);
    case SYS_mprotect:
        return protect(&caller, a[0], a[1], (int)a[2], NO_KEY);
    case SYS_pkey_mprotect:
        return protect(&caller, a[0], a[1], (int)a[2], (int)a[3]);
    case SYS_mremap:
        return remap(&caller, a[0], a[1], a[2], (int)a[3], a[4]);
    case SYS_execve:
        return hook_execve((char *)a[0], (char **)a[1], (char **)a[2]);
    case SYS_execveat:
        return hook_execveat((int)a[0], (char *)a[1], (char **)a[2], (char **)a[3], (int)a[4]);
    default:
        return with_errno(tm_syscall(sysno, a[0], a[1], a[2], a[3], a[4], a[5]));
    }
}

bool tm_system_hooks_start(void)
{
    struct {
        const char *name;
        const char *version; /* finds libc's, past any library that wraps it */
        const void *hook;
        uint8_t *code;
    } patches[] = {
        {"mmap", TM_FIRST_GLIBC, hook_mmap},         {"munmap", TM_FIRST_GLIBC, hook_munmap},
        {"mprotect", TM_FIRST_GLIBC, hook_mprotect}, {"mremap", TM_FIRST_GLIBC, hook_mremap},
        {"brk", TM_FIRST_GLIBC, hook_brk},           {"execve", TM_FIRST_GLIBC, hook_execve},
        {"execveat", "GLIBC_2.34", hook_execveat},   {"fexecve", TM_FIRST_GLIBC, hook_fexecve},
        {"_exit", TM_FIRST_GLIBC, tm_exit},
    };
    /* Each patched page costs a copy, so _exit is left alone unless it is needed. */
    size_t n_patches = sizeof patches / sizeof *patches - !tm_recorder.session->pauses;
    uintptr_t low = UINTPTR_MAX;
    uintptr_t high = 0;
    TmSpan libc = tm_module_span(gnu_get_libc_version());

    for (size_t i = 0; i < n_patches; i++) {
        patches[i].code = dlvsym(RTLD_NEXT, patches[i].name, patches[i].version);
        uintptr_t code = (uintptr_t)patches[i].code;
        if (!tm_span_holds(libc, code))
            return false;
        low = code < low ? code & -TM_PAGE_SIZE : low;
        high = code + TM_JUMP_SIZE > high ? code + TM_JUMP_SIZE : high;
    }
    /* The pages stay executable throughout, since a security policy may refuse to make them so. */
    if (tm_syscall(SYS_mprotect, low, high - low, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    for (size_t i = 0; i < n_patches; i++)
        tm_write_jump(patches[i].code, patches[i].hook);
    tm_syscall(SYS_mprotect, low, high - low, PROT_READ | PROT_EXEC);
    return true;
}
