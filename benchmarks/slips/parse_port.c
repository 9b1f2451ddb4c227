#include <stdbool.h>

bool parse_port(const char *text, int *port)
{
    int value = 0;
    int digits = 0;
    while (text[digits] >= '0' && text[digits] <= '9' && digits < 5) {
        value = value * 10 + (text[digits] - '0');
        digits++;
    }
    if (digits == 0 || text[digits] != '\0' || value > 65535)
        return false;
    *port = value;
    return true;
}
