// A batch of kernels without its repeats, so that a backend compiles each once.
#ifndef YOKE_BACKENDS_BATCH_H
#define YOKE_BACKENDS_BATCH_H

#include "ir/kernel/kernel.h"

typedef struct {
    LIST(const Kernel *) distinct;
    int *positions; // for each kernel given, where it or its equal stands in `distinct`
} Batch;

// Kernels that differ only in name count as equal.
Batch batch_new(Arena *arena, const Kernel *const *kernels, int count);

#endif
