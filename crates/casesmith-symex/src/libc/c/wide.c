/* The strings of wchar.h. */

wint_t towlower(wint_t);

// libc: wcsnlen (wide number)
size_t wcsnlen(const wchar_t *text, size_t most)
{
    size_t length = 0;
    while (length < most && text[length])
        length++;
    return length;
}
// libc: wcslen (wide)
size_t wcslen(const wchar_t *text) { return wcsnlen(text, -1); }

// libc: wmemcpy wmemmove wmempcpy (buffer wide number)
wchar_t *wmemcpy(wchar_t *to, const wchar_t *from, size_t count) { return memcpy(to, from, count * sizeof *to); }
wchar_t *wmemmove(wchar_t *to, const wchar_t *from, size_t count) { return memmove(to, from, count * sizeof *to); }
wchar_t *wmempcpy(wchar_t *to, const wchar_t *from, size_t count) { return wmemcpy(to, from, count) + count; }

// libc: wmemset (buffer number number)
wchar_t *wmemset(wchar_t *to, wchar_t value, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = value;
    return to;
}

// libc: wcscpy wcpcpy (buffer wide)
wchar_t *wcscpy(wchar_t *to, const wchar_t *from) { return wmemcpy(to, from, wcslen(from) + 1); }
wchar_t *wcpcpy(wchar_t *to, const wchar_t *from) { return wmempcpy(to, from, wcslen(from) + 1) - 1; }

// libc: wcsncpy wcpncpy wcsxfrm (buffer wide number)
wchar_t *wcpncpy(wchar_t *to, const wchar_t *from, size_t room)
{
    size_t length = wcsnlen(from, room);
    return wmemset(wmempcpy(to, from, length), 0, room - length);
}
wchar_t *wcsncpy(wchar_t *to, const wchar_t *from, size_t room) { return wcpncpy(to, from, room), to; }
size_t wcsxfrm(wchar_t *to, const wchar_t *from, size_t room)
{
    size_t length = wcslen(from);
    if (room)
        wmemcpy(to, from, length < room ? length + 1 : room);
    return length;
}

// libc: wcsncat (array wide number)
wchar_t *wcsncat(wchar_t *to, const wchar_t *from, size_t most)
{
    *wmempcpy(to + wcslen(to), from, wcsnlen(from, most)) = 0;
    return to;
}
// libc: wcscat (array wide)
wchar_t *wcscat(wchar_t *to, const wchar_t *from) { return wcsncat(to, from, -1); }

// libc: wcsdup (wide)
wchar_t *wcsdup(const wchar_t *text) { return wcscpy(malloc((wcslen(text) + 1) * sizeof *text), text); }

// libc: wmemcmp wcsncmp wcsncasecmp (wide wide number)
int wmemcmp(const wchar_t *a, const wchar_t *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}
int wcsncmp(const wchar_t *a, const wchar_t *b, size_t most)
{
    for (size_t i = 0; i < most; i++)
        if (a[i] != b[i] || !a[i])
            return (a[i] > b[i]) - (a[i] < b[i]);
    return 0;
}
int wcsncasecmp(const wchar_t *a, const wchar_t *b, size_t most)
{
    for (size_t i = 0; i < most; i++)
        if (towlower(a[i]) != towlower(b[i]) || !a[i])
            return towlower(a[i]) - towlower(b[i]);
    return 0;
}
// libc: wcscmp wcscoll wcscasecmp (wide wide)
int wcscmp(const wchar_t *a, const wchar_t *b) { return wcsncmp(a, b, -1); }
ALIAS(wcscoll, wcscmp);
int wcscasecmp(const wchar_t *a, const wchar_t *b) { return wcsncasecmp(a, b, -1); }

// libc: wmemchr (wide number number)
wchar_t *wmemchr(const wchar_t *start, wchar_t wanted, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (start[i] == wanted)
            return (wchar_t *)start + i;
    return NULL;
}

// libc: wcschr wcschrnul wcsrchr (wide number)
wchar_t *wcschrnul(const wchar_t *text, wchar_t wanted)
{
    while (*text && *text != wanted)
        text++;
    return (wchar_t *)text;
}
wchar_t *wcschr(const wchar_t *text, wchar_t wanted)
{
    text = wcschrnul(text, wanted);
    return *text == wanted ? (wchar_t *)text : NULL;
}
wchar_t *wcsrchr(const wchar_t *text, wchar_t wanted)
{
    for (size_t i = wcslen(text) + 1; i-- > 0;)
        if (text[i] == wanted)
            return (wchar_t *)text + i;
    return NULL;
}

static size_t wide_span(const wchar_t *text, const wchar_t *set, int inside)
{
    size_t count = wcslen(set), length = 0;
    for (; text[length]; length++) {
        int is_member = 0;
        for (size_t i = 0; i < count; i++)
            is_member |= text[length] == set[i];
        if (is_member != inside)
            break;
    }
    return length;
}

// libc: wcsspn wcscspn wcspbrk wcsstr wcswcs (wide wide)
size_t wcsspn(const wchar_t *text, const wchar_t *set) { return wide_span(text, set, 1); }
size_t wcscspn(const wchar_t *text, const wchar_t *set) { return wide_span(text, set, 0); }
wchar_t *wcspbrk(const wchar_t *text, const wchar_t *set)
{
    text += wcscspn(text, set);
    return *text ? (wchar_t *)text : NULL;
}
wchar_t *wcsstr(const wchar_t *text, const wchar_t *part)
{
    for (size_t length = wcslen(part);; text++) {
        if (!wcsncmp(text, part, length))
            return (wchar_t *)text;
        if (!*text)
            return NULL;
    }
}
ALIAS(wcswcs, wcsstr);

// libc: wcstok (array wide pointer)
wchar_t *wcstok(wchar_t *text, const wchar_t *delimiters, wchar_t **rest)
{
    if (!text && !(text = *rest))
        return FAIL(EINVAL), NULL;
    text += wcsspn(text, delimiters);
    wchar_t *end = wcspbrk(text, delimiters);
    *rest = end ? end + 1 : NULL;
    if (end)
        *end = 0;
    return *text ? text : NULL;
}
