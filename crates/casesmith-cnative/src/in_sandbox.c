/* The C library's tmpfile ignores TMPDIR, and the sandbox lets a program write nowhere else. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static FILE *in_own_folder(void)
{
    char name[4096];
    const char *folder = getenv("TMPDIR");
    int file;
    snprintf(name, sizeof name, "%s/tmpfileXXXXXX", folder ? folder : ".");
    if ((file = mkstemp(name)) < 0)
        return NULL;
    unlink(name);
    return fdopen(file, "w+b");
}

__attribute__((weak)) FILE *tmpfile(void) { return in_own_folder(); }
__attribute__((weak)) FILE *tmpfile64(void) { return in_own_folder(); }
