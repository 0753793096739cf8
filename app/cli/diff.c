#include "cli.h"

int cli_diff(int argc, char **argv)
{
    cli_say("diff is not built yet");
    return 1;
}
