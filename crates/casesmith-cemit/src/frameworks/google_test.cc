//@ bytes_of
static std::string bytes_of(const void *start, size_t size)
{
    return std::string(static_cast<const char *>(start), size);
}
//@ isolated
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
