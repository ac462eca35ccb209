#ifndef YOKE_SCHEDULER_COST_PLACE_H
#define YOKE_SCHEDULER_COST_PLACE_H

#include "scheduler/plan.h"

// Chooses again for the clusters that several devices may run, divides some, and puts them all in
// the order that is predicted to be quickest.
void place_by_cost(Arena *arena, Plan *plan);

#endif
