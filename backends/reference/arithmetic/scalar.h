// One element of any type, and the oracle's arithmetic on it.
#ifndef YOKE_BACKENDS_REFERENCE_ARITHMETIC_SCALAR_H
#define YOKE_BACKENDS_REFERENCE_ARITHMETIC_SCALAR_H

#include "ir/graph/graph.h"

// The bits of an element, with nothing above its width. Only a complex number has a second part.
typedef struct {
    uint64_t part[2];
} Scalar;

// The precision in which inexact results are worked out before they are rounded, once.
typedef long double Wide;
typedef long double _Complex WideComplex;

Scalar scalar_load(const Literal *literal, int64_t position);
void scalar_store(Literal *literal, int64_t position, Scalar x);

// Exact, for every type.
WideComplex scalar_value(Element element, Scalar x);
// Rounds a float, saturates an integer, and drops an imaginary part that has no place.
Scalar scalar_of(Element element, WideComplex value);
Scalar scalar_convert(Element from, Element to, Scalar x);

// Orders as unsigned integers: a float by IEEE's total order, and an integer by its value.
uint64_t scalar_rank(Element element, Scalar x);

// An elementwise op on one element of each operand. A bitcast must keep the width.
Scalar scalar_apply(const Op *op, const Scalar *operands);
// For the ops without attributes whose operands and result have one type. Unary ops ignore `y`.
Scalar scalar_arithmetic(Opcode opcode, Element element, Scalar x, Scalar y);

// scalar_arithmetic, by kind.
uint64_t integer_arithmetic(Opcode opcode, Element element, uint64_t x, uint64_t y);
// Before it is rounded to an element type.
Wide real_function(Opcode opcode, double x, double y);
uint64_t real_arithmetic(Opcode opcode, Element element, uint64_t x, uint64_t y);
WideComplex complex_arithmetic(Opcode opcode, WideComplex x, WideComplex y);

// A narrow float is computed in f32, and then rounded.
uint64_t real_fma(Element element, uint64_t x, uint64_t y, uint64_t z);
uint64_t real_reduce_precision(Element element, uint64_t x, int64_t exponent_bits,
                               int64_t mantissa_bits);

#endif
