/* Text that would end a literal or a comment, if it were copied as it is. */
#include <assert.h>
#include <string.h>

int classify(const char *text)
{
    if (strcmp(text, "*/\"\\") == 0)
        return 1;
    if (strcmp(text, "?\?/\n") == 0)
        return 2;
    if (strcmp(text, "\1" "7\xff" "a") == 0)
        return 3;
    assert(strcmp(text, "/*?\?/*/") != 0);
    return 0;
}

const char *odd_text(void) { return "%s\x7f" "1?\?!\r"; }
