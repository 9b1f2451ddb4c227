#include <stddef.h>

size_t lower_bound(const int *items, size_t count, int key)
{
    size_t low = 0;
    size_t high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (items[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
