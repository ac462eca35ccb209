// StableHLO's portable form: MLIR bytecode that holds the versioned dialect, VHLO.
#ifndef YOKE_IR_BYTECODE_BYTECODE_H
#define YOKE_IR_BYTECODE_BYTECODE_H

#include "ir/graph/graph.h"

bool is_bytecode(const void *source, size_t size);

// Reads a module without verifying it, to the graph that its text would give. The result keeps no
// pointer to the source. An error has a location if the op that caused it has one, and is
// ERROR_UNSUPPORTED for what is outside yoke's scope or newer than yoke.
MUST_USE Error *read_bytecode(Arena *arena, const void *source, size_t size, const Module **module);

#endif
