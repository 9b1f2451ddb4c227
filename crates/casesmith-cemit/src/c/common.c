//@ copy_bytes
static void copy_bytes(void *to, const void *from, size_t size)
{
    size_t i;
    for (i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
}
//@ on_heap
static void *on_heap(const void *contents, size_t size)
{
    void *block = malloc(size);
    copy_bytes(block, contents, size);
    return block;
}
//@ KEEP_REACHABLE
/* For memory that a test has no way to release. The leak check stays on for all else. */
#define KEEP_REACHABLE(variable) keep_reachable(&(variable), sizeof(variable))
static void keep_reachable(const void *variable, size_t size)
{
    static void *volatile kept;
    void **copy = (void **)malloc(sizeof *copy + size);
    *copy = kept;
    copy_bytes(copy + 1, variable, size);
    kept = copy;
}
//@ copy_text
static void copy_text(char *to, const void *from, size_t room)
{
    const char *text = (const char *)from;
    size_t i;
    for (i = 0; text && i + 1 < room && text[i]; i++)
        to[i] = text[i];
}
//@ EXIT_STATUS
/* Makes the call in a child process, and gives the status with which it exits. */
#define EXIT_STATUS(call) (fflush(stdout), fork() ? child_status() : ((void)(call), abort(), 0))
static int child_status(void)
{
    int status = 0;
    wait(&status);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}
//@ ignores_leaks
/* LeakSanitizer asks this as a test's process ends. */
static int ignores_leaks;
#ifdef __cplusplus
extern "C"
#endif
int __lsan_is_turned_off(void)
{
    return ignores_leaks;
}
