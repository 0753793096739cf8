#include "cli.h"

int cli_findings(int argc, char **argv)
{
    cli_say("findings is not built yet");
    return 1;
}
