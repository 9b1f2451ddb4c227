/* Code that depends on more than its arguments. */
#include <stdlib.h>
#include <time.h>

int read_sensor(int channel);
void never_called(void);
extern int calibration;

int watch(void (*report)(const char *message, int degrees))
{
    int degrees = read_sensor(2);
    if (degrees <= 30)
        return 0;
    report("hot", degrees);
    return read_sensor(3) == degrees;
}

int *new_counter(void)
{
    int *counter = malloc(sizeof *counter);
    if (counter)
        *counter = 1;
    return counter;
}

int is_after_2001(void) { return time(NULL) > 1000000000; }

int check_level(int level)
{
    if (level < 0)
        exit(2);
    if (level > 5 && level < 3)
        never_called();
    return level > calibration;
}
