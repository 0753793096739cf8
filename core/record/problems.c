#include "record/problems.h"

static const struct {
    const char *notice;
    const char *text;
} problems[TM_N_PROBLEMS] = {
    [TM_PROBLEM_STATIC] = {"static-programs",
                           "is statically linked, so the recorder's library cannot be loaded into "
                           "it"},
    [TM_PROBLEM_PRIVILEGED] = {"setuid-programs",
                               "is setuid or setgid, or has file capabilities, so the system does "
                               "not let the recorder's library into it"},
    [TM_PROBLEM_FOREIGN] = {"foreign-programs",
                            "is not an x86-64 program for glibc, so the recorder's library does "
                            "not fit it"},
    [TM_PROBLEM_OUT_OF_REACH] = {"unreachable-programs",
                                 "was started as another user, in a container or chroot, or with "
                                 "under 200 MB of address space, and so cannot reach the recorder"},
    [TM_PROBLEM_OWN_ALLOCATOR] = {"built-in-allocators",
                                  "has a malloc of its own built in, so its commits are recorded "
                                  "but its heap may not be"},
    [TM_PROBLEM_UNPATCHED] = {"missing-commits",
                              "was not allowed to patch libc in its memory, so its heap is "
                              "recorded but its commits are not"},
    [TM_PROBLEM_UNREDIRECTED] = {"unseen-allocator-calls",
                                 "was not allowed to patch its allocator, so calls that bypass "
                                 "malloc and free are missing, and blocks freed so look leaked"},
    [TM_PROBLEM_LATE_ALLOCATOR] = {"late-allocators",
                                   "was loaded after the program started, so its blocks show only "
                                   "as commits"},
    [TM_PROBLEM_DESTROYED_HEAP] = {"destroyed-heaps",
                                   "called mi_heap_destroy, and the blocks that went with the "
                                   "heap look leaked"},
    [TM_PROBLEM_NAMESPACE] = {"dlmopen-libraries",
                              "loaded a library with dlmopen. That has a libc of its own, whose "
                              "heap and commits are not recorded"},
    [TM_PROBLEM_GO] = {"go-programs",
                       "is written in Go. What its C code allocates is recorded, but Go's own "
                       "heap shows at most as commits, and programs that Go runs are not followed"},
};

const char *tm_problem_text(TmProblem problem)
{
    return problems[problem].text;
}

void tm_problem_notice(TmNativeWriter *writer, TmProblem problem, const char *program)
{
    g_autofree char *name = g_filename_display_name(program);

    tm_native_writer_notice(writer, problems[problem].notice, 1, "%s %s.", name,
                            problems[problem].text);
}
