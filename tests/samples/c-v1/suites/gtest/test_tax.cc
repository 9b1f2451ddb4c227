/* Tests of tax.c, written by casesmith. They record what the code does today.
 *
 * Build with: c++ test_tax.cc -lgtest_main -lgtest -pthread
 */
#include <gtest/gtest.h>

extern "C" {
#include "../tax.c"
}

TEST(tax_rate_test, Returns2)
{
    int result = tax_rate();
    EXPECT_EQ(result, 2);
}
