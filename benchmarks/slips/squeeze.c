#include <stddef.h>

size_t squeeze(char *text)
{
    size_t to = 0;
    for (size_t from = 0; text[from] != '\0'; from++) {
        if (text[from] != ' ' || (to > 0 && text[to - 1] != ' '))
            text[to++] = text[from];
    }
    if (to > 0 && text[to - 1] == ' ')
        to--;
    text[to] = '\0';
    return to;
}
