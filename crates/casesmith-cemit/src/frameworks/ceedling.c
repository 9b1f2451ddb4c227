/* Each test gets a process of its own, so that no static state reaches the next. */
enum { OWN_PROCESS_PASSED = 100, OWN_PROCESS_FAILED };
static int is_tests_own_process;

void setUp(void)
{
    int status = 0;
    fflush(stdout);
    if ((is_tests_own_process = fork() == 0))
        return;
    wait(&status);
    status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    if (status != OWN_PROCESS_PASSED && status != OWN_PROCESS_FAILED)
        TEST_FAIL_MESSAGE("its process was killed, or ended early");
    Unity.CurrentTestFailed = status == OWN_PROCESS_FAILED;
    TEST_ABORT();
}

void tearDown(void)
{
    if (is_tests_own_process)
        exit(Unity.CurrentTestFailed ? OWN_PROCESS_FAILED : OWN_PROCESS_PASSED);
}
