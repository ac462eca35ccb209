// Loop shapes for CPUs: tasks, tiles and vector lanes.
#ifndef YOKE_PASSES_LOWER_SIMD_SIMD_H
#define YOKE_PASSES_LOWER_SIMD_SIMD_H

#include "passes/lower/lowering.h"

// Opens a loop over this group's share of `count` independent scalar items, each of about this much
// work, and returns the item.
const Inst *begin_tasks(Lowering *l, Size count, double work_each);
void simd_traverse(Lowering *l, const Traversal *how);

// Transposes `lanes` vectors in place.
void transpose_square(KernelBuilder *k, const Inst **vectors, int lanes);

void simd_squares(Lowering *l);
void simd_product(Lowering *l);
void simd_scatter(Lowering *l);

#endif
