// Applies a region that works on single elements to whole tensors.
#ifndef YOKE_PASSES_REWRITE_WIDEN_H
#define YOKE_PASSES_REWRITE_WIDEN_H

#include "ir/graph/builder.h"

// Whether the region has only parameters, constants and elementwise ops, all of rank 0.
bool region_is_elementwise(const Region *region);

// Builds the ops of such a region at the static shape of `like`. Each argument has that shape, or
// rank 0.
void build_widened(Builder *b, const Region *region, const Value *const *arguments, Type like,
                   const Value **results);

#endif
