/* Calls one function of this machine's C library for each request on standard input. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <regex.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { SLOTS = 6, SLOT_BYTES = 1024 };
enum result { INTEGER, NARROW_FLOATS, WIDE_FLOAT };

/* A reply is the request with its last three fields set. */
static struct {
    char name[48];
    uint64_t result, has_floats, numbers[SLOTS];
    double floats[4];
    long double wide[3];
    uint64_t is_found, error;
    unsigned char value[16];
    char memory[SLOTS * SLOT_BYTES];
} call;

/* The ABI gives integers and floats registers of their own, so one type of function can stand for all. */
#define NUMBERS call.numbers[0], call.numbers[1], call.numbers[2], call.numbers[3], call.numbers[4], call.numbers[5]
#define FLOATS call.floats[0], call.floats[1], call.floats[2], call.floats[3]
#define WIDE call.wide[0], call.wide[1], call.wide[2]
#define SIX uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t
#define THREE long double, long double, long double
#define CALL(type) do { \
    type value = call.has_floats \
        ? ((type (*)(SIX, double, double, double, double, THREE))function)(NUMBERS, FLOATS, WIDE) \
        : ((type (*)(SIX, THREE))function)(NUMBERS, WIDE); \
    memcpy(call.value, &value, sizeof value); \
} while (0)

/* A compiled pattern can't outlive the request, so this compiles, matches and frees. It gives the number of
   groups if there is no text. */
static int match(const char *pattern, int syntax, const char *text, size_t count, regmatch_t *found, int flags)
{
    regex_t compiled;
    int error = regcomp(&compiled, pattern, syntax);
    if (error)
        return -error;
    int result = text ? regexec(&compiled, text, count, found, flags) : (int)compiled.re_nsub;
    regfree(&compiled);
    return result;
}

int main(void)
{
    dlopen("libm.so.6", RTLD_NOW | RTLD_GLOBAL);
    dlopen("libgcc_s.so.1", RTLD_NOW | RTLD_GLOBAL);
    tzset();
    uint64_t memory = (uintptr_t)call.memory;
    fwrite(&memory, sizeof memory, 1, stdout);
    while (fflush(stdout) == 0 && fread(&call, sizeof call, 1, stdin) == 1) {
        void *function = strcmp(call.name, "__casesmith_match") ? dlsym(RTLD_DEFAULT, call.name) : (void *)match;
        call.is_found = function != NULL;
        errno = 0;
        if (function && call.result == INTEGER)
            CALL(uint64_t);
        else if (function && call.result == WIDE_FLOAT)
            CALL(long double);
        else if (function)
            CALL(double _Complex);
        call.error = errno;
        fwrite(&call, sizeof call, 1, stdout);
    }
    return 0;
}
