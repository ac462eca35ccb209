// Plays a schedule through, task by task, to see when each would end.
#ifndef YOKE_SCHEDULER_SEARCH_TIMELINE_H
#define YOKE_SCHEDULER_SEARCH_TIMELINE_H

#include "scheduler/search/problem.h"

typedef struct Timeline Timeline;

Timeline *timeline_new(Arena *arena, const Problem *problem);
void timeline_reset(Timeline *timeline);

// Runs a task whose inputs have been made, and says when it ends.
double timeline_run(Timeline *timeline, int task, int worker);
// What that would give, without doing it: `seconds` is when the task would end.
Outcome timeline_try(Timeline *timeline, int task, int worker);
// Once every task has run.
Outcome timeline_finish(Timeline *timeline);

// All of the above, from the start.
Outcome timeline_play(Timeline *timeline, const Schedule *schedule);

#endif
