/* Built twice, with frames of different sizes at the same addresses. */
#include "scenario.h"

#ifndef NUMBER
#define NUMBER 0
#endif

void plugin_entry(void);
void plugin_free(void *block);

void plugin_entry(void)
{
    char padding[32 + 32 * NUMBER];

    keep(padding);
    keep(malloc(5000 + NUMBER));
}

void plugin_free(void *block)
{
    free(block);
}
