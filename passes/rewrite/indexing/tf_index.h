// The parts of the tf-index pass that pass_expand shares.
#ifndef YOKE_PASSES_REWRITE_INDEXING_TF_INDEX_H
#define YOKE_PASSES_REWRITE_INDEXING_TF_INDEX_H

#include "ir/graph/builder.h"

Rule rewrite_tf_index;

// NumPy's take, with clamped indices: their dimensions replace `axis`. The first `batch_dims` of
// both operands are shared.
const Value *build_take(Builder *b, const Value *x, const Value *indices, int64_t axis,
                        int64_t batch_dims);

#endif
