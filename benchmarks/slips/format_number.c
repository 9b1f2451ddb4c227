#include <stddef.h>

size_t format_number(unsigned value, unsigned base, char *out, size_t size)
{
    size_t length = 1;
    if (base < 2 || base > 16)
        return 0;
    for (unsigned rest = value; rest >= base; rest /= base)
        length++;
    if (length >= size)
        return 0;
    out[length] = '\0';
    for (size_t i = length; i > 0; i--) {
        unsigned digit = value % base;
        out[i - 1] = digit < 10 ? '0' + digit : 'a' + digit - 10;
        value /= base;
    }
    return length;
}
