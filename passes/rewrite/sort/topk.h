// The `topk` pass, for a caller with its own idea of what pays.
#ifndef YOKE_PASSES_REWRITE_SORT_TOPK_H
#define YOKE_PASSES_REWRITE_SORT_TOPK_H

#include "ir/graph/graph.h"

// Whether finding k elements of each row, at its two ends together, beats sorting it.
typedef bool Profitable(const Op *sort, int64_t k);

MUST_USE Error *sorts_to_top_k(Arena *arena, const Module *module, const Function *old,
                               Profitable *is_profitable, const Function **new);

#endif
