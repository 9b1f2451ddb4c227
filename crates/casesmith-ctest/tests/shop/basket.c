#include <stdio.h>
#include <stdlib.h>
#include "price.h"

struct basket { int total; };

basket *basket_new(void)
{
    basket *items = malloc(sizeof *items);
    items->total = START;
    return items;
}

int basket_total(const basket *items) { return items->total; }

void basket_forget(void) { remove("basket.txt"); }
