#include <stdbool.h>

struct ring {
    int items[4];
    unsigned head;
    unsigned used;
    unsigned dropped;
};

bool ring_push(struct ring *ring, int item)
{
    if (ring->head >= 4 || ring->used > 4)
        return false;
    ring->items[(ring->head + ring->used) % 4] = item;
    if (ring->used == 4) {
        ring->head = (ring->head + 1) % 4;
        ring->dropped++;
    } else {
        ring->used++;
    }
    return true;
}
