// StableHLO's text form.
#ifndef YOKE_IR_TEXT_TEXT_H
#define YOKE_IR_TEXT_TEXT_H

#include "ir/graph/graph.h"

// Reads a module without verifying it. `start` is where the source begins: its file name and line.
// The result keeps no pointer to the source or the name. Errors carry a location, and are
// ERROR_UNSUPPORTED for ops and types of StableHLO that are outside yoke's scope.
MUST_USE Error *read_module(Arena *arena, const char *source, size_t length, Location start,
                            const Module **module);

// What these print reads back to the same graph.
void print_module(Text *text, const Module *module);
void print_function(Text *text, const Function *function);

#endif
