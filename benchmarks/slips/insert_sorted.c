#include <stddef.h>

struct node {
    int key;
    struct node *next;
};

struct node *insert_sorted(struct node *head, struct node *item)
{
    if (head == NULL || item->key < head->key) {
        item->next = head;
        return item;
    }
    struct node *last = head;
    while (last->next != NULL && last->next->key <= item->key)
        last = last->next;
    item->next = last->next;
    last->next = item;
    return head;
}
