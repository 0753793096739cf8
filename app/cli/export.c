#include "cli.h"

int cli_export(int argc, char **argv)
{
    cli_say("export is not built yet");
    return 1;
}
