int longest_run(const int *values, int count, int *start)
{
    int best = 0;
    int length = 0;
    for (int i = 0; i < count; i++) {
        if (i > 0 && values[i] > values[i - 1])
            length++;
        else
            length = 1;
        if (length > best) {
            best = length;
            *start = i - length + 1;
        }
    }
    return best;
}
