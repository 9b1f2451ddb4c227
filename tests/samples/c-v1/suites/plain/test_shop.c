/* Tests of shop.c, written by casesmith. They record what the code does today.
 *
 * Build with: cc test_shop.c
 */
#include "../shop.c"
#include "../tax.c"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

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

static int failed;
#define FAIL(...) (failed = 1, printf("%s:%d: %s is ", __FILE__, line, what), printf(__VA_ARGS__))

#define CHECK_INT(actual, expected) check_int(actual, expected, #actual, __LINE__)
static void check_int(long long actual, long long expected, const char *what, int line)
{
    if (actual != expected)
        FAIL("%lld, expected %lld\n", actual, expected);
}

#define CHECK_BOOL(actual, expected) check_bool(actual, expected, #actual, __LINE__)
static void check_bool(int actual, int expected, const char *what, int line)
{
    if (actual != expected)
        FAIL("%s, expected %s\n", actual ? "true" : "false", expected ? "true" : "false");
}

#define CHECK_INTS(actual, ...) \
    do { \
        const long long expected_[] = {__VA_ARGS__}; \
        for (size_t i_ = 0; i_ < sizeof expected_ / sizeof *expected_; i_++) \
            check_item((actual)[i_], expected_[i_], i_, #actual, __LINE__); \
    } while (0)
static void check_item(long long actual, long long expected, size_t index, const char *what, int line)
{
    if (actual != expected)
        FAIL("%lld at index %zu, expected %lld\n", actual, index, expected);
}

#define CHECK_DOUBLE(actual, expected) check_near(actual, expected, 1e-12, #actual, __LINE__)
static void check_near(double actual, double expected, double tolerance, const char *what, int line)
{
    int both_nan = actual != actual && expected != expected;
    int is_near = expected != 0 && actual / expected > 1 - tolerance && actual / expected < 1 + tolerance;
    if (actual != expected && !both_nan && !is_near)
        FAIL("%.17g, expected %.17g\n", actual, expected);
}

#define CHECK_CHAR(actual, expected) check_char(actual, expected, #actual, __LINE__)
static void check_char(int actual, int expected, const char *what, int line)
{
    if ((actual & 0xff) != (expected & 0xff))
        FAIL("0x%02x, expected 0x%02x\n", actual & 0xff, expected & 0xff);
}

#define CHECK_STR(actual, expected) check_bytes(actual, expected, sizeof expected, #expected, #actual, __LINE__)
static void check_bytes(const void *actual, const char *expected, size_t size, const char *literal,
                        const char *what, int line)
{
    const unsigned char *bytes = actual;
    size_t i = 0;
    while (bytes && i < size && bytes[i] == (unsigned char)expected[i])
        i++;
    if (i == size)
        return;
    FAIL(bytes ? "\"" : "NULL");
    for (size_t j = 0; bytes && j < size && (j < i || bytes[j]); j++)
        printf(bytes[j] >= ' ' && bytes[j] <= '~' ? "%c" : "\\%o", bytes[j]);
    printf("%s, expected %s\n", bytes ? "\"" : "", literal);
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

static void test_clamp_returns_9_when_n_is_above_9(void)
{
    int result = clamp(10);
    CHECK_INT(result, 9);
}

static void test_clamp_returns_3_for_3(void)
{
    int result = clamp(3);
    CHECK_INT(result, 3);
}

static void test_clamp_returns_0_for_0(void)
{
    int result = clamp(0);
    CHECK_INT(result, 0);
}

static void test_clamp_returns_minus_3_for_minus_3(void)
{
    int result = clamp(-3);
    CHECK_INT(result, -3);
}

static void test_clamp_returns_9_when_n_is_9(void)
{
    int result = clamp(9);
    CHECK_INT(result, 9);
}

static void test_share_returns_0_for_3_and_5(void)
{
    int result = share(3, 5);
    CHECK_INT(result, 0);
}

static void test_share_returns_minus_1_for_minus_3_and_3(void)
{
    int result = share(-3, 3);
    CHECK_INT(result, -1);
}

static void test_share_returns_1_for_3_and_2(void)
{
    int result = share(3, 2);
    CHECK_INT(result, 1);
}

static void test_sell_changes_item(void)
{
    struct item item = {.price = 1.5};

    sell(&item);

    CHECK_STR(item.tag, "\n");
    CHECK_DOUBLE(item.price, 3.0);
    CHECK_BOOL(item.is_sold, true);
}

static void test_order_exits_with_3_when_count_is_below_0(void)
{
    stock_of_stub.result[0] = -3;
    int exit_status = EXIT_STATUS(order(fake_tell));
    CHECK_INT(exit_status, 3);
}

static void test_order_returns_y_when_count_is_at_least_0(void)
{
    stock_of_stub.result[0] = 3;

    char result = order(fake_tell);

    CHECK_CHAR(result, 'y');
    CHECK_INT(fake_tell_stub.calls, 1);
    CHECK_STR(fake_tell_stub.arg1[0], "left");
    CHECK_INT(fake_tell_stub.arg2[0], 3);
    CHECK_INT(stock_of_stub.calls, 1);
    CHECK_STR(stock_of_stub.arg1[0], "tea");
}

static void test_order_returns_y_when_count_is_0(void)
{
    stock_of_stub.result[0] = 0;

    char result = order(fake_tell);

    CHECK_CHAR(result, 'y');
    CHECK_INT(fake_tell_stub.calls, 1);
    CHECK_STR(fake_tell_stub.arg1[0], "left");
    CHECK_INT(fake_tell_stub.arg2[0], 0);
    CHECK_INT(stock_of_stub.calls, 1);
    CHECK_STR(stock_of_stub.arg1[0], "tea");
}

static void test_order_exits_with_3_when_count_is_just_below_0(void)
{
    stock_of_stub.result[0] = -1;
    int exit_status = EXIT_STATUS(order(fake_tell));
    CHECK_INT(exit_status, 3);
}

static void test_count_down_changes_steps(void)
{
    int steps[3] = {0};
    count_down(steps);
    CHECK_INTS(steps, 3, 2, 1);
}

int main(void)
{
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

    printf("%d passed, %d failed\n", passes, failures);
    return failures != 0;
}
