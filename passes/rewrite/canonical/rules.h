// The rules of `canonicalize`. Each sees an op with one result, whose types are all static, and
// returns a value of the same type and the same bits to stand for it, or NULL.
#ifndef YOKE_PASSES_REWRITE_CANONICAL_RULES_H
#define YOKE_PASSES_REWRITE_CANONICAL_RULES_H

#include "ir/graph/build.h"

const Value *simplify_algebra(Builder *b, const Op *op);
const Value *sink_broadcasts(Builder *b, const Op *op);
const Value *simplify_reshape(Builder *b, const Op *op);
const Value *simplify_broadcast(Builder *b, const Op *op);
const Value *simplify_transpose(Builder *b, const Op *op);
const Value *simplify_reverse(Builder *b, const Op *op);
const Value *simplify_slice(Builder *b, const Op *op);
const Value *simplify_dynamic_slice(Builder *b, const Op *op);
const Value *simplify_update(Builder *b, const Op *op);
const Value *simplify_concatenate(Builder *b, const Op *op);
const Value *simplify_pad(Builder *b, const Op *op);
const Value *simplify_dot(Builder *b, const Op *op);
const Value *reduce_splat(Builder *b, const Op *op);

// This one takes a reduce with any number of results.
Rule reduce_single_elements;

// transpose(dot(x, y)) as dot(y, x), with a cheaper transpose or none; or NULL. It pays only if the
// dot has no other use.
const Value *swap_dot(Builder *b, const Op *dot, Ints permutation);

// Like value_from, if the op's operands are static too.
const Op *static_source(const Value *value, Opcode opcode);

#endif
