/* Tests of heap.c, written by casesmith. They record what the code does today.
 *
 * Build with: cc test_heap.c unity.c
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
#include "unity.h"

void *malloc(size_t size);

/* Each test gets a process of its own, so that no static state reaches the next. */
#define RUN_ISOLATED(test) run(test, #test, __LINE__)
static void run(void (*test)(void), const char *name, int line)
{
    enum { PASSED = 100 }; /* Not 0, which a stray exit() could give. */
    int status = 0;
    fflush(stdout);
    if (fork() == 0) {
        Unity.TestFailures = 0;
        UnityDefaultTestRun(test, name, line);
        exit(Unity.TestFailures ? 1 : PASSED);
    }
    wait(&status);
    if (WIFSIGNALED(status))
        printf("%s:%d:%s:FAIL: killed by signal %d\n", __FILE__, line, name, WTERMSIG(status));
    Unity.NumberOfTests++;
    Unity.TestFailures += !WIFEXITED(status) || WEXITSTATUS(status) != PASSED;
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

void setUp(void) {}
void tearDown(void) {}

static void test_new_counter_returns_1_when_counter_is_set(void)
{
    unsigned int *result = new_counter();

    TEST_ASSERT_NOT_NULL(result);
    TEST_ASSERT_EQUAL_UINT(1, *result);

    free(result);
}

static void test_new_counter_returns_null_when_allocation_1_fails(void)
{
    allocation_to_fail = 1;
    unsigned int *result = new_counter();
    TEST_ASSERT_NULL(result);
}

static void test_strchr_returns_null_for_belt_and_3(void)
{
    char *result = strchr("belt", 3);
    TEST_ASSERT_NULL(result);
}

static void test_strchr_returns_text_for_escape_x03_and_3(void)
{
    const char text[6] = "\x03";
    char *result = strchr(text, 3);
    TEST_ASSERT_EQUAL_PTR(text, result);
}

int main(void)
{
    UNITY_BEGIN();

    RUN_ISOLATED(test_new_counter_returns_1_when_counter_is_set);
    RUN_ISOLATED(test_new_counter_returns_null_when_allocation_1_fails);

    RUN_ISOLATED(test_strchr_returns_null_for_belt_and_3);
    RUN_ISOLATED(test_strchr_returns_text_for_escape_x03_and_3);

    return UNITY_END();
}
