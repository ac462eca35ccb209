// A small seeded generator (SplitMix64), for choices that must repeat from run to run.
#ifndef YOKE_SUPPORT_RANDOM_H
#define YOKE_SUPPORT_RANDOM_H

#include "support/base.h"

typedef struct {
    uint64_t state;
} Random;

static inline uint64_t random_bits(Random *random) {
    uint64_t z = random->state += 0x9e3779b97f4a7c15u;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9u;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebu;
    return z ^ (z >> 31);
}

// From 0 to bound - 1.
static inline int64_t random_below(Random *random, int64_t bound) {
    return (int64_t)(random_bits(random) % (uint64_t)bound);
}

// At least 0 and below 1.
static inline double random_fraction(Random *random) {
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

#endif
