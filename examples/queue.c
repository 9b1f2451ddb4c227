#include "queue.h"

#include <stdlib.h>

enum { CAPACITY = 10 };

struct queue {
    int numbers[CAPACITY];
    size_t size;
};

queue *queue_new(void)
{
    return calloc(1, sizeof(queue));
}

int queue_put(queue *q, int number)
{
    if (q->size == CAPACITY)
        return QUEUE_FULL;
    q->numbers[q->size++] = number;
    return 0;
}

size_t queue_size(const queue *q)
{
    return q->size;
}

void queue_free(queue *q)
{
    free(q);
}
