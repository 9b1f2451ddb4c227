#define LIMIT 100

struct point { long x, y; };

static int helper(const struct point *point) { return point->x > LIMIT; }

int scaled(int number)
{
    struct point point = {number, 0};
    return helper(&point) || number < 0 ? 0 : 2 * number;
}
