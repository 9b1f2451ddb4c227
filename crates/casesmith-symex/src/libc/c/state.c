/* Keeps the state of functions whose work is run natively, where nothing lasts from call to call. */

struct tm { int fields[9]; long offset; const char *zone; };
struct tm *gmtime_r(const long *, struct tm *), *localtime_r(const long *, struct tm *);

static struct tm calendar;

// libc: gmtime (pointer)
struct tm *gmtime(const long *time) { return gmtime_r(time, &calendar); }
// libc: localtime (pointer) [time zone]
struct tm *localtime(const long *time) { return localtime_r(time, &calendar); }
// libc: timezone daylight [time zone]
long timezone;
int daylight;
// libc: difftime (number number)
double difftime(long later, long earlier) { return (__int128)later - earlier; }

// libc: in6addr_any in6addr_loopback
const unsigned char in6addr_any[16] = {0}, in6addr_loopback[16] = {[15] = 1};

/* What `__builtin_cpu_supports` reads: CMOV, MMX, SSE and SSE2, which every x86-64 has. */
// libc: __cpu_model __cpu_features2
unsigned __cpu_model[4] = {[3] = 0x1b}, __cpu_features2[3];

/* Only `groups` is public, and it is where glibc has it. */
typedef struct { char *pattern; long syntax; char unused[32]; size_t groups, rest; } regex_t;
enum { REG_NOSUB = 8, REG_STARTEND = 4 };

int __casesmith_match(const char *pattern, int syntax, const char *text, size_t count, void *found, int flags);

// libc: regcomp (out text number)
int regcomp(regex_t *compiled, const char *pattern, int syntax)
{
    int groups = __casesmith_match(pattern, syntax, NULL, 0, NULL, 0);
    __casesmith_forget(compiled, sizeof *compiled);
    compiled->pattern = NULL;
    if (groups < 0)
        return -groups;
    size_t size = forked_length(pattern) + 1;
    compiled->pattern = memcpy(malloc(size), pattern, size);
    compiled->syntax = syntax;
    compiled->groups = groups;
    return 0;
}

// libc: regexec (pointer text number buffer number)
int regexec(const regex_t *compiled, const char *text, size_t count, void *found, int flags)
{
    if (flags & REG_STARTEND)
        __casesmith_cut("is given REG_STARTEND, which the model lacks");
    strlen(text);
    return __casesmith_match(compiled->pattern, compiled->syntax, text, compiled->syntax & REG_NOSUB ? 0 : count, found, flags);
}

// libc: regfree (pointer)
void regfree(regex_t *compiled)
{
    free(compiled->pattern);
    compiled->pattern = NULL;
}
