// How large a program may be; docs/limits.md has these, and the readers' own.
#ifndef YOKE_IR_GRAPH_LIMITS_H
#define YOKE_IR_GRAPH_LIMITS_H

#include "ir/graph/graph.h"

enum {
    // Of a function once its calls are inlined: twenty lines of calls can stand for a million ops.
    MAX_INLINED_OPS = 1 << 20,
    // Of calls and regions together. It bounds the recursion of every walk.
    MAX_INLINED_DEPTH = 256,
    // A tensor has at most 2 to this power elements, which leaves room in 64 bits for the wider
    // types and the padding that passes add.
    MAX_COUNT_BITS = 48,
};

// Holds each function of a verified module to all three, and refuses recursion. Whatever follows
// calls relies on it.
MUST_USE Error *check_limits(const Module *module);

// The last limit alone, for a verified type. One with unknown sizes passes.
MUST_USE Error *check_element_count(Arena *arena, Type type);

#endif
