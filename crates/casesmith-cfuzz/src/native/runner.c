/* Runs the sequences of calls that come on standard input, and answers with what they did. wire.rs has the format.
 *
 * Integers and floating numbers travel in registers of their own on x86-64 and 64-bit Arm, each kind in order. So one
 * type of pointer can call every function, and one function can be any callback. */

enum request { SEARCH, TRACE, KEEP };
enum value { NUMBER, FLOAT, OBJECT, FUNCTION, ALLOCATOR, CALLBACK, TAKEN, FIELD };
enum failure { NEVER, IF_ZERO, IF_NEGATIVE, IF_NONZERO };
enum giving { NOTHING, RESULT, ADDRESS, STORED };
enum { MOST_CALLS = 64, MOST_OBJECTS = 1024, MOST_CALLBACKS = 64, MOST_OUTPUT = 4096, NONE = 255 };

/* In one request, so many misfits are told of. Those that have done nothing new get half, and only few arguments. */
enum { MOST_MISFITS = 16, FEW_EXTRAS = 3 };

enum { REQUESTS = 941, ANSWERS = 947 };

typedef u64 any_function(u64, ...);

struct callback {
    u32 pointer, length, length_bits, is_filled, counts, odd_call, odd_result, size;
    const u8 *stream;
};

static void *functions[FUNCTIONS];
static void *const allocators[] = {casesmith_malloc, casesmith_calloc, casesmith_realloc, casesmith_free};
static struct callback callbacks[MOST_CALLBACKS];
static u32 callback_count, sent_size;
static u8 sent[MOST_OUTPUT];

static const u32 *next;
static u32 *answer, answer_size, answer_room;

/* The state of the call that is running, which must outlast a jump. */
static u8 *objects[MOST_OBJECTS];
static const u8 *contents[MOST_OBJECTS];
static u32 sizes[MOST_OBJECTS], filled_sizes[MOST_OBJECTS], are_texts[MOST_OBJECTS], object_count, call_index, is_target, returns_text;
static u64 given[MOST_CALLS], result;

static u32 word(void) { return *next++; }

static const u8 *bytes(u32 size)
{
    const u8 *start = (const u8 *)next;
    next += (size + 3) / 4;
    return start;
}

static void put_bytes(const void *start, u32 size)
{
    u32 words = (size + 3) / 4;
    if (answer_size + words > answer_room && !(answer = realloc(answer, 4 * (answer_room = 2 * (answer_size + words)))))
        _exit(3);
    memcpy(answer + answer_size, start, size);
    answer_size += words;
}

static void put(u32 value) { put_bytes(&value, 4); }

static void put_text(const void *start, u32 size)
{
    put(size);
    put_bytes(start, size);
}

/* As the executor's `Feed` does. */
static u64 reply(struct callback *callback, const uintptr_t *arguments)
{
    u64 count = 0;
    if (callback->length != NONE) {
        u8 *buffer = (u8 *)arguments[callback->pointer];
        count = arguments[callback->length] & (~(u64)0 >> (64 - callback->length_bits));
        if (callback->is_filled) {
            count = count > MOST_OUTPUT_BYTES ? SHORT_READ : count;
            check(buffer, count);
            count = count < callback->size ? count : callback->size;
            memcpy(buffer, callback->stream, count);
            callback->stream += count;
            callback->size -= count;
        } else if (buffer && count <= MOST_OUTPUT - sent_size) {
            memcpy(sent + sent_size, buffer, count);
            sent_size += count;
        }
    }
    fuel -= 20;
    if (callback->odd_call && !--callback->odd_call)
        return (int32_t)callback->odd_result;
    return callback->counts ? count : 0;
}

#define EIGHT(each, high) each(high##0) each(high##1) each(high##2) each(high##3) each(high##4) each(high##5) each(high##6) each(high##7)
#define ALL(each) EIGHT(each, 00) EIGHT(each, 01) EIGHT(each, 02) EIGHT(each, 03) EIGHT(each, 04) EIGHT(each, 05) EIGHT(each, 06) EIGHT(each, 07)
#define WORD uintptr_t
#define DEFINE(octal) \
    static u64 callback_##octal(WORD a, WORD b, WORD c, WORD d, WORD e, WORD f) { return reply(&callbacks[octal], (WORD[]){a, b, c, d, e, f}); }
#define NAME(octal) callback_##octal,
ALL(DEFINE)
static void *const callback_functions[MOST_CALLBACKS] = {ALL(NAME)};

/* The kinds of a variadic call's further arguments, how many it has read, and the kind that it wanted next. */
static const u32 *extras;
static u32 extra_count = NONE, extras_read, wanted_extra;

void casesmith_extra(u32 kind)
{
    if (extra_count == NONE)
        return;
    if (extras_read == extra_count || extras[extras_read] != kind) {
        wanted_extra = kind;
        end_run(MISFIT);
    }
    extras_read++;
}

/* Each offset has 16 bits. No pointer on the way may be null. */
static u64 field(u64 at, u32 count, int is_address, u32 offsets)
{
    for (; count--; offsets >>= 16) {
        at += offsets & 0xffff;
        if (count || !is_address) {
            if (*shadow((void *)at) < 0 || !(at = *(WORD *)at))
                end_run(ABANDONED);
        }
    }
    return at;
}

static u64 value(enum value kind, const u32 *givers, u32 first_callback)
{
    u64 low = word(), high = word();
    switch (kind) {
    case OBJECT: return (u64)objects[low] + high;
    case FUNCTION: return (u64)functions[low];
    case ALLOCATOR: return (u64)allocators[low];
    case CALLBACK: return (u64)callback_functions[first_callback + low];
    case TAKEN: return given[givers[low]];
    case FIELD: return field(given[givers[low & 255]], low >> 8 & 255, low >> 16, high);
    default: return low | high << 32;
    }
}

#ifdef __i386__
/* Here every argument is on the stack, in one word or two. */
static u64 call_on_stack(any_function *function, u32 wide_parameters, const u64 *arguments)
{
    struct stack { u32 words[49]; } stack = {{0}};
    for (u32 index = 0, at = 0; index < 24; at += 1 + (wide_parameters >> index++ & 1))
        memcpy(stack.words + at, arguments + index, 8);
    u64 bits = ((u64 (*)(struct stack))function)(stack);
    __asm__ volatile("emms"); /* A floating result would stay in its register. */
    return bits;
}
#endif

static enum ending call(void)
{
    u32 giver_count = word(), first_callback = callback_count;
    const u32 *givers = (const u32 *)bytes(4 * giver_count);
    u32 function_number = word();
    any_function *function = functions[function_number];
    is_target = word();
    returns_text = word();
    u32 failure = word(), spare_bits = 64 - word(), giving = word(), given_object = word();
    extra_count = word();
    extras = (const u32 *)bytes(extra_count == NONE ? 0 : 4 * extra_count);
    extras_read = 0;
    object_count = 0;
    for (u32 count = word(); object_count < count; object_count++) {
        u32 size = sizes[object_count] = word();
        are_texts[object_count] = word();
        u32 filled = filled_sizes[object_count] = word();
        u8 *object = objects[object_count] = take_block(size, 16);
        memcpy(object, contents[object_count] = bytes(filled), filled);
        memset(object + filled, 0, size - filled);
        fuel -= size / 128;
    }
    for (u32 count = word(); count--;) {
        if (callback_count == MOST_CALLBACKS)
            return ABANDONED;
        struct callback *callback = &callbacks[callback_count++];
        memcpy(callback, bytes(8 * 4), 8 * 4);
        callback->stream = bytes(callback->size);
    }
    for (u32 count = word(); count--;) {
        u8 *place = objects[word()];
        place += word();
        u64 pointer = value(word(), givers, first_callback);
        memcpy(place, &pointer, sizeof(WORD));
    }
    u64 n[24] = {0};
    double f[8] = {0};
    for (u32 count = word(), numbers = 0, floats = 0; count--;) {
        enum value kind = word();
        u64 bits = value(kind, givers, first_callback);
        memcpy(kind == FLOAT && sizeof(WORD) == 8 ? (void *)&f[floats++] : (void *)&n[numbers++], &bits, 8);
    }
    if (!function)
        return ABANDONED;
    allocations = 0;
#ifdef __i386__
    result = call_on_stack(function, wide_parameters[function_number], n);
#else
    result = function(n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7], n[8], n[9], n[10], n[11], n[12], n[13], n[14], n[15],
                      f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7]);
#endif
    if (extra_count != NONE && extras_read < extra_count) {
        wanted_extra = NONE;
        return MISFIT;
    }
    int64_t number = (int64_t)(result << spare_bits) >> spare_bits;
    given[call_index] = giving == ADDRESS ? (u64)objects[given_object] : giving == STORED ? *(WORD *)objects[given_object] : (WORD)result;
    int fails = failure == IF_ZERO ? number == 0 : failure == IF_NEGATIVE ? number < 0 : failure == IF_NONZERO && number != 0;
    return fails || (giving != NOTHING && !given[call_index]) ? FAILED : SUCCEEDED;
}

static u32 bucket(u32 count)
{
    return count < 4 ? 1 << (count - 1) : count < 8 ? 8 : count < 16 ? 16 : count < 32 ? 32 : count < 128 ? 64 : 128;
}

/* What the call wrote for its caller, which another may be able to read. */
static void put_outputs(void)
{
    for (u32 index = 0; index < object_count; index++) {
        u32 size = are_texts[index] && sizes[index] <= MOST_OUTPUT ? sizes[index] : 0, room = size;
        while (size && !objects[index][size - 1])
            size--;
        if (!size || (size <= filled_sizes[index] && !memcmp(objects[index], contents[index], size)))
            continue;
        /* A result that could be a length is taken for one. */
        put_text(objects[index], (u32)result > 1 && (u32)result <= room ? (u32)result : size);
    }
    const char *text = (const char *)result;
    if (returns_text && (u8 *)text > arena && (u8 *)text < arena_top && *text)
        put_text(text, strnlen(text, MOST_OUTPUT));
    if (sent_size)
        put_text(sent, sent_size);
}

static enum request request;
static const u32 *goals;
static u32 goal_count, input_index, call_count, fuel_of_a_run, is_kept, misfits;
/* What this request has added to `seen`, with what was there before. */
static u32 changes[16 * EDGES], change_count;

static int is_new(u32 feature, u32 bit)
{
    if (seen[feature] & bit)
        return 0;
    changes[change_count++] = feature << 8 | seen[feature];
    seen[feature] |= bit;
    return 1;
}

static void end_call(enum ending ending)
{
    int is_wanted = 0, counts_for_something = is_target && ending != ABANDONED && !(ending == CRASHED && failing_allocation);
    u32 crash = EDGES + last_edge;
    if (ending == MISFIT) {
        is_wanted = misfits < MOST_MISFITS / 2 && extras_read < FEW_EXTRAS;
        for (u32 index = 0; index < taken_count; index++)
            is_wanted |= !seen[taken[index]];
        is_wanted &= request == SEARCH && misfits < MOST_MISFITS;
        misfits += is_wanted;
        allocations = extras_read << 8 | wanted_extra;
    } else if (request == SEARCH && counts_for_something && ending == CRASHED) {
        is_wanted = is_new(crash, 1 << (call_index < 7 ? call_index : 7));
    } else if (request == SEARCH && counts_for_something) {
        for (u32 index = 0; index < taken_count; index++)
            is_wanted |= is_new(taken[index], bucket(counts[taken[index]]));
    } else if (request == KEEP && counts_for_something && call_index + 1 == call_count) {
        is_wanted = 1;
        for (u32 index = 0; index < goal_count; index++)
            is_wanted &= ending == CRASHED ? goals[index] == crash : goals[index] < EDGES && counts[goals[index]];
        is_kept = is_wanted;
    }
    if (is_wanted) {
        u32 head[] = {input_index, call_index, ending, fuel_of_a_run - fuel, allocations, ending == CRASHED ? 1 : taken_count};
        put_bytes(head, sizeof head);
        for (u32 index = 0; index < head[5]; index++)
            put(ending == CRASHED ? crash << 8 | 1 << (call_index < 7 ? call_index : 7) : taken[index] << 8 | bucket(counts[taken[index]]));
        if (ending == SUCCEEDED)
            put_outputs();
        put(0);
    }
    while (taken_count)
        counts[taken[--taken_count]] = 0;
}

static void put_comparisons(void)
{
    put(comparison_count);
    for (struct comparison *it = comparisons; it < comparisons + comparison_count; it++) {
        put(it->is_frontier);
        put(it->is_text);
        put_text(it->operands[0], it->sizes[0]);
        put_text(it->operands[1], it->sizes[1]);
    }
    comparison_count = known_comparisons = 0;
    memset(logs, 0, sizeof logs);
}

static u8 *first_values;

/* Keeps the values that the program's variables start with, or puts them back. */
static void copy_variables(int are_restored)
{
    size_t offset = 0;
    for (const struct entry *const *unit = variables_of_units; *unit; unit++)
        for (const struct entry *it = *unit; it->address; offset += it++->number) {
            if (are_restored)
                memcpy(it->address, first_values + offset, it->number);
            else if ((first_values = realloc(first_values, offset + it->number + 1)))
                memcpy(first_values + offset, it->address, it->number);
            else
                _exit(3);
        }
    fuel -= offset / 256;
}

static __attribute__((noinline)) void run(void)
{
    static u8 *mark;
    static u32 failing_in_last;
    mark = arena_top;
    call_count = word();
    failing_in_last = word();
    fuel = fuel_of_a_run;
    callback_count = sent_size = is_random_seeded = errno = 0;
    is_running = 1;
    enum ending ending = sigsetjmp(escape, 0);
    if (ending != SUCCEEDED)
        end_call(ending);
    for (call_index = 0; ending == SUCCEEDED && call_index < call_count; call_index++) {
        failing_allocation = call_index + 1 == call_count ? failing_in_last : 0;
        ending = call();
        is_running = 0;
        end_call(ending);
        is_running = 1;
    }
    is_running = 0;
    if (request == TRACE)
        put_comparisons();
    release_memory(mark);
    wipe_stack();
    copy_variables(1);
}

static void on_signal(int number) { end_run(CRASHED); }

static void transfer(int file, void *start, size_t size, int is_writing)
{
    for (u8 *at = start, *end = at + size; at < end;) {
        ssize_t count = is_writing ? write(file, at, end - at) : read(file, at, end - at);
        if (count <= 0)
            _exit(0);
        at += count;
    }
}

static void serve(const u32 *start)
{
    next = start;
    request = word();
    fuel_of_a_run = word();
    for (u32 count = word(); count--; next++)
        seen[*next >> 8] = *next;
    goal_count = word();
    goals = (const u32 *)bytes(4 * goal_count);
    is_tracing = request == TRACE;
    answer_size = is_kept = misfits = 0;
    u32 head[3] = {0};
    put_bytes(head, sizeof head);
    u32 count = word();
    for (input_index = 0; input_index < count && !is_kept; input_index++) {
        u32 words = word();
        const u32 *end = next + words;
        run();
        next = end;
        head[1] += fuel_of_a_run - fuel;
    }
    while (change_count--)
        seen[changes[change_count] >> 8] = changes[change_count];
    change_count = 0;
    head[0] = answer_size - 1;
    head[2] = input_index;
    memcpy(answer, head, sizeof head);
}

int main(void)
{
    static u8 signal_stack[1 << 16];
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    __asan_init();
    /* What the code prints goes nowhere, and it has nothing to read. A small number is no descriptor of ours. */
    int from = dup2(0, REQUESTS) < 0 ? dup(0) : REQUESTS, to = dup2(1, ANSWERS) < 0 ? dup(1) : ANSWERS;
    close(0), close(1), close(2);
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    for (size_t index = 0; index < sizeof signals / sizeof *signals; index++)
        sigaction(signals[index], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_NODEFER}, NULL);
    for (const struct entry *const *unit = functions_of_units; *unit; unit++)
        for (const struct entry *it = *unit; it->address; it++)
            functions[it->number] = it->address;
    while (taken_count)
        counts[taken[--taken_count]] = 0;
    copy_variables(0);
    stack_base = stack_lowest = __builtin_frame_address(0);
    for (u32 words, room = 0, *buffer = NULL;;) {
        transfer(from, &words, 4, 0);
        if (words > room && !(buffer = realloc(buffer, 4 * (size_t)(room = 2 * words))))
            return 3;
        transfer(from, buffer, 4 * (size_t)words, 0);
        serve(buffer);
        transfer(to, answer, 4 * (size_t)answer_size, 1);
    }
}
