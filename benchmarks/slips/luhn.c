#include <stdbool.h>
#include <string.h>

bool luhn(const char *number)
{
    int length = (int)strlen(number), sum = 0;
    if (length < 2)
        return false;
    for (int i = 0; i < length; i++) {
        int digit = number[length - 1 - i] - '0';
        if (digit < 0 || digit > 9)
            return false;
        if (i % 2 == 1)
            digit *= 2;
        sum += digit > 9 ? digit - 9 : digit;
    }
    return sum % 10 == 0;
}
