// Runs pass_expand for its tests.
#ifndef YOKE_TESTS_UNIT_PASSES_EXPANSION_H
#define YOKE_TESTS_UNIT_PASSES_EXPANSION_H

#include "tests/unit/graphs.h"
#include "tests/unit/one_op.h"
#include "tests/unit/oracle.h"

// The result is verified, and checked to have only ops in the forms that lowering knows.
const Function *expanded(const Function *function);

// The arguments after the function fill a Comparison.
#define CHECK_EXPANSION(function, ...)                                   \
    do {                                                                 \
        const Function *original_ = (function);                          \
        CHECK_SAME_RESULTS(original_, expanded(original_), __VA_ARGS__); \
    } while (0)

#endif
