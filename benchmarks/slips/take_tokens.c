#include <stdbool.h>

struct bucket {
    unsigned tokens;
    unsigned capacity;
    unsigned last_tick;
};

bool take_tokens(struct bucket *bucket, unsigned now, unsigned wanted)
{
    if (now > bucket->last_tick) {
        unsigned earned = (now - bucket->last_tick) / 10;
        bucket->tokens += earned;
        bucket->last_tick += earned * 10;
    }
    if (bucket->tokens > bucket->capacity)
        bucket->tokens = bucket->capacity;
    if (wanted == 0 || wanted > bucket->tokens)
        return false;
    bucket->tokens -= wanted;
    return true;
}
