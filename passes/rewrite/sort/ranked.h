// The first or last elements of a sort, computed by TopK.
#ifndef YOKE_PASSES_REWRITE_SORT_RANKED_H
#define YOKE_PASSES_REWRITE_SORT_RANKED_H

#include "ir/graph/builder.h"
#include "passes/rewrite/sort/comparator.h"

// Describes a sort or an ApproxTopK. False if its shapes are not static.
bool describe_sorting(const Op *op, Sorting *sorting);
// False unless TopK can do the sort's work.
bool find_ranking(const Sorting *sorting, Ranking *ranking);

typedef enum { END_FIRST, END_LAST } End;

// Gives `results` the k elements at one end of each sorted operand, in the sort's order.
void build_ranked(Builder *b, const Sorting *sorting, Ranking ranking, End end, int64_t k,
                  const Value **results);

// Replaces an ApproxTopK by an exact TopK, or else by a sort and slices. The builder's context is
// the module, or NULL.
Rule approximate_to_exact;

#endif
