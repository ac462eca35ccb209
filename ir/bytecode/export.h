// What jax.export serialises: a flatbuffer around the bytecode.
#ifndef YOKE_IR_BYTECODE_EXPORT_H
#define YOKE_IR_BYTECODE_EXPORT_H

#include "ir/graph/graph.h"

typedef struct {
    const void *bytecode; // in the source
    size_t size;
    int platform_index; // the value for main's first parameter; -1 if it has no such parameter
    // The arrays that the exported function took, and the positions of those that main still takes.
    int argument_count;
    LIST(int) kept;
} Export;

bool is_export(const void *source, size_t size);
MUST_USE Error *read_export(Arena *arena, const void *source, size_t size, Export *export);

#endif
