/* What the compiler's -fsanitize-coverage calls, and the wrappers that see options, variables and compared strings. */
#include <getopt.h>

#pragma GCC optimize("O2")

extern const char __executable_start[];
#define PLACE ((uint32_t)((const char *)__builtin_return_address(0) - __executable_start))

enum { MOST_BLOCKS = 400000 };

void __sanitizer_cov_trace_pc(void)
{
    /* Each frame has a last block of its own, so that a call doesn't hide the way that its caller came. */
    static uint32_t last[512], blocks;
    uint32_t *before = &last[(uintptr_t)__builtin_frame_address(0) >> 4 & 511], from = *before, to = PLACE, slot;
    if (!is_child)
        return;
    if (++blocks > MOST_BLOCKS)
        refuse(TOO_LONG);
    *before = shared->last_place = to;
    for (slot = (from * 0x9e3779b1u ^ to * 0x85ebca6bu) >> 18; shared->slots[slot]; slot = (slot + 1) % SLOTS) {
        struct edge *edge = &shared->edges[shared->slots[slot] - 1];
        if (edge->from == from && edge->to == to) {
            edge->count++;
            return;
        }
    }
    if (shared->edge_count < MOST_EDGES) {
        shared->edges[shared->edge_count++] = (struct edge){from, to, 1};
        shared->slots[slot] = (uint16_t)shared->edge_count;
    }
}

/* A loop must not fill the log. */
static int is_fresh(uint32_t place, uint64_t value, int most)
{
    static unsigned char visits[1 << 13], seen[1 << 14];
    unsigned char *is_seen = &seen[(place + value * 0x9e3779b97f4a7c15ull) * 0xbf58476d1ce4e5b9ull >> 50];
    unsigned char *count = &visits[place * 0x9e3779b1u >> 19];
    return !*is_seen && *count < most && (*is_seen = 1, ++*count);
}

static void note_numbers(uint32_t place, uint64_t seen, uint64_t wanted)
{
    uint64_t pair[2] = {seen, wanted};
    if (seen != wanted)
        note('n', &place, 4, pair, sizeof pair);
}

/* An address differs from one runner to the next. */
#define IS_ADDRESS(value) ((uint64_t)(value) >> 32 && !((uint64_t)(value) >> 48))

#define COMPARISONS(bytes, type) \
    void __sanitizer_cov_trace_const_cmp##bytes(type wanted, type seen) \
    { \
        if (is_logging && !IS_ADDRESS(seen) && is_fresh(PLACE, seen, 4)) \
            note_numbers(PLACE, seen, wanted); \
    } \
    void __sanitizer_cov_trace_cmp##bytes(type left, type right) \
    { \
        if (is_logging && !IS_ADDRESS(left) && !IS_ADDRESS(right) && is_fresh(PLACE, left * 31ull + right, 3)) \
            note_numbers(PLACE, left, right), note_numbers(PLACE, right, left); \
    }
COMPARISONS(1, uint8_t)
COMPARISONS(2, uint16_t)
COMPARISONS(4, uint32_t)
COMPARISONS(8, uint64_t)
void __sanitizer_cov_trace_cmpf(void) {}
void __sanitizer_cov_trace_cmpd(void) {}

void __sanitizer_cov_trace_switch(uint64_t seen, const uint64_t *cases)
{
    uint64_t index;
    if (is_logging && is_fresh(PLACE, seen, 2))
        for (index = 0; index < cases[0] && index < 96; index++)
            note_numbers(PLACE, seen, cases[2 + index]);
}

#define TEXTS(name, parameters, arguments, left_size, right_size) \
    long __real_##name parameters; \
    long __wrap_##name parameters \
    { \
        if (is_logging && is_fresh(PLACE, *(const unsigned char *)left * 257 + *(const unsigned char *)right, 48)) \
            note('s', left, left_size, right, right_size); \
        return __real_##name arguments; \
    }
#define TWO (const char *left, const char *right)
#define THREE (const char *left, const char *right, size_t size)
TEXTS(strcmp, TWO, (left, right), strlen(left), strlen(right))
TEXTS(strcasecmp, TWO, (left, right), strlen(left), strlen(right))
TEXTS(strstr, TWO, (left, right), strlen(left), strlen(right))
TEXTS(strncmp, THREE, (left, right, size), strnlen(left, size), strnlen(right, size < 3 ? 24 : size))
TEXTS(strncasecmp, THREE, (left, right, size), strnlen(left, size), strnlen(right, size))
TEXTS(memcmp, THREE, (left, right, size), size, size)

char *__real_getenv(const char *);
char *__wrap_getenv(const char *name)
{
    note('e', name, strlen(name), "", 0);
    return __real_getenv(name);
}

static void note_options(const char *letters, const struct option *table)
{
    static const void *last_letters, *last_table;
    if (!is_logging || (letters == last_letters && table == last_table))
        return;
    last_letters = letters, last_table = table;
    if (letters)
        note('o', letters, strnlen(letters, 255), "", 0);
    for (; table && table->name; table++)
        note('l', table->name, strlen(table->name), &"012"[table->has_arg % 3u], 1);
}

#define SHORT_OPTIONS(name) \
    int __real_##name(int, char **, const char *) __attribute__((weak)); \
    int __wrap_##name(int count, char **words, const char *letters) \
    { \
        note_options(letters, NULL); \
        return __real_##name(count, words, letters); \
    }
#define LONG_OPTIONS(name) \
    int __real_##name(int, char **, const char *, const struct option *, int *) __attribute__((weak)); \
    int __wrap_##name(int count, char **words, const char *letters, const struct option *table, int *found) \
    { \
        note_options(letters, table); \
        return __real_##name(count, words, letters, table, found); \
    }
SHORT_OPTIONS(getopt)
SHORT_OPTIONS(__posix_getopt)
SHORT_OPTIONS(rpl_getopt)
LONG_OPTIONS(getopt_long)
LONG_OPTIONS(getopt_long_only)
LONG_OPTIONS(rpl_getopt_long)
