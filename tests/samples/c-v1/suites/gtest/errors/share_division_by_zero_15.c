/* division-by-zero at shop.c:15
 * divides by zero
 *     in share at shop.c:15
 *
 * Build with: cc -g -fsanitize=address,undefined share_division_by_zero_15.c
 */
#pragma weak stock_of /* No source defines it, and no test reaches it. */
#include "../../shop.c"
#include "../../tax.c"

int main(void)
{
    int result = share(3, 0);
    (void)result;
    return 0;
}
