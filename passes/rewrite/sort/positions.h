// Recognises an iota, however it has been moved, converted or folded.
#ifndef YOKE_PASSES_REWRITE_SORT_POSITIONS_H
#define YOKE_PASSES_REWRITE_SORT_POSITIONS_H

#include "ir/graph/graph.h"

// What a static tensor is known to hold along an axis of length n: 0 to n - 1, or n - 1 to 0.
typedef enum { POSITIONS_NONE, POSITIONS_UP, POSITIONS_DOWN } Positions;

Positions positions_along(const Value *value, int axis);

#endif
