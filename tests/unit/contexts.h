// The public API for tests. A failure of any of these ends the test.
#ifndef YOKE_TESTS_UNIT_CONTEXTS_H
#define YOKE_TESTS_UNIT_CONTEXTS_H

#include "tests/unit/harness.h"
#include "yoke.h"

// Options are written as "device=cpu threads=1".
yoke_options *test_options(const char *options);
yoke_context *test_context(const char *options);
yoke_program *test_read(yoke_context *context, const char *text, const char *options);

// A vector of i32 that counts up from `first`.
yoke_tensor *test_ramp(yoke_context *context, int64_t count, int32_t first);
const int32_t *test_integers(yoke_tensor *tensor);

// The number that yoke_program_stats gives for this key.
long test_statistic(yoke_program *program, const char *key);

// How often to repeat something: the second, if YOKE_EXHAUSTIVE is set.
int test_count(int usual, int exhaustive);

#endif
