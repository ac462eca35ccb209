// Counted loops, whose trips are known before they run.
#ifndef YOKE_PASSES_REWRITE_LOOPS_TRIPS_H
#define YOKE_PASSES_REWRITE_LOOPS_TRIPS_H

#include "ir/graph/graph.h"

enum { UNKNOWN_TRIPS = -1 };

// How often a while runs its body, if an integer of its state goes by a constant step from one
// constant to another without wrapping. Its condition then need not run.
int64_t loop_trips(const Op *loop);

// A scalar integer that changes by the same amount in each trip, and never wraps.
typedef struct {
    int64_t first, last; // in the first trip and in the last
    bool varies;         // from one plan of a dynamic program to another
} Induction;

// Whether a value that the body of a counted loop sees is one. False if the loop makes no trip.
bool loop_induction(const Op *loop, const Value *value, Induction *induction);

#endif
