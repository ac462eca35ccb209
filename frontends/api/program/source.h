#ifndef YOKE_FRONTENDS_API_PROGRAM_SOURCE_H
#define YOKE_FRONTENDS_API_PROGRAM_SOURCE_H

#include "ir/graph/graph.h"

// Reads and verifies text, bytecode or a file of jax.export. Every error names a file.
MUST_USE Error *load_module(Arena *arena, const void *source, size_t size, Location start,
                            const Module **module);

#endif
