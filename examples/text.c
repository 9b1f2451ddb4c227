/* A few everyday text functions. Try: casesmith c gen examples/text.c --out tests */
#include <stdbool.h>
#include <stddef.h>

/* Words are separated by spaces. */
int count_words(const char *text)
{
    int words = 0;
    bool in_word = false;
    for (; *text; text++) {
        if (*text == ' ') {
            in_word = false;
        } else if (!in_word) {
            in_word = true;
            words++;
        }
    }
    return words;
}

/* How many characters both start with. */
size_t common_prefix(const char *left, const char *right)
{
    size_t length = 0;
    while (left[length] && left[length] == right[length])
        length++;
    return length;
}

/* The value in a line such as "key=value", or NULL if the line has none. */
const char *find_value(const char *line)
{
    while (*line && *line != '=')
        line++;
    return *line ? line + 1 : NULL;
}

void capitalize(char *word)
{
    if (word[0] >= 'a' && word[0] <= 'z')
        word[0] -= 'a' - 'A';
}

int clamp(int value, int low, int high)
{
    if (value < low)
        return low;
    if (value > high)
        return high;
    return value;
}
