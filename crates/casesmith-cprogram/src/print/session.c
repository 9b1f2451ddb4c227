//@ given
/* What the next run of the program gets. */
enum input { FROM_FILE, FROM_PIPE, FROM_FOLDER, FROM_NOTHING };
static struct {
    char scratch[4096];
    const char *variables[16];
    int variable_count;
    enum input input;
    struct { const char *bytes; size_t size; } pieces[2];
    int has_full_disk;
    int peer;
} given;
//@ result
/* What the last run left. */
struct text { char *bytes; size_t size; };
static struct {
    int status;
    struct text output, errors, sent, listing;
    struct { struct text name, contents; } files[64];
    int file_count;
} result;
//@ must
static void must(int has_worked, const char *what)
{
    if (!has_worked) {
        perror(what);
        exit(2);
    }
}
//@ append
static void append(struct text *text, const char *bytes, size_t size)
{
    text->bytes = (char *)realloc(text->bytes, text->size + size + 1);
    must(text->bytes != NULL, "realloc");
    memcpy(text->bytes + text->size, bytes, size);
    text->bytes[text->size += size] = '\0';
}
//@ in_scratch
/* The program runs in the folder `work` of a scratch folder, which is made when a test first needs it. */
static const char *in_scratch(const char *folder, const char *name)
{
    static char path[8300];
    if (!given.scratch[0]) {
        const char *temporary = getenv("TMPDIR");
        snprintf(path, sizeof path, "%s/program-test-XXXXXX", temporary && *temporary ? temporary : "/tmp");
        umask(022);
        must(mkdtemp(path) && realpath(path, given.scratch), path);
        must(mkdir(in_scratch("work", ""), 0777) == 0, path);
    }
    snprintf(path, sizeof path, "%s/%s%s", given.scratch, folder, name);
    return path;
}
//@ write_file
static void write_file(const char *path, const char *bytes, size_t size)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    must(fd >= 0 && write(fd, bytes, size) == (ssize_t)size && close(fd) == 0, path);
}
//@ read_all
static void read_all(int fd, struct text *text)
{
    char block[4096];
    ssize_t size;
    text->size = 0;
    while ((size = read(fd, block, sizeof block)) > 0)
        append(text, block, (size_t)size);
    close(fd);
}
//@ GIVEN_FILE
#define GIVEN_FILE(name, text) write_file(in_scratch("work/", name), text, sizeof text - 1)
//@ GIVEN_FOLDER
#define GIVEN_FOLDER(name) must(mkdir(in_scratch("work/", name), 0777) == 0, name)
//@ GIVEN_LINK
#define GIVEN_LINK(name, target) must(symlink(target, in_scratch("work/", name)) == 0, name)
//@ GIVEN_VARIABLE
#define GIVEN_VARIABLE(assignment) (given.variables[given.variable_count++ % 16] = assignment)
//@ GIVEN_INPUT
#define GIVEN_INPUT(text) (given.pieces[0].bytes = text, given.pieces[0].size = sizeof text - 1)
//@ GIVEN_PIPE
#define GIVEN_PIPE(text) (given.input = FROM_PIPE, GIVEN_INPUT(text))
//@ GIVEN_SHORT_READ
/* A pipe that gets its second piece only when the first has been read. */
#define GIVEN_SHORT_READ(first, second) \
    (GIVEN_PIPE(first), given.pieces[1].bytes = second, given.pieces[1].size = sizeof second - 1)
//@ GIVEN_UNREADABLE_INPUT
#define GIVEN_UNREADABLE_INPUT() (given.input = FROM_FOLDER)
//@ GIVEN_CLOSED_INPUT
#define GIVEN_CLOSED_INPUT() (given.input = FROM_NOTHING)
//@ GIVEN_FULL_DISK
#define GIVEN_FULL_DISK() (given.has_full_disk = 1)
//@ GIVEN_PEER
#define GIVEN_PEER(text) give_peer(text, sizeof text - 1)
static void give_peer(const char *bytes, size_t size)
{
    int ends[2];
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && dup2(ends[0], PEER) == PEER && close(ends[0]) == 0, "socketpair");
    given.peer = ends[1];
    must(write(given.peer, bytes, size) == (ssize_t)size && shutdown(given.peer, SHUT_WR) == 0, "write");
}
//@ take_files
static int by_name(const struct dirent **left, const struct dirent **right)
{
    return strcmp((*left)->d_name, (*right)->d_name);
}

/* Notes what a folder holds, and removes that. */
static void take_files(const char *folder)
{
    struct dirent **entries;
    int count = scandir(in_scratch("work/", folder), &entries, NULL, by_name), index;
    for (index = 0; index < count; free(entries[index++])) {
        char name[4096], target[4096] = "";
        struct stat status;
        snprintf(name, sizeof name - 1, "%s%s", folder, entries[index]->d_name);
        if (!strcmp(entries[index]->d_name, ".") || !strcmp(entries[index]->d_name, "..")
            || lstat(in_scratch("work/", name), &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode))
            strcat(name, "/");
        append(&result.listing, " ", result.listing.size > 0);
        append(&result.listing, name, strlen(name));
        if (S_ISDIR(status.st_mode)) {
            take_files(name);
        } else if (readlink(in_scratch("work/", name), target, sizeof target - 1) > 0) {
            append(&result.listing, "->", 2);
            append(&result.listing, target, strlen(target));
        } else if (S_ISREG(status.st_mode) && result.file_count < 64) {
            result.files[result.file_count].name.size = 0;
            append(&result.files[result.file_count].name, name, strlen(name));
            read_all(open(in_scratch("work/", name), O_RDONLY), &result.files[result.file_count++].contents);
        }
        remove(in_scratch("work/", name));
    }
    if (count >= 0)
        free(entries);
}
//@ __real_main
/* The linker's --wrap=main starts the tests in place of the program, and gives the program this name. */
C_LINKAGE int __real_main(int, char **, char **);

/* A program may leave its memory to the system. */
C_LINKAGE int __lsan_is_turned_off(void) { return 1; }
//@ __wrap__exit
/* Keeps the counts of gcov, which _exit would lose. */
C_LINKAGE void __gcov_exit(void) __attribute__((weak));
C_LINKAGE void __gcov_dump(void) __attribute__((weak));
C_LINKAGE void __real__exit(int);
C_LINKAGE void __wrap__exit(int status)
{
    if (__gcov_dump)
        __gcov_dump();
    else if (__gcov_exit)
        __gcov_exit();
    __real__exit(status);
}
//@ become_program
static void become_program(const char *const *words, int input)
{
    static const char *const fixed[] = {"LC_ALL=C", "TZ=UTC0", "HOME=.", "TMPDIR=.", "PATH=/usr/bin:/bin"};
    const struct rlimit largest_file = {64 << 20, 64 << 20};
    char **arguments;
    int count = 0, index;
    must(freopen(given.has_full_disk ? "/dev/full" : in_scratch("output", ""), "w", stdout)
         && freopen(in_scratch("errors", ""), "w", stderr) && setvbuf(stderr, NULL, _IONBF, 0) == 0
         && chdir(in_scratch("work", "")) == 0 && dup2(input, 0) == 0, "cannot start the program");
    for (index = 3; index < PEER; index++)
        close(index);
    if (given.input == FROM_NOTHING)
        close(0);
    clearenv();
    for (index = 0; index < 5 + given.variable_count; index++)
        putenv(strdup(index < 5 ? fixed[index] : given.variables[index - 5]));
    tzset();
    while (words[count])
        count++;
    arguments = (char **)calloc((size_t)count + 1, sizeof *arguments);
    for (index = 0; index < count; index++)
        arguments[index] = strdup(words[index]);
    program_invocation_name = program_invocation_short_name = arguments[0];
    setrlimit(RLIMIT_FSIZE, &largest_file);
    alarm(30);
    errno = 0;
    exit(__real_main(count, arguments, environ));
}
//@ RUN_PROGRAM
#define RUN_PROGRAM(...) do { const char *const words_[] = {__VA_ARGS__, NULL}; run_program(words_); } while (0)
static void run_program(const char *const *words)
{
    int ends[2] = {-1, -1}, status = 0, unread = 0;
    pid_t child, ended = 0;
    write_file(in_scratch("input", ""), given.pieces[0].size ? given.pieces[0].bytes : "", given.pieces[0].size);
    if (given.input == FROM_PIPE)
        must(pipe(ends) == 0 && write(ends[1], given.pieces[0].bytes, given.pieces[0].size) >= 0, "pipe");
    else
        ends[0] = open(in_scratch(given.input == FROM_FOLDER ? "work" : "input", ""), O_RDONLY);
    if (ends[1] >= 0 && !given.pieces[1].size)
        close(ends[1]);
    fflush(NULL);
    must((child = fork()) >= 0, "fork");
    if (child == 0)
        become_program(words, ends[0]);
    if (given.pieces[1].size) {
        while (ioctl(ends[0], FIONREAD, &unread) == 0 && unread && !(ended = waitpid(child, &status, WNOHANG)))
            poll(NULL, 0, 1);
        must(write(ends[1], given.pieces[1].bytes, given.pieces[1].size) >= 0 && close(ends[1]) == 0, "pipe");
    }
    must(ended == child || waitpid(child, &status, 0) == child, "waitpid");
    close(ends[0]);

    result.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    result.sent.size = result.listing.size = 0;
    result.file_count = 0;
    if (given.peer && close(PEER) == 0)
        read_all(given.peer, &result.sent);
    read_all(open(in_scratch("output", ""), O_RDONLY), &result.output);
    read_all(open(in_scratch("errors", ""), O_RDONLY), &result.errors);
    take_files("");
    remove(in_scratch("input", ""));
    remove(in_scratch("output", ""));
    remove(in_scratch("errors", ""));
    remove(in_scratch("work", ""));
    remove(given.scratch);
    memset(&given, 0, sizeof given);
}
//@ check_text
static void append_quoted(struct text *message, const char *bytes, size_t size)
{
    size_t index;
    append(message, "\"", 1);
    for (index = 0; index < size && index < 2000; index++) {
        char shown[8];
        unsigned char byte = (unsigned char)bytes[index];
        snprintf(shown, sizeof shown, byte == '\n' ? "\\n" : byte < ' ' || byte > '~' ? "\\%03o" : "%c", byte);
        append(message, shown, strlen(shown));
    }
    append(message, index < size ? "\"..." : "\"", index < size ? 4 : 1);
}

static void check_text(const char *what, const struct text *actual, const char *expected, size_t size, int line)
{
    static struct text message;
    if (actual && actual->size == size && (size == 0 || memcmp(actual->bytes, expected, size) == 0))
        return;
    message.size = 0;
    append(&message, what, strlen(what));
    append(&message, " is missing", actual ? 4 : 11);
    if (actual)
        append_quoted(&message, actual->bytes, actual->size);
    append(&message, ", expected ", 11);
    append_quoted(&message, expected, size);
    fail_test(message.bytes, line);
}
//@ CHECK_OUTPUT
#define CHECK_OUTPUT(text) check_text("the output", &result.output, text, sizeof text - 1, __LINE__)
//@ CHECK_ERRORS
#define CHECK_ERRORS(text) check_text("the error output", &result.errors, text, sizeof text - 1, __LINE__)
//@ CHECK_SENT
#define CHECK_SENT(text) check_text("what the peer got", &result.sent, text, sizeof text - 1, __LINE__)
//@ CHECK_FILES
#define CHECK_FILES(names) check_text("the list of files", &result.listing, names, sizeof names - 1, __LINE__)
//@ CHECK_FILE
#define CHECK_FILE(name, text) check_text(name, file_left(name), text, sizeof text - 1, __LINE__)
static const struct text *file_left(const char *name)
{
    int index;
    for (index = 0; index < result.file_count; index++)
        if (strcmp(result.files[index].name.bytes, name) == 0)
            return &result.files[index].contents;
    return NULL;
}
//@ CHECK_STATUS
#define CHECK_STATUS(expected) check_status(expected, __LINE__)
static void check_status(int expected, int line)
{
    char message[64];
    snprintf(message, sizeof message, "the status is %d, expected %d", result.status, expected);
    if (result.status != expected)
        fail_test(message, line);
}
//@ show_result
static int show_result(void)
{
    fwrite(result.output.size ? result.output.bytes : "", 1, result.output.size, stdout);
    fwrite(result.errors.size ? result.errors.bytes : "", 1, result.errors.size, stderr);
    return result.status;
}
