//@ failed
static int failed;
//@ FAIL
#define FAIL(...) (failed = 1, printf("%s:%d: %s is ", __FILE__, line, what), printf(__VA_ARGS__))
//@ CHECK_INT
#define CHECK_INT(actual, expected) check_int(actual, expected, #actual, __LINE__)
static void check_int(long long actual, long long expected, const char *what, int line)
{
    if (actual != expected)
        FAIL("%lld, expected %lld\n", actual, expected);
}
//@ CHECK_UINT
#define CHECK_UINT(actual, expected) check_uint(actual, expected, #actual, __LINE__)
static void check_uint(unsigned long long actual, unsigned long long expected, const char *what, int line)
{
    if (actual != expected)
        FAIL("%llu, expected %llu\n", actual, expected);
}
//@ CHECK_BOOL
#define CHECK_BOOL(actual, expected) check_bool(actual, expected, #actual, __LINE__)
static void check_bool(int actual, int expected, const char *what, int line)
{
    if (actual != expected)
        FAIL("%s, expected %s\n", actual ? "true" : "false", expected ? "true" : "false");
}
//@ CHECK_INTS
#define CHECK_INTS(actual, ...) \
    do { \
        const long long expected_[] = {__VA_ARGS__}; \
        size_t i_; \
        for (i_ = 0; i_ < sizeof expected_ / sizeof *expected_; i_++) \
            check_item((actual)[i_], expected_[i_], i_, #actual, __LINE__); \
    } while (0)
static void check_item(long long actual, long long expected, size_t index, const char *what, int line)
{
    if (actual != expected)
        FAIL("%lld at index %zu, expected %lld\n", actual, index, expected);
}
//@ CHECK_FLOAT
#define CHECK_FLOAT(actual, expected) check_near(actual, expected, 1e-6, #actual, __LINE__)
//@ CHECK_DOUBLE
#define CHECK_DOUBLE(actual, expected) check_near(actual, expected, 1e-12, #actual, __LINE__)
//@ check_near
static void check_near(double actual, double expected, double tolerance, const char *what, int line)
{
    int both_nan = actual != actual && expected != expected;
    int is_near = expected != 0 && actual / expected > 1 - tolerance && actual / expected < 1 + tolerance;
    if (actual != expected && !both_nan && !is_near)
        FAIL("%.17g, expected %.17g\n", actual, expected);
}
//@ CHECK_PTR
#define CHECK_PTR(actual, expected) check_ptr(actual, expected, #expected, #actual, __LINE__)
static void check_ptr(const void *actual, const void *expected, const char *name, const char *what, int line)
{
    if (actual != expected)
        FAIL("%p, expected %p (%s)\n", actual, expected, name);
}
//@ REQUIRE
#define REQUIRE(pointer) do { if (is_null(pointer, #pointer, __LINE__)) return; } while (0)
static int is_null(const void *pointer, const char *what, int line)
{
    if (!pointer)
        FAIL("NULL, expected an object\n");
    return !pointer;
}
//@ CHECK_CHAR
#define CHECK_CHAR(actual, expected) check_char(actual, expected, #actual, __LINE__)
static void check_char(int actual, int expected, const char *what, int line)
{
    if ((actual & 0xff) != (expected & 0xff))
        FAIL("0x%02x, expected 0x%02x\n", actual & 0xff, expected & 0xff);
}
//@ CHECK_STR
#define CHECK_STR(actual, expected) check_bytes(actual, expected, sizeof expected, #expected, #actual, __LINE__)
//@ CHECK_BYTES
#define CHECK_BYTES(actual, expected) check_bytes(actual, expected, sizeof expected - 1, #expected, #actual, __LINE__)
//@ check_bytes
static void check_bytes(const void *actual, const char *expected, size_t size, const char *literal,
                        const char *what, int line)
{
    const unsigned char *bytes = actual;
    size_t i = 0, j;
    while (bytes && i < size && bytes[i] == (unsigned char)expected[i])
        i++;
    if (i == size)
        return;
    FAIL(bytes ? "\"" : "NULL");
    for (j = 0; bytes && j < size && (j < i || bytes[j]); j++)
        printf(bytes[j] >= ' ' && bytes[j] <= '~' ? "%c" : "\\%o", bytes[j]);
    printf("%s, expected %s\n", bytes ? "\"" : "", literal);
}
//@ RUN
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
//@ RUN_ISOLATED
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
