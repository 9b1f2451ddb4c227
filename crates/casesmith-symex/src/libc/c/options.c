/* getopt and its kin, which move the operands behind the options as glibc's do. They print nothing. */

// libc: optarg optind opterr optopt
char *optarg;
int optind = 1, opterr = 1, optopt = '?';

struct option { const char *name; int has_arg, *flag, val; };
enum { NO_ARGUMENT, REQUIRED_ARGUMENT, OPTIONAL_ARGUMENT };
enum order { PERMUTE, STOP_AT_OPERAND, RETURN_OPERANDS };
enum { NOT_LONG = -2 };

static struct {
    int has_started, bad_option;
    enum order order;
    /* The rest of a word of short options. */
    char *rest;
    /* The operands that were skipped. */
    int first_operand, operands_end;
} scan;

/* Moves the words that were read since the skipped operands in front of them. */
static void put_operands_last(char **words)
{
    if (scan.first_operand == scan.operands_end)
        scan.first_operand = scan.operands_end = optind;
    for (; scan.operands_end < optind; scan.first_operand++, scan.operands_end++) {
        char *option = words[scan.operands_end];
        for (int i = scan.operands_end; i > scan.first_operand; i--)
            words[i] = words[i - 1];
        words[scan.first_operand] = option;
    }
}

static int is_operand(const char *word) { return word[0] != '-' || !word[1]; }

static int refuse(int option, int result)
{
    scan.bad_option = option;
    return result;
}

/* `may_be_short` holds for a word of getopt_long_only's with one dash. */
static int long_option(int count, char **words, const char *shorts, const struct option *longs, int *index,
                       int is_long_only, int may_be_short)
{
    size_t length = strcspn(scan.rest, "=");
    const struct option *found = NULL;
    int is_ambiguous = 0;
    for (const struct option *option = longs; option->name; option++) {
        if (strncmp(option->name, scan.rest, length))
            continue;
        if (strlen(option->name) == length) {
            found = option;
            is_ambiguous = 0;
            break;
        }
        if (found)
            is_ambiguous |= is_long_only || found->has_arg != option->has_arg || found->flag != option->flag
                || found->val != option->val;
        else
            found = option;
    }
    if (!found && may_be_short && strchr(shorts, *scan.rest))
        return NOT_LONG;
    char *end = scan.rest + length;
    scan.rest = NULL;
    optind++;
    if (!found || is_ambiguous)
        return refuse(0, '?');
    if (*end && found->has_arg == NO_ARGUMENT)
        return refuse(found->val, '?');
    if (*end)
        optarg = end + 1;
    else if (found->has_arg == REQUIRED_ARGUMENT && optind >= count)
        return refuse(found->val, *shorts == ':' ? ':' : '?');
    else if (found->has_arg == REQUIRED_ARGUMENT)
        optarg = words[optind++];
    if (index)
        *index = found - longs;
    if (!found->flag)
        return found->val;
    *found->flag = found->val;
    return 0;
}

static int short_option(int count, char **words, const char *shorts)
{
    char letter = *scan.rest++;
    const char *known = shorts;
    while (*known && *known != letter)
        known++;
    if (!*scan.rest)
        optind++;
    if (!*known || letter == ':' || letter == ';')
        return refuse(letter, '?');
    if (letter == 'W' && known[1] == ';')
        __casesmith_cut("is given `W;`, which the model lacks");
    if (known[1] != ':')
        return letter;
    char *attached = scan.rest;
    scan.rest = NULL;
    if (*attached) {
        optarg = attached;
        optind++;
    } else if (known[2] != ':') {
        if (optind == count)
            return refuse(letter, *shorts == ':' ? ':' : '?');
        optarg = words[optind++];
    }
    return letter;
}

/* Whether there is another word to read. */
static int find_word(int count, char **words)
{
    scan.operands_end = scan.operands_end > optind ? optind : scan.operands_end;
    scan.first_operand = scan.first_operand > optind ? optind : scan.first_operand;
    if (scan.order == PERMUTE) {
        put_operands_last(words);
        while (optind < count && is_operand(words[optind]))
            optind++;
        scan.operands_end = optind;
    }
    if (optind != count && !strcmp(words[optind], "--")) {
        optind++;
        put_operands_last(words);
        scan.operands_end = optind = count;
    }
    if (optind != count)
        return 1;
    if (scan.first_operand != scan.operands_end)
        optind = scan.first_operand;
    return 0;
}

static int next_option(int count, char **words, const char *shorts, const struct option *longs, int *index,
                       int is_long_only, enum order usual)
{
    optarg = NULL;
    if (optind == 0 || !scan.has_started) {
        optind += optind == 0;
        scan.first_operand = scan.operands_end = optind;
        scan.rest = NULL;
        scan.order = *shorts == '-' ? RETURN_OPERANDS : *shorts == '+' ? STOP_AT_OPERAND : usual;
        scan.has_started = 1;
    }
    shorts += *shorts == '-' || *shorts == '+';
    if (scan.rest && *scan.rest)
        return short_option(count, words, shorts);
    if (!find_word(count, words))
        return -1;
    char *word = words[optind];
    if (is_operand(word)) {
        if (scan.order == STOP_AT_OPERAND)
            return -1;
        optarg = words[optind++];
        return 1;
    }
    int has_two_dashes = word[1] == '-';
    if (longs && (has_two_dashes || is_long_only && (word[2] || !strchr(shorts, word[1])))) {
        scan.rest = has_two_dashes ? word + 2 : word + 1;
        int result = long_option(count, words, shorts, longs, index, is_long_only, !has_two_dashes);
        if (result != NOT_LONG)
            return result;
    }
    scan.rest = word + 1;
    return short_option(count, words, shorts);
}

static int get_option(int count, char *const *words, const char *shorts, const struct option *longs, int *index,
                      int is_long_only, enum order usual)
{
    int result = count < 1 ? -1 : next_option(count, (char **)words, shorts, longs, index, is_long_only, usual);
    optopt = scan.bad_option;
    return result;
}

// libc: getopt __posix_getopt (number array text)
int getopt(int count, char *const *words, const char *shorts)
{
    return get_option(count, words, shorts, NULL, NULL, 0, PERMUTE);
}
int __posix_getopt(int count, char *const *words, const char *shorts)
{
    return get_option(count, words, shorts, NULL, NULL, 0, STOP_AT_OPERAND);
}

// libc: getopt_long getopt_long_only (number array text pointer out)
int getopt_long(int count, char *const *words, const char *shorts, const struct option *longs, int *index)
{
    return get_option(count, words, shorts, longs, index, 0, PERMUTE);
}
int getopt_long_only(int count, char *const *words, const char *shorts, const struct option *longs, int *index)
{
    return get_option(count, words, shorts, longs, index, 1, PERMUTE);
}

// libc: getsubopt (pointer pointer out)
int getsubopt(char **rest, char *const *names, char **value)
{
    if (!**rest)
        return -1;
    char *start = *rest, *end = strchrnul(start, ',');
    size_t length = strcspn(start, ",=");
    int found = 0;
    while (names[found] && (strncmp(start, names[found], length) || names[found][length]))
        found++;
    *value = !names[found] ? start : start + length == end ? NULL : start + length + 1;
    if (*end)
        *end++ = 0;
    *rest = end;
    return names[found] ? found : -1;
}
