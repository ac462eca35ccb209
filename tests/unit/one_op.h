// Functions of a single op, for tests that try one op at many shapes and types.
#ifndef YOKE_TESTS_UNIT_ONE_OP_H
#define YOKE_TESTS_UNIT_ONE_OP_H

#include "ir/graph/graph.h"
#include "tests/unit/harness.h"

// The op in generic syntax, with its operands as the function's parameters. `rest` is its regions
// and attributes, and the format gives its types without "tensor<>":
//
//   one_op("stablehlo.transpose", "{permutation = array<i64: 1, 0>}", "2x3xf32 -> 3x2xf32")
//
// An operand written as `i32=7` is a constant instead.
const Function *one_op(const char *name, const char *rest, const char *types, ...)
    PRINTF_LIKE(3, 4);
// Its text, which need not be valid.
const char *one_op_text(const char *name, const char *rest, const char *types);

// The generic form of the region (a, b) -> op(a, b), without the parentheses around it.
const char *combiner_text(const char *name, const char *element);

#define FORMAT(...) arena_printf(test_arena(), __VA_ARGS__)

#endif
