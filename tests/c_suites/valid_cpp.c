/* C that is also C++, with each kind of assertion. */
#include <stdint.h>
#include <stdlib.h>

enum mode { OFF, ON };
struct device { enum mode mode; uint8_t id[3]; unsigned resets : 2; char name[4]; float gain; struct device *peer; };
static int toggles;

int probe(int port);

int toggle(struct device *device, void (*announce)(const char *text, size_t length))
{
    toggles++;
    if (device->mode == ON && probe(1) > 3) {
        device->mode = OFF;
        device->id[1] = 200;
        device->resets++;
        device->name[1] = '\xe9';
        announce("off", 3);
        return 1;
    }
    device->gain = 2;
    device->peer = device;
    return 0;
}

char *doubled(char letter)
{
    char *text = (char *)calloc(3, 1);
    if (!text)
        exit(3);
    text[0] = text[1] = letter;
    return text;
}

unsigned char saturate(unsigned long number) { return number > 255 ? 255 : number; }
