/* Takes batches of invocations, and runs the program's own `main` on each in a fork. It allocates nothing between
   runs, so each starts from the same heap. */

int __real_main(int, char **, char **);

#define SANITIZER_OPTIONS "symbolize=0:color=never:halt_on_error=1:allocator_may_return_null=1:handle_abort=1:" \
    "handle_sigill=1:print_legend=0:stack_trace_format=@%o@%m"
const char *__asan_default_options(void) { return SANITIZER_OPTIONS ":detect_leaks=0:detect_stack_use_after_return=1"; }
const char *__ubsan_default_options(void) { return SANITIZER_OPTIONS; }

enum input { FROM_FILE, FROM_PIPE, FROM_FOLDER, FROM_NOTHING };
enum { WORK = PEER + 1, INPUT, OUTPUT, ERRORS, FULL, FAR_END, REQUESTS, ANSWERS, PIPE_IN, PIPE_OUT };
enum { BUFFER = 32 << 20, MOST_WORDS = 64 };

struct bytes { char *start; uint32_t size; };
struct request {
    uint32_t is_logging, world, input, has_full_disk, has_peer, argument_count, variable_count;
    struct bytes pieces[2], peer, arguments[MOST_WORDS], variables[MOST_WORDS];
};

static char *next, *answers, *answers_end;

static void must(int has_worked, const char *what)
{
    if (!has_worked) {
        perror(what);
        _exit(2);
    }
}

static uint32_t take_number(void)
{
    uint32_t number;
    memcpy(&number, next, 4);
    next += 4;
    return number;
}

/* A NUL follows them. */
static struct bytes take_bytes(void)
{
    struct bytes bytes;
    bytes.size = take_number();
    bytes.start = next;
    next += bytes.size + 1;
    return bytes;
}

static void put(const void *bytes, size_t size)
{
    memcpy(answers_end, bytes, size);
    answers_end += size;
}

static void put_number(uint32_t number) { put(&number, 4); }
static void put_bytes(const void *bytes, uint32_t size) { put_number(size), put(bytes, size); }

/* Puts what a call has just read to four bytes past the end of the answers. */
static void put_read(long size)
{
    if (size >= LARGEST_OUTPUT && !IS_SANITIZED)
        shared->refusal = TOO_MUCH_OUTPUT;
    put_number(size < 0 ? 0 : (uint32_t)size);
    answers_end += size < 0 ? 0 : size;
}

static void put_stream(int fd)
{
    long size = CALL(SYS_pread64, fd, answers_end + 4, LARGEST_OUTPUT, 0);
    put_read(size);
    if (size > 0)
        CALL(SYS_ftruncate, fd, 0);
    CALL(SYS_lseek, fd, 0, SEEK_SET);
}

static void move(long fd, int to)
{
    must(fd >= 0 && CALL(SYS_dup3, fd, to, 0) == to, "cannot open a file");
    CALL(SYS_close, fd);
}

static uint32_t make_files(void)
{
    uint32_t count = take_number(), index;
    for (index = 0; index < count; index++) {
        uint32_t kind = take_number();
        struct bytes name = take_bytes(), contents = take_bytes();
        long fd = kind == 'f' ? CALL(SYS_openat, WORK, name.start, O_WRONLY | O_CREAT | O_EXCL, 0666)
            : kind == 'd' ? CALL(SYS_mkdirat, WORK, name.start, 0777)
            : CALL(SYS_symlinkat, contents.start, WORK, name.start);
        errno = (int)-fd;
        must(fd >= 0, "cannot make a file for the program");
        if (kind == 'f')
            must(CALL(SYS_write, fd, contents.start, contents.size) == contents.size, "write"), CALL(SYS_close, fd);
    }
    return count;
}

/* Puts what a folder holds, and removes that. `path` has the folder's name, of this length. */
static void put_files(long folder, char *path, size_t length)
{
    uint64_t entries[2048];
    long size = CALL(SYS_getdents64, folder, entries, sizeof entries), at, fd;
    struct dirent64 *entry;
    for (at = 0; at < size; at += entry->d_reclen) {
        struct stat status;
        size_t end;
        entry = (struct dirent64 *)((char *)entries + at);
        if (is(entry->d_name, ".") || is(entry->d_name, "..")
            || CALL(SYS_newfstatat, folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        end = length + strlen(strcpy(path + length, entry->d_name));
        put_number(S_ISDIR(status.st_mode) ? 'd' : S_ISLNK(status.st_mode) ? 'l' : 'f');
        put_bytes(path, (uint32_t)end);
        if (S_ISLNK(status.st_mode)) {
            put_read(CALL(SYS_readlinkat, folder, entry->d_name, answers_end + 4, 4096));
        } else {
            if ((fd = CALL(SYS_openat, folder, entry->d_name, O_RDONLY | O_NONBLOCK)) < 0)
                shared->refusal = NEEDS_PERMISSION;
            put_read(CALL(SYS_read, fd, answers_end + 4, LARGEST_OUTPUT));
            path[end] = '/';
            if (S_ISDIR(status.st_mode))
                put_files(fd, path, end + 1);
            CALL(SYS_close, fd);
        }
        CALL(SYS_unlinkat, folder, entry->d_name, S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0);
    }
}

/* Loops in the program's own code are cut by a count. These limits are for those in a library, and for waiting. */
static void end_after(clockid_t clock, long milliseconds)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec when = {{0, 0}, {milliseconds / 1000, milliseconds % 1000 * 1000000}};
    int timer = 0;
    CALL(SYS_timer_create, clock, &event, &timer);
    CALL(SYS_timer_settime, timer, 0, &when, 0);
}

static void become_program(const struct request *request)
{
    static const char *const fixed[] = {"LC_ALL=C", "TZ=UTC0", "HOME=.", "TMPDIR=.", "PATH=/usr/bin:/bin"};
    char **arguments = calloc(request->argument_count + 1, sizeof *arguments);
    uint32_t index;
    end_after(CLOCK_PROCESS_CPUTIME_ID, IS_SANITIZED ? 2000 : 200);
    end_after(CLOCK_MONOTONIC, IS_SANITIZED ? 12000 : 6000);
    CALL(SYS_close, 0);
    if (request->input == FROM_FOLDER)
        CALL(SYS_openat, WORK, ".", O_RDONLY);
    else if (request->input != FROM_NOTHING)
        CALL(SYS_dup3, request->input == FROM_PIPE ? PIPE_IN : INPUT, 0, 0);
    CALL(SYS_dup3, request->has_full_disk ? FULL : OUTPUT, 1, 0);
    CALL(SYS_dup3, ERRORS, 2, 0);
    if (request->pieces[1].size)
        CALL(SYS_close, PIPE_OUT);
    clearenv();
    for (index = 0; index < COUNT(fixed) + request->variable_count; index++)
        putenv(strdup(index < COUNT(fixed) ? fixed[index] : request->variables[index - COUNT(fixed)].start));
    for (index = 0; index < request->argument_count; index++)
        arguments[index] = strdup(request->arguments[index].start);
    program_invocation_name = program_invocation_short_name = arguments[0];
    is_child = 1, is_logging = (int)request->is_logging, world = request->world;
    errno = 0;
    exit(__real_main((int)request->argument_count, arguments, environ));
}

static void open_input(const struct request *request)
{
    int ends[2];
    if (request->input == FROM_PIPE) {
        must(pipe(ends) == 0, "pipe");
        move(ends[0], PIPE_IN), move(ends[1], PIPE_OUT);
        CALL(SYS_write, PIPE_OUT, request->pieces[0].start, request->pieces[0].size);
        if (!request->pieces[1].size)
            CALL(SYS_close, PIPE_OUT);
    } else if (request->input == FROM_FILE) {
        CALL(SYS_pwrite64, INPUT, request->pieces[0].start, request->pieces[0].size, 0);
        CALL(SYS_ftruncate, INPUT, request->pieces[0].size);
        CALL(SYS_lseek, INPUT, 0, SEEK_SET);
    }
    if (request->has_peer) {
        must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "socketpair");
        move(ends[0], PEER), move(ends[1], FAR_END);
        CALL(SYS_write, FAR_END, request->peer.start, request->peer.size);
        CALL(SYS_shutdown, FAR_END, SHUT_WR);
    }
}

static int run(const struct request *request)
{
    const struct timespec moment = {0, 50000};
    int status = 0, unread = 0;
    long child = CALL(SYS_clone, SIGCHLD), ended = 0;
    must(child >= 0, "fork");
    if (child == 0)
        become_program(request);
    if (request->pieces[1].size) {
        while (CALL(SYS_ioctl, PIPE_IN, FIONREAD, &unread) == 0 && unread && !(ended = CALL(SYS_wait4, child, &status, WNOHANG)))
            CALL(SYS_nanosleep, &moment);
        CALL(SYS_write, PIPE_OUT, request->pieces[1].start, request->pieces[1].size);
        CALL(SYS_close, PIPE_OUT);
    }
    if (ended != child)
        CALL(SYS_wait4, child, &status);
    if (request->input == FROM_PIPE)
        CALL(SYS_close, PIPE_IN);
    return status;
}

static void answer(void)
{
    static char path[(MOST_CHANGES + 16) * 256];
    struct request request;
    uint32_t index, file_count;
    int status;
    request.is_logging = take_number(), request.world = take_number(), request.input = take_number();
    request.has_full_disk = take_number(), request.has_peer = take_number();
    request.pieces[0] = take_bytes(), request.pieces[1] = take_bytes(), request.peer = take_bytes();
    for (request.argument_count = take_number(), index = 0; index < request.argument_count; index++)
        request.arguments[index] = take_bytes();
    for (request.variable_count = take_number(), index = 0; index < request.variable_count; index++)
        request.variables[index] = take_bytes();
    file_count = make_files();
    memset(shared, 0, (char *)shared->edges - (char *)shared);
    open_input(&request);
    status = run(&request);

    put_stream(OUTPUT), put_stream(ERRORS);
    if (request.has_peer)
        CALL(SYS_close, PEER);
    put_read(request.has_peer ? CALL(SYS_read, FAR_END, answers_end + 4, LARGEST_OUTPUT) : 0);
    if (request.has_peer)
        CALL(SYS_close, FAR_END);
    if (file_count || shared->changes)
        CALL(SYS_lseek, WORK, 0, SEEK_SET), put_files(WORK, path, 0);
    put_number(0);
    if (WIFSIGNALED(status) && !shared->refusal)
        shared->refusal = WTERMSIG(status) == SIGKILL ? TOO_LONG : WTERMSIG(status) == SIGXFSZ ? TOO_MUCH_OUTPUT
            : WTERMSIG(status) == SIGSYS ? OTHER_CALL : NONE;
    put_number(shared->refusal), put_number(shared->refused_call);
    put_number(WIFSIGNALED(status) ? WTERMSIG(status) : 0), put_number(WEXITSTATUS(status));
    put_number(shared->last_place);
    /* The program may have written anywhere. */
    put_bytes(shared->edges, shared->edge_count % (MOST_EDGES + 1) * sizeof *shared->edges);
    put_bytes(shared->log, shared->log_size % sizeof shared->log);
}

static int transfer(long call, int fd, char *bytes, size_t size)
{
    long done;
    for (; size > 0; bytes += done, size -= done)
        if ((done = CALL(call, fd, bytes, size)) <= 0)
            return 0;
    return 1;
}

/* A buffer that no fork has to copy. */
static char *own_buffer(void)
{
    char *buffer = mmap(NULL, BUFFER, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    must(buffer != MAP_FAILED, "mmap");
    return buffer;
}

int __wrap_main(void)
{
    const struct rlimit largest_file = {LARGEST_OUTPUT, LARGEST_OUTPUT}, no_core = {0, 0};
    struct __user_cap_header_struct whose = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct no_powers[2] = {{0}};
    char folder[] = "runner-XXXXXX", *requests = own_buffer();
    uint32_t size;
    answers = own_buffer(), shared = (void *)own_buffer();
    madvise(answers, BUFFER, MADV_DONTFORK);
    umask(022);
    must(mkdtemp(folder) && chdir(folder) == 0, "cannot make a folder");
    move(open(".", O_RDONLY), WORK), move(open("/dev/full", O_WRONLY), FULL);
    move(CALL(SYS_memfd_create, "input", 0), INPUT), move(CALL(SYS_memfd_create, "output", 0), OUTPUT);
    move(CALL(SYS_memfd_create, "errors", 0), ERRORS), move(dup(0), REQUESTS), move(dup(1), ANSWERS);
    setrlimit(RLIMIT_FSIZE, &largest_file), setrlimit(RLIMIT_CORE, &no_core);
    /* Root would get past a file's mode. */
    CALL(SYS_capset, &whose, no_powers);
    free(malloc(1));
    must(start_audit() == 0, "cannot install a seccomp filter");
    while (transfer(SYS_read, REQUESTS, (char *)&size, 4) && transfer(SYS_read, REQUESTS, requests, size)) {
        for (next = requests, answers_end = answers + 4; next < requests + size;)
            answer();
        size = (uint32_t)(answers_end - answers - 4);
        memcpy(answers, &size, 4);
        transfer(SYS_write, ANSWERS, answers, size + 4);
    }
    _exit(0);
}
