#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli.h"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"record", cli_record, "Run a command and record its memory"},
    {"info", cli_info, "Say what a trace holds"},
    {"report", cli_report, "Group a table's rows over a time range"},
    {"findings", cli_findings, "List the steps, spikes and leaks in a trace"},
    {"diff", cli_diff, "Compare two traces, ranges or snapshots"},
    {"export", cli_export, "Write the tables of a WPA profile as CSV"},
};

static void print_usage(FILE *out)
{
    fputs("Usage:\n  tidemark-cli COMMAND [OPTION...]\n\n"
          "Records and reads memory traces: .tidemark, heaptrack and Windows .etl.\n\n"
          "Commands:\n",
          out);
    for (guint i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-10s%s\n", commands[i].name, commands[i].summary);
    fputs(
        "\nExamples:\n"
        "  tidemark-cli record -o app.tidemark -- ./app\n"
        "  tidemark-cli report app.tidemark --table heap --from 2s --to 3.5s\n\n"
        "'tidemark-cli COMMAND --help' lists a command's options; --version prints the version.\n",
        out);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return CLI_EXIT_USAGE;
    }
    if (g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("tidemark-cli " TM_VERSION);
        return EXIT_SUCCESS;
    }
    for (guint i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(argv[1], commands[i].name)) {
            g_autofree char *name = g_strconcat("tidemark-cli ", argv[1], NULL);
            g_set_prgname(name);
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    cli_say("there is no command “%s”; see 'tidemark-cli --help'", argv[1]);
    return CLI_EXIT_USAGE;
}

int main(int argc, char **argv)
{
    /* Output is UTF-8 with C's numbers, whatever the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");

    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        cli_say("cannot write to standard output: %s", g_strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
