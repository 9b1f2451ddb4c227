/* Tests of tax.c, written by casesmith. They record what the code does today.
 *
 * Build with: cc test_tax.c unity.c
 */
#include "../tax.c"

#include "unity.h"

void setUp(void) {}
void tearDown(void) {}

static void test_tax_rate_returns_2(void)
{
    int result = tax_rate();
    TEST_ASSERT_EQUAL_INT(2, result);
}

int main(void)
{
    UNITY_BEGIN();

    RUN_TEST(test_tax_rate_returns_2);

    return UNITY_END();
}
