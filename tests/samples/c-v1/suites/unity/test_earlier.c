/* Tests of earlier.c, written by casesmith. They record what the code does today.
 *
 * Build with: cc test_earlier.c unity.c
 */
#include "../earlier.c"

#include "unity.h"

void setUp(void) {}
void tearDown(void) {}

static void test_rest_returns_3_for_3_and_5(void)
{
    int result = rest(3, 5);
    TEST_ASSERT_EQUAL_INT(3, result);
}

static void test_rest_returns_0_for_3_and_1(void)
{
    int result = rest(3, 1);
    TEST_ASSERT_EQUAL_INT(0, result);
}

static void test_rest_returns_minus_3_for_minus_3_and_5(void)
{
    int result = rest(-3, 5);
    TEST_ASSERT_EQUAL_INT(-3, result);
}

int main(void)
{
    UNITY_BEGIN();

    RUN_TEST(test_rest_returns_3_for_3_and_5);
    RUN_TEST(test_rest_returns_0_for_3_and_1);
    RUN_TEST(test_rest_returns_minus_3_for_minus_3_and_5);

    return UNITY_END();
}
