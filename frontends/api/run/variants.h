// A prepared function's plans and executors, one for each set of input types, of values of its
// dimension variables and, if it matters, of places where the inputs live. They are made on first
// use, and the least recently used are dropped. Thread-safe: each is made once, and making it holds
// up only the callers who need it. One that a device fails is made again, as recovery.h allows.
#ifndef YOKE_FRONTENDS_API_RUN_VARIANTS_H
#define YOKE_FRONTENDS_API_RUN_VARIANTS_H

#include "frontends/api/run/recovery.h"

enum { MAX_VARIANTS = 128 };

typedef struct Variants Variants;

// The arena, the function, the devices and the recovery must outlive the result.
Variants *variants_new(Arena *arena, const Function *prepared, PlanOptions options,
                       Recovery *recovery);
void variants_free(Variants *variants);

// In these, `types` are static, and fit the function's parameters. Planning and compiling read only
// the dimension variables of `inputs`, which may be NULL if there are none.
MUST_USE Error *variants_print_plan(Variants *variants, const Type *types, Tensor *const *inputs,
                                    PlanFormat format, Text *text);
MUST_USE Error *variants_compile(Variants *variants, const Type *types, Tensor *const *inputs);
MUST_USE Error *variants_run(Variants *variants, const Type *types, const Run *run);

// Summed over all variants, those that were dropped included.
Stats variants_stats(Variants *variants);

#endif
