/* Each kind of value that a test must build, assert or free. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct list { int value; struct list *next; };

struct list *list_of_two(int first, int second)
{
    struct list *head = malloc(sizeof *head);
    head->value = first;
    head->next = malloc(sizeof *head);
    *head->next = (struct list){second, NULL};
    return head;
}

void list_free(struct list *list)
{
    while (list) {
        struct list *next = list->next;
        free(list);
        list = next;
    }
}

char **split_once(const char *text)
{
    const char *comma = strchr(text, ',');
    if (!comma)
        return NULL;
    char **parts = calloc(2, sizeof *parts);
    parts[0] = strndup(text, comma - text);
    parts[1] = strdup(comma + 1);
    return parts;
}

enum kind { SHAPE_CIRCLE, SHAPE_SQUARE };
struct shape {
    enum kind kind;
    union { float radius; unsigned char side; };
    unsigned visits : 3;
    bool is_hidden;
};
long total_area;

int area(struct shape *shape)
{
    if (shape->is_hidden || shape->kind != SHAPE_SQUARE)
        return 0;
    int side = shape->side;
    shape->visits++;
    total_area += side * side;
    return side * side;
}

struct range { int16_t low; uint64_t high; double middle; };

struct range widen(struct range range, bool is_wide)
{
    if (is_wide)
        range = (struct range){INT16_MIN, UINT64_MAX, 0.1};
    return range;
}

struct link { struct link *previous; char label[4]; };

void chain(struct link nodes[2], const char **first_label)
{
    nodes[1].previous = &nodes[0];
    *first_label = nodes[0].label;
}

void swap_ends(int *items, size_t count)
{
    if (count < 2)
        return;
    int first = items[0];
    items[0] = items[count - 1];
    items[count - 1] = first;
}

void to_big_endian(uint16_t value, uint8_t *out)
{
    out[0] = value >> 8;
    out[1] = value & 0xff;
}

const char *parity(unsigned number)
{
    return number % 2 ? "odd" : "even";
}
