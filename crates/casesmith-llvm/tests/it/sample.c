/* A little of everything that clang turns into IR. */
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>

struct point { float x, y; int z; };
struct wide { long a, b, c; };
struct __attribute__((packed)) tight { char tag; int value; };
enum colour { UNKNOWN = -1, RED, GREEN = 7 };
typedef struct node {
    int small : 3;
    unsigned flag : 1;
    union { int number; char grid[3][2]; };
    struct node *next;
    int (*const compare)(const void *, const char *restrict *);
    char rest[];
} node;

extern int outside;
int table[3] = {1, -2, 3};
int *second = &table[1];
long address = (long)&table[2];
struct tight packed = {'a', 5};
const char escapes[] = "a\"\\\n\xff";
float tenth = 0.1f;
double half = -0.5;
__int128 minus_one = -1;

_Noreturn void stop(void);
int twice(int x) { return 2 * x; }
int doubled(int x) __attribute__((alias("twice")));
__attribute__((constructor(200))) static void later(void) { table[0] = doubled(1); }
__attribute__((constructor(101))) static void sooner(void) { table[0] = 0; }

struct wide by_value(struct point p, struct wide w, _Bool up, enum colour colour) {
    w.a = p.x * tenth > outside ? 1 : 2;
    if (up && colour == GREEN) stop();
    return w;
}

struct point moved(struct point p) {
    p.y = -p.y;
    return p;
}

int cell(struct wide rows[][4], long i) { return rows[i][2].c; }

int walk(const node *list, int count, ...) {
    static int calls;
    static void *const labels[] = {&&again, &&done};
    int room[count];
    va_list rest;
    va_start(rest, count);
again:
    room[0] = va_arg(rest, int) << count;
    switch (list->small) {
    case -1: goto *labels[calls++ & 1];
    case 2: list = list->next;
    }
done:
    __asm__ volatile("" ::: "memory");
    va_end(rest);
    return room[0];
}

int atomics(atomic_int *counter, int old) {
    atomic_thread_fence(memory_order_seq_cst);
    return atomic_fetch_add(counter, 1) + atomic_compare_exchange_weak(counter, &old, 3);
}

typedef int lanes __attribute__((vector_size(16)));
int vectors(lanes a) {
    lanes b = __builtin_shufflevector(a, a + 1, 0, 4, 1, 5);
    b[1] = 2;
    return (a < b)[2];
}

long double precise(double _Complex z, unsigned __int128 n) { return __real__ z / 1.5L + n; }
