#include <stdbool.h>

bool is_balanced(const char *text)
{
    char expected[3];
    int depth = 0;
    for (int i = 0; text[i] != '\0'; i++) {
        if (text[i] == '(' || text[i] == '[') {
            if (depth >= 3)
                return false;
            expected[depth++] = text[i] == '(' ? ')' : ']';
        } else if (text[i] == ')' || text[i] == ']') {
            if (depth == 0 || expected[--depth] != text[i])
                return false;
        }
    }
    return depth == 0;
}
