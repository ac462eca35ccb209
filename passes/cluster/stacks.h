// A scan stacks its results: each trip writes one slice of an array, which starts as zeros. If the
// trips write every slice and read none, the zeros need not be made.
#ifndef YOKE_PASSES_CLUSTER_STACKS_H
#define YOKE_PASSES_CLUSTER_STACKS_H

#include "ir/graph/graph.h"

// For each part of a while's state, whether it starts as a splat that nothing can see. The result
// may be NULL if no part does.
const bool *find_unseen_fills(Arena *arena, const Op *loop);

#endif
