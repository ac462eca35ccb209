// Measures a function's error against the oracle's long double arithmetic, on seeded samples.
#ifndef YOKE_TESTS_UNIT_MATH_MEASURE_H
#define YOKE_TESTS_UNIT_MATH_MEASURE_H

#include <complex.h>

#include "tests/unit/math/elementwise.h"

typedef struct {
    double low, high; // where the function has its shape
    enum {
        ANYWHERE,     // samples come from the whole range of floats too
        CONFINED,     // they don't
        WHOLE,        // and they are whole numbers
        FINITE_POWER, // the interval is that of the logarithm of x^y
    } kind;
} Domain;

// The error is in last places of the result, or else of this, if it is larger.
typedef long double Floor(long double complex exact, double x, double y);

typedef struct {
    Opcode opcode;
    double bound;
    Domain domains[2];
    Floor *floor;
    const char *note;
} Row;

Case sampled_case(const Row *row, Element element, int64_t count);
// The largest error of a case that has run, which is checked against the row's bound.
double checked_error(Setting setting, const Row *row, const Case *c);

#endif
