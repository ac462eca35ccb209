// Typing rules and the verifier.
#ifndef YOKE_IR_GRAPH_VERIFY_H
#define YOKE_IR_GRAPH_VERIFY_H

#include "ir/graph/graph.h"

// Checks one op against its row and its typing rule, and works out its result types.
//
// `types` has an entry for each result; `op->results` is not read. Each entry comes in as the
// declared type or as TYPE_UNSET, and goes out as the most specific type that agrees with both the
// declaration and the operands. What the operands leave open must be declared: the shape of a
// reshape, a broadcast or an iota, and the element type of a conversion.
MUST_USE Error *infer_types(Arena *arena, const Op *op, Type *types);

// Checks that the rank is at most MAX_RANK, and that the size in bytes fits in an int64_t.
MUST_USE Error *verify_type(Arena *arena, Type type);

// Checks every op, that each use sees its definition, that ids are unique, and that the results
// match the declared ones. `module` resolves calls, and may be NULL if there are none.
MUST_USE Error *verify_function(const Module *module, const Function *function);
// Also refuses duplicate names.
MUST_USE Error *verify_module(const Module *module);

// StableHLO's tools accept a reduce or a reduce_window whose body takes tensors of a rank above 0,
// and so does the verifier. The specification gives it no meaning, so this refuses it.
MUST_USE Error *verify_runnable(const Function *function);

#endif
