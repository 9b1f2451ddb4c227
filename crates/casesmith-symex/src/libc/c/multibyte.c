/* wctype.h, and conversions between bytes and wide characters. In the "C" locale both know only ASCII. */

int isalnum(int), isalpha(int), isblank(int), iscntrl(int), isdigit(int), isgraph(int), islower(int);
int isprint(int), ispunct(int), isspace(int), isupper(int), isxdigit(int);

#define WIDE_CLASS(name) int isw##name(wint_t c) { return is##name(c & 127) & -(c < 128); }

// libc: iswalnum iswalpha iswblank iswcntrl iswdigit iswgraph (number)
WIDE_CLASS(alnum) WIDE_CLASS(alpha) WIDE_CLASS(blank) WIDE_CLASS(cntrl) WIDE_CLASS(graph)
int iswdigit(wint_t c) { return c - '0' < 10; }
// libc: iswlower iswprint iswpunct iswspace iswupper iswxdigit (number)
WIDE_CLASS(lower) WIDE_CLASS(print) WIDE_CLASS(punct) WIDE_CLASS(space) WIDE_CLASS(upper) WIDE_CLASS(xdigit)

#define CLASSES(each) each(alnum) each(alpha) each(blank) each(cntrl) each(digit) each(graph) each(lower) \
    each(print) each(punct) each(space) each(upper) each(xdigit)
#define CLASS_NAME(name) #name,
#define CLASS_TEST(name) if (class == ++number) return isw##name(c) != 0;

// libc: wctype (text)
unsigned long wctype(const char *name)
{
    static const char *const names[] = {CLASSES(CLASS_NAME)};
    for (size_t i = 0; i < COUNT(names); i++)
        if (!strcmp(name, names[i]))
            return i + 1;
    return 0;
}

// libc: iswctype (number number)
int iswctype(wint_t c, unsigned long class)
{
    unsigned long number = 0;
    CLASSES(CLASS_TEST)
    return 0;
}

// libc: towlower towupper wcwidth btowc wctob (number)
wint_t towlower(wint_t c) { return c + 32 * (c - 'A' < 26); }
wint_t towupper(wint_t c) { return c - 32 * (c - 'a' < 26); }
int wcwidth(wchar_t c) { return c ? iswprint(c) ? 1 : -1 : 0; }

/* Versions of glibc differ on whether such a byte is a character. */
static int ascii(int byte)
{
    if ((unsigned char)byte > 127)
        __casesmith_cut("converts a byte that is not ASCII, where C libraries differ");
    return byte;
}

wint_t btowc(int byte) { return byte == -1 ? -1 : ascii(byte); }
int wctob(wint_t c) { return c < 128 ? c : -1; }

// libc: wcswidth (wide number)
int wcswidth(const wchar_t *text, size_t most)
{
    size_t length = wcsnlen(text, most);
    for (size_t i = 0; i < length; i++)
        if (!iswprint(text[i]))
            return -1;
    return length;
}

// libc: mbsinit (pointer)
int mbsinit(const int *state) { return !state || !*state; }

// libc: mbrtowc mbrtoc32 (out bytes number pointer)
size_t mbrtowc(wchar_t *to, const char *from, size_t size, void *state)
{
    if (!from)
        return 0;
    if (size == 0)
        return -2;
    wchar_t c = ascii(*from);
    if (to)
        *to = c;
    return c != 0;
}
ALIAS(mbrtoc32, mbrtowc);
// libc: mbrlen __mbrlen (bytes number pointer)
size_t mbrlen(const char *from, size_t size, void *state) { return mbrtowc(NULL, from, size, state); }
ALIAS(__mbrlen, mbrlen);
// libc: mbtowc (out bytes number)
int mbtowc(wchar_t *to, const char *from, size_t size)
{
    int length = mbrtowc(to, from, from && !*from ? 1 : size, NULL);
    return length < 0 ? -1 : length;
}
// libc: mblen (bytes number)
int mblen(const char *from, size_t size) { return mbtowc(NULL, from, size); }

// libc: wcrtomb c32rtomb (buffer number pointer)
size_t wcrtomb(char *to, wchar_t c, void *state)
{
    if (to && (unsigned)c > 127)
        return FAIL(EILSEQ);
    if (to)
        *to = c;
    return 1;
}
ALIAS(c32rtomb, wcrtomb);
// libc: wctomb (buffer number)
int wctomb(char *to, wchar_t c) { return to ? wcrtomb(to, c, NULL) : 0; }

// libc: mbsnrtowcs wcsnrtombs (buffer pointer number number pointer)
size_t mbsnrtowcs(wchar_t *to, const char **from, size_t most, size_t room, void *state)
{
    size_t count = 0;
    for (; count < most && (!to || count < room); count++) {
        wchar_t c = ascii((*from)[count]);
        if (to)
            to[count] = c;
        if (!c) {
            *from = to ? NULL : *from;
            return count;
        }
    }
    *from += to ? count : 0;
    return count;
}
size_t wcsnrtombs(char *to, const wchar_t **from, size_t most, size_t room, void *state)
{
    size_t count = 0;
    for (; count < most && (!to || count < room); count++) {
        wchar_t c = (*from)[count];
        if ((unsigned)c > 127) {
            *from += to ? count : 0;
            return FAIL(EILSEQ);
        }
        if (to)
            to[count] = c;
        if (!c) {
            *from = to ? NULL : *from;
            return count;
        }
    }
    *from += to ? count : 0;
    return count;
}

// libc: mbsrtowcs wcsrtombs (buffer pointer number pointer)
size_t mbsrtowcs(wchar_t *to, const char **from, size_t room, void *state) { return mbsnrtowcs(to, from, -1, room, state); }
size_t wcsrtombs(char *to, const wchar_t **from, size_t room, void *state) { return wcsnrtombs(to, from, -1, room, state); }
// libc: mbstowcs (buffer text number)
size_t mbstowcs(wchar_t *to, const char *from, size_t room) { return mbsrtowcs(to, &from, room, NULL); }
// libc: wcstombs (buffer wide number)
size_t wcstombs(char *to, const wchar_t *from, size_t room) { return wcsrtombs(to, &from, room, NULL); }

int vasprintf(char **, const char *, va_list);

// libc: vswprintf (buffer number wide pointer)
int vswprintf(wchar_t *to, size_t room, const wchar_t *format, va_list list)
{
    size_t size = wcslen(format) + 1;
    char *narrow = malloc(size), *text;
    if (wcstombs(narrow, format, size) == -1)
        __casesmith_cut("has a format that is not ASCII");
    size_t length = vasprintf(&text, narrow, list);
    if (length >= room && room > 0)
        __casesmith_forget(to, room * sizeof *to);
    for (size_t i = 0; i <= length && i + (length >= room) < room; i++)
        to[i] = ascii(text[i]);
    free(narrow);
    free(text);
    return length < room ? length : -1;
}

// libc: swprintf (buffer number wide pointer...)
int swprintf(wchar_t *to, size_t room, const wchar_t *format, ...)
{
    va_list list;
    __builtin_va_start(list, format);
    int length = vswprintf(to, room, format, list);
    __builtin_va_end(list);
    return length;
}
