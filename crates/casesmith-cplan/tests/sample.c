/* One function for each of the main rules of inference. */
#include <stdio.h>
#include <stdlib.h>

struct stack { int *items; size_t count, capacity; };
struct node { int value; struct node *next; };

struct stack *stack_new(void) { return calloc(1, sizeof(struct stack)); }
void stack_push(struct stack *stack, int item) { if (stack->count < stack->capacity) stack->items[stack->count++] = item; }
int stack_top(const struct stack *stack) { return stack->items[stack->count - 1]; }

int sum(const int *numbers, size_t count) { int total = 0; while (count--) total += *numbers++; return total; }
int length(const struct node *list) { return list ? 1 + length(list->next) : 0; }
void halve(int number, int *half) { *half = number / 2; }
int first_byte(FILE *file) { return fgetc(file); }
int apply(int (*rule)(int), const char *text) { return rule(text[0]); }
int corner(unsigned char image[10000][10000]) { return image[1][1]; }
