// Seeded tensors, as inputs for comparing one way of running a program with another.
#ifndef YOKE_IR_SAMPLE_H
#define YOKE_IR_SAMPLE_H

#include "ir/literal.h"
#include "support/random.h"

enum { SMALL_SAMPLE = 4 };

// One of the first two, to which the third may be added.
typedef enum {
    // Whole numbers no further from zero than SMALL_SAMPLE: sums of them are exact in any order,
    // ties are common, and so are indices in range.
    SAMPLE_SMALL = 0,
    // Floats of full precision between -2 and 2, and integers up to 100.
    SAMPLE_ORDINARY = 1,
    // About one element in six is at an edge of its type: zeros, infinities and NaNs of both signs,
    // subnormals, and the extreme integers and floats.
    SAMPLE_SPECIAL = 2,
} SampleKind;

// A dense literal of a static type.
MUST_USE Error *sample_literal(Arena *arena, Random *random, Type type, SampleKind kind,
                               const Literal **sample);

#endif
