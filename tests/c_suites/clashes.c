/* Names that the C library, the test file and the other source have too. */
#define LIMIT 3
#define CHECK_INT(value) (value)

typedef struct { int count; } stack_t;
struct point { int x; };
static int failed;

int scaled(int number);

unsigned long strlen(const char *text)
{
    unsigned long length = 0;
    while (text[length])
        length++;
    return length;
}

static int abs(const stack_t *stack) { return stack->count > LIMIT; }

static int helper(struct point point, int unused) { return point.x == 7; }

inline int same(int number) { return number; }

int run(unsigned char result)
{
    failed = scaled(result) > 20;
    return CHECK_INT(failed);
}

int next_ticket(int is_wanted)
{
    static int last;
    return is_wanted ? ++last : last;
}

int main(void) { return 3; }
