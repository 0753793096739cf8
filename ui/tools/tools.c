#include "tools/tools.h"

void tm_tools_attach(TmWindow *window)
{
}
