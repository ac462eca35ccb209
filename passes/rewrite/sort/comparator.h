// Finds out whether a sort's comparator is one of TopK's orders.
#ifndef YOKE_PASSES_REWRITE_SORT_COMPARATOR_H
#define YOKE_PASSES_REWRITE_SORT_COMPARATOR_H

#include "ir/graph/graph.h"

// The order that a stable sort gives: by one operand, as TopK's attributes describe it.
typedef struct {
    int key;
    bool smallest, numeric_order, last_tie_first;
} Ranking;

typedef struct {
    const Region *comparator;
    const Value *const *operands; // of one static shape
    int count;
    int axis;
    bool ignores_nan; // where NaNs end up is not defined
} Sorting;

// False unless the order is proved for all inputs.
bool analyse_comparator(const Sorting *sorting, Ranking *ranking);

#endif
