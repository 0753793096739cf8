#include "record/kernel/tasks.h"

#include <fcntl.h>

#include "record/text-files.h"
#include "store/table.h"

#define KTHREADD 2

void tm_kernel_tasks_clear(TmKernelTasks *tasks)
{
    tm_vector_clear(&tasks->tasks);
    tm_int_map_clear(&tasks->task_of_pid);
    tm_int_map_clear(&tasks->pid_of_thread);
}

static guint32 pid_of(const TmKernelTasks *tasks, guint32 thread)
{
    guint32 pid = tm_int_map_get(&tasks->pid_of_thread, thread);

    return pid == TM_NONE ? thread : pid;
}

guint32 tm_kernel_tasks_pid(const TmKernelTasks *tasks, const TmKernelEvent *event)
{
    return event->pid == TM_NONE ? pid_of(tasks, event->thread) : event->pid;
}

/* A pid keeps one entry, so that memory is bounded by the pids that the kernel has. */
static TmKernelTask *find_task(TmKernelTasks *tasks, guint32 pid)
{
    guint32 id = tm_int_map_get(&tasks->task_of_pid, pid);

    if (id == TM_NONE) {
        id = tasks->tasks.len;
        tm_int_map_put(&tasks->task_of_pid, pid, id);
        tm_vector_push(&tasks->tasks, (TmKernelTask){pid, -1, 0, TM_TIME_BEFORE, TM_NONE});
    }
    return &tasks->tasks.data[id];
}

static TmKernelTask *find_named_task(TmKernelTasks *tasks, guint32 pid)
{
    TmKernelTask *task = find_task(tasks, pid);

    if (!task->name) {
        g_autofree char *name =
            pid ? tm_read_text_at(AT_FDCWD, "/proc/%u/comm", pid) : g_strdup("swapper");
        task->name = tm_strings_intern(tasks->names, name ? g_strchomp(name) : "Unknown", -1);
    }
    return task;
}

void tm_kernel_tasks_update(TmKernelTasks *tasks, const TmKernelEvent *event)
{
    guint32 pid = tm_kernel_tasks_pid(tasks, event);

    if (event->kind == TM_KERNEL_NEW_THREAD) {
        tm_int_map_put(&tasks->pid_of_thread, event->subject, pid);
    } else if (event->kind == TM_KERNEL_NEW_PROCESS) {
        TmKernelTask child = {event->subject, pid, event->name, event->time, TM_NONE};
        /* A kernel thread may be born under its own name, which is then looked up. */
        if (!child.name && pid != KTHREADD)
            child.name = find_named_task(tasks, pid)->name;
        tm_int_map_take(&tasks->pid_of_thread, child.pid);
        *find_task(tasks, child.pid) = child;
    } else if (pid_of(tasks, event->subject) == event->subject) {
        TmKernelTask *task = find_task(tasks, event->subject);
        *task = (TmKernelTask){task->pid, task->parent_pid, event->name, event->time, TM_NONE};
    }
}

guint32 tm_kernel_tasks_write(TmKernelTasks *tasks, guint32 pid)
{
    TmKernelTask *task = find_named_task(tasks, pid);

    if (task->in_trace == TM_NONE)
        task->in_trace = tm_pool_writer_task(tasks->writer, pid, task->parent_pid,
                                             tm_strings_get(tasks->names, task->name), task->start);
    return task->in_trace;
}
