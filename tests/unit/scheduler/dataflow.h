// Random programs that are simple to compile and hard to schedule: updates in place, loops that
// shuffle their state, cases, and values that live long. Every input and result is a vector of i32.
#ifndef YOKE_TESTS_UNIT_SCHEDULER_DATAFLOW_H
#define YOKE_TESTS_UNIT_SCHEDULER_DATAFLOW_H

#include "support/random.h"

enum { DATAFLOW_LENGTH = 8, DATAFLOW_INPUTS = 4, DATAFLOW_RESULTS = 3 };

// The text lives in test_arena.
const char *random_dataflow(Random *random);

#endif
