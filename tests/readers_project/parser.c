#include "limits_of_parser.h"

struct stack { int size, items[DEEPEST]; };
static struct stack the_stack;

void library_start(void) { the_stack.size = 0; }
int stack_open(int room, struct stack **opened) { *opened = &the_stack; return room; }
void stack_close(struct stack *s) { s->size = 0; }
void stack_push(struct stack *s, int item) { if (s->size < DEEPEST) s->items[s->size++] = item; }
int stack_top(struct stack *s) { return s->size ? s->items[s->size - 1] : -1; }

const char *parse(const char *text, int depth, int flags) { return text[0] == '(' && depth > flags ? text + 1 : 0; }
void tree_free(const char *tree) { (void)tree; }
void reboot(void) {}
