/* The rest of string.h, libgen.h, libintl.h and locale.h, and the lists of search.h. */

// libc: memccpy (buffer bytes number number)
void *memccpy(void *to, const void *from, int stop, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if ((((unsigned char *)to)[i] = ((const unsigned char *)from)[i]) == (unsigned char)stop)
            return (char *)to + i + 1;
    return NULL;
}

// libc: rawmemchr (bytes number)
void *rawmemchr(const void *start, int wanted)
{
    const unsigned char *at = start;
    while (*at != (unsigned char)wanted)
        at++;
    return (void *)at;
}

// libc: strxfrm (buffer text number)
size_t strxfrm(char *to, const char *from, size_t room)
{
    size_t length = strlen(from);
    if (room)
        memcpy(to, from, length < room ? length + 1 : room);
    return length;
}

// libc: swab (bytes buffer size)
void swab(const void *from, void *to, long size)
{
    for (long i = 0; i + 1 < size; i += 2) {
        char first = ((const char *)from)[i], second = ((const char *)from)[i + 1];
        ((char *)to)[i] = second;
        ((char *)to)[i + 1] = first;
    }
}

// libc: basename (text)
char *basename(const char *path)
{
    char *slash = strrchr(path, '/');
    return slash ? slash + 1 : (char *)path;
}

/* The index after the last character before `end` that is a slash or, if not `is_slash`, is none. */
static size_t after_last(const char *path, size_t end, int is_slash)
{
    while (end > 0 && (path[end - 1] == '/') != is_slash)
        end--;
    return end;
}

static size_t forked_length(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

/* What libgen.h calls basename. */
// libc: __xpg_basename (edited)
char *__xpg_basename(char *path)
{
    if (!path || !*path)
        return ".";
    size_t length = forked_length(path), end = after_last(path, length, 0);
    if (end == 0)
        return path + length - 1;
    if (end < length)
        path[end] = 0;
    return path + after_last(path, end, 1);
}

// libc: dirname (edited)
char *dirname(char *path)
{
    if (!path)
        return ".";
    size_t length = forked_length(path), name_end = after_last(path, length, 0);
    size_t slashes_end = after_last(path, name_end ? name_end : length, 1);
    if (slashes_end == 0)
        return ".";
    size_t end = after_last(path, slashes_end, 0);
    /* POSIX lets exactly two slashes at the start mean something else than one. */
    path[end ? end : slashes_end == 2 ? 2 : 1] = 0;
    return path;
}

/* The "C" locale translates nothing. */
// libc: gettext (text)
char *gettext(const char *message) { return (char *)message; }
// libc: dgettext (text text)
char *dgettext(const char *domain, const char *message) { return (char *)message; }
// libc: dcgettext (text text number)
char *dcgettext(const char *domain, const char *message, int category) { return (char *)message; }
// libc: ngettext (text text number)
char *ngettext(const char *one, const char *many, unsigned long count) { return (char *)(count == 1 ? one : many); }
// libc: dngettext (text text text number)
char *dngettext(const char *domain, const char *one, const char *many, unsigned long count)
{
    return ngettext(one, many, count);
}
// libc: textdomain (text)
char *textdomain(const char *domain) { return domain && *domain ? (char *)domain : "messages"; }
// libc: bindtextdomain bind_textdomain_codeset (text text)
char *bindtextdomain(const char *domain, const char *folder) { return (char *)folder; }
ALIAS(bind_textdomain_codeset, bindtextdomain);

static char c_locale;
static void *const GLOBAL_LOCALE = (void *)-1;

// libc: newlocale (number text handle)
void *newlocale(int categories, const char *name, void *base)
{
    if (strcmp(name, "C") && strcmp(name, "POSIX"))
        __casesmith_cut("selects a locale other than \"C\"");
    return &c_locale;
}
// libc: duplocale (handle)
void *duplocale(void *locale) { return &c_locale; }
// libc: freelocale (handle)
void freelocale(void *locale) {}
// libc: uselocale (handle)
void *uselocale(void *locale)
{
    static void *current = GLOBAL_LOCALE;
    void *earlier = current;
    if (locale)
        current = locale;
    return earlier;
}

typedef int comparison(const void *, const void *);

// libc: lfind (pointer pointer pointer number callback)
void *lfind(const void *key, const void *base, size_t *count, size_t size, comparison *differ)
{
    for (size_t i = 0; i < *count; i++)
        if (!differ(key, (const char *)base + i * size))
            return (char *)base + i * size;
    return NULL;
}

// libc: lsearch (pointer array pointer number callback)
void *lsearch(const void *key, void *base, size_t *count, size_t size, comparison *differ)
{
    void *found = lfind(key, base, count, size, differ);
    return found ? found : memcpy((char *)base + (*count)++ * size, key, size);
}

struct link { struct link *next, *previous; };

// libc: insque (pointer pointer)
void insque(struct link *added, struct link *before)
{
    struct link *after = before ? before->next : NULL;
    if (before)
        before->next = added;
    if (after)
        after->previous = added;
    added->next = after;
    added->previous = before;
}

// libc: remque (pointer)
void remque(struct link *removed)
{
    if (removed->next)
        removed->next->previous = removed->previous;
    if (removed->previous)
        removed->previous->next = removed->next;
}
