/* The runner is the tests' headers and fakes, then this file, audit.c and server.c, and for the search feedback.c.
   wire.rs has the other side of every number here. */
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <ucontext.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum refusal { NONE, LEAVES_FOLDER, STARTS_PROCESS, OTHER_CALL, NEEDS_PERMISSION, TOO_LONG, TOO_MUCH_OUTPUT, TOO_MUCH_MEMORY };
enum { SLOTS = 1 << 14, MOST_EDGES = 12000, LARGEST_OUTPUT = 1 << 14, MOST_CHANGES = 48 };

/* What a run leaves for the server, however it ends. */
static struct {
    uint32_t refusal, refused_call, changes, last_place, edge_count, log_size;
    uint16_t slots[SLOTS];
    struct edge { uint32_t from, to, count; } edges[MOST_EDGES];
    char log[1 << 16];
} *shared;

static int is_child, is_logging;
/* Stands for a user, a machine and a day. What the system tells of those follows from it alone. */
static uint32_t world;

extern void __asan_init(void) __attribute__((weak));
#define IS_SANITIZED (__asan_init != NULL)

/* The filter lets a call through whose sixth argument is this. */
#define OURS 0x5ca1ab1e
#define CALL(...) call_(__VA_ARGS__, 0, 0, 0, 0, 0)
#define call_(number, a, b, c, d, e, ...) own_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e))

/* Gives a failure as the kernel does, and leaves errno alone. */
static long own_call(long number, long a, long b, long c, long d, long e)
{
    int before = errno;
    long answer = syscall(number, a, b, c, d, e, (long)OURS);
    answer = answer == -1 ? -errno : answer;
    /* Or the mark would stay in its register, and let the program's next call through. */
#ifdef __x86_64__
    __asm__ volatile("xor %%r9d, %%r9d" ::: "r9");
#else
    __asm__ volatile("mov x5, xzr" ::: "x5");
#endif
    errno = before;
    return answer;
}

static void refuse(enum refusal why)
{
    shared->refusal = why;
    CALL(SYS_exit_group, 0);
}

static uint64_t mixed(uint64_t value)
{
    value = (value + world * 0x9e3779b97f4a7c15ull) * 0xbf58476d1ce4e5b9ull;
    return (value ^ value >> 29) * 0x94d049bb133111ebull >> 16;
}

static void note(char kind, const void *left, size_t left_size, const void *right, size_t right_size)
{
    char *end = shared->log + shared->log_size;
    if (!is_logging || left_size > 255 || right_size > 255 || shared->log_size + 600 > sizeof shared->log)
        return;
    end[0] = kind, end[1] = (char)left_size, end[2] = (char)right_size;
    memcpy(end + 3, left, left_size);
    memcpy(end + 3 + left_size, right, right_size);
    shared->log_size += 3 + left_size + right_size;
}
