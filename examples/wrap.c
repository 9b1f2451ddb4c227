/* Breaks lines at a width. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int width = 80, column = 0, option, c;
    while ((option = getopt(argc, argv, "w:")) != -1) {
        if (option != 'w' || (width = atoi(optarg)) < 1) {
            fputs("usage: wrap [-w WIDTH] [FILE]\n", stderr);
            return 2;
        }
    }
    if (optind < argc && !freopen(argv[optind], "r", stdin)) {
        perror(argv[optind]);
        return 1;
    }
    while ((c = getchar()) != EOF) {
        if (c != '\n' && column == width) {
            putchar('\n');
            column = 0;
        }
        putchar(c);
        column = c == '\n' ? 0 : column + 1;
    }
    return 0;
}
