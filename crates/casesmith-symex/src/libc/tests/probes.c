/* Calls of the C library that run both in the model and natively. Each probe writes what it sees to `out`. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { TEXT_BYTES = 64, OUT_BYTES = 1024 };

#define PROBE(name) void probe_##name(char *a, char *b, long n, char *out)
#define SEE(value) do { long long seen = (value); memcpy(out, &seen, 8); out += 8; } while (0)
#define SEE_SIGN(value) do { int order = (value); SEE((order > 0) - (order < 0)); } while (0)
#define SEE_POINTER(value, base) do { char *at = (value); SEE(at ? at - (base) : -1); } while (0)
#define SEE_BYTES(start, count) do { memcpy(out, start, count); out += count; } while (0)
/* Which NaN an operation gives is not specified. */
#define SEE_FLOAT(type, value) do { \
    type number = (value); \
    long long bits = 0; \
    memcpy(&bits, &number, sizeof number < 8 ? sizeof number : 8); \
    SEE(bits & -(long long)(number == number)); \
} while (0)
#define SEE_DOUBLE(value) SEE_FLOAT(double, value)
#define SEE_PRINTED(...) do { SEE(snprintf(out + 8, 40, __VA_ARGS__)); out += 40; } while (0)

static double as_double(long bits) { double value; memcpy(&value, &bits, 8); return value; }

PROBE(lengths) { SEE(strlen(a)); SEE(strnlen(b, n)); }
PROBE(comparisons) {
    SEE_SIGN(strcmp(a, b)); SEE_SIGN(strncmp(a, b, n)); SEE_SIGN(memcmp(a, b, n & 3));
    SEE_SIGN(strcasecmp(a, b)); SEE_SIGN(strncasecmp(a, b, n)); SEE_SIGN(strcoll(a, "ab"));
}
PROBE(copies) {
    memset(out, 'x', 80);
    strncpy(out + 16, a, n); strcat(strcpy(out + 32, a), b); strncat(strcpy(out + 48, b), a, n);
    memmove(a + 1, a, n & 3); memcpy(out + 64, a, 4);
    SEE_POINTER(stpcpy(out + 72, b), out); SEE_POINTER(stpncpy(out + 80, b, n), out);
}
PROBE(duplicates) {
    char *whole = strdup(a), *part = strndup(b, n), *zeros = calloc(n + 1, 2);
    whole = realloc(whole, 20);
    strcpy(out + 16, whole); strcpy(out + 32, part); SEE(zeros[n]); SEE(calloc(n + 2, -1) == NULL);
    SEE(realloc(part, 0) == NULL); free(whole); free(zeros);
}
PROBE(characters) {
    SEE_POINTER(strchr(a, *b), a); SEE_POINTER(strrchr(a, *b), a); SEE_POINTER(strchrnul(a, *b), a);
    SEE_POINTER(memchr(a, *b, n), a); SEE_POINTER(memrchr(a, *b, n), a);
    const char *signs = "+-*/";
    SEE_POINTER(strchr(signs, b[1]), signs);
}
PROBE(sets) { SEE(strspn(a, b)); SEE(strcspn(a, b)); SEE_POINTER(strpbrk(a, b), a); }
PROBE(substrings) { SEE_POINTER(strstr(a, b), a); SEE_POINTER(strcasestr(a, "aB"), a); SEE_POINTER(memmem(a, 4, b, n & 1), a); }
PROBE(tokens) {
    char *rest;
    SEE_POINTER(strtok(a, ", "), a); SEE_POINTER(strtok(NULL, ","), a); SEE_POINTER(strtok_r(b, ":", &rest), b);
    SEE_POINTER(rest, b); SEE_BYTES(a, 5);
}
PROBE(fields) { char *rest = a; SEE_POINTER(strsep(&rest, b), a); SEE_POINTER(strsep(&rest, b), a); SEE_POINTER(rest, a); }
PROBE(classes) {
    int c = n;
#define BOTH(test) SEE(test(c)); SEE((test)(c))
    BOTH(isalpha); BOTH(isdigit); BOTH(isxdigit); BOTH(isalnum); BOTH(isspace); BOTH(isblank); BOTH(isupper);
    BOTH(islower); BOTH(isprint); BOTH(isgraph); BOTH(ispunct); BOTH(iscntrl); BOTH(tolower); BOTH(toupper);
    BOTH(isascii); BOTH(toascii); SEE((*__ctype_tolower_loc())[c]); SEE((*__ctype_toupper_loc())[c]);
    SEE(*localeconv()->decimal_point); SEE(*localeconv()->thousands_sep);
}
PROBE(strtol) { char *end = a; errno = 0; SEE(strtol(a, &end, n)); SEE(end - a); SEE(errno); }
PROBE(strtoul) { char *end = a; errno = 0; SEE(strtoul(a, &end, n)); SEE(end - a); SEE(errno); SEE(atoi(a)); }
PROBE(strtod) { char *end; errno = 0; SEE_DOUBLE(strtod(a, &end)); SEE(end - a); SEE(errno); }
PROBE(other_floats) { errno = 0; SEE_FLOAT(float, strtof(a, NULL)); SEE(errno); SEE_FLOAT(long double, strtold(a, NULL)); SEE_DOUBLE(atof(a)); }
PROBE(scan_numbers) { int x = 7, used = 7; short y = 7; SEE(sscanf(a, "%2d,%hi%n", &x, &y, &used)); SEE(x); SEE(y); SEE(used); }
PROBE(scan_text) { SEE(sscanf(a, "%2s %1[^]a-c]%*c%c%%", out + 8, out + 16, out + 24)); }
PROBE(scan_float) { double x = 7; unsigned y = 7; SEE(sscanf(a, "%lg %x", &x, &y)); SEE_DOUBLE(x); SEE(y); }
PROBE(print_signed) { SEE_PRINTED("%d|%+5d|%-4d|%04d", (int)n, (int)n, (int)n, (int)n); SEE_PRINTED("% ld|%.0ld|%8.3hhd", n, n, (int)n); }
PROBE(print_unsigned) { SEE_PRINTED("%#x|%#o|%04X|%hu", (int)n, (int)n, (int)n, (int)n); SEE_PRINTED("%#.0o|%zx", (int)n, (size_t)n); }
PROBE(print_text) { SEE_PRINTED("%s|%-3s|%3.*s|%c%%", a, b, (int)n, a, *b); SEE(snprintf(out + 8, n, "%*s", 2, b)); }
PROBE(count_only) { SEE(snprintf(NULL, 0, "%d %#5lx %.2s %3s %g %10.2f", (int)n, n, a, b, as_double(n), (double)n)); }
static int print_list(char **text, const char *format, ...) {
    va_list list;
    va_start(list, format);
    int count = vasprintf(text, format, list);
    va_end(list);
    return count;
}
PROBE(print_list) { char *text; SEE(print_list(&text, "%s %ld %.1f %Lg %c", b, n, 2.25, 0.5L, *a)); strcpy(out, text); free(text); }
PROBE(print_floats) {
    double x = as_double(n);
    SEE_PRINTED("%f", x); SEE_PRINTED("%e", x); SEE_PRINTED("%g", x); SEE_PRINTED("%1.15g", x); SEE_PRINTED("%1.17g", x);
    SEE_PRINTED("%+012.3f", x); SEE_PRINTED("%-12.0E|", x); SEE_PRINTED("%#.0f", x); SEE_PRINTED("%#.3G", x);
    SEE_PRINTED("%a", x); SEE_PRINTED("%.2a", x); SEE_PRINTED("%.0A", x); SEE_PRINTED("% .0g", x); SEE_PRINTED("%020.14a", x);
}
static int by_high_bits(const void *x, const void *y) { return (*(const char *)x >> 4) - (*(const char *)y >> 4); }
PROBE(sorting) { qsort(a, 4, 1, by_high_bits); SEE_BYTES(a, 4); SEE(bsearch(b, a, n & 3, 1, by_high_bits) != NULL); }
PROBE(integers) { SEE(labs(n)); SEE(abs((int)n)); SEE(div(n, 3).rem); SEE(ldiv(n, -2).quot); SEE(ldiv(n, 4).rem); SEE((htonl)(n)); SEE((ntohs)(n)); }
static FILE *file_of(const char *text) { FILE *file = tmpfile(); fputs(text, file); rewind(file); return file; }
PROBE(file_lines) {
    FILE *file = file_of(a);
    char *line = NULL;
    size_t room = 0;
    SEE_POINTER(fgets(out + 200, n, file), out); SEE(feof(file)); SEE(ftell(file));
    long length = getline(&line, &room, file);
    SEE(length); SEE(room); SEE(feof(file)); memcpy(out + 100, line, length + 1);
    SEE(fgetc(file)); SEE(ferror(file)); free(line); SEE(fclose(file));
}
PROBE(file_bytes) {
    FILE *file = file_of(a);
    int first = getc(file);
    SEE(ungetc(first, file)); SEE(feof(file)); SEE(fread(out + 200, 2, n & 3, file)); SEE(feof(file));
    SEE(fseek(file, -n, SEEK_END)); SEE(ftell(file)); SEE(fseek(file, 0, SEEK_CUR)); SEE(fwrite(b, 1, 2, file));
    SEE(fputc('x', file)); rewind(file); SEE(fread(out + 100, 1, 20, file)); fclose(file);
}
PROBE(file_fields) {
    FILE *file = file_of(a);
    int number = 0;
    SEE(fscanf(file, "%d,%2s", &number, out + 100)); SEE(number); SEE(ftell(file)); SEE(getc(file)); fclose(file);
}
PROBE(overlap) { strcpy(a, a + n); }
PROBE(order) { *(int *)out = strncmp(a, b, n); }

#include "math.c"
#include "posix.c"

#ifdef NATIVE
#include <dlfcn.h>
#include <sys/wait.h>

/* Each request is a probe's name and its three inputs, and each answer is its `out`. */
int main(void) {
    struct { char name[32], a[TEXT_BYTES], b[TEXT_BYTES]; long n; } request;
    int answers = dup(1);
    dup2(2, 1);
    setenv("TZ", "UTC0", 1);
    while (fread(&request, sizeof request, 1, stdin) == 1) {
        char out[OUT_BYTES] = {0};
        void (*probe)(char *, char *, long, char *) = dlsym(RTLD_DEFAULT, request.name);
        int is_alone = strstr(request.name, "alone") != NULL;
        if (is_alone && fork()) {
            wait(NULL);
            continue;
        }
        probe(request.a, request.b, request.n, out);
        write(answers, out, sizeof out);
        if (is_alone)
            _exit(0);
    }
}
#endif
