/* A queue of up to ten numbers. */
#include <stddef.h>

#define QUEUE_FULL (-1)

typedef struct queue queue;

queue *queue_new(void);
int queue_put(queue *q, int number);
size_t queue_size(const queue *q);
void queue_free(queue *q);
