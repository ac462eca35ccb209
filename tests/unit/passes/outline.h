// Before-and-after tests of passes, with the "after" written as a short outline of the results:
//
//   %0, $1               a parameter of the function; of the innermost region
//   add(%0, 2)           an op without its attributes; a splat. Any other constant is `[...]`.
//   while(%0){..}{..}#1  an op's regions, each as its results; and which of several results is
//   meant ^exponential(%0)     a result of an op that is outside the region
//
// What an outline leaves out, the oracle checks.
#ifndef YOKE_TESTS_UNIT_PASSES_OUTLINE_H
#define YOKE_TESTS_UNIT_PASSES_OUTLINE_H

#include "tests/unit/graphs.h"

#define FORMAT(...) arena_printf(test_arena(), __VA_ARGS__)

const char *outline(const Function *function);

// Runs a list of passes on the first function of the text, which it returns.
const Function *after_passes(const char *passes, const char *text);

// The same, checking the outline, and that the results have the same bits on seeded inputs.
#define CHECK_PASSES(passes, text, wanted) check_passes(passes, text, wanted, __FILE__, __LINE__)
const Function *check_passes(const char *passes, const char *text, const char *wanted,
                             const char *file, int line);

// The text of @main, which returns %r. To keep tests short, <2xf32> stands for tensor<2xf32> in all
// three, and an op's name needs no "stablehlo.".
const char *main_text(const char *parameters, const char *result, const char *body);

#endif
