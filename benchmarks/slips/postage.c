#include <stdbool.h>

enum zone { LOCAL, NATIONAL, ABROAD };

int postage(enum zone zone, int grams, bool express)
{
    if (grams <= 0 || grams > 20000)
        return -1;
    int cents = grams <= 100 ? 150 : 150 + (grams - 1) / 500 * 80 + 80;
    switch (zone) {
    case NATIONAL:
        cents += 60;
        break;
    case ABROAD:
        cents *= 3;
        break;
    default:
        break;
    }
    if (express && zone != LOCAL)
        cents += 400;
    return cents;
}
