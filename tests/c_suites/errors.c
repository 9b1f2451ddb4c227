/* Each function has one error, of the kind that it is named for. */
#include <assert.h>
#include <stdlib.h>

int out_of_bounds_here(unsigned index)
{
    static const int table[300] = {1};
    const int *entries = table;
    return entries[index];
}

__attribute__((pure)) int out_of_bounds_before(const char *text) { return text[0] == '/' && text[-1] == '/'; }

int null_dereference_here(int key)
{
    int value = 1, *found = key == 5 ? NULL : &value;
    return *found;
}

int use_after_free_here(void)
{
    int *block = calloc(1, sizeof *block);
    free(block);
    return *block;
}

void invalid_free_here(void)
{
    char *block = malloc(4);
    free(block + 1);
}

unsigned division_by_zero_here(unsigned count) { return 100 / count; }

int signed_overflow_here(int number) { return number + 1; }

unsigned invalid_shift_here(unsigned places) { return 1u << places; }

int uninitialized_read_here(int key)
{
    int value;
    if (key > 0)
        value = 2;
    return value == 2 ? 7 : 8;
}

void assertion_here(int key) { assert(key >= 0); if (key < 9) assert(key != 3); }

void abort_here(int key) { if (key == 3) abort(); }

int leak_here(void) { return malloc(8) != NULL; }
