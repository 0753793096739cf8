#include "cli.h"

int cli_report(int argc, char **argv)
{
    cli_say("report is not built yet");
    return 1;
}
