/* Tests of earlier.c, written by casesmith. They record what the code does today.
 *
 * Build with: c++ test_earlier.cc -lgtest_main -lgtest -pthread
 */
#include <gtest/gtest.h>

extern "C" {
#include "../earlier.c"
}

TEST(rest_test, Returns3For3And5)
{
    int result = rest(3, 5);
    EXPECT_EQ(result, 3);
}

TEST(rest_test, Returns0For3And1)
{
    int result = rest(3, 1);
    EXPECT_EQ(result, 0);
}

TEST(rest_test, ReturnsMinus3ForMinus3And5)
{
    int result = rest(-3, 5);
    EXPECT_EQ(result, -3);
}
