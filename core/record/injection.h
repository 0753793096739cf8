/* How the library gets into a program. The collector uses this for the command, and the library
 * for each exec. No GLib, and safe between vfork and exec. */
#pragma once

#include "record/session.h"

/* What keeps the program at `path` from loading the library. A file that cannot be read or is not
 * ELF, such as a script, has no known problem. */
TmProblem tm_injection_problem(const char *path);

/* The value of a variable, or NULL. Like the dynamic loader, it takes the last of several. */
const char *tm_environment_get(char *const *environment, const char *name);

/* The bytes that tm_injection_add() needs. */
size_t tm_injection_size(char *const *environment, const char *library);

/* Builds in `memory` a copy of `environment` that ends with two more variables. */
char **tm_injection_add(void *memory, char *const *environment, const char *library,
                        const char *session_id);

/* Removes them from the environment that a process was started with. */
void tm_injection_hide(char **environment, const char *library);
