#include "price.h"

int price_with_tax(const basket *items) { return basket_total(items) * 11 / 10; }

int price_each(void)
{
    int people = 0;
    return 30 / people;
}
