// Checks on the oracle that two functions mean the same, as a pass's input and output must.
#ifndef YOKE_TESTS_UNIT_ORACLE_H
#define YOKE_TESTS_UNIT_ORACLE_H

#include "ir/compare.h"
#include "ir/graph/graph.h"
#include "ir/sample.h"
#include "tests/unit/harness.h"

// As {0}: equal bits, on a few sets of small whole numbers.
typedef struct {
    const Module *module;         // resolves the calls of both functions
    const Literal *const *inputs; // one for each leaf of the parameters; NULL for seeded ones
    SampleKind sample;
    uint64_t seed;
    int trials;
    Tolerance tolerance;
} Comparison;

// The arguments after the functions fill a Comparison:
//
//   CHECK_SAME_RESULTS(before, after, .sample = SAMPLE_SMALL | SAMPLE_SPECIAL);
//   CHECK_SAME_RESULTS(before, after, .inputs = inputs, .tolerance = {.ulps = 2});
#define CHECK_SAME_RESULTS(before, after, ...) \
    check_same_results(before, after, (Comparison){__VA_ARGS__}, __FILE__, __LINE__)

bool check_same_results(const Function *before, const Function *after, Comparison comparison,
                        const char *file, int line);

// These lists end with NULL, and live in the test's arena. A failure to run ends the test.
const Literal **oracle_inputs(const Function *function, Random *random, SampleKind kind);
const Literal **oracle_results(const Module *module, const Function *function,
                               const Literal *const *inputs);

#endif
