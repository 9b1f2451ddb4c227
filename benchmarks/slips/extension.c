#include <stddef.h>

const char *extension(const char *path)
{
    const char *name = path;
    const char *dot = NULL;
    for (const char *at = path; *at != '\0'; at++) {
        if (*at == '/') {
            name = at + 1;
            dot = NULL;
        } else if (*at == '.' && at > name) {
            dot = at;
        }
    }
    if (dot == NULL || dot[1] == '\0')
        return NULL;
    return dot + 1;
}
