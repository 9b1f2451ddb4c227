#include <stdlib.h>

unsigned *new_counter(void)
{
    unsigned *counter = malloc(sizeof *counter);
    if (counter)
        *counter = 1;
    return counter;
}

char *strchr(const char *text, int wanted) { return *text == wanted ? (char *)text : NULL; }
