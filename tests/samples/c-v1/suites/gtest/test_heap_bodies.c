/* Tests of heap.c, written by casesmith. They record what the code does today.
 *
 * Build with: cc -c test_heap_bodies.c; c++ test_heap.cc test_heap_bodies.o -lgtest_main -lgtest -pthread
 */
/* Renamed, so that the tests call these and not the C library's. */
#define malloc fallible_malloc
#define strchr heap_strchr
#include "../heap.c"
#undef malloc

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void *malloc(size_t size);

static int failed;
#define FAIL(...) (failed = 1, printf("%s:%d: %s is ", __FILE__, line, what), printf(__VA_ARGS__))

#define CHECK_UINT(actual, expected) check_uint(actual, expected, #actual, __LINE__)
static void check_uint(unsigned long long actual, unsigned long long expected, const char *what, int line)
{
    if (actual != expected)
        FAIL("%llu, expected %llu\n", actual, expected);
}

#define CHECK_PTR(actual, expected) check_ptr(actual, expected, #expected, #actual, __LINE__)
static void check_ptr(const void *actual, const void *expected, const char *name, const char *what, int line)
{
    if (actual != expected)
        FAIL("%p, expected %p (%s)\n", actual, expected, name);
}

#define REQUIRE(pointer) do { if (is_null(pointer, #pointer, __LINE__)) return; } while (0)
static int is_null(const void *pointer, const char *what, int line)
{
    if (!pointer)
        FAIL("NULL, expected an object\n");
    return !pointer;
}

/* Each test gets a process of its own, so that no static state reaches the next. */
#define RUN_ISOLATED(test) run(test, #test)
static int passes, failures;
static void run(void (*test)(void), const char *name)
{
    enum { PASSED = 100 }; /* Not 0, which a stray exit() could give. */
    int status = 0;
    if (fork() == 0) {
        test();
        exit(failed ? 1 : PASSED);
    }
    wait(&status);
    if (WIFSIGNALED(status))
        printf("killed by signal %d\n", WTERMSIG(status));
    int passed = WIFEXITED(status) && WEXITSTATUS(status) == PASSED;
    printf("%s %s\n", passed ? "ok  " : "FAIL", name);
    fflush(stdout);
    *(passed ? &passes : &failures) += 1;
}

/* A test sets this to make the first, second or a later allocation fail. */
static int allocation_to_fail;
static int allocation_fails(void)
{
    return allocation_to_fail > 0 && --allocation_to_fail == 0;
}

void *fallible_malloc(size_t size)
{
    return allocation_fails() ? NULL : malloc(size);
}

void test_new_counter_returns_1_when_counter_is_set(void)
{
    unsigned int *result = new_counter();

    REQUIRE(result);
    CHECK_UINT(*result, 1);

    free(result);
}

void test_new_counter_returns_null_when_allocation_1_fails(void)
{
    allocation_to_fail = 1;
    unsigned int *result = new_counter();
    CHECK_PTR(result, NULL);
}

void test_strchr_returns_null_for_belt_and_3(void)
{
    char *result = strchr("belt", 3);
    CHECK_PTR(result, NULL);
}

void test_strchr_returns_text_for_escape_x03_and_3(void)
{
    const char text[6] = "\x03";
    char *result = strchr(text, 3);
    CHECK_PTR(result, text);
}

int passes_heap_test(void (*body)(void))
{
    failures = 0;
    RUN_ISOLATED(body);
    return failures == 0;
}
