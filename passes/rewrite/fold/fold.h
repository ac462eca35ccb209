// The constant folder.
#ifndef YOKE_PASSES_REWRITE_FOLD_FOLD_H
#define YOKE_PASSES_REWRITE_FOLD_FOLD_H

#include "ir/graph/builder.h"

// Replaces an op on constants by a constant, if the result is exact, and is small or a splat. A
// constant whose elements are all equal becomes a splat. An iota counts as a constant operand, but
// is not itself replaced, since it costs a kernel less than a load does.
Rule fold_constants;

// The elements of a constant or of a small iota; else NULL.
const Literal *known_literal(Builder *b, const Value *value);

// The literal of a constant that repeats one element; else NULL.
const Literal *value_splat(const Value *value);

// A constant start index, of any integer type, clamped to 0..last.
int64_t clamped_start(const Literal *start, int64_t last);

#endif
