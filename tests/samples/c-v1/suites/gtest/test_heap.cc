/* Tests of heap.c, written by casesmith. They record what the code does today.
 *
 * Build with: cc -c test_heap_bodies.c; c++ test_heap.cc test_heap_bodies.o -lgtest_main -lgtest -pthread
 */
#include <gtest/gtest.h>

// The source is not valid C++, so the tests' bodies are in the C file beside this one.
extern "C" int passes_heap_test(void (*body)());
#define C_TEST(suite, name, body) \
    extern "C" void body(); \
    TEST(suite, name) { EXPECT_TRUE(passes_heap_test(body)); }

C_TEST(new_counter_test, Returns1WhenCounterIsSet, test_new_counter_returns_1_when_counter_is_set)
C_TEST(new_counter_test, ReturnsNullWhenAllocation1Fails, test_new_counter_returns_null_when_allocation_1_fails)
C_TEST(strchr_test, ReturnsNullForBeltAnd3, test_strchr_returns_null_for_belt_and_3)
C_TEST(strchr_test, ReturnsTextForEscapeX03And3, test_strchr_returns_text_for_escape_x03_and_3)
