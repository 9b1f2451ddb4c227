/* Runs the tests of a probe: PROGRAM apart|together|aloud FIRST END SECONDS.
 *
 * `apart` gives each test a process of its own. The tests' own output is thrown away, and in its place come lines
 * whose second word is a test's number:
 *
 *     began N      saw N CHECK KIND VALUE      returned N      clean N      exited N STATUS      killed N SIGNAL
 *
 * `aloud` gives the tests' own output, and none of those lines.
 */
#define _POSIX_C_SOURCE 200809L
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CLEAN = 100, LONGEST_STRING = 4096, WIPED_WORDS = 8192 };

extern void (*const casesmith_tests[])(void);

static int channel, test;

static void saw(int check, const char *kind, const char *value)
{
    dprintf(channel, "saw %d %d %s %s\n", test, check, kind, value);
}

void casesmith_signed(int check, long long actual, long long expected)
{
    if (actual != expected)
        dprintf(channel, "saw %d %d integer %lld\n", test, check, actual);
}

void casesmith_unsigned(int check, unsigned long long actual, unsigned long long expected)
{
    if (actual != expected)
        dprintf(channel, "saw %d %d integer %llu\n", test, check, actual);
}

void casesmith_item(int check, long long actual, long long expected)
{
    if (actual != expected)
        saw(check, "other", "-");
}

void casesmith_char(int check, int actual, int expected)
{
    casesmith_signed(check, actual & 0xff, expected);
}

void casesmith_near(int check, double actual, double expected, double tolerance)
{
    int both_nan = actual != actual && expected != expected;
    int is_near = expected != 0 && actual / expected > 1 - tolerance && actual / expected < 1 + tolerance;
    unsigned long long bits;
    memcpy(&bits, &actual, sizeof bits);
    if (actual != expected && !both_nan && !is_near)
        dprintf(channel, "saw %d %d float %llx\n", test, check, bits);
}

void casesmith_pointer(int check, const void *actual, const void *expected)
{
    if (actual != expected)
        saw(check, "other", "-");
}

int casesmith_is_null(int check, const void *actual)
{
    if (!actual)
        saw(check, "null", "-");
    return !actual;
}

/* The sanitizers watch these two functions of the C library, as they watch a test file's own loops. */
void casesmith_bytes(int check, const void *actual, const char *expected, int size)
{
    if (!actual || memcmp(actual, expected, size) != 0)
        saw(check, "other", "-");
}

void casesmith_string(int check, const void *actual, const char *expected)
{
    static char digits[2 * LONGEST_STRING + 1];
    const unsigned char *bytes = actual;
    size_t length, index;
    if (actual && strcmp(actual, expected) == 0)
        return;
    length = actual ? strnlen(actual, LONGEST_STRING) : LONGEST_STRING;
    digits[0] = 0;
    for (index = 0; length < LONGEST_STRING && index < length; index++)
        sprintf(digits + 2 * index, "%02x", bytes[index]);
    saw(check, length < LONGEST_STRING ? "string" : "other", digits);
}

/* The leak check takes any word on the stack for a pointer, so one that a test left there would hide its leak. */
__attribute__((noinline, no_sanitize_address)) static void wipe_stack(void)
{
    volatile long words[WIPED_WORDS];
    size_t index;
    for (index = 0; index < WIPED_WORDS; index++)
        words[index] = 0;
    (void)words;
}

static void run(int seconds)
{
    dprintf(channel, "began %d\n", test);
    alarm(seconds);
    casesmith_tests[test]();
    dprintf(channel, "returned %d\n", test);
    wipe_stack();
}

static void run_apart(int seconds)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        run(seconds);
        exit(CLEAN);
    }
    if (child < 0 || waitpid(child, &status, 0) != child)
        exit(1);
    if (WIFSIGNALED(status))
        dprintf(channel, "killed %d %d\n", test, WTERMSIG(status));
    else if (WEXITSTATUS(status) != CLEAN)
        dprintf(channel, "exited %d %d\n", test, WEXITSTATUS(status));
    else
        dprintf(channel, "clean %d\n", test);
}

int main(int count, char **arguments)
{
    /* A test file may have put a refusal in the place of `open`. */
    int nowhere = openat(AT_FDCWD, "/dev/null", O_WRONLY), is_apart, is_aloud;
    if (count != 5 || nowhere < 0)
        return 2;
    is_apart = strcmp(arguments[1], "apart") == 0;
    is_aloud = strcmp(arguments[1], "aloud") == 0;
    channel = fcntl(is_aloud ? nowhere : 1, F_DUPFD, 100);
    /* A constructor may have left half a line. */
    fflush(stdout);
    dprintf(channel, "\n");
    if (!is_aloud)
        dup2(nowhere, 1);
    if (is_apart)
        dup2(nowhere, 2);
    close(nowhere);
    for (test = atoi(arguments[2]); test < atoi(arguments[3]); test++)
        (is_apart ? run_apart : run)(atoi(arguments[4]));
    return 0;
}
