/* The commands of tidemark-cli, and what they share. Each returns the exit status. */
#pragma once

#include "base/error.h"

#define CLI_EXIT_USAGE 2

/* argv[0] is the command's name. */
int cli_diff(int argc, char **argv);
int cli_export(int argc, char **argv);
int cli_findings(int argc, char **argv);
int cli_info(int argc, char **argv);
int cli_record(int argc, char **argv);
int cli_report(int argc, char **argv);

/* `examples` ends the command's --help. */
GOptionContext *cli_options_new(const char *operands, const char *summary, const char *examples,
                                const GOptionEntry *entries);

/* Leaves the operands in argv[1] on, and checks that there are `n_operands` (-1: any number).
 * Take text options as G_OPTION_ARG_FILENAME, which passes UTF-8 through in every locale. */
gboolean cli_options_parse(GOptionContext *context, int *argc, char ***argv, int n_operands,
                           GError **error);

/* The index of `value` among NULL-terminated `choices`, in any letter case; NULL is the first. */
gboolean cli_choose(const char *option, const char *value, const char *const *choices,
                    guint *chosen, GError **error);

/* Adds the choice of this index to a list for a message, which names only the first few. */
void cli_append_choice(GString *list, guint index, const char *choice);

/* A line on standard error. Control characters are spelled out. */
void cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Says the error and returns its exit status. */
int cli_fail(const GError *error);
