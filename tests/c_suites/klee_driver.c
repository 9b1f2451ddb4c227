#include <klee/klee.h>

int main(void)
{
    char word[4];
    int size;
    klee_make_symbolic(word, sizeof word, "word");
    klee_make_symbolic(&size, sizeof size, "size");
    klee_assume(word[3] == '\0');
    int index = klee_range(0, 3, "index");
    klee_assert(size != 1234);
    if (word[index] == 'x' && size > 50)
        return 1;
    return 0;
}
