// The folder's arithmetic, on the bits of single real elements. It does only what has one right
// answer: these return false for an op that is approximate, and for a result that is a NaN, whose
// bits are up to the device.
#ifndef YOKE_PASSES_REWRITE_FOLD_ARITHMETIC_H
#define YOKE_PASSES_REWRITE_FOLD_ARITHMETIC_H

#include "ir/graph/graph.h"

// One element of an elementwise op, from one element of each operand.
bool evaluate_element(const Op *op, const uint64_t *operands, uint64_t *result);

// An op whose operands and result have one type. A unary op ignores `y`.
bool evaluate_arithmetic(Opcode opcode, Element element, uint64_t x, uint64_t y, uint64_t *result);

#endif
