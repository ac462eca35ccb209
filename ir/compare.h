// Finds where two literals differ by more than a tolerance.
#ifndef YOKE_IR_COMPARE_H
#define YOKE_IR_COMPARE_H

#include "ir/literal.h"

// Two floats match if they have the same bits, are both NaN, or are finite and meet one of these.
// So {0} asks for equal bits. Complex numbers match part by part, and integers only when equal.
typedef struct {
    bool zeros_equal;          // -0 matches +0, as it does under any other bound
    uint64_t ulps;             // at most this many floats apart
    double absolute, relative; // |got - wanted| <= absolute + relative * |wanted|
} Tolerance;

// The row-major position of the first element that does not match, or -1. The types must be equal.
int64_t first_mismatch(const Literal *got, const Literal *wanted, Tolerance tolerance);

// How many floats apart two elements are; for complex numbers, in the worse part. It is 0 between
// zeros and between NaNs, and UINT64_MAX between other unequal elements that are not finite floats.
uint64_t ulp_distance(const Literal *a, const Literal *b, int64_t position);

// Such as "at [1, 2]: got 0.5, wanted 0.25 (8388608 ULP)".
void print_mismatch(Text *text, const Literal *got, const Literal *wanted, int64_t position);

#endif
