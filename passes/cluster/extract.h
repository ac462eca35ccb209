// Clusters as functions of their own, so that each can be checked alone.
#ifndef YOKE_PASSES_CLUSTER_EXTRACT_H
#define YOKE_PASSES_CLUSTER_EXTRACT_H

#include "passes/cluster/policy.h"

// A cluster, or a whole while or case. Its function takes `inputs` and gives `outputs`, which are
// values of the function that it came from. Constants are among the inputs.
typedef struct {
    const char *name; // as the plan has it
    const Function *function;
    ValueList inputs, outputs;
} Piece;

typedef LIST(Piece) PieceList;

// The pieces of a function that specialize_function gave, in an order in which they can run.
MUST_USE Error *extract_pieces(Arena *arena, const Function *function, Tiers tiers,
                               PieceList *pieces);

#endif
