// Counted loops, whose trips are known before they run.
#ifndef YOKE_PASSES_REWRITE_LOOPS_TRIPS_H
#define YOKE_PASSES_REWRITE_LOOPS_TRIPS_H

#include "ir/graph/graph.h"

enum { UNKNOWN_TRIPS = -1 };

// How often a while runs its body, if an integer of its state goes by a constant step from one
// constant to another without wrapping. Its condition then need not run.
int64_t loop_trips(const Op *loop);

#endif
