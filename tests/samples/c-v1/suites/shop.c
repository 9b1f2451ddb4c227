#include <stdbool.h>
#include <stdlib.h>

struct item {
    char tag[4];
    double price;
    bool is_sold;
};

int tax_rate(void);
int stock_of(const char *name);

int clamp(int n) { return n > 9 ? 9 : n; }

int share(int total, unsigned char people) { return total / people; }

void sell(struct item *item)
{
    item->tag[0] = '\n';
    item->price *= tax_rate();
    item->is_sold = true;
}

char order(void (*tell)(const char *text, int count))
{
    int count = stock_of("tea");
    if (count < 0)
        exit(3);
    tell("left", count);
    return 'y';
}

void count_down(int steps[3])
{
    for (int i = 0; i < 3; i++)
        steps[i] = 3 - i;
}
