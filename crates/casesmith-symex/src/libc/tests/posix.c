/* The functions that are written in C or run natively. A probe whose name has `alone` gets a process of its own. */
#include <err.h>
#include <error.h>
#include <fnmatch.h>
#include <getopt.h>
#include <inttypes.h>
#include <langinfo.h>
#include <libintl.h>
#include <malloc.h>
#include <netdb.h>
#include <netinet/ether.h>
#include <pthread.h>
#include <regex.h>
#include <search.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <threads.h>
#include <time.h>
#include <uchar.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

char *__xpg_basename(char *), *dirname(char *);
int __xpg_strerror_r(int, char *, size_t), __posix_getopt(int, char *const *, const char *);

#define SEE_TEXT(value) do { const char *given = (value); strncpy(out, given ? given : "(none)", 31); out += 32; } while (0)
#define SEE_ERROR(value) do { errno = 0; SEE(value); SEE(errno); } while (0)
#define SEE_WIDE(value, base) SEE_POINTER((char *)(value), (char *)(base))

PROBE(other_strings) {
    char copy[16] = "", *rest = a;
    SEE_POINTER(index(a, *b), a); SEE_POINTER(rindex(a, *b), a); SEE(bcmp(a, b, 2) != 0); SEE_POINTER(rawmemchr(a, 0), a);
    SEE_POINTER(mempcpy(copy, a, 3), copy); bcopy(b, copy + 4, 2); bzero(copy + 1, n & 1); explicit_bzero(copy + 2, 1);
    SEE_POINTER(memccpy(copy + 8, a, *b, 3), copy); swab(a, copy + 12, n); SEE_BYTES(copy, 16); SEE(strxfrm(out + 8, a, n));
}
PROBE(paths) {
    char copy[8];
    SEE_POINTER(basename(a), a); SEE_TEXT(__xpg_basename(memcpy(copy, a, 8))); SEE_TEXT(dirname(memcpy(copy, a, 8)));
}
PROBE(other_numbers) {
    SEE(ffs(n)); SEE(ffsl(n << 20)); SEE(ffsll(n << 40)); SEE(llabs(n)); SEE(imaxabs(n)); SEE(lldiv(n, 7).rem);
    SEE(imaxdiv(n, -7).quot); SEE((htons)(n)); SEE((ntohl)(n)); SEE(atol(a)); SEE(atoll(a)); SEE(strtoll(a, NULL, 0));
    SEE(strtoull(a, NULL, 0)); SEE(strtoimax(a, NULL, 0)); SEE(strtoumax(a, NULL, 0)); SEE(strtoq(a, NULL, 0));
    SEE(strtouq(a, NULL, 0)); SEE((_tolower)('A' + (n & 15))); SEE((_toupper)('a' + (n & 15))); SEE(MB_CUR_MAX);
    SEE(gnu_dev_major(n)); SEE(gnu_dev_minor(n)); SEE(gnu_dev_makedev(n, 3)); SEE(a64l(a)); SEE_TEXT(l64a(n));
    SEE(rpmatch(a)); SEE(strverscmp(a, "12")); SEE(fnmatch("1*", a, 0)); SEE_DOUBLE(difftime(n, -5)); SEE(dysize(n));
}
PROBE(payloads) { double x = strtod(a, NULL); SEE_BYTES(&x, 8); }
PROBE(blocks) {
    void *block = NULL;
    SEE(posix_memalign(&block, n, 8)); free(block); free(malloc(3)); free(valloc(3)); free(memalign(16, 3));
    free(aligned_alloc(16, 32)); SEE_ERROR(reallocarray(NULL, -1, 2) == NULL); free(reallocarray(NULL, 2, 2));
}
static int by_byte(const void *x, const void *y) { return *(const char *)x - *(const char *)y; }
static int by_byte_times(const void *x, const void *y, void *sign) { return by_byte(x, y) * *(int *)sign; }
PROBE(searches) {
    size_t count = 2;
    struct { void *next, *previous; } links[3];
    SEE_POINTER(lfind(b, a, &count, 1, by_byte), a); SEE_POINTER(lsearch(b, a, &count, 1, by_byte), a); SEE(count);
    qsort_r(a, 3, 1, by_byte_times, &(int){-1}); SEE_BYTES(a, 8);
    insque(links, NULL); insque(links + 2, links); insque(links + 1, links); remque(links + (n & 1));
    for (int i = 0; i < 3; i++) { SEE_WIDE(links[i].next, links); SEE_WIDE(links[i].previous, links); }
}
static char *walked;
static void visit(const void *node, VISIT when, int depth) { if (when == postorder || when == leaf) *walked++ = **(char **)node; }
static void forget(void *key) { *walked++ = 'x'; }
PROBE(tables_alone) {
    void *root = NULL;
    for (int i = 0; i < 3; i++) SEE_POINTER(*(char **)tsearch(a + i, &root, by_byte), a);
    SEE(tfind(b, &root, by_byte) != NULL); SEE(tdelete(b, &root, by_byte) != NULL);
    walked = out + 200; twalk(root, visit); tdestroy(root, forget);
    SEE(hcreate(4)); SEE(hcreate(4)); SEE_POINTER(hsearch((ENTRY){"k", a}, ENTER)->data, a); SEE_POINTER(hsearch((ENTRY){"k", b}, ENTER)->data, a);
    SEE_ERROR(hsearch((ENTRY){b}, FIND) != NULL); hdestroy();
}
PROBE(mappings) {
    errno = 0;
    char *pages = mmap(NULL, n, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    SEE(pages == MAP_FAILED); SEE(errno);
    if (pages != MAP_FAILED) { SEE(pages[4095]); SEE(mprotect(pages, n, PROT_READ)); SEE(munmap(pages, n)); }
    FILE *file = fmemopen(a, 3, "r");
    SEE(fread(out + 100, 1, n & 7, file)); SEE(feof(file)); SEE(getc(file)); fclose(file);
    SEE(program_invocation_name && program_invocation_short_name);
}
static int through_list(int which, char *text, FILE *file, const char *format, ...) {
    va_list list;
    va_start(list, format);
    int result = which == 0 ? vprintf(format, list) : which == 1 ? vfprintf(stderr, format, list)
        : which == 2 ? vsprintf(text, format, list) : which == 3 ? vsnprintf(text, 3, format, list)
        : which == 4 ? vdprintf(2, format, list) : which == 5 ? vsscanf("42", format, list)
        : which == 6 ? vfscanf(file, format, list) : which == 7 ? (vwarn(format, list), 0) : (vwarnx(format, list), 0);
    va_end(list);
    return result;
}
PROBE(output) {
    char *text, line[40];
    int number = 0;
    SEE(printf("%s", a)); SEE(fprintf(stderr, "%ld", n)); SEE(dprintf(2, "%s", a)); SEE(puts(a));
    SEE(putchar('x')); SEE((putc)('x', stdout)); SEE(fflush(stdout)); perror(a); SEE(fileno(stderr));
    SEE(sprintf(line, "%s", a)); SEE(asprintf(&text, "%ld", n)); SEE_TEXT(text); free(text);
    errno = n; snprintf(line, sizeof line, "%m"); SEE_TEXT(line);
    for (int which = 0; which < 9; which++) {
        FILE *file = file_of("7");
        SEE(which == 5 || which == 6 ? through_list(which, line, file, "%d", &number) : through_list(which, line, file, "%s", a));
        SEE(number); fclose(file);
    }
    SEE_TEXT(line); warn("%s", a); warnx("%s", a);
}
PROBE(streams) {
    FILE *file = tmpfile();
    fpos_t place;
    char *line = NULL;
    size_t room = 0;
    double x = 0;
    SEE(setvbuf(file, NULL, n, 0)); setbuf(file, NULL); setlinebuf(file); flockfile(file); SEE(ftrylockfile(file));
    funlockfile(file); funlockfile(file); fputs_unlocked(a, file); SEE(fseeko64(file, 0, SEEK_SET)); SEE(fgetpos(file, &place));
    SEE(fscanf(file, "%lf", &x)); SEE(ftello64(file)); SEE(fsetpos(file, &place)); SEE(getdelim(&line, &room, ',', file));
    clearerr(file); SEE(feof(file)); SEE(fseeko(file, 0, SEEK_END)); SEE(ftello(file)); free(line); fclose(file);
}
int __snprintf_chk(char *, size_t, int, size_t, const char *, ...), __sprintf_chk(char *, int, size_t, const char *, ...);
int __printf_chk(int, const char *, ...), __fprintf_chk(FILE *, int, const char *, ...);
char *__strcpy_chk(char *, const char *, size_t), *__fgets_chk(char *, size_t, int, FILE *);
PROBE(checked) {
    FILE *file = file_of(a);
    SEE(__snprintf_chk(out + 100, n, 1, 40, "%s!", a)); SEE(__sprintf_chk(out + 200, 1, 40, "%ld", n));
    SEE(__printf_chk(1, "%s", a)); SEE(__fprintf_chk(stderr, 1, "%ld", n)); __strcpy_chk(out + 300, a, 40);
    SEE_POINTER(__fgets_chk(out + 400, 40, n + 1, file), out); fclose(file);
}

static wchar_t *widened(wchar_t *to, const char *from) {
    for (int i = 0; i < 8; i++) to[i] = from[i];
    return to;
}
PROBE(wide_searches) {
    wchar_t x[8], y[8], *rest;
    widened(x, a); widened(y, b);
    SEE(wcslen(x)); SEE(wcsnlen(x, n)); SEE_SIGN(wcscmp(x, y)); SEE_SIGN(wcscoll(x, L"a")); SEE_SIGN(wcsncmp(x, y, n));
    SEE_SIGN(wmemcmp(x, y, n)); SEE_WIDE(wcschr(x, *y), x); SEE_WIDE(wcsrchr(x, *y), x); SEE_WIDE(wcschrnul(x, *y), x);
    SEE_WIDE(wmemchr(x, *y, n), x); SEE(wcsspn(x, y)); SEE(wcscspn(x, y)); SEE_WIDE(wcspbrk(x, y), x);
    SEE_WIDE(wcsstr(x, y), x); SEE_WIDE(wcswcs(x, y), x); SEE_WIDE(wcstok(x, y, &rest), x); SEE_WIDE(wcstok(NULL, y, &rest), x);
}
PROBE(wide_copies) {
    wchar_t x[8], y[8], to[64];
    widened(x, a); widened(y, b); wmemset(to, '.', 64);
    SEE_SIGN(wcscasecmp(x, y)); SEE_SIGN(wcsncasecmp(x, y, n)); wcscat(wcscpy(to, x), y); SEE_WIDE(wcpcpy(to + 8, y), to);
    wcsncat(to + 8, x, n); wcsncpy(to + 16, x, n); SEE_WIDE(wcpncpy(to + 24, x, n), to); wmemcpy(to + 32, x, n);
    SEE_WIDE(wmempcpy(to + 40, y, n), to); wmemmove(to + 41, to + 40, 2); SEE(wcsxfrm(to + 48, x, n));
    wchar_t *copy = wcsdup(x);
    wcscpy(to + 56, copy); free(copy); SEE_BYTES(to, sizeof to);
}
static int print_wide(wchar_t *to, size_t room, const wchar_t *format, ...) {
    va_list list;
    va_start(list, format);
    int length = vswprintf(to, room, format, list);
    va_end(list);
    return length;
}
int __swprintf_chk(wchar_t *, size_t, int, size_t, const wchar_t *, ...);
PROBE(wide_output) {
    wchar_t x[8], to[16] = {0};
    SEE_PRINTED("%3ls|%.*ls|%lc", widened(x, a), (int)n, x, L'y'); SEE(swprintf(to, 16, L"%ls%s%d", x, "b", 7)); SEE_BYTES(to, sizeof to);
    SEE(print_wide(to, n, L"%ls", x)); SEE(__swprintf_chk(to, 16, 1, 16, L"%ld", n)); SEE(to[0]);
}
PROBE(wide_classes) {
    char byte = 0;
    SEE(iswctype(n, wctype("alnum")) != 0); SEE(iswctype(n, wctype("xdigit")) != 0); SEE(wctype("other"));
    SEE(iswalnum(n)); SEE(iswalpha(n)); SEE(iswblank(n)); SEE(iswcntrl(n)); SEE(iswdigit(n)); SEE(iswgraph(n));
    SEE(iswlower(n)); SEE(iswprint(n)); SEE(iswpunct(n)); SEE(iswspace(n)); SEE(iswupper(n)); SEE(iswxdigit(n));
    SEE(towlower(n)); SEE(towupper(n)); SEE(wcwidth(n)); SEE(wctob(n)); SEE(btowc(n & 127)); SEE(wcswidth((wchar_t[]){n, 'a'}, 2));
    SEE_ERROR(wctomb(&byte, n)); SEE(byte); SEE(wcrtomb(&byte, n, NULL)); SEE(c32rtomb(&byte, n, NULL));
}
PROBE(multibyte) {
    wchar_t wide[8] = {0}, one = 7, x[8];
    const wchar_t *wide_rest = widened(x, b);
    const char *rest = a;
    char narrow[8] = "";
    char32_t other = 7;
    SEE(mbtowc(&one, a, n)); SEE(one); SEE(mblen(a, n)); SEE(mbrtowc(&one, a, n, NULL)); SEE(mbrlen(a, n, NULL)); SEE(mbsinit(NULL));
    SEE(mbrtoc32(&other, a, n, NULL)); SEE(mbstowcs(NULL, a, 0)); SEE(mbstowcs(wide, a, n)); SEE_BYTES(wide, sizeof wide);
    SEE(mbsrtowcs(wide, &rest, n, NULL)); SEE_POINTER((char *)rest, a); rest = a;
    SEE(mbsnrtowcs(wide, &rest, 2, n + 1, NULL)); SEE_POINTER((char *)rest, a); SEE(wcstombs(narrow, x, n)); SEE_BYTES(narrow, 8);
    SEE(wcsrtombs(narrow, &wide_rest, n + 1, NULL)); SEE_WIDE(wide_rest, x); wide_rest = x; SEE(wcsnrtombs(NULL, &wide_rest, 2, 0, NULL));
}
PROBE(wide_numbers) {
    wchar_t x[8], *end;
    SEE(wcstol(widened(x, a), &end, 0)); SEE(end - x); SEE(wcstoll(x, NULL, 10)); SEE(wcstoul(x, NULL, 10)); SEE(wcstoull(x, NULL, 10));
    SEE(wcstoimax(x, NULL, 10)); SEE(wcstoumax(x, NULL, 10)); SEE_DOUBLE(wcstod(x, &end)); SEE(end - x);
    SEE_DOUBLE(wcstof(x, NULL)); SEE_DOUBLE(wcstold(x, NULL));
}

#define SEE_CALENDAR(value) do { struct tm *shown = (value); SEE_BYTES(shown, 32); SEE(shown->tm_isdst); SEE_TEXT(shown->tm_zone); } while (0)
PROBE(calendar) {
    struct tm parts, read = {0};
    char text[64] = "";
    wchar_t wide[8];
    SEE_CALENDAR(gmtime(&n)); SEE_CALENDAR(localtime(&n)); SEE_CALENDAR(localtime_r(&n, &parts)); SEE_CALENDAR(gmtime_r(&n, &parts));
    SEE(strftime(text, 31, "%Y-%m-%d %a %j %Z", &parts)); SEE_TEXT(text); SEE_POINTER(strptime(text, "%Y-%m-%d", &read), text);
    SEE_BYTES(&read, 32); SEE(strftime(text, 3, "%Y", &parts)); SEE(wcsftime(wide, 8, L"%H", &parts)); SEE(wide[1]);
    SEE_TEXT(asctime(&parts)); SEE_TEXT(asctime_r(&parts, text)); SEE_TEXT(ctime(&n)); SEE_TEXT(ctime_r(&n, text));
    parts.tm_mday += 400; SEE(timegm(&parts)); SEE_CALENDAR(&parts); parts.tm_sec = -1; SEE(mktime(&parts)); SEE(timelocal(&parts));
    tzset(); SEE(timezone); SEE(daylight);
}
PROBE(addresses) {
    unsigned char bytes[16] = {0};
    struct in_addr four = {0};
    struct ether_addr card = {0};
    char text[64];
    SEE(inet_pton(AF_INET6, a, bytes)); SEE_BYTES(bytes, 16); SEE_TEXT(inet_ntop(AF_INET6, bytes, text, n)); SEE(inet_pton(AF_INET, a, &four));
    SEE_TEXT(inet_ntop(AF_INET, &four, text, n)); SEE(inet_aton(a, &four)); SEE_TEXT(inet_ntoa(four)); SEE(inet_addr(a)); SEE(inet_network(a));
    SEE(ether_aton_r(a, &card) == &card); SEE_TEXT(ether_ntoa_r(&card, text)); SEE_BYTES(&in6addr_any, 16); SEE_BYTES(&in6addr_loopback, 16);
}
PROBE(messages) {
    char text[64] = "";
    int point, is_negative;
    SEE_TEXT(strerror(n)); SEE(strcmp(strerror(1), strerror(2)) == 0); SEE_TEXT(strerror_r(n, text, 20)); SEE(__xpg_strerror_r(n, text, 10));
    SEE_TEXT(text); SEE_TEXT(strsignal(n)); SEE_TEXT(gai_strerror(-n)); SEE_TEXT(hstrerror(n)); SEE_TEXT(nl_langinfo(DAY_1));
    SEE_TEXT(strerrorname_np(n)); SEE_TEXT(strerrordesc_np(n)); SEE_TEXT(sigabbrev_np(n)); SEE_TEXT(sigdescr_np(n));
    SEE_TEXT(ecvt(n / 7.0, 5, &point, &is_negative)); SEE(point); SEE_TEXT(fcvt(-n / 7.0, 2, &point, &is_negative)); SEE(is_negative);
    SEE_TEXT(gcvt(n / 7.0, 4, text)); SEE(strfromd(text, 9, "%g", n / 7.0)); SEE(strfromf(text, 9, "%g", n)); SEE(strfroml(text, 9, "%g", n / 7.0L));
    SEE_TEXT(text); SEE_TEXT(gettext("a")); SEE_TEXT(dgettext("d", "b")); SEE_TEXT(dcgettext("d", "c", LC_MESSAGES));
    SEE_TEXT(ngettext("one", "many", n)); SEE_TEXT(dngettext("d", "one", "many", n));
}
PROBE(locales_alone) {
    locale_t own = newlocale(LC_ALL_MASK, "C", NULL), copy = duplocale(own);
    SEE(uselocale(own) == LC_GLOBAL_LOCALE); SEE(uselocale(LC_GLOBAL_LOCALE) == own); SEE_DOUBLE(strtod_l("1.5", NULL, copy)); freelocale(copy);
    SEE_TEXT(setlocale(LC_ALL, NULL)); SEE_TEXT(textdomain("d")); SEE_TEXT(bindtextdomain("d", "/x")); SEE_TEXT(bind_textdomain_codeset("d", "UTF-8"));
    error(0, 0, "%s", a); error_at_line(0, 0, "f", 1, "%s", a); SEE(error_message_count); SEE(sched_yield()); thrd_yield();
}
PROBE(patterns) {
    regex_t compiled;
    regmatch_t found[3] = {0};
    int error = regcomp(&compiled, a, REG_EXTENDED | n);
    SEE(error); SEE(regerror(error, &compiled, out + 100, 40));
    if (error) return;
    SEE(compiled.re_nsub); SEE(regexec(&compiled, "xabbc", 3, found, 0)); SEE_BYTES(found, sizeof found); regfree(&compiled);
}

/* `a` holds the words, and the bits of `n` choose the function and how it scans. */
PROBE(options_alone) {
    static int flag;
    static const struct option longs[] = {{"alpha", 0, &flag, 5}, {"also", 1, 0, 'l'}, {"color", 2, 0, 'c'}, {"bar", 1, 0, 'b'}, {0}};
    const char *shorts = (const char *[]){"ab:c::", "+ab:c::", "-ab:c::", ":ab:c::"}[n & 3];
    char *words[12] = {"program"};
    int count = 1, index = -1, option;
    for (char *word = strtok(a, " "); word; word = strtok(NULL, " ")) words[count++] = word;
    opterr = 0;
    do {
        option = n < 4 ? getopt(count, words, shorts) : n < 8 ? __posix_getopt(count, words, shorts)
            : (n < 12 ? getopt_long : getopt_long_only)(count, words, shorts, longs, &index);
        SEE(option); SEE(optind + 100 * index + 10000 * flag); SEE(optopt); SEE_POINTER(optarg, a);
    } while (option != -1);
    for (int i = 1; i < count; i++) SEE_POINTER(words[i], a);
}
PROBE(suboptions) {
    char *names[] = {"r", "rw", NULL}, *rest = a, *value = NULL;
    SEE(getsubopt(&rest, names, &value)); SEE_POINTER(value, a); SEE_POINTER(rest, a); SEE_BYTES(a, 8);
}
PROBE(environment_alone) {
    static char entry[] = "CASESMITH_B=1";
    SEE(environ[0] != NULL);
    if (n) { SEE(clearenv()); SEE(environ == NULL); }
    SEE_TEXT(getenv("CASESMITH_A")); SEE_ERROR(setenv(a, "x", 1)); SEE_TEXT(getenv(a)); SEE(setenv(a, "y", 0)); SEE_TEXT(secure_getenv(a));
    SEE(putenv(entry)); entry[12] = '2'; SEE_TEXT(getenv("CASESMITH_B")); SEE_ERROR(unsetenv(a)); SEE_TEXT(getenv(a));
    if (n) { SEE_TEXT(environ[0]); SEE_TEXT(environ[1]); }
}
PROBE(generators_alone) {
    unsigned seed = n;
    unsigned short state[3] = {n, n >> 16, 3};
    SEE(rand()); SEE(lrand48()); srand(n); SEE(rand()); SEE(random()); srandom(n + 1);
    for (int i = 0; i < 40; i++) SEE(random());
    SEE(rand_r(&seed)); SEE(seed); SEE_DOUBLE(erand48(state)); SEE(nrand48(state)); SEE(jrand48(state)); srand48(n);
    SEE_DOUBLE(drand48()); SEE(lrand48()); SEE(seed48(state)[1]); SEE(mrand48());
}
static int caught;
static void catch(int number) { caught += number; }
PROBE(signals_alone) {
    sigset_t set, earlier;
    struct sigaction action = {.sa_handler = catch, .sa_flags = SA_RESETHAND}, old = {0};
    SEE(sigfillset(&set)); SEE_ERROR(sigismember(&set, n)); SEE_ERROR(sigdelset(&set, n)); SEE(sigemptyset(&set)); SEE_ERROR(sigaddset(&set, n));
    SEE(sigprocmask(SIG_SETMASK, &set, NULL)); SEE(pthread_sigmask(SIG_UNBLOCK, &set, &earlier)); SEE(sigismember(&earlier, n));
    if (signal(n, SIG_IGN) == SIG_ERR) return;
    SEE(raise(n)); SEE(__sysv_signal(n, catch) == SIG_IGN); SEE(raise(n)); SEE(sigaction(n, &action, &old)); SEE(old.sa_handler == SIG_DFL);
    SEE(raise(n)); SEE(caught);
}
static void count_once(void) { caught++; }
PROBE(locks_alone) {
    pthread_mutexattr_t kind;
    pthread_mutex_t mutex;
    pthread_rwlock_t shared;
    pthread_spinlock_t spin;
    sem_t semaphore;
    mtx_t standard;
    int value;
    SEE(pthread_mutexattr_init(&kind)); SEE(pthread_mutexattr_settype(&kind, n)); SEE(pthread_mutexattr_gettype(&kind, &value)); SEE(value);
    SEE(pthread_mutex_init(&mutex, &kind)); SEE(pthread_mutexattr_destroy(&kind)); SEE(pthread_mutex_lock(&mutex));
    SEE(pthread_mutex_trylock(&mutex)); SEE(pthread_mutex_destroy(&mutex));
    if (n == 1 || n == 2) { SEE(pthread_mutex_lock(&mutex)); for (int i = 0; i < 3; i++) SEE(pthread_mutex_unlock(&mutex)); }
    SEE(pthread_mutex_unlock(&mutex)); SEE(pthread_mutex_destroy(&mutex)); SEE(pthread_mutex_lock(&mutex)); SEE_BYTES(&mutex, sizeof mutex);
    SEE(pthread_rwlock_init(&shared, NULL)); SEE(pthread_rwlock_rdlock(&shared)); SEE(pthread_rwlock_tryrdlock(&shared));
    SEE(pthread_rwlock_trywrlock(&shared)); SEE(pthread_rwlock_unlock(&shared)); SEE(pthread_rwlock_unlock(&shared));
    SEE(pthread_rwlock_wrlock(&shared)); SEE(pthread_rwlock_wrlock(&shared)); SEE(pthread_rwlock_rdlock(&shared));
    SEE(pthread_rwlock_unlock(&shared)); SEE(pthread_rwlock_destroy(&shared));
    SEE(pthread_spin_init(&spin, 0)); SEE(spin); SEE(pthread_spin_lock(&spin)); SEE(pthread_spin_trylock(&spin));
    SEE(pthread_spin_unlock(&spin)); SEE(pthread_spin_destroy(&spin));
    SEE(sem_init(&semaphore, 0, n)); SEE_ERROR(sem_trywait(&semaphore)); SEE(sem_post(&semaphore)); SEE(sem_wait(&semaphore));
    SEE(sem_getvalue(&semaphore, &value)); SEE(value); SEE(sem_destroy(&semaphore));
    SEE(mtx_init(&standard, n & 1)); SEE(mtx_lock(&standard)); SEE(mtx_trylock(&standard)); SEE(mtx_unlock(&standard)); mtx_destroy(&standard);
}
PROBE(threads_alone) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static once_flag flag = ONCE_FLAG_INIT;
    pthread_condattr_t clock;
    pthread_cond_t condition;
    cnd_t standard;
    pthread_key_t key;
    tss_t slot;
    for (int i = 0; i < 2; i++) { SEE(pthread_once(&once, count_once)); call_once(&flag, count_once); SEE(caught); SEE(once); }
    SEE(pthread_condattr_init(&clock)); SEE(pthread_condattr_setclock(&clock, n)); SEE(pthread_cond_init(&condition, &clock));
    SEE(pthread_condattr_destroy(&clock)); SEE(pthread_cond_signal(&condition)); SEE(pthread_cond_broadcast(&condition));
    SEE(pthread_cond_destroy(&condition)); SEE(cnd_init(&standard)); SEE(cnd_signal(&standard)); SEE(cnd_broadcast(&standard)); cnd_destroy(&standard);
    SEE(pthread_equal(pthread_self(), pthread_self())); SEE(thrd_equal(thrd_current(), 0)); SEE(pthread_atfork(NULL, NULL, NULL));
    SEE(pthread_key_create(&key, NULL)); SEE(pthread_getspecific(key) == NULL); SEE(pthread_setspecific(key, a));
    SEE_POINTER(pthread_getspecific(key), a); SEE(pthread_key_delete(key)); SEE(pthread_key_delete(key));
    SEE(tss_create(&slot, NULL)); SEE(tss_set(slot, b)); SEE_POINTER(tss_get(slot), b); tss_delete(slot);
}
