/* The environment. What a program inherits differs from machine to machine, so the executor ends a path that
   reads it. The variables that the path sets or removes are kept apart, in a list that ends in null. */

/* It starts with a pointer that is not null, and nothing more is known of it. */
extern char *__casesmith_inherited[];

// libc: environ
char **environ = __casesmith_inherited;

static char *no_variables[1];
/* A name without `=` is one that was removed. */
static char **changes = no_variables;

static char ***known_variables(void) { return environ == __casesmith_inherited ? &changes : &environ; }

static char **find_variable(const char *name, size_t length)
{
    for (char **entry = *known_variables(); entry && *entry; entry++)
        if (!strncmp(*entry, name, length) && ((*entry)[length] == '=' || !(*entry)[length]))
            return entry;
    return NULL;
}

static int is_usually_set(const char *name)
{
    static const char *const usual[] = {
        "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "PWD", "TMPDIR", "TZ", "HOSTNAME", "LC_ALL",
    };
    int is_one = 0;
    for (size_t i = 0; i < COUNT(usual); i++)
        is_one |= !strcmp(name, usual[i]);
    return is_one;
}

/* Its row is among the fakes. */
char *getenv(const char *name)
{
    size_t length = forked_length(name);
    char **entry = find_variable(name, length);
    if (!entry && environ == __casesmith_inherited && is_usually_set(name))
        __casesmith_cut("reads a variable that differs from machine to machine");
    return entry && length && (*entry)[length] ? *entry + length + 1 : NULL;
}
ALIAS(secure_getenv, getenv);

/* Like glibc, it frees nothing that a caller may still hold, and leaks nothing. */
static void *lasting(size_t size)
{
    static void **latest;
    void **block = malloc(sizeof *block + size);
    *block = latest;
    latest = block;
    return block + 1;
}

static int put_variable(char *entry, size_t length)
{
    char ***list = known_variables(), **place = find_variable(entry, length);
    if (!place) {
        size_t count = 0;
        while (*list && (*list)[count])
            count++;
        char **longer = lasting((count + 2) * sizeof *longer);
        for (size_t i = 0; i < count; i++)
            longer[i] = (*list)[i];
        longer[count + 1] = NULL;
        *list = longer;
        place = longer + count;
    }
    *place = entry;
    return 0;
}

static int is_bad_name(const char *name) { return !name || !*name || strchr(name, '='); }

// libc: setenv (text text number)
int setenv(const char *name, const char *value, int overwrite)
{
    if (is_bad_name(name))
        return FAIL(EINVAL);
    if (!overwrite && getenv(name))
        return 0;
    size_t length = forked_length(name), size = forked_length(value) + 1;
    char *entry = memcpy(lasting(length + 1 + size), name, length);
    entry[length] = '=';
    memcpy(entry + length + 1, value, size);
    return put_variable(entry, length);
}

// libc: unsetenv (text)
int unsetenv(const char *name)
{
    if (is_bad_name(name))
        return FAIL(EINVAL);
    size_t length = forked_length(name);
    if (environ == __casesmith_inherited)
        return put_variable(memcpy(lasting(length + 1), name, length + 1), length);
    for (char **entry; (entry = find_variable(name, length));)
        for (; *entry; entry++)
            entry[0] = entry[1];
    return 0;
}

// libc: putenv (edited)
int putenv(char *entry)
{
    char *equals = strchr(entry, '=');
    if (equals)
        return put_variable(entry, equals - entry);
    unsetenv(entry);
    return 0;
}

// libc: clearenv ()
int clearenv(void)
{
    environ = NULL;
    return 0;
}
