/* Tests of tax.c, written by casesmith. They record what the code does today.
 *
 * Build with: cc test_tax.c
 */
#include "../tax.c"

#include <stdio.h>

static int failed;
#define FAIL(...) (failed = 1, printf("%s:%d: %s is ", __FILE__, line, what), printf(__VA_ARGS__))

#define CHECK_INT(actual, expected) check_int(actual, expected, #actual, __LINE__)
static void check_int(long long actual, long long expected, const char *what, int line)
{
    if (actual != expected)
        FAIL("%lld, expected %lld\n", actual, expected);
}

#define RUN(test) run(test, #test)
static int passes, failures;
static void run(void (*test)(void), const char *name)
{
    failed = 0;
    test();
    printf("%s %s\n", failed ? "FAIL" : "ok  ", name);
    fflush(stdout);
    *(failed ? &failures : &passes) += 1;
}

static void test_tax_rate_returns_2(void)
{
    int result = tax_rate();
    CHECK_INT(result, 2);
}

int main(void)
{
    RUN(test_tax_rate_returns_2);

    printf("%d passed, %d failed\n", passes, failures);
    return failures != 0;
}
