// Shorthands for building the common ops. Those that would change nothing return their operand.
#ifndef YOKE_IR_GRAPH_BUILD_H
#define YOKE_IR_GRAPH_BUILD_H

#include "ir/graph/builder.h"

const Value *build_constant(Builder *b, const Literal *literal);
// A static type filled with one number, which is real even if the type is complex.
const Value *build_splat(Builder *b, Type type, double number);
// The same, for an integer's bits or a real float's.
const Value *build_splat_bits(Builder *b, Type type, uint64_t bits);
const Value *build_iota(Builder *b, Type type, int64_t dimension);

const Value *build_unary(Builder *b, Opcode opcode, const Value *x);
const Value *build_binary(Builder *b, Opcode opcode, const Value *x, const Value *y);
const Value *build_compare(Builder *b, Direction direction, const Value *x, const Value *y);
const Value *build_select(Builder *b, const Value *condition, const Value *yes, const Value *no);
const Value *build_convert(Builder *b, const Value *x, Element element);

const Value *build_reshape(Builder *b, const Value *x, Ints shape);
const Value *build_transpose(Builder *b, const Value *x, Ints permutation);
// Dimension i of `x` becomes dimension `dimensions[i]` of `shape`.
const Value *build_broadcast(Builder *b, const Value *x, Ints shape, Ints dimensions);
const Value *build_reverse(Builder *b, const Value *x, Ints dimensions);
const Value *build_slice(Builder *b, const Value *x, Ints starts, Ints limits, Ints strides);
// Slices or pads one dimension and leaves the others alone.
const Value *build_slice_along(Builder *b, const Value *x, int dimension, int64_t start,
                               int64_t limit);
const Value *build_pad_along(Builder *b, const Value *x, const Value *padding, int dimension,
                             int64_t low, int64_t high);
const Value *build_concatenate(Builder *b, const Value *const *parts, int count, int dimension);

// The region (x, y) -> opcode(x, y), on rank-0 tensors.
const Region *build_combiner(Builder *b, Opcode opcode, Element element);
// The op of a region of that form, with its operands in either order; else NULL. It is commutative.
const Op *region_combiner(const Region *region);
const Value *build_reduce(Builder *b, Opcode opcode, const Value *x, const Value *init,
                          Ints dimensions);

#endif
