// Turns kernels into machine code for the host, and loads it.
#ifndef YOKE_BACKENDS_CPU_JIT_H
#define YOKE_BACKENDS_CPU_JIT_H

#include "backends/cpu/emit.h"
#include "support/pool.h"

typedef struct Jit Jit;

// Fills in the description, and what the target says of vectors.
void jit_describe_host(DeviceInfo *info);

// Gives a function for each kernel, which lasts as long as `jit`.
MUST_USE Error *jit_compile(Pool *pool, const Kernel *const *kernels, int count,
                            KernelFunction *functions, Jit **jit);
void jit_free(Jit *jit);

#endif
