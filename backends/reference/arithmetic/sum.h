// Long sums of floats, taken in blocks and in more precision than any element has.
#ifndef YOKE_BACKENDS_REFERENCE_ARITHMETIC_SUM_H
#define YOKE_BACKENDS_REFERENCE_ARITHMETIC_SUM_H

#include "backends/reference/arithmetic/scalar.h"

enum {
    SHORT_SUM = 32, // up to this many terms are instead rounded one by one, in index order
    SUM_BLOCK = 1024,
};

typedef struct {
    WideComplex blocks, rest;
    int64_t terms;
} Sum;

// The number whose addition changes nothing, not even the sign of a zero.
#define NO_TERMS __builtin_complex(-0.0L, -0.0L)

static inline Sum sum_from(WideComplex first) {
    return (Sum){first, NO_TERMS};
}

static inline void sum_add(Sum *sum, WideComplex term) {
    sum->rest += term;
    if (++sum->terms % SUM_BLOCK == 0) {
        sum->blocks += sum->rest;
        sum->rest = NO_TERMS;
    }
}

static inline WideComplex sum_total(const Sum *sum) {
    return sum->blocks + sum->rest;
}

#endif
