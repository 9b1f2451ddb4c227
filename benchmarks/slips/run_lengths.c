#include <stddef.h>

int run_lengths(const char *text, char *out, size_t size)
{
    size_t used = 0;
    while (*text != '\0') {
        int run = 1;
        while (text[run] == *text && run < 4)
            run++;
        if (used + (run > 1 ? 2 : 1) > size)
            return -1;
        if (run > 1)
            out[used++] = '0' + run;
        out[used++] = *text;
        text += run;
    }
    return (int)used;
}
