// The oracle's arithmetic before it is rounded, in long double.
#ifndef YOKE_TESTS_UNIT_MATH_EXACT_H
#define YOKE_TESTS_UNIT_MATH_EXACT_H

#include "ir/graph/opcode.h"

// `y` is NULL for a unary op.
long double _Complex exact_result(Opcode opcode, const Literal *x, const Literal *y,
                                  int64_t position);

#endif
