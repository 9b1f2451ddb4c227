#include <stdbool.h>
#include <stddef.h>

bool second_largest(const int *values, size_t count, int *result)
{
    bool found = false;
    if (count < 2)
        return false;
    int best = values[0];
    for (size_t i = 1; i < count; i++) {
        if (values[i] > best) {
            *result = best;
            best = values[i];
            found = true;
        } else if (values[i] < best && (!found || values[i] > *result)) {
            *result = values[i];
            found = true;
        }
    }
    return found;
}
