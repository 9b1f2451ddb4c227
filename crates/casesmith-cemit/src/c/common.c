//@ copy_bytes
static void copy_bytes(void *to, const void *from, size_t size)
{
    size_t i;
    for (i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
}
//@ REPEAT
#define REPEAT(to, literal, times) repeat_bytes(to, literal, sizeof literal - 1, times)
static void repeat_bytes(void *to, const char *piece, size_t size, size_t times)
{
    size_t i;
    for (i = 0; i < size * times; i++)
        ((char *)to)[i] = piece[i % size];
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
//@ C_LINKAGE
#ifdef __cplusplus
#define C_LINKAGE extern "C"
#else
#define C_LINKAGE extern
#endif
//@ copy_sent
static void copy_sent(char *to, const void *from, size_t size, size_t room)
{
    if (from)
        copy_bytes(to, from, size < room ? size : room);
}
//@ fake_bytes
/* What a fake writes into a buffer that it is given. */
struct fake_bytes {
    const char *bytes;
    size_t size;
};
//@ FAKE_WRITES
#define FAKE_WRITES(slot, literal) ((slot).bytes = literal, (slot).size = sizeof literal - 1)
//@ FAKE_STATUS
#define FAKE_STATUS(slot, mode, length) \
    do { \
        static struct stat status_; \
        status_.st_mode = mode, status_.st_size = length; \
        (slot).bytes = (const char *)&status_, (slot).size = sizeof status_; \
    } while (0)
//@ FAKE_ENTRY
enum { FAKE_FOLDER = 4, FAKE_FILE = 8 };
#define FAKE_ENTRY(slot, type, name) \
    do { \
        static struct dirent entry_; \
        entry_.d_ino = 1, entry_.d_type = type; \
        copy_bytes(entry_.d_name, name, sizeof name); \
        (slot).bytes = (const char *)&entry_, (slot).size = entry_.d_name + sizeof name - (char *)&entry_; \
    } while (0)
//@ names_the_machine
static int names_the_machine(const char *path)
{
    return !__builtin_strncmp(path, "/dev/", 5) || !__builtin_strncmp(path, "/proc/", 6) || !__builtin_strncmp(path, "/sys/", 5);
}
//@ FAKE_RETURNS
#define FAKE_RETURNS(fake, call, value) ((fake).is_set[call] = 1, (fake).result[call] = value)
//@ take_bytes
static size_t take_bytes(void *to, struct fake_bytes *from, long most)
{
    size_t size = most < 0 ? 0 : (size_t)most < from->size ? (size_t)most : from->size;
    copy_bytes(to, from->bytes, size);
    if (size)
        from->bytes += size;
    from->size -= size;
    return size;
}
//@ note_call
/* The names of the fakes that have been called, in order. */
static char calls_so_far[2048];
static void note_call(const char *name)
{
    static size_t used;
    if (used && used + 1 < sizeof calls_so_far)
        calls_so_far[used++] = ' ';
    while (*name && used + 1 < sizeof calls_so_far)
        calls_so_far[used++] = *name++;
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
