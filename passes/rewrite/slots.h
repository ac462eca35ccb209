// Some ops carry several values side by side, one for each result: the state of a while, the
// results of a case, the arrays of a sort or of a reduction. A slot is one result, with the
// operands, region parameters and region results that go with it.
#ifndef YOKE_PASSES_REWRITE_SLOTS_H
#define YOKE_PASSES_REWRITE_SLOTS_H

#include "ir/graph/rewriter.h"

// What serves the whole op, as does the index of a case or the answer of a comparator. So does
// every part of an op that has no slots.
enum { NO_SLOT = -1 };

bool op_has_slots(const Op *op);
int operand_slot(const Op *op, int operand);
int parameter_slot(const Op *op, int parameter);
int region_result_slot(const Op *op, int region, int result);

// Like rewrite_op, but leaves out the slots that are not kept. The caller maps their results and
// parameters, if those are used.
void rewrite_slots(Rewriter *r, const Op *old, const bool *kept);

#endif
