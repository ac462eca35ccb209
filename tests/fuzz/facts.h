// What is known of a generated value: how large it is, and how far a right answer may be from the
// oracle's. Integers and booleans are always exact.
#ifndef YOKE_TESTS_FUZZ_FACTS_H
#define YOKE_TESTS_FUZZ_FACTS_H

#include "ir/compare.h"

typedef struct {
    double magnitude; // of any element or part; infinite if there may be infinities or NaNs
    bool fractional;  // else every element is a whole number
    bool loose_zero;  // the sign of a zero may differ from the oracle's
    bool loose_nan;   // and so may the sign and the payload of a NaN
    double absolute, relative; // the error, as in a Tolerance
} Facts;

bool facts_exact(Facts facts);
// Whether even the zeros and the NaNs have the oracle's bits.
bool facts_bit_equal(Facts facts);
// Whether the error bound is small enough to tell a wrong element from a right one.
bool facts_useful(Element element, Facts facts);
// The largest absolute error.
double facts_error(Facts facts);
Tolerance facts_tolerance(Facts facts);

// Exact, and of any size.
Facts facts_unbounded(Element element);
// For elements taken from either value.
Facts facts_join(Facts a, Facts b);
// The result of one of IEEE's correctly rounded operations, given what it is before rounding.
Facts facts_rounded(Element element, Facts facts);
// The same for a function such as exp, which is allowed a few ULP.
Facts facts_approximated(Element element, Facts facts);

// These two leave the rounding to the caller.
Facts facts_add(Facts a, Facts b);
Facts facts_multiply(Element element, Facts a, Facts b);
// A sum in any order, accumulated in `accumulator` and rounded to `element`.
Facts facts_sum(Element element, Element accumulator, Facts term, int64_t terms);
// Narrow floats accumulate in f32.
Element accumulator_of(Element element);

#endif
