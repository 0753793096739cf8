#include "cli.h"

int cli_record(int argc, char **argv)
{
    cli_say("record is not built yet");
    return 1;
}
