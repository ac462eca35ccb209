// The least time that any schedule of a small problem takes, over every choice of workers and every
// order of the tasks.
#ifndef YOKE_TESTS_UNIT_SCHEDULER_OPTIMUM_H
#define YOKE_TESTS_UNIT_SCHEDULER_OPTIMUM_H

#include "scheduler/search/problem.h"

enum { MOST_TASKS = 12, MOST_INPUTS = 3, MOST_DATA = (MOST_INPUTS + 1) * MOST_TASKS };
static const double OPTIMUM_SLACK = 0.01;

// Plays every one of them.
double optimum_by_trying_all(const Problem *problem);
// Leaves out those that provably gain less than the slack on `reached`, which some schedule takes,
// or on the best since. So it may give a time that much below the optimum, and never one above.
double optimum_by_bounding(const Problem *problem, double reached);

#endif
