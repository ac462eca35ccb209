// Graphs from text and back, for tests. Everything lives in test_arena.
#ifndef YOKE_TESTS_UNIT_GRAPHS_H
#define YOKE_TESTS_UNIT_GRAPHS_H

#include "ir/graph/graph.h"
#include "tests/unit/harness.h"

// Reads and verifies the text, and ends the test if either fails.
const Module *test_module(const char *text);
// The same, giving the first function.
const Function *test_function(const char *text);

const char *test_print(const Function *function);
// Ops inside regions count too.
int test_count_ops(const Function *function, Opcode opcode);

#endif
