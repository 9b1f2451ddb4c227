/* What the instrumented code calls at each decision, and the parts of the C library that it calls in other ways. */

enum { MOST_COMPARISONS = 512, MOST_OPERAND_BYTES = 32, LOGS_OF_A_KNOWN_EDGE = 3, LOGS_OF_A_NEW_EDGE = 24 };

struct comparison {
    u32 is_frontier, is_text, sizes[2];
    u8 operands[2][MOST_OPERAND_BYTES];
};

/* For each edge, a bit for each range of counts that some call has had. Then the same for crashes after it. */
static u8 seen[2 * EDGES];
static u32 counts[EDGES], taken[EDGES], taken_count, last_edge;

static int is_tracing;
static struct comparison comparisons[MOST_COMPARISONS];
static u32 comparison_count, known_comparisons;
static u8 logs[EDGES];
static u64 last_logged[EDGES];

static inline void pass(u32 edge)
{
    last_edge = edge;
    if (!counts[edge]++)
        taken[taken_count++] = edge;
    if (--fuel < 0)
        end_run(ABANDONED);
}

/* `other` is the edge that equal operands might have led to. */
static void log_operands(u32 other, int is_text, const void *left, size_t left_size, const void *right, size_t right_size)
{
    int is_frontier = is_text || !seen[other];
    u64 hash = 0, words[2] = {0, 0};
    memcpy(&words[0], left, left_size < 8 ? left_size : 8);
    memcpy(&words[1], right, right_size < 8 ? right_size : 8);
    hash = words[0] * 0x9e3779b97f4a7c15 + words[1] + 1;
    if (logs[other] >= (is_frontier ? LOGS_OF_A_NEW_EDGE : LOGS_OF_A_KNOWN_EDGE) || comparison_count == MOST_COMPARISONS
        || (logs[other] && last_logged[other] == hash) || (!is_frontier && known_comparisons++ > MOST_COMPARISONS / 2))
        return;
    logs[other]++;
    last_logged[other] = hash;
    struct comparison *logged = &comparisons[comparison_count++];
    logged->is_frontier = is_frontier;
    logged->is_text = is_text;
    memcpy(logged->operands[0], left, logged->sizes[0] = left_size < MOST_OPERAND_BYTES ? left_size : MOST_OPERAND_BYTES);
    memcpy(logged->operands[1], right, logged->sizes[1] = right_size < MOST_OPERAND_BYTES ? right_size : MOST_OPERAND_BYTES);
}

static __attribute__((noinline)) void log_numbers(u32 other, u64 left, u64 right) { log_operands(other, 0, &left, 8, &right, 8); }

void casesmith_enter(u32 edge)
{
    u8 *here = __builtin_frame_address(0);
    if (here < stack_lowest) {
        stack_lowest = here;
        if (here < stack_base - STACK_BYTES)
            end_run(ABANDONED);
    }
    pass(edge);
}

/* A loop may have no decision in it. */
void casesmith_loop(void)
{
    if (--fuel < 0)
        end_run(ABANDONED);
}

/* `edge` is taken if the condition holds, and otherwise the next. */
void casesmith_branch(_Bool holds, u32 edge) { pass(edge + !holds); }

void casesmith_branch_i32(_Bool holds, u32 edge, int32_t left, int32_t right)
{
    pass(edge + !holds);
    if (is_tracing)
        log_numbers(edge + holds, left, right);
}

void casesmith_branch_i64(_Bool holds, u32 edge, u64 left, u64 right)
{
    pass(edge + !holds);
    if (is_tracing)
        log_numbers(edge + holds, left, right);
}

/* The first row has the number of cases and the default's edge. The others are in order, each a value and its edge. */
void casesmith_switch(u64 value, const u64 (*table)[2])
{
    u64 low = 1, high = table[0][0] + 1;
    while (low < high) {
        u64 middle = (low + high) / 2;
        if (table[middle][0] < value)
            low = middle + 1;
        else
            high = middle;
    }
    pass(table[low <= table[0][0] && table[low][0] == value ? low : 0][1]);
    for (u64 row = 1; is_tracing && row <= table[0][0]; row++)
        log_numbers(table[row][1], value, table[row][0]);
}

void casesmith_crash(void) { end_run(CRASHED); }
void casesmith_abandon(void) { end_run(ABANDONED); }

/* The length of a string, of which no more than `most` bytes are read. */
size_t casesmith_strnlen(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    check(text, length + (length < most));
    return length;
}

size_t casesmith_strlen(const char *text) { return casesmith_strnlen(text, ARENA_BYTES); }

int casesmith_memcmp(const void *left, const void *right, size_t size)
{
    check(left, size);
    check(right, size);
    int order = memcmp(left, right, size);
    if (is_tracing && order)
        log_operands(last_edge, 1, left, size, right, size);
    return order;
}

static int compare_texts(int order, const char *left, const char *right, size_t most)
{
    size_t same = 0;
    while (same < most && left[same] && (left[same] | 32) == (right[same] | 32))
        same++;
    check(left, same + (same < most));
    check(right, same + (same < most));
    if (is_tracing && order)
        log_operands(last_edge, 1, left, strnlen(left, most), right, strnlen(right, most));
    return order;
}

int casesmith_strcmp(const char *left, const char *right) { return compare_texts(strcmp(left, right), left, right, ARENA_BYTES); }
int casesmith_strcasecmp(const char *left, const char *right) { return compare_texts(strcasecmp(left, right), left, right, ARENA_BYTES); }
int casesmith_strncmp(const char *left, const char *right, size_t most) { return compare_texts(strncmp(left, right, most), left, right, most); }
int casesmith_strncasecmp(const char *left, const char *right, size_t most) { return compare_texts(strncasecmp(left, right, most), left, right, most); }

char *casesmith_strstr(const char *text, const char *part)
{
    char *found = strstr(text, part);
    size_t length = casesmith_strlen(part);
    if (!found)
        casesmith_strlen(text);
    if (is_tracing && !found)
        log_operands(last_edge, 1, "", 0, part, length);
    return found;
}

void *casesmith_memchr(const void *bytes, int byte, size_t size)
{
    const u8 *found = memchr(bytes, byte, size);
    check(bytes, found ? (size_t)(found - (const u8 *)bytes) + 1 : size);
    if (is_tracing && !found)
        log_operands(last_edge, 1, "", 0, &(u8){byte}, 1);
    return (void *)found;
}

char *casesmith_strchr(const char *text, int byte) { return casesmith_memchr(text, byte, strlen(text) + 1); }
char *casesmith_strcpy(char *to, const char *from) { return __asan_memmove(to, from, strlen(from) + 1); }

char *casesmith_strncpy(char *to, const char *from, size_t size)
{
    casesmith_strnlen(from, size);
    check(to, size);
    return strncpy(to, from, size);
}

char *casesmith_strcat(char *to, const char *from)
{
    casesmith_strcpy(to + casesmith_strlen(to), from);
    return to;
}

char *casesmith_strndup(const char *text, size_t most)
{
    size_t length = casesmith_strnlen(text, most);
    char *copy = casesmith_malloc(length + 1);
    if (copy)
        ((char *)memcpy(copy, text, length))[length] = 0;
    return copy;
}

char *casesmith_strdup(const char *text) { return casesmith_strndup(text, ARENA_BYTES); }

int casesmith_vsnprintf(char *to, size_t room, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    fuel -= 30;
    check(to, length < 0 ? 0 : (size_t)length < room ? (size_t)length + 1 : room);
    return vsnprintf(to, room, format, arguments);
}

#define PRINT_INTO(room) \
    va_list arguments; \
    va_start(arguments, format); \
    int length = casesmith_vsnprintf(to, room, format, arguments); \
    va_end(arguments); \
    return length;
int casesmith_snprintf(char *to, size_t room, const char *format, ...) { PRINT_INTO(room) }
int casesmith_sprintf(char *to, const char *format, ...) { PRINT_INTO(ARENA_BYTES) }

ssize_t casesmith_write(int descriptor, const void *bytes, size_t size)
{
    if (descriptor != 1 && descriptor != 2)
        end_run(ABANDONED);
    check(bytes, size);
    return size;
}

static int is_random_seeded;

void casesmith_srand(unsigned seed)
{
    is_random_seeded = 1;
    srand(seed);
}

int casesmith_rand(void)
{
    if (!is_random_seeded)
        casesmith_srand(1);
    return rand();
}
