// What can be proved about tensors of indices, and the slices that start at them.
#ifndef YOKE_PASSES_REWRITE_INDEXING_INDICES_H
#define YOKE_PASSES_REWRITE_INDEXING_INDICES_H

#include "ir/graph/builder.h"

// An element of a static integer tensor, as an element of an earlier one plus a constant. The sum
// wraps around as the element type does.
typedef struct {
    const Value *source; // NULL if the constant is all there is
    int64_t position;    // row-major
    uint64_t offset;
} IndexTerm;

IndexTerm trace_index(const Value *indices, int64_t position);
// The element at a row-major position, with rank 0.
const Value *build_index(Builder *b, const Value *indices, int64_t position);

// Integers that are known and evenly spaced: the element at [i, j, ...] is
// first + i * steps[0] + j * steps[1] + ..., which lies between `least` and `greatest`.
typedef struct {
    int64_t first, least, greatest;
    int64_t steps[MAX_RANK]; // 0 along a dimension of size 1
} Progression;

// Looks only at the elements whose index along `dimension` is `index`, or at all of them if the
// tensor has no such dimension. Returns false if they are not known to be a progression.
bool find_progression(const Value *indices, int dimension, int64_t index, Progression *found);

// Whether 0 <= index <= last, asked in the indices' own type, which may be too narrow for `last`.
const Value *build_in_range(Builder *b, const Value *indices, int64_t last);
// A dynamic_slice, or a slice if the starts are constant and the shape of `x` is known.
const Value *build_dynamic_slice(Builder *b, const Value *x, const Value *const *starts,
                                 Ints sizes);

#endif
