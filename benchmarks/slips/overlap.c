struct box {
    short left, top, right, bottom;
};

long overlap(const struct box *a, const struct box *b)
{
    long left = a->left > b->left ? a->left : b->left;
    long right = a->right < b->right ? a->right : b->right;
    long top = a->top > b->top ? a->top : b->top;
    long bottom = a->bottom < b->bottom ? a->bottom : b->bottom;
    if (left >= right || top >= bottom)
        return 0;
    return (right - left) * (bottom - top);
}
