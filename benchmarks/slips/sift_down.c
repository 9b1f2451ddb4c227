void sift_down(int *heap, int count, int parent)
{
    if (parent < 0)
        return;
    while (parent < count / 2) {
        int child = 2 * parent + 1;
        if (child + 1 < count && heap[child + 1] < heap[child])
            child++;
        if (heap[parent] <= heap[child])
            break;
        int held = heap[parent];
        heap[parent] = heap[child];
        heap[child] = held;
        parent = child;
    }
}
