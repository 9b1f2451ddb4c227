/* Tests of shop.c, written by casesmith. They record what the code does today.
 *
 * Build with: c++ test_shop.cc -lgtest_main -lgtest -pthread
 */
#include <gtest/gtest.h>

extern "C" {
#include "../shop.c"
#include "../tax.c"
}

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wmissing-designated-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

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

// Runs a test in a process of its own, so that no static state reaches the next.
static void isolated(void (*test)())
{
    const int passed = 100; // Not 0, which a stray exit() could give.
    int status = 0;
    fflush(stdout);
    if (fork() == 0) {
        test();
        exit(testing::Test::HasFailure() ? 1 : passed);
    }
    wait(&status);
    EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == passed);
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

TEST(clamp_test, Returns9WhenNIsAbove9)
{
    isolated([] {
        int result = clamp(10);
        EXPECT_EQ(result, 9);
    });
}

TEST(clamp_test, Returns3For3)
{
    isolated([] {
        int result = clamp(3);
        EXPECT_EQ(result, 3);
    });
}

TEST(clamp_test, Returns0For0)
{
    isolated([] {
        int result = clamp(0);
        EXPECT_EQ(result, 0);
    });
}

TEST(clamp_test, ReturnsMinus3ForMinus3)
{
    isolated([] {
        int result = clamp(-3);
        EXPECT_EQ(result, -3);
    });
}

TEST(clamp_test, Returns9WhenNIs9)
{
    isolated([] {
        int result = clamp(9);
        EXPECT_EQ(result, 9);
    });
}

TEST(share_test, Returns0For3And5)
{
    isolated([] {
        int result = share(3, 5);
        EXPECT_EQ(result, 0);
    });
}

TEST(share_test, ReturnsMinus1ForMinus3And3)
{
    isolated([] {
        int result = share(-3, 3);
        EXPECT_EQ(result, -1);
    });
}

TEST(share_test, Returns1For3And2)
{
    isolated([] {
        int result = share(3, 2);
        EXPECT_EQ(result, 1);
    });
}

TEST(sell_test, ChangesItem)
{
    isolated([] {
        struct item item = {.price = 1.5};

        sell(&item);

        EXPECT_STREQ(item.tag, "\n");
        EXPECT_DOUBLE_EQ(item.price, 3.0);
        EXPECT_TRUE(item.is_sold);
    });
}

TEST(order_test, ExitsWith3WhenCountIsBelow0)
{
    isolated([] {
        stock_of_stub.result[0] = -3;
        int exit_status = EXIT_STATUS(order(fake_tell));
        EXPECT_EQ(exit_status, 3);
    });
}

TEST(order_test, ReturnsYWhenCountIsAtLeast0)
{
    isolated([] {
        stock_of_stub.result[0] = 3;

        char result = order(fake_tell);

        EXPECT_EQ(result, 'y');
        EXPECT_EQ(fake_tell_stub.calls, 1);
        EXPECT_STREQ(fake_tell_stub.arg1[0], "left");
        EXPECT_EQ(fake_tell_stub.arg2[0], 3);
        EXPECT_EQ(stock_of_stub.calls, 1);
        EXPECT_STREQ(stock_of_stub.arg1[0], "tea");
    });
}

TEST(order_test, ReturnsYWhenCountIs0)
{
    isolated([] {
        stock_of_stub.result[0] = 0;

        char result = order(fake_tell);

        EXPECT_EQ(result, 'y');
        EXPECT_EQ(fake_tell_stub.calls, 1);
        EXPECT_STREQ(fake_tell_stub.arg1[0], "left");
        EXPECT_EQ(fake_tell_stub.arg2[0], 0);
        EXPECT_EQ(stock_of_stub.calls, 1);
        EXPECT_STREQ(stock_of_stub.arg1[0], "tea");
    });
}

TEST(order_test, ExitsWith3WhenCountIsJustBelow0)
{
    isolated([] {
        stock_of_stub.result[0] = -1;
        int exit_status = EXIT_STATUS(order(fake_tell));
        EXPECT_EQ(exit_status, 3);
    });
}

TEST(count_down_test, ChangesSteps)
{
    isolated([] {
        int steps[3] = {0};
        count_down(steps);
        EXPECT_EQ(std::vector<int>(steps, steps + 3), std::vector<int>({3, 2, 1}));
    });
}
