// Runs a program through the public API, and holds its results against the oracle's.
#ifndef YOKE_TESTS_UNIT_BACKENDS_RIG_H
#define YOKE_TESTS_UNIT_BACKENDS_RIG_H

#include "ir/literal.h"
#include "yoke.h"

// The inputs are small whole numbers, so that the results are exact.
typedef struct {
    const char *text;
    const Literal **inputs, **results;
} Example;

Example example_of(const char *text);

enum { MOST_RIG_TENSORS = 320 };

typedef struct {
    const char *options; // such as "device=opencl opencl-loops=grid"
    bool wraps_inputs;

    const Example *example;
    yoke_context *context;
    yoke_program *program;
    yoke_tensor *inputs[MOST_RIG_TENSORS];
    bool has_run; // the last run came as far as fetching its results
    int warning_count;
    char warning[512]; // the last
} Rig;

// Close it even if this fails.
MUST_USE Error *rig_open(Rig *rig, const Example *example);
// For a rig that has a context and an example: reads the program if it has none, and makes the
// inputs anew.
MUST_USE Error *rig_start(Rig *rig);
void rig_free_inputs(Rig *rig);
// A wrong result fails the test, and is no error.
MUST_USE Error *rig_run(Rig *rig);
void rig_close(Rig *rig);
// Opens, runs and closes.
MUST_USE Error *rig_run_once(Rig *rig, const Example *example);

// So far, on a device such as "cpu" or "opencl:0".
long rig_launches(const Rig *rig, const char *device);

#endif
