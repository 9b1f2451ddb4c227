#include <stddef.h>

int copy_quoted(char *out, size_t size, const char *text)
{
    size_t used = 0;
    if (size == 0)
        return -1;
    for (size_t i = 0; text[i] != '\0'; i++) {
        size_t needed = text[i] == '"' || text[i] == '\\' ? 2 : 1;
        if (used + needed >= size)
            return -1;
        if (needed == 2)
            out[used++] = '\\';
        out[used++] = text[i];
    }
    out[used] = '\0';
    return (int)used;
}
