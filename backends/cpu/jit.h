// Turns kernels into machine code for the host, and loads it.
#ifndef YOKE_BACKENDS_CPU_JIT_H
#define YOKE_BACKENDS_CPU_JIT_H

#include "backends/cache/cache.h"

// Fills in the description, and what the target says of vectors.
void jit_describe_host(DeviceInfo *info);

// Appends all that the machine code depends on, outside yoke.
void jit_identity(Text *identity);

// Its entries are KernelFunctions.
extern const Compiler JIT_COMPILER;

#endif
