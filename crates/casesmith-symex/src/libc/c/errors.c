/* err.h and error.h. What they print is checked and dropped. */

// libc: program_invocation_name program_invocation_short_name __progname
char *program_invocation_name = "test", *program_invocation_short_name = "test", *__progname = "test";
// libc: error_message_count
unsigned error_message_count;

static void complain(const char *format, va_list list)
{
    if (format)
        vfprintf(stderr, format, list);
}

#define COMPLAIN(format) do { \
    va_list list; \
    __builtin_va_start(list, format); \
    complain(format, list); \
    __builtin_va_end(list); \
} while (0)

// libc: vwarn vwarnx (text pointer)
void vwarn(const char *format, va_list list) { complain(format, list); }
void vwarnx(const char *format, va_list list) { complain(format, list); }
// libc: warn warnx (text text...)
void warn(const char *format, ...) { COMPLAIN(format); }
void warnx(const char *format, ...) { COMPLAIN(format); }
// libc: verr verrx (number text pointer)
void verr(int status, const char *format, va_list list) { complain(format, list); exit(status); }
void verrx(int status, const char *format, va_list list) { complain(format, list); exit(status); }
// libc: err errx (number text text...)
void err(int status, const char *format, ...) { COMPLAIN(format); exit(status); }
void errx(int status, const char *format, ...) { COMPLAIN(format); exit(status); }

static void count_error(int status)
{
    error_message_count++;
    if (status)
        exit(status);
}

// libc: error (number number text text...)
void error(int status, int code, const char *format, ...) { COMPLAIN(format); count_error(status); }
// libc: error_at_line (number number text number text text...)
void error_at_line(int status, int code, const char *file, unsigned line, const char *format, ...)
{
    COMPLAIN(format);
    count_error(status);
}
