/* The memory of a run, and the half of AddressSanitizer that its compiler pass leaves to a runtime.
 *
 * A run takes its blocks from one arena, none twice, and all go back at once. An error ends the run by a jump, which
 * costs no more than a return. */
#define _GNU_SOURCE
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;

/* As `Ending` in wire.rs. */
enum ending { SUCCEEDED, FAILED, CRASHED, MISFIT, ABANDONED };

enum { ARENA_BYTES = 64 << 20, LARGEST_BLOCK = 16 << 20, MOST_FILLED = 64 << 10, STACK_BYTES = 2 << 20 };
enum { POISON = 0xfa, LIVE = 0x11fe, GAP = 32 };

struct header {
    u64 size, state;
};

uintptr_t __asan_shadow_memory_dynamic_address;
int __asan_option_detect_stack_use_after_return;

static u8 *arena, *arena_top, *stack_base, *stack_lowest;
static sigjmp_buf escape;
static volatile int is_running;
static int64_t fuel = INT64_MAX;
static u32 allocations, failing_allocation;

static _Noreturn void end_run(enum ending ending)
{
    if (!is_running)
        _exit(3);
    siglongjmp(escape, ending);
}

static inline int8_t *shadow(const void *address)
{
    return (int8_t *)(((uintptr_t)address >> 3) + __asan_shadow_memory_dynamic_address);
}

static void *reserve(uintptr_t wish, size_t size)
{
    void *start = mmap((void *)wish, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) {
        perror("cannot reserve address space");
        _exit(3);
    }
    return start;
}

void __asan_init(void)
{
    if (arena)
        return;
    /* Code that hashes addresses then does the same in every process. */
    arena = reserve(sizeof arena == 8 ? (u64)1 << 36 : 1 << 28, ARENA_BYTES);
    arena_top = arena + 4096;
    int address_bits = 64 - __builtin_clzll((uintptr_t)__builtin_frame_address(0));
    __asan_shadow_memory_dynamic_address = (uintptr_t)reserve(0, (size_t)1 << (address_bits - 3));
    memset(shadow(arena), POISON, ARENA_BYTES / 8);
}

static void allow(const void *start, size_t size)
{
    memset(shadow(start), 0, size / 8);
    if (size % 8)
        shadow(start)[size / 8] = size % 8;
}

static void check(const void *start, size_t size)
{
    if (!size)
        return;
    const u8 *last = (const u8 *)start + size - 1;
    if (size > ARENA_BYTES || (*shadow(last) && (int8_t)((uintptr_t)last & 7) >= *shadow(last)))
        end_run(CRASHED);
    int8_t any = 0;
    for (const int8_t *at = shadow(start), *end = shadow(last); at < end; at++)
        any |= *at;
    if (any)
        end_run(CRASHED);
    fuel -= size / 64;
}

static void *take_block(size_t size, size_t alignment)
{
    __asan_init();
    u8 *block = (u8 *)(((uintptr_t)arena_top + GAP + alignment - 1) & -alignment);
    if (size > LARGEST_BLOCK || alignment > 4096 || block + size + 4096 > arena + ARENA_BYTES)
        end_run(ABANDONED);
    arena_top = block + ((size + 15) & -16) + (size < 16384 ? size / 128 * 16 : 2048);
    ((struct header *)block)[-1] = (struct header){size, LIVE};
    allow(block, size);
    fuel -= 4 + size / 512;
    return block;
}

static void *take_dirty_block(size_t size, size_t alignment)
{
    return memset(take_block(size, alignment), 0xbe, size < MOST_FILLED ? size : MOST_FILLED);
}

static int allocation_fails(void)
{
    if (++allocations != failing_allocation)
        return 0;
    errno = ENOMEM;
    return 1;
}

static struct header *header_of(void *block)
{
    struct header *header = (struct header *)block - 1;
    if ((u8 *)header < arena || (u8 *)block >= arena_top || (uintptr_t)block % 16 || header->state != LIVE)
        end_run(CRASHED);
    return header;
}

void casesmith_free(void *block)
{
    if (!block)
        return;
    struct header *header = header_of(block);
    header->state = 0;
    memset(shadow(block), POISON, (header->size + 7) / 8);
}

void *casesmith_malloc(size_t size) { return allocation_fails() ? NULL : take_dirty_block(size, 16); }

void *casesmith_aligned_alloc(size_t alignment, size_t size)
{
    return allocation_fails() ? NULL : take_dirty_block(size, alignment < 16 ? 16 : alignment);
}

int casesmith_posix_memalign(void **block, size_t alignment, size_t size)
{
    *block = take_dirty_block(size, alignment < 16 ? 16 : alignment);
    return 0;
}

static size_t product(size_t count, size_t size)
{
    if (count > LARGEST_BLOCK || size > LARGEST_BLOCK)
        end_run(ABANDONED);
    return count * size;
}

void *casesmith_calloc(size_t count, size_t size)
{
    size = product(count, size);
    return allocation_fails() ? NULL : memset(take_block(size, 16), 0, size);
}

void *casesmith_realloc(void *old, size_t size)
{
    size_t old_size = old ? header_of(old)->size : 0;
    void *block = old && !size ? NULL : casesmith_malloc(size);
    if (block && old)
        memcpy(block, old, old_size < size ? old_size : size);
    if (block || !size)
        casesmith_free(old);
    return block;
}

void *casesmith_reallocarray(void *old, size_t count, size_t size) { return casesmith_realloc(old, product(count, size)); }

/* Gives back every block after `mark`, and wipes what the run left on the stack. */
static void release_memory(u8 *mark)
{
    memset(shadow(mark), POISON, (arena_top - mark) / 8);
    arena_top = mark;
    memset(shadow(stack_lowest - 4096), 0, (stack_base - stack_lowest + 4096) / 8);
}

static __attribute__((noinline)) void wipe_stack(void)
{
    size_t size = stack_base - stack_lowest;
    void *dead = __builtin_alloca(size);
    memset(dead, 0, size);
    __asm__ volatile("" : : "r"(dead) : "memory");
    stack_lowest = stack_base;
}

struct checked_global {
    uintptr_t start, size, size_with_gap, others[5];
};

void __asan_register_globals(struct checked_global *globals, uintptr_t count)
{
    for (struct checked_global *global = globals; global < globals + count; global++) {
        memset(shadow((void *)global->start), POISON, global->size_with_gap / 8);
        allow((void *)global->start, global->size);
    }
}

void __asan_register_elf_globals(uintptr_t *is_done, struct checked_global *start, struct checked_global *end)
{
    if (!*is_done)
        __asan_register_globals(start, end - start);
    *is_done = 1;
}

void __asan_handle_no_return(void)
{
    u8 *here = __builtin_frame_address(0);
    if (is_running && here < stack_base && here > stack_base - STACK_BYTES)
        memset(shadow(here), 0, (stack_base - here) / 8);
}

void __asan_alloca_poison(u8 *start, uintptr_t size)
{
    memset(shadow(start - 32), POISON, (32 + ((size + 31) & -32) + 32) / 8);
    allow(start, size);
    if (start - 32 < stack_lowest && start > stack_base - STACK_BYTES)
        stack_lowest = start - 32;
}

void __asan_allocas_unpoison(u8 *top, u8 *bottom)
{
    if (top && top < bottom)
        memset(shadow(top), 0, (bottom - top) / 8);
}

void __asan_unregister_globals(void) {}
void __asan_unregister_elf_globals(void) {}
void __asan_version_mismatch_check_v8(void) {}

#define SET_SHADOW(byte) \
    void __asan_set_shadow_##byte(void *start, size_t size) { memset(start, 0x##byte, size); }
SET_SHADOW(00) SET_SHADOW(01) SET_SHADOW(02) SET_SHADOW(03) SET_SHADOW(04) SET_SHADOW(05) SET_SHADOW(06)
SET_SHADOW(07) SET_SHADOW(f1) SET_SHADOW(f2) SET_SHADOW(f3) SET_SHADOW(f5) SET_SHADOW(f8)

#define ACCESS(kind, size) \
    void __asan_report_##kind##size(void) { end_run(CRASHED); } \
    void __asan_##kind##size(void *start) { check(start, size); }
#define ACCESSES(kind) \
    ACCESS(kind, 1) ACCESS(kind, 2) ACCESS(kind, 4) ACCESS(kind, 8) ACCESS(kind, 16) \
    void __asan_report_##kind##_n(void) { end_run(CRASHED); } \
    void __asan_##kind##N(void *start, size_t size) { check(start, size); }
ACCESSES(load) ACCESSES(store)

void *__asan_memmove(void *to, const void *from, size_t size)
{
    check(from, size);
    check(to, size);
    return memmove(to, from, size);
}

void *__asan_memcpy(void *to, const void *from, size_t size) { return __asan_memmove(to, from, size); }

void *__asan_memset(void *to, int byte, size_t size)
{
    check(to, size);
    return memset(to, byte, size);
}
