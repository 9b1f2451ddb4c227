#include <klee/klee.h>

int sign(int n);

int main(void) {
    int n;
    klee_make_symbolic(&n, sizeof n, "n");
    return sign(n);
}
