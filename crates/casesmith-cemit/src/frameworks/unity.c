//@ TEST_ASSERT_EQUAL_DOUBLE
#ifndef UNITY_INCLUDE_DOUBLE
#undef TEST_ASSERT_EQUAL_DOUBLE
#define TEST_ASSERT_EQUAL_DOUBLE TEST_ASSERT_EQUAL_FLOAT
#endif
//@ RUN_ISOLATED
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
