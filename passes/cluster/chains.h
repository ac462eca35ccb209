// What fusion needs to know of the elementwise ops that lead up to each value. It goes through the
// ops last to first, so it has yet to meet them when it decides.
#ifndef YOKE_PASSES_CLUSTER_CHAINS_H
#define YOKE_PASSES_CLUSTER_CHAINS_H

#include "ir/graph/graph.h"

// Costs are in scalar instructions for each element.
enum { LOAD_COST = 8 };

// How a value comes from a matmul's result, if by elementwise ops alone.
typedef enum {
    NO_EPILOGUE,
    SHARED_EPILOGUE, // some value on the way has other users too, or is narrower
    SOLE_EPILOGUE,
} Epilogue;

typedef struct {
    int users;
    int cost; // of the value and of the elementwise ops that only it uses
    Epilogue epilogue;
} Chain;

// By value id. No cost is more than `most_cost`.
const Chain *find_chains(Arena *arena, const Function *function, int most_cost);

int chain_op_cost(const Op *op);
// A chain that has to be cut is best cut before such an op, where it is a quarter of the size.
bool chain_widens_bytes(const Op *op);

#endif
