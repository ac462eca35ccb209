// Loop shapes for GPUs: groups of work-items, with coalesced access.
#ifndef YOKE_PASSES_LOWER_GRID_GRID_H
#define YOKE_PASSES_LOWER_GRID_GRID_H

#include "passes/lower/lowering.h"

// Launches a work-item for each of `count` items, and opens the block in which it has one.
const Inst *begin_items(Lowering *l, Size count);
void grid_traverse(Lowering *l, const Traversal *how);

void grid_scatter(Lowering *l);

#endif
