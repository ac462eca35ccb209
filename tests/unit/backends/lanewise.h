// What the kernel IR's lane-by-lane instructions give, worked out in C on values held as bits.
#ifndef YOKE_TESTS_UNIT_BACKENDS_LANEWISE_H
#define YOKE_TESTS_UNIT_BACKENDS_LANEWISE_H

#include "ir/kernel/kernel.h"

// An instruction on arguments of type `from`. A select takes its first for a condition, by whether
// it is zero.
typedef struct {
    InstOp op;
    Scalar from, to;
} Lanewise;

typedef LIST(Lanewise) LanewiseList;

// Every such instruction, at every type that it can take and give.
LanewiseList lanewise_instructions(Arena *arena);

// Set number `index` of arguments that the instruction allows: all pairs of special values among
// the first LANEWISE_SAMPLES, and random ones.
enum { LANEWISE_SAMPLES = 512 };
void lanewise_sample(Lanewise l, int index, uint64_t x[3]);

bool lanewise_is_right(Lanewise l, const uint64_t x[3], uint64_t result);

#endif
