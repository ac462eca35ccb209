// Rank specialisation. form.c forms clusters of unranked ops, once; classes.c finds which of their
// operands share a shape; and variant.c replaces a cluster by ranked ops when shapes are known.
#ifndef YOKE_PASSES_RANK_RANK_H
#define YOKE_PASSES_RANK_RANK_H

#include "ir/graph/rewriter.h"

// The pass rank-specialize, with the highest rank that gets a variant of its own. 0 keeps the limit
// of the clusters that are there already, or else leaves it to each cluster's default.
MUST_USE Error *form_rank_clusters(Arena *arena, const Function *old, int max_rank,
                                   const Function **new);

// Whether each element of the op's result follows from the same element of its operands, once
// NumPy's rules have broadcast them.
bool is_pointwise(const Op *op);

// The values of one region that are known to have one shape.
typedef struct {
    Arena *arena;
    Map parents;
} ShapeClasses;

enum { SCALAR_CLASS = -1 };

ShapeClasses find_shape_classes(Arena *arena, const Region *region);
// The class of each value, counting from 0 in order of appearance.
const Literal *number_shape_classes(Arena *arena, ShapeClasses *classes, ValueList values);

// The variants of a cluster with this body, for people.
const char *list_rank_variants(Arena *arena, const Region *body, const Literal *classes,
                               int max_rank);
// Rewrites a cluster whose operands now have static shapes, and adds to `chosen`.
void build_rank_variant(Rewriter *r, const Op *cluster, RankVariants *chosen);

#endif
