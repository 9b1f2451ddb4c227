#include <stddef.h>

size_t merge_sorted(const int *a, size_t a_count, const int *b, size_t b_count, int *out)
{
    size_t i = 0, j = 0, used = 0;
    while (i < a_count || j < b_count) {
        int next = j == b_count || (i < a_count && a[i] <= b[j]) ? a[i++] : b[j++];
        if (used == 0 || out[used - 1] != next)
            out[used++] = next;
    }
    return used;
}
