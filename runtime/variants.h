// A program's variants: an executor for each set of input types, of values of its dimension
// variables and, if it matters, of places where the inputs live. They are made on first use, and
// the least recently used are dropped. Thread-safe: each is made once, and making it holds up only
// the callers who need it. One that a device fails is made again, as recovery.h allows.
#ifndef YOKE_RUNTIME_VARIANTS_H
#define YOKE_RUNTIME_VARIANTS_H

#include "runtime/executor.h"
#include "runtime/provider.h"
#include "runtime/runtime.h"

typedef struct Variants Variants;

// The provider and the runtime must outlive the result. The idle variants are kept within
// `max_bytes`, but for the latest.
Variants *variants_new(Provider *provider, Runtime *runtime, int64_t max_bytes);
// Accepts NULL.
void variants_free(Variants *variants);

const Convention *variants_convention(const Variants *variants);

// The arrays of these two have an entry for each parameter.

// How the weights that the marked parameters are about to get should be packed.
void variants_choose_packings(Variants *variants, const bool *is_weight, Packing *packings);
// A weight is NULL if its parameter has none, and `packings` may be NULL if none is packed. The
// tensors must last until the next binding. No other thread may be using the variants. A failure
// changes nothing.
MUST_USE Error *variants_bind(Variants *variants, Tensor *const *weights, const Packing *packings);

// In these, `types` and `inputs` are the parameters', and the types are static. All but a run read
// only the inputs that decide shapes, and take NULL for any other. `plan` is as in a Request.
MUST_USE Error *variants_compile(Variants *variants, const Type *types, Tensor *const *inputs,
                                 Text *plan);
MUST_USE Error *variants_run(Variants *variants, const Type *types, const Run *run);
// What the provider would now be asked for, without the setup's results. It lives in the arena.
MUST_USE Error *variants_request(Variants *variants, Arena *arena, const Type *types,
                                 Tensor *const *inputs, Request *request);

// Summed over all variants, those that were dropped included.
Stats variants_stats(Variants *variants);

#endif
