/* division-by-zero at earlier.c:3
 * divides by zero
 *     in rest at earlier.c:3
 *
 * Build with: cc -g -fsanitize=address,undefined rest_division_by_zero_3.c
 */
#include "../../earlier.c"

int main(void)
{
    int result = rest(3, 0);
    (void)result;
    return 0;
}
