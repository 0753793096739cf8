/* Which process a kernel event happened in, from the forks and renames among the events. */
#pragma once

#include "formats/native/pool-chunks.h"
#include "record/kernel/events.h"

typedef struct {
    guint32 pid;
    gint64 parent_pid;
    guint32 name;
    TmTime start;
    guint32 in_trace; /* TM_NONE until it allocates */
} TmKernelTask;

/* Zeroed but for `names` and `writer` at first. */
typedef struct {
    TmStrings *names;
    TmPoolWriter *writer;
    TM_VECTOR(TmKernelTask) tasks;
    TmIntMap task_of_pid;
    TmIntMap pid_of_thread;
} TmKernelTasks;

void tm_kernel_tasks_clear(TmKernelTasks *tasks);

/* Takes a TM_KERNEL_NEW_PROCESS, TM_KERNEL_NEW_THREAD or TM_KERNEL_RENAME. */
void tm_kernel_tasks_update(TmKernelTasks *tasks, const TmKernelEvent *event);

guint32 tm_kernel_tasks_pid(const TmKernelTasks *tasks, const TmKernelEvent *event);

/* The id for tm_pool_writer_site(). */
guint32 tm_kernel_tasks_write(TmKernelTasks *tasks, guint32 pid);
