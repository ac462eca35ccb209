// What the rules of the pass `split` share.
#ifndef YOKE_PASSES_CLUSTER_REGROUP_SPLIT_H
#define YOKE_PASSES_CLUSTER_REGROUP_SPLIT_H

#include "ir/graph/build.h"
#include "passes/cluster/reduction.h"

enum {
    ENOUGH_ROWS = 32, // to keep the cores busy, when a row's terms are adjacent
    LEAST_SHARED_WORK = 1 << 17,
};

// A reduce or a cumulative op of one operand, in the type that it accumulates in.
typedef struct {
    Opcode opcode;
    const Value *x, *init, *identity;
} Monoid;

Monoid split_widen(Builder *b, const Op *op, Opcode opcode);
// A block length near the one wanted that divides the extent, if there is one.
int64_t split_block_length(int64_t extent, int64_t wanted);
// Dimension `d`, which `length` divides, becomes two: the blocks, and the elements of each.
const Value *split_dimension(Builder *b, const Value *x, int d, int64_t length);
int split_longest_dimension(Type type, Ints among);

bool split_reduce(Builder *b, const Op *op, const Value **results);
bool split_concatenate(Builder *b, const Op *op, const Value **results);

#endif
