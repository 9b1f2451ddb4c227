/* The comment above a function lists every result and every kind of error that it can give.
 * A 99 is unreachable. A string parameter has up to three characters. */
#include <alloca.h>
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* ---- Integers ---- */

/* gives 0 1 */
int unsigned_wraps(unsigned x) { return x + 1 < x ? 1 : (x == UINT_MAX) * 99; }

/* gives 0 1 2 */
int narrow_types_promote(signed char a, unsigned char b) {
    if (a == b && b > 127) return 99;
    if (a + b == 382) return 1;
    if ((signed char)(a + b) == -128 && a > 0) return 2;
    return 0;
}

/* gives 0 signed-overflow */
int negation(int x) { return -x == x && x != 0 ? 99 : 0; }

/* gives 0 1 signed-overflow */
int product_overflows(int x) {
    if (x * 1000 > 5000) return 1;
    return 0;
}

/* gives 0 1 division-by-zero */
int unsigned_remainder(unsigned char a, unsigned char b) {
    if (a % b == 254) return 1;
    return 0;
}

/* gives 0 1 invalid-shift */
int shift_into_the_sign(unsigned char n) {
    if (n > 31) return 0;
    return (1 << n) > 0;
}

/* gives 0 1 2 */
int wide_integers(unsigned long x) {
    unsigned __int128 wide = (unsigned __int128)x << 64 | 5;
    if (wide >> 100 == 3) return 1;
    if ((__int128)wide < 0) return 2;
    return (unsigned long)wide != 5 ? 99 : 0;
}

/* gives 0 1 */
int wide_parameter(__int128 x) {
    if (x == ((__int128)7 << 70) + 1) return 1;
    return 0;
}

/* gives 0 1 2 */
int checked_arithmetic(int x, unsigned y) {
    int sum;
    unsigned product;
    if (__builtin_add_overflow(x, 100, &sum)) return sum < 0 ? 1 : 99;
    if (__builtin_mul_overflow(y, 16u, &product)) return y > 0xfffffff ? 2 : 99;
    return 0;
}

/* gives 0 1 2 3 4 */
int bit_counts(unsigned short x) {
    if (x == 0) return 0;
    if (__builtin_popcount(x) == 16) return 1;
    if (__builtin_clz(x) == 20 && __builtin_ctz(x) == 11) return x == 2048 ? 2 : 99;
    if (__builtin_bswap16(x) == 0x1234) return x == 0x3412 ? 3 : 99;
    return __builtin_expect(x > 0, 1) ? 4 : 99;
}

/* gives -1 1 */
int conditional_of_constants(int x) { return x < 5 ? -1 : 1; }

/* gives 0 1 2 */
int booleans(unsigned char x) {
    bool low = x & 6, flags[2] = {low, !low};
    if (low > 1) return 99;
    if (flags[0]) return 1;
    return x ?: 2, flags[1] && x ? 2 : 0;
}

/* ---- Floats ---- */

/* gives 0 1 2 3 */
int float_classes(float x) {
    if (x != x) return isnan(x) ? 1 : 99;
    if (isinf(x)) return 2;
    if (x == 0 && signbit(x)) return 3;
    return isfinite(x) ? 0 : 99;
}

/* gives 0 1 signed-overflow */
int float_to_int(float x) {
    if ((int)x == -3) return x > -4 && x <= -3 ? 1 : 99;
    return 0;
}

/* gives 0 1 */
int float_absorbs(unsigned char n) {
    float big = 16777216.0f;
    if (big + n == big && n > 0) return n == 1 ? 1 : 99;
    return 0;
}

/* gives 0 1 */
int long_double(unsigned char n) {
    long double third = n / 3.0L;
    if (third * 3 == 9 && fabsl(-third) == 3) return 1;
    return 0;
}

struct pair_of_floats { float x, y; };
static struct pair_of_floats swapped(struct pair_of_floats p) { return (struct pair_of_floats){p.y, p.x}; }

/* gives 0 1 */
int floats_in_one_register(float x) {
    struct pair_of_floats p = swapped((struct pair_of_floats){x, 2});
    if (p.x != 2) return 99;
    if (p.y == 0.5f) return 1;
    return 0;
}

/* gives 0 1 */
int complex_numbers(signed char n) {
    _Complex double z = n + 2.0i, square = z * z;
    if (__real__ square == 5 && __imag__ square == -12) return 1;
    return 0;
}

/* ---- Structs, unions and vectors ---- */

struct padded { char tag; long value; };
static struct padded padded_of(long value) {
    struct padded made;
    made.tag = 'p';
    made.value = value;
    return made;
}

/* gives 0 1 */
int padding_may_be_copied(long x) {
    struct padded a = padded_of(x), b = a;
    if (b.tag != 'p') return 99;
    if (b.value == -7) return 1;
    return 0;
}

struct large { int items[10]; };
static struct large doubled(struct large l) {
    for (int i = 0; i < 10; i++) l.items[i] *= 2;
    return l;
}

/* gives 0 1 */
int large_struct_both_ways(short x) {
    struct large before = {{1, x}}, after = doubled(before);
    if (before.items[0] != 1 || after.items[0] != 2 || after.items[9]) return 99;
    if (after.items[1] == 14) return 1;
    return 0;
}

struct __attribute__((packed)) packed { char kind; uint32_t length; uint64_t wide : 60, top : 12; };

/* gives 0 1 2 */
int packed_struct(unsigned x) {
    struct packed p;
    p.kind = 1, p.length = x, p.top = x;
    if (((unsigned char *)&p)[4] == 0x80) return 1;
    if (p.top == 0xabc) return 2;
    return 0;
}

struct bits { unsigned a : 3, b : 5; };

/* gives 5 uninitialized-read */
int one_bit_field_of_two(int x) {
    struct bits s;
    s.a = 5;
    if (x == 1 && s.b) return 99;
    return s.a;
}

/* gives 0 1 */
int punned_float(unsigned x) {
    union { unsigned bits; float number; } u = {x};
    if (u.number == 1.0f) return x == 0x3f800000 ? 1 : 99;
    return 0;
}

struct flexible { size_t length; char data[]; };

/* gives 0 1 out-of-bounds */
int flexible_array(unsigned char n) {
    struct flexible *f = calloc(1, sizeof *f + 4);
    int result = n <= 4 ? !f->data[n] : 0;
    free(f);
    return result;
}

struct link { struct link *next; };
struct item { int key; struct link link; };

/* gives 0 1 */
int container_of(int x) {
    struct item item = {x};
    struct link *link = &item.link;
    if (((struct item *)((char *)link - offsetof(struct item, link)))->key == 3) return 1;
    return 0;
}

typedef unsigned four __attribute__((vector_size(16)));

/* gives 0 1 */
int vectors(unsigned char x) {
    four a = {1, 2, 3, x}, b = a * a + 1;
    if (b[1] != 5) return 99;
    if (b[x & 3] == 50) return 1;
    return 0;
}

/* ---- Control ---- */

/* gives 0 1 3 7 */
int switch_falls_through(int x) {
    int r = 0;
    switch (x) {
    case -1: r += 4;
    case 10 ... 20: r += 2;
    case 'a': case 'c': r += 1; break;
    }
    return r;
}

/* gives 0 1 2 3 4 5 */
int duffs_device(unsigned char count) {
    int done = 0, rounds = (count + 3) / 4;
    if (count == 0 || count > 5) return 0;
    switch (count % 4) {
    case 0: do { done++;
    case 3: done++;
    case 2: done++;
    case 1: done++; } while (--rounds > 0);
    }
    return done;
}

/* gives 10 20 30 */
int computed_goto(unsigned x) {
    static void *const labels[] = {&&first, &&second, &&third};
    goto *labels[x % 3];
first: return 10;
second: return 20;
third: return 30;
}

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

/* gives 0 1 2 3 5 8 */
int recursion(unsigned char n) { return n > 6 ? 0 : fibonacci(n); }

/* gives 0 1 */
int old_value_in_an_expression(int x) {
    int a = x & 7, b = a++, c = a;
    a = b;
    if (c != a + 1) return 99;
    return a-- == 3 ? a == 2 : 0;
}

static void count_down(int **counter) { --**counter; }

/* gives 0 1 */
int cleanup_attribute(int x) {
    int open = 1;
    if (x) { __attribute__((cleanup(count_down))) int *guard = &open; }
    return open;
}

static int constructed;
__attribute__((constructor)) static void construct(void) { constructed = 42; }

/* gives 42 */
int constructor_runs_first(void) { return constructed; }

/* gives 0 assertion abort */
int assertion_and_abort(int x) {
    assert(x != 1);
    if (x == 2) abort();
    if (x == 3) __builtin_trap();
    return 0;
}

static jmp_buf handler;
static int compare_or_throw(const void *a, const void *b) {
    if (*(const char *)a == '!') longjmp(handler, *(const char *)b == '!' ? 2 : 0);
    return 0;
}

/* gives 0 1 2 */
int long_jump_out_of_a_callback(char a, char b) {
    char items[2] = {a, b};
    switch (setjmp(handler)) {
    case 0: return compare_or_throw(items, items + 1) || bsearch(items, items + 1, 1, 1, compare_or_throw) == NULL;
    case 1: return 1;
    case 2: return 2;
    }
    return 99;
}

/* gives 3 */
int long_jump_in_a_loop(void) {
    volatile int rounds = 0;
    char key = '!';
    setjmp(handler);
    if (++rounds < 3) bsearch(&key, "x", 1, 1, compare_or_throw);
    return rounds;
}

/* ---- Calls ---- */

static double mixed_sum(const char *kinds, va_list list) {
    double sum = 0;
    for (; *kinds; kinds++) switch (*kinds) {
        case 'i': sum += va_arg(list, int); break;
        case 'd': sum += va_arg(list, double); break;
        case 'L': sum += va_arg(list, long double); break;
        case 'p': sum += *va_arg(list, int *); break;
        case 's': sum += va_arg(list, struct padded).value; break;
        case 'l': sum += va_arg(list, struct large).items[1]; break;
        case 'f': sum += va_arg(list, struct pair_of_floats).y; break;
    }
    return sum;
}
static double twice_mixed(const char *kinds, ...) {
    va_list list, copy;
    va_start(list, kinds);
    va_copy(copy, list);
    double sum = mixed_sum(kinds, list) + mixed_sum(kinds, copy);
    va_end(list), va_end(copy);
    return sum;
}

/* gives 0 1 */
int variadic_of_every_kind(unsigned char x) {
    int four = 4;
    struct pair_of_floats pair = {0, 32};
    if (twice_mixed("iLdpslf", x, 1.0L, 2.0, &four, padded_of(8), (struct large){{0, 16}}, pair) == 140) return x == 7;
    return 0;
}

struct operations { int (*apply)(int); };
static int plus_one(int x) { return x + 1; }
static int minus_one(int x) { return x - 1; }

/* gives 4 6 null-dereference */
int function_pointer_may_be_null(unsigned char i) {
    struct operations table[4] = {{plus_one}, {minus_one}, {plus_one}};
    return table[i & 3].apply(5);
}

static int ascending(const void *a, const void *b) { return *(const char *)a - *(const char *)b; }

/* gives 0 1 */
int library_calls_back(char *s) {
    qsort(s, 3, 1, ascending);
    if (s[0] > s[1] || s[1] > s[2]) return 99;
    if (s[0] == 'a' && s[2] == 'b') return 1;
    return 0;
}

static int old_style(c, f) char c; float f; { return c + (int)f; }

/* gives 0 1 */
int old_style_definition(char c) { return old_style(c, 2.5f) == 5 ? 1 : 0 * c; }

/* gives 0 1 2 */
int atomics(int x) {
    static _Thread_local atomic_int value;
    int expected = 7;
    value = x & 15;
    if (atomic_compare_exchange_strong(&value, &expected, 20)) return value == 20 ? 1 : 99;
    if (atomic_fetch_add(&value, 2) == 3) return value == 5 ? 2 : 99;
    return 0;
}

/* ---- Symbolic indexes ---- */

/* gives 0 1 */
int has_duplicate(const char *s) {
    unsigned char seen[256] = {0};
    for (; *s; s++)
        if (seen[(unsigned char)*s]++) return 1;
    return 0;
}

/* gives 0 1 2 3 */
int histogram(const char *s) {
    int counts[4] = {0};
    for (; *s; s++) counts[*s & 3]++;
    if (counts[0] + counts[1] + counts[2] + counts[3] > 3) return 99;
    for (int n = 3; n > 0; n--)
        if (counts[2] == n) return n;
    return 0;
}

/* gives 0 7 uninitialized-read */
int only_one_element_is_set(unsigned i, unsigned j) {
    int a[8];
    if (i > 7 || j > 7) return 0;
    a[i] = 7;
    return a[j];
}

/* gives 0 1 */
int words_written_and_bytes_read(unsigned char i, unsigned char j) {
    unsigned words[4] = {0};
    words[i & 3] = 0x01020304;
    if (((unsigned char *)words)[j & 15] == 2) return (j & 15) == (i & 3) * 4 + 2 ? 1 : 99;
    return 0;
}

/* gives 0 1 */
int copy_after_a_symbolic_store(unsigned char i) {
    char a[4] = "abc", b[4];
    a[i & 3] = '!';
    memcpy(b, a, 4);
    if (b[1] == '!') return b[0] == 'a' ? 1 : 99;
    return 0;
}

/* gives 0 1 */
int many_stores_after_a_symbolic_one(unsigned char i) {
    short a[100] = {0};
    a[i % 100] = 5;
    for (int k = 0; k < 99; k++) a[k] = 0;
    if (a[99]) return i % 100 == 99 ? 1 : 99;
    return a[i % 100] ? 99 : 0;
}

static const struct { const char *name; short code; char mark; } colours[] = {
    {"red", 3, 'r'}, {"green", 5, 'g'}, {NULL, 0, 0}, {"blue", 4, 'b'}};

/* gives 0 1 null-dereference out-of-bounds */
int table_of_structs(int i) {
    if (i < 0) return 0;
    return colours[i].name[0] == colours[i].mark && strlen(colours[i].name) == colours[i].code;
}

/* gives 0 1 out-of-bounds */
int matrix(unsigned char row, unsigned char column) {
    static const int grid[3][3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
    if (row > 3 || column > 2) return 0;
    if (grid[row][column] == 6) return row == 1 && column == 2 ? 1 : 99;
    return 0;
}

/* gives 0 1 */
int hash_buckets(unsigned char a, unsigned char b) {
    int value = 1, *buckets[4] = {0};
    buckets[a % 4] = &value;
    return buckets[b % 4] ? *buckets[b % 4] : 0;
}

/* gives 0 1 out-of-bounds */
int member_overflows_into_the_next(unsigned i) {
    struct { char name[4]; int flags; } s = {{0}, 0};
    if (i > 4) return 0;
    s.name[i] = 1;
    return s.flags ? 99 : 1;
}

/* gives 0 out-of-bounds */
int negative_index(signed char i) {
    static char table[128];
    return table[i];
}

/* gives 0 out-of-bounds */
int index_far_into_a_neighbour(long i) {
    char a[4] = {0}, b[4] = {1, 1, 1, 1};
    if (i < 0 || a + i == b) return i < 0 ? 0 : 99;
    return a[i] ? 99 : 0;
}

/* ---- Pointers and sizes ---- */

/* gives 0 1 */
int tagged_pointer(unsigned char tag) {
    long value = 1;
    uintptr_t tagged = (uintptr_t)&value | (tag & 3);
    if ((tagged & 3) == 2) return *(long *)(tagged & ~(uintptr_t)3);
    return 0;
}

/* gives 1 */
int pointer_copied_bytewise(void) {
    int value = 1, *from = &value, *to;
    for (size_t i = 0; i < sizeof to; i++) ((char *)&to)[i] = ((char *)&from)[i];
    return *to;
}

static int numbers[4] = {1, 2, 3, 4};
static int *const third_number = &numbers[2];
static const uintptr_t address_of_second = (uintptr_t)&numbers[1];

/* gives 7 */
int constant_expressions(void) { return *third_number + *(int *)address_of_second + (third_number - numbers); }

/* gives 0 1 */
int pointer_difference(unsigned char n) {
    int a[10], *end = a + n % 11;
    if (end > a + 10 || end < a) return 99;
    if (end - a == 4) return 1;
    return 0;
}

/* gives 0 6 out-of-bounds */
int arrays_of_variable_length_in_a_loop(unsigned char n) {
    int sum = 0;
    if (n < 2 || n > 4) return 0;
    for (int round = 1; round <= 3; round++) {
        int grid[n][n];
        grid[1][n == 4 ? 12 : 1] = round;
        sum += grid[1][1];
    }
    return sum;
}

/* gives 0 1 */
int stack_allocation(unsigned char n) {
    if (n == 0) return 0;
    char *p = alloca(n);
    p[n - 1] = 1;
    return p[n - 1];
}

/* gives 0 1 out-of-bounds */
int copy_of_symbolic_length(const char *s, unsigned char n) {
    char copy[3] = {0};
    memcpy(copy, s, n);
    if (copy[1] == 'x') return n >= 2 ? 1 : 99;
    return 0;
}

/* gives 0 1 uninitialized-read */
int long_fill(char c, unsigned short i) {
    char bytes[400];
    if (i >= 400 || !c) return 0;
    memset(bytes + 3, c, 200);
    memset(bytes + 203, 0, 190);
    bytes[130] = 0;
    if (bytes[i]) return i < 203 && i != 130 && bytes[66] == c ? 1 : 99;
    return i >= 203 || i == 130 ? 0 : 99;
}

/* gives 0 1 uninitialized-read */
int grown_block(unsigned char n) {
    if (n > 3) return 0;
    char *p = calloc(2, 1);
    p = realloc(p, 4);
    int result = p[n] ? 99 : 1;
    free(p);
    return result;
}

/* gives 0 use-after-free */
int old_pointer_after_realloc(int x) {
    char *old = calloc(1, 1), *new = realloc(old, 100);
    int result = x ? *old : *new;
    free(new);
    return result;
}

/* gives 0 1 */
int realloc_to_nothing(unsigned char n) {
    char *p = realloc(malloc(1), n);
    int freed = p == NULL;
    free(p);
    return freed == (n == 0) ? freed : 99;
}

/* gives 0 invalid-free */
int bad_frees(unsigned char x) {
    char local, *p = malloc(4);
    free(x == 1 ? &local : x == 2 ? p + 1 : x == 3 ? p : NULL);
    free(p);
    return 0;
}

static int *escaped(void) {
    int local = 1, *p = &local;
    return p;
}

/* gives 0 use-after-free */
int local_outlived(int x) { return x ? *escaped() : 0; }

/* gives 0 out-of-bounds */
int literal_is_read_only(int x) {
    char *text = "fixed";
    if (x) text[0] = 'm';
    return 0;
}

/* gives 1 uninitialized-read */
int result_is_not_always_set(int x) {
    int result;
    if (x > 0) result = 1;
    return result;
}

static struct scoped_pair { int first, second; } scoped_pair_of(int x) {
    if (x) {
        struct scoped_pair pair, *alias = &pair;
        alias->first = alias->second = 2;
        return pair;
    }
    return (struct scoped_pair){1, 1};
}

/* gives 7 8 */
int locals_of_inner_blocks(int x) {
    int total = ({ struct scoped_pair kept = scoped_pair_of(x); kept; }).first;
    for (int round = 0; round < 3; round++) {
        int step[1] = {2}, *alias = step;
        if (round == 1) goto add;
        switch (round) { int hidden[1]; default: hidden[0] = 2; *alias = *hidden; }
    add:
        total += *alias;
    }
    return total;
}

/* ---- Extensions ---- */

/* gives 1 */
int assembly_that_falls_through(int x) { __asm__ goto("" :::: out); return 1; out: return 99; }

#ifdef __x86_64__
#define JUMP "jmp %l0"
#define CLONED __attribute__((target_clones("avx2", "default")))
#else
#define JUMP "b %l0"
#define CLONED
#endif

/* gives 1 */
int assembly_that_jumps(int x) { __asm__ goto(JUMP :::: out); return 99; out: return 1; }

CLONED int cloned(int x) { return x > 2; }

/* gives 0 1 */
int calls_a_clone(int x) { if (cloned(x)) return 1; return 0; }

/* gives 0 4 9 */
int first_set_bit(int x) { int bit = __builtin_ffs(x); if (bit == 0) return 0; if (bit == 4) return 4; return 9; }

extern int absent_variable __attribute__((weak));
extern int absent_function(void) __attribute__((weak));

/* gives 0 null-dereference */
int weak_symbols_are_null(int x) {
    if (&absent_variable || absent_function) return 99;
    return x ? absent_function() : 0;
}

struct triple { long a, b, c; };

/* gives 0 1 */
int large_atomics(long x) {
    static _Atomic struct triple shared;
    struct triple first = {1, 2, 3}, expected = {1, x, 3}, second = {4, 5, 6};
    atomic_store(&shared, first);
    if (!atomic_compare_exchange_strong(&shared, &expected, second)) return expected.b == 2 ? 0 : 99;
    struct triple old = atomic_exchange(&shared, first), now = atomic_load(&shared);
    return old.c == 6 && now.c == 3 ? 1 : 99;
}

/* gives 0 1 */
int old_style_float(step, gain) char step; float gain; { if (gain > 2 && step == 'x') return 1; return 0; }
