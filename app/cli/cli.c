#include "cli.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/strings.h"

#define MAX_CHOICES_LISTED 8

GOptionContext *cli_options_new(const char *operands, const char *summary, const char *examples,
                                const GOptionEntry *entries)
{
    GOptionContext *context = g_option_context_new(operands);

    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, examples);
    g_option_context_add_main_entries(context, entries, NULL);
    return context;
}

gboolean cli_options_parse(GOptionContext *context, int *argc, char ***argv, int n_operands,
                           GError **error)
{
    g_autoptr(GError) cause = NULL;

    if (!g_option_context_parse(context, argc, argv, &cause))
        return tm_fail(error, TM_ERROR_USAGE, "%s", cause->message);
    if (*argc > 1 && g_str_equal((*argv)[1], "--")) {
        (*argc)--;
        (*argv)++;
    }
    if (n_operands >= 0 && *argc - 1 != n_operands)
        return tm_fail(error, TM_ERROR_USAGE, "expected %d trace%s, got %d", n_operands,
                       n_operands == 1 ? "" : "s", *argc - 1);
    return TRUE;
}

gboolean cli_choose(const char *option, const char *value, const char *const *choices,
                    guint *chosen, GError **error)
{
    for (*chosen = 0; choices[*chosen]; (*chosen)++)
        if (!value || g_ascii_strcasecmp(value, choices[*chosen]) == 0)
            return TRUE;

    g_autofree char *listed = g_strjoinv(", ", (char **)choices);
    return tm_fail(error, TM_ERROR_USAGE, "%s cannot be “%s”; it takes: %s", option, value, listed);
}

void cli_append_choice(GString *list, guint index, const char *choice)
{
    if (index <= MAX_CHOICES_LISTED)
        g_string_append_printf(list, "%s%s", index ? ", " : "",
                               index < MAX_CHOICES_LISTED ? choice : "…");
}

void cli_say(const char *format, ...)
{
    g_autoptr(GString) line = g_string_new("tidemark-cli: ");
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    tm_append_printable(line, message);
    fprintf(stderr, "%s\n", line->str);
}

int cli_fail(const GError *error)
{
    cli_say("%s", error->message);
    if (!g_error_matches(error, TM_ERROR, TM_ERROR_USAGE))
        return EXIT_FAILURE;
    fprintf(stderr, "See '%s --help'.\n", g_get_prgname());
    return CLI_EXIT_USAGE;
}
