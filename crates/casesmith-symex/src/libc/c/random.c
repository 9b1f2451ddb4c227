/* Generators that give glibc's sequences. The rows of those with hidden state are among the fakes. */

enum { DEGREE = 31, SEPARATION = 3 };

static struct { unsigned seed, is_ready, next, words[DEGREE]; } additive = {1};

static long next_additive(void)
{
    unsigned rear = additive.next, front = (rear + SEPARATION) % DEGREE;
    additive.next = (rear + 1) % DEGREE;
    return (additive.words[front] += additive.words[rear]) >> 1;
}

/* The work is put off until a number is drawn, since a seed from the clock is often set and never used. */
// libc: srand srandom (number)
void srandom(unsigned seed)
{
    additive.seed = seed;
    additive.is_ready = 0;
}
ALIAS(srand, srandom);

long random(void)
{
    if (!additive.is_ready) {
        long word = (int)__casesmith_pin(additive.seed, "follows one seed of its generator");
        additive.words[0] = word += !word;
        for (int i = 1; i < DEGREE; i++) {
            word = 16807 * (word % 127773) - 2836 * (word / 127773);
            additive.words[i] = word += word < 0 ? 2147483647 : 0;
        }
        additive.next = 0;
        for (int i = 0; i < 10 * DEGREE; i++)
            next_additive();
        additive.is_ready = 1;
    }
    return next_additive();
}
int rand(void) { return random(); }

// libc: rand_r (pointer)
int rand_r(unsigned *seed)
{
    int result = 0;
    for (int i = 0; i < 3; i++) {
        *seed = *seed * 1103515245 + 12345;
        result = result << 10 ^ *seed >> 16 & (i ? 1023 : 2047);
    }
    return result;
}

static unsigned short state_48[3];

static unsigned long long next_48(unsigned short state[3])
{
    unsigned long long x = (unsigned long long)state[2] << 32 | (unsigned long long)state[1] << 16 | state[0];
    x = (x * 0x5deece66d + 11) & 0xffffffffffff;
    for (int i = 0; i < 3; i++)
        state[i] = x >> 16 * i;
    return x;
}

// libc: erand48 nrand48 jrand48 seed48 (array)
double erand48(unsigned short state[3]) { return next_48(state) * 0x1p-48; }
long nrand48(unsigned short state[3]) { return next_48(state) >> 17; }
long jrand48(unsigned short state[3]) { return (int)(next_48(state) >> 16); }
unsigned short *seed48(unsigned short seed[3])
{
    static unsigned short earlier[3];
    memcpy(earlier, state_48, sizeof earlier);
    memcpy(state_48, seed, sizeof state_48);
    return earlier;
}

// libc: srand48 (number)
void srand48(long seed) { seed48((unsigned short[]){0x330e, seed, seed >> 16}); }
double drand48(void) { return erand48(state_48); }
long lrand48(void) { return nrand48(state_48); }
long mrand48(void) { return jrand48(state_48); }
