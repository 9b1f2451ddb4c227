/* Tests of shop.c, written by casesmith. They record what the code does today.
 *
 * Build with: cc test_shop.c unity.c
 */
#include "../shop.c"
#include "../tax.c"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include "unity.h"

static void copy_text(char *to, const void *from, size_t room)
{
    const char *text = (const char *)from;
    for (size_t i = 0; text && i + 1 < room && text[i]; i++)
        to[i] = text[i];
}

/* Makes the call in a child process, and gives the status with which it exits. */
#define EXIT_STATUS(call) (fflush(stdout), fork() ? child_status() : ((void)(call), abort(), 0))
static int child_status(void)
{
    int status = 0;
    wait(&status);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

#ifndef UNITY_INCLUDE_DOUBLE
#undef TEST_ASSERT_EQUAL_DOUBLE
#define TEST_ASSERT_EQUAL_DOUBLE TEST_ASSERT_EQUAL_FLOAT
#endif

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

/* A callback that records its calls. */
static struct {
    int calls;
    char arg1[4][6];
    int arg2[4];
} fake_tell_stub;

static void fake_tell(const char *arg1, int arg2)
{
    int call = fake_tell_stub.calls++ % 4;
    copy_text(fake_tell_stub.arg1[call], arg1, 6);
    fake_tell_stub.arg2[call] = arg2;
}

/* Stands in for stock_of, which the sources don't define. */
static struct {
    int calls;
    char arg1[4][5];
    int result[4];
} stock_of_stub;

int stock_of(const char *arg1)
{
    int call = stock_of_stub.calls++ % 4;
    copy_text(stock_of_stub.arg1[call], arg1, 5);
    return stock_of_stub.result[call];
}

void setUp(void) {}
void tearDown(void) {}

static void test_clamp_returns_9_when_n_is_above_9(void)
{
    int result = clamp(10);
    TEST_ASSERT_EQUAL_INT(9, result);
}

static void test_clamp_returns_3_for_3(void)
{
    int result = clamp(3);
    TEST_ASSERT_EQUAL_INT(3, result);
}

static void test_clamp_returns_0_for_0(void)
{
    int result = clamp(0);
    TEST_ASSERT_EQUAL_INT(0, result);
}

static void test_clamp_returns_minus_3_for_minus_3(void)
{
    int result = clamp(-3);
    TEST_ASSERT_EQUAL_INT(-3, result);
}

static void test_clamp_returns_9_when_n_is_9(void)
{
    int result = clamp(9);
    TEST_ASSERT_EQUAL_INT(9, result);
}

static void test_share_returns_0_for_3_and_5(void)
{
    int result = share(3, 5);
    TEST_ASSERT_EQUAL_INT(0, result);
}

static void test_share_returns_minus_1_for_minus_3_and_3(void)
{
    int result = share(-3, 3);
    TEST_ASSERT_EQUAL_INT(-1, result);
}

static void test_share_returns_1_for_3_and_2(void)
{
    int result = share(3, 2);
    TEST_ASSERT_EQUAL_INT(1, result);
}

static void test_sell_changes_item(void)
{
    struct item item = {.price = 1.5};

    sell(&item);

    TEST_ASSERT_EQUAL_STRING("\n", item.tag);
    TEST_ASSERT_EQUAL_DOUBLE(3.0, item.price);
    TEST_ASSERT_TRUE(item.is_sold);
}

static void test_order_exits_with_3_when_count_is_below_0(void)
{
    stock_of_stub.result[0] = -3;
    int exit_status = EXIT_STATUS(order(fake_tell));
    TEST_ASSERT_EQUAL_INT(3, exit_status);
}

static void test_order_returns_y_when_count_is_at_least_0(void)
{
    stock_of_stub.result[0] = 3;

    char result = order(fake_tell);

    TEST_ASSERT_EQUAL_HEX8('y', result);
    TEST_ASSERT_EQUAL_INT(1, fake_tell_stub.calls);
    TEST_ASSERT_EQUAL_STRING("left", fake_tell_stub.arg1[0]);
    TEST_ASSERT_EQUAL_INT(3, fake_tell_stub.arg2[0]);
    TEST_ASSERT_EQUAL_INT(1, stock_of_stub.calls);
    TEST_ASSERT_EQUAL_STRING("tea", stock_of_stub.arg1[0]);
}

static void test_order_returns_y_when_count_is_0(void)
{
    stock_of_stub.result[0] = 0;

    char result = order(fake_tell);

    TEST_ASSERT_EQUAL_HEX8('y', result);
    TEST_ASSERT_EQUAL_INT(1, fake_tell_stub.calls);
    TEST_ASSERT_EQUAL_STRING("left", fake_tell_stub.arg1[0]);
    TEST_ASSERT_EQUAL_INT(0, fake_tell_stub.arg2[0]);
    TEST_ASSERT_EQUAL_INT(1, stock_of_stub.calls);
    TEST_ASSERT_EQUAL_STRING("tea", stock_of_stub.arg1[0]);
}

static void test_order_exits_with_3_when_count_is_just_below_0(void)
{
    stock_of_stub.result[0] = -1;
    int exit_status = EXIT_STATUS(order(fake_tell));
    TEST_ASSERT_EQUAL_INT(3, exit_status);
}

static void test_count_down_changes_steps(void)
{
    int steps[3] = {0};

    count_down(steps);

    TEST_ASSERT_EQUAL_INT(3, steps[0]);
    TEST_ASSERT_EQUAL_INT(2, steps[1]);
    TEST_ASSERT_EQUAL_INT(1, steps[2]);
}

int main(void)
{
    UNITY_BEGIN();

    RUN_ISOLATED(test_clamp_returns_9_when_n_is_above_9);
    RUN_ISOLATED(test_clamp_returns_3_for_3);
    RUN_ISOLATED(test_clamp_returns_0_for_0);
    RUN_ISOLATED(test_clamp_returns_minus_3_for_minus_3);
    RUN_ISOLATED(test_clamp_returns_9_when_n_is_9);

    RUN_ISOLATED(test_share_returns_0_for_3_and_5);
    RUN_ISOLATED(test_share_returns_minus_1_for_minus_3_and_3);
    RUN_ISOLATED(test_share_returns_1_for_3_and_2);

    RUN_ISOLATED(test_sell_changes_item);

    RUN_ISOLATED(test_order_exits_with_3_when_count_is_below_0);
    RUN_ISOLATED(test_order_returns_y_when_count_is_at_least_0);
    RUN_ISOLATED(test_order_returns_y_when_count_is_0);
    RUN_ISOLATED(test_order_exits_with_3_when_count_is_just_below_0);

    RUN_ISOLATED(test_count_down_changes_steps);

    return UNITY_END();
}
