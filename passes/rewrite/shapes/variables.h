// Dimension variables: the scalar integer parameters whose values decide shapes.
#ifndef YOKE_PASSES_REWRITE_SHAPES_VARIABLES_H
#define YOKE_PASSES_REWRITE_SHAPES_VARIABLES_H

#include "ir/graph/graph.h"

// For a prepared function: whether each parameter is one; NULL if none is.
const bool *find_dimension_variables(Arena *arena, const Function *function);

// Has their uses read constants. The parameters stay, and `values` has an entry for each.
MUST_USE Error *bind_dimension_variables(Arena *arena, const Function *old, const int64_t *values,
                                         const Function **new);

#endif
