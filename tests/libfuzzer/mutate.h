#ifndef YOKE_TESTS_LIBFUZZER_MUTATE_H
#define YOKE_TESTS_LIBFUZZER_MUTATE_H

#include "support/base.h"

// Returns the new size; or 0, with the text unchanged, to leave this mutation to libFuzzer.
size_t mutate_text(uint8_t *text, size_t size, size_t max_size, unsigned seed);

#endif
