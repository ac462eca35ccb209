// Runs a program through the public API, on the devices under test and on the oracle.
#ifndef YOKE_TESTS_FUZZ_TRIAL_H
#define YOKE_TESTS_FUZZ_TRIAL_H

#include "include/yoke.h"
#include "tests/fuzz/program.h"

typedef struct {
    yoke_context *tested, *oracle;
} Contexts;

MUST_USE Error *contexts_open(const yoke_options *options, Contexts *contexts);
void contexts_close(Contexts *contexts);

// Fails if either side does, or if their results differ by more than the program allows.
MUST_USE Error *run_trial(const Contexts *contexts, const Program *program);

#endif
