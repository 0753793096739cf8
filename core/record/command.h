/* Finds and runs the command that is recorded. */
#pragma once

#include "record/recording.h"

typedef struct _TmCommand TmCommand;

/* Fails if there is no such program. `options` must outlive the command. */
TmCommand *tm_command_new(const TmRecordingOptions *options, GError **error);
/* A command that still runs is left to run, and reaped when it ends. */
void tm_command_free(TmCommand *command);

const char *tm_command_path(const TmCommand *command);

/* Finds the preloaded library beside this program, and returns its name for LD_PRELOAD. */
const char *tm_command_find_library(TmCommand *command, GError **error);
/* Has the command load that library and join this session. */
void tm_command_inject(TmCommand *command, int session_id);

/* Makes the process, which waits for tm_command_exec(). Returns 0 on failure. */
GPid tm_command_fork(TmCommand *command, GError **error);
gboolean tm_command_exec(TmCommand *command, GError **error);

/* Does not wait. `exit_status` is as a shell gives it. */
gboolean tm_command_has_ended(TmCommand *command, int *exit_status);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmCommand, tm_command_free)
