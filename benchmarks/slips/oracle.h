/* Calls one function on many random inputs and prints a hash of all that it does. A slip changes behaviour if it
 * changes the hash, or if the sanitizers stop the run. The function's file is included before this one, and
 * the macro EXERCISE_name picks its part here. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned long long state = 1, hash;

static int pick(int low, int high)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return low + (int)((state >> 33) % (unsigned)(high - low + 1));
}

static void see(long long value)
{
    hash = (hash ^ (unsigned long long)value) * 1099511628211u + 1;
}

/* Exactly as large as the text, so that a sanitizer sees any access beyond it. */
static inline char *text_of(const char *alphabet, int longest)
{
    int length = pick(0, longest);
    char *text = calloc(length + 1, 1);
    for (int i = 0; i < length; i++)
        text[i] = alphabet[pick(0, strlen(alphabet) - 1)];
    return text;
}

static inline int *numbers(int count, int is_sorted)
{
    int *items = malloc(count * sizeof *items);
    for (int i = 0; i < count; i++)
        items[i] = is_sorted && i ? items[i - 1] + pick(0, 2) : pick(-4, 4);
    return items;
}

/* For a function that edits its text: the result, and every byte that the text had. */
#define SEE_IN_PLACE(function, input) do { \
    char *text = (input); \
    size_t size = strlen(text) + 1; \
    see(function(text)); \
    for (size_t i = 0; i < size; i++) \
        see(text[i]); \
    free(text); \
} while (0)

static void exercise(void)
{
#if defined EXERCISE_lower_bound
    int count = pick(0, 9), *items = numbers(count, 1);
    see(lower_bound(items, count, pick(-5, 12)));
    free(items);
#elif defined EXERCISE_parse_port
    char *text = text_of("0123456789/: \1", 7), near[8];
    int port = -7;
    snprintf(near, sizeof near, "%d", pick(65530, 65540));
    see(parse_port(pick(0, 9) ? text : near, &port));
    see(port);
    free(text);
#elif defined EXERCISE_days_in_month
    see(days_in_month(pick(0, 2400), pick(-1, 14)));
#elif defined EXERCISE_ring_push
    struct ring ring = {{pick(0, 9), pick(0, 9), pick(0, 9), pick(0, 9)}, pick(0, 5), pick(0, 6), pick(0, 9)};
    see(ring_push(&ring, pick(0, 9)));
    for (int i = 0; i < 4; i++)
        see(ring.items[i]);
    see(ring.head), see(ring.used), see(ring.dropped);
#elif defined EXERCISE_squeeze
    SEE_IN_PLACE(squeeze, text_of("   ab!\1\37", 8));
#elif defined EXERCISE_longest_run
    int count = pick(0, 8), *values = numbers(count, 0), start = -7;
    see(longest_run(values, count, &start));
    see(start);
    free(values);
#elif defined EXERCISE_overlap
    struct box a = {pick(-3, 5), pick(-3, 5), pick(0, 9), pick(0, 9)};
    struct box b = {pick(-3, 5), pick(-3, 5), pick(0, 9), pick(0, 9)};
    see(overlap(&a, &b));
#elif defined EXERCISE_insert_sorted
    struct node nodes[6];
    int count = pick(0, 5);
    for (int i = 0; i < count; i++)
        nodes[i] = (struct node){i ? nodes[i - 1].key + pick(0, 2) : 0, i + 1 < count ? &nodes[i + 1] : NULL};
    nodes[count] = (struct node){pick(-1, 7), NULL};
    see(insert_sorted(count ? nodes : NULL, &nodes[count]) - nodes);
    for (int i = 0; i <= count; i++)
        see(nodes[i].next ? nodes[i].next - nodes : -1);
#elif defined EXERCISE_copy_quoted
    int size = pick(0, 9);
    char *text = text_of("\"\"\\\\ab#![]\1", 6), *out = memset(malloc(size), '~', size);
    see(copy_quoted(out, size, text));
    for (int i = 0; i < size; i++)
        see(out[i]);
    free(text), free(out);
#elif defined EXERCISE_postage
    int grams = pick(0, 3) ? pick(-2, 1600) : pick(19000, 20003);
    see(postage((enum zone)pick(0, 2), grams, pick(0, 1)));
#elif defined EXERCISE_compare_versions
    char *left = text_of("0012899../:", 6), *right = text_of("0012899../:", 6);
    see(compare_versions(left, right));
    free(left), free(right);
#elif defined EXERCISE_encode_utf8
    static const int edges[] = {2, 128, 2048, 55296, 57343, 65535};
    unsigned char out[4] = {7, 7, 7, 7};
    see(encode_utf8(pick(0, 1) ? pick(0, 70000) : edges[pick(0, 5)] + pick(-2, 2), out));
    for (int i = 0; i < 4; i++)
        see(out[i]);
#elif defined EXERCISE_is_balanced
    char *text = text_of(pick(0, 1) ? "()[]" : "(()[]]a'*\\Z^\1", 8);
    see(is_balanced(text));
    free(text);
#elif defined EXERCISE_merge_sorted
    int a_count = pick(0, 4), b_count = pick(0, 4), *a = numbers(a_count, 1), *b = numbers(b_count, 1);
    int *out = numbers(a_count + b_count, 0);
    see(merge_sorted(a, a_count, b, b_count, out));
    for (int i = 0; i < a_count + b_count; i++)
        see(out[i]);
    free(a), free(b), free(out);
#elif defined EXERCISE_luhn
    char *text = text_of("01234567890123456789/:", 6);
    see(luhn(text));
    free(text);
#elif defined EXERCISE_take_tokens
    struct bucket bucket = {pick(0, 9), pick(0, 9), pick(0, 60)};
    see(take_tokens(&bucket, pick(0, 120), pick(0, 9)));
    see(bucket.tokens), see(bucket.capacity), see(bucket.last_tick);
#elif defined EXERCISE_heat_level
    double measured = pick(-90, 180) / 2.0;
    see(heat_level(measured + pick(-8, 14) / 2.0, measured, pick(0, 3)));
#elif defined EXERCISE_extension
    char *path = text_of("..//ab-0\1", 7);
    const char *found = extension(path);
    see(found ? found - path : -1);
    free(path);
#elif defined EXERCISE_sift_down
    int count = pick(0, 8), *heap = numbers(count, 0);
    sift_down(heap, count, pick(-2, 4));
    for (int i = 0; i < count; i++)
        see(heap[i]);
    free(heap);
#elif defined EXERCISE_format_number
    int size = pick(0, 9);
    char *out = memset(malloc(size), '~', size);
    see(format_number(pick(0, 1) ? pick(0, 20) : pick(0, 999), pick(0, 18), out, size));
    for (int i = 0; i < size; i++)
        see(out[i]);
    free(out);
#elif defined EXERCISE_parse_time
    char *text = text_of("0123569::/;\1", 6), near[8];
    snprintf(near, sizeof near, "%d:%02d", pick(0, 25), pick(0, 61));
    see(parse_time(pick(0, 3) ? text : near));
    free(text);
#elif defined EXERCISE_second_largest
    int count = pick(0, 6), *values = numbers(count, 0), result = pick(-7, 7);
    see(second_largest(values, count, &result));
    see(result);
    free(values);
#elif defined EXERCISE_title_case
    SEE_IN_PLACE(title_case, text_of("azAZmM  --`{@[!,.\1\37", 6));
#elif defined EXERCISE_page_range
    int first = -7, last = -7;
    see(page_range(pick(-2, 30), pick(0, 3) ? pick(-1, 9) : pick(98, 102), pick(-2, 9), &first, &last));
    see(first), see(last);
#elif defined EXERCISE_run_lengths
    int size = pick(0, 8);
    char *text = text_of("aaaab\1", 7), *out = memset(malloc(size), '~', size);
    see(run_lengths(text, out, size));
    for (int i = 0; i < size; i++)
        see(out[i]);
    free(text), free(out);
#else
#error "no exercise for this function"
#endif
}

int main(void)
{
    for (int round = 0; round < 30000; round++)
        exercise();
    printf("%llx\n", hash);
    return 0;
}
