int compare_versions(const char *left, const char *right)
{
    while (*left != '\0' || *right != '\0') {
        unsigned a = 0, b = 0;
        while (*left >= '0' && *left <= '9')
            a = a * 10 + (unsigned)(*left++ - '0');
        while (*right >= '0' && *right <= '9')
            b = b * 10 + (unsigned)(*right++ - '0');
        if (a != b)
            return a < b ? -1 : 1;
        if (*left != '\0')
            left++;
        if (*right != '\0')
            right++;
    }
    return 0;
}
