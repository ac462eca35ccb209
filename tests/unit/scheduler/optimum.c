// Chooses a worker for each task, and then an order, and cuts both short by a lower bound.
//
// For the bound, what is left to do is a graph of jobs: tasks and transfers. Each has a head,
// before which it cannot start, and a tail that must follow it. Jobs that need one worker, link or
// bus take turns, so any set of them takes its least head, the sum of its times, and its least
// tail.
#include "tests/unit/scheduler/optimum.h"

#include <math.h>
#include <string.h>

#include "scheduler/search/timeline.h"
#include "tests/unit/harness.h"

enum { WORKERS = 3, MOST_JOBS = MOST_TASKS + MOST_DATA * WORKERS, NO_JOB = -1 };
// Things that jobs take turns at: workers, their links, and these.
enum { CORES = 2 * WORKERS, BUS, THINGS };

typedef struct {
    const Problem *problem;
    Timeline *timeline;
    bool bounds;
    double best, floor; // no schedule that was left out takes less than the second
    int count, chosen;  // tasks, and those of them that have a worker
    int workers[MOST_TASKS], order[MOST_TASKS];
} Hunt;

typedef struct {
    double head, seconds, tail;
    double uses[THINGS];
    int before[MOST_INPUTS], before_count;
} Job;

typedef struct {
    const Hunt *hunt;
    Job jobs[MOST_JOBS];
    int count;
    int bringers[MOST_DATA][WORKERS]; // 1 + the job that puts a datum in a place, or 0
} Rest;

static double larger(double a, double b) {
    return a > b ? a : b;
}

static double free_since(const Hunt *h, int thing) {
    const Clocks *c = &h->timeline->clocks;
    return thing >= CORES    ? thing == BUS ? c->bus_free : c->cores_free
           : thing < WORKERS ? c->lanes[thing].free
                             : c->lanes[thing - WORKERS].link_free;
}

static int bring(Rest *r, int datum, int place);

static void wait_for(Rest *r, Job *job, int datum, int place) {
    int other = bring(r, datum, place);
    if (other == NO_JOB) {
        job->head = larger(job->head, *timeline_ready(r->hunt->timeline, datum, place));
        return;
    }
    job->head = larger(job->head, r->jobs[other].head + r->jobs[other].seconds);
    job->before[job->before_count++] = other;
}

// The job that puts the datum there, or NO_JOB if it needs none.
static int bring(Rest *r, int datum, int place) {
    const Hunt *h = r->hunt;
    const Problem *p = h->problem;
    const Datum *what = &p->data.items[datum];
    int from = what->maker == NO_TASK ? what->home : h->workers[what->maker];
    if (r->bringers[datum][place] || from == ANYWHERE ||
        *timeline_ready(h->timeline, datum, place) >= 0)
        return r->bringers[datum][place] - 1;
    from = place == p->host ? from : p->host;
    int w = place == p->host ? from : place, link = p->workers[w].has_one_queue ? w : WORKERS + w;
    Job job = {free_since(h, link), transfer_seconds(p, what, from, place)};
    job.uses[link] = job.seconds;
    wait_for(r, &job, datum, from);
    r->jobs[r->count++] = job;
    return (r->bringers[datum][place] = r->count) - 1;
}

// One that has no worker yet takes its least time, and has its data wherever it needs them.
static void add_task(Rest *r, int t) {
    const Hunt *h = r->hunt;
    const Problem *p = h->problem;
    const Task *task = &p->tasks.items[t];
    int w = h->workers[t];
    Job job = {.seconds = INFINITY};
    for (int any = 0; any < p->worker_count; any++)
        job.seconds = fmin(job.seconds, task->costs[any].seconds);
    if (t < h->chosen) {
        job = (Job){free_since(h, w), task->costs[w].seconds, p->workers[w].final_wait};
        job.uses[w] = job.seconds;
        job.uses[BUS] = task->costs[w].bus_seconds;
        job.uses[CORES] = job.seconds * p->workers[w].cores;
    }
    for (int i = 0; i < task->inputs.count; i++) {
        int datum = task->inputs.items[i], maker = p->data.items[datum].maker;
        if (t < h->chosen || maker != NO_TASK)
            wait_for(r, &job, datum, t < h->chosen ? w : h->workers[maker]);
    }
    r->jobs[r->count++] = job;
    for (int i = 0; i < task->outputs.count; i++)
        for (int place = 0; place < WORKERS; place++)
            if (place == w || t >= h->chosen)
                r->bringers[task->outputs.items[i]][place] = r->count;
}

static double bound_by_turns(const Rest *r, int thing) {
    const Job *users[MOST_JOBS];
    int count = 0;
    for (int i = 0; i < r->count; i++) { // by falling tails
        int at = count;
        for (; r->jobs[i].uses[thing] > 0 && at > 0 && users[at - 1]->tail < r->jobs[i].tail; at--)
            users[at] = users[at - 1];
        users[at] = &r->jobs[i];
        count += r->jobs[i].uses[thing] > 0;
    }
    double bound = 0;
    for (int first = 0; first < count; first++) {
        double end = larger(users[first]->head, free_since(r->hunt, thing));
        for (int i = 0; i < count; i++) {
            if (users[i]->head >= users[first]->head) {
                end += users[i]->uses[thing];
                bound = larger(bound, end + users[i]->tail);
            }
        }
    }
    return bound;
}

static double lower_bound(const Hunt *h, uint32_t done) {
    const Problem *p = h->problem;
    Rest r; // too large to clear
    r.hunt = h;
    r.count = 0;
    memset(r.bringers, 0, sizeof r.bringers);
    for (int t = 0; t < h->count; t++)
        if (!(done >> t & 1))
            add_task(&r, t);
    for (int i = 0; i < p->data.count; i++)
        if (p->data.items[i].wanted != ANYWHERE)
            bring(&r, i, p->data.items[i].wanted);
    double bound = larger(h->timeline->clocks.end, h->timeline->clocks.cores_free);
    for (const Job *job = r.jobs + r.count; job-- > r.jobs;) {
        for (int i = 0; i < job->before_count; i++)
            r.jobs[job->before[i]].tail =
                larger(r.jobs[job->before[i]].tail, job->seconds + job->tail);
        bound = larger(bound, job->head + job->seconds + job->tail);
    }
    for (int thing = 0; thing < THINGS; thing++)
        bound = larger(bound, bound_by_turns(&r, thing));
    return bound;
}

// Branching

static bool is_hopeless(Hunt *h, double bound) {
    if (bound < h->best * (1 - OPTIMUM_SLACK))
        return false;
    h->floor = fmin(h->floor, bound);
    return true;
}

static bool is_ready(const Hunt *h, int task, uint32_t done) {
    Indices inputs = h->problem->tasks.items[task].inputs;
    for (int i = 0; i < inputs.count; i++) {
        int maker = h->problem->data.items[inputs.items[i]].maker;
        if (maker != NO_TASK && !(done >> maker & 1))
            return false;
    }
    return !(done >> task & 1);
}

static void try_orders(Hunt *h, int placed, uint32_t done) {
    timeline_reset(h->timeline);
    for (int i = 0; i < placed; i++)
        timeline_run(h->timeline, h->order[i], h->workers[h->order[i]]);
    if (placed == h->count) {
        h->best = fmin(h->best, timeline_finish(h->timeline).seconds);
        return;
    }
    double bound = h->bounds ? lower_bound(h, done) : 0;
    for (int t = 0; t < h->count && !is_hopeless(h, bound); t++) {
        if (is_ready(h, t, done)) {
            h->order[placed] = t;
            try_orders(h, placed + 1, done | 1u << t);
        }
    }
}

static void try_workers(Hunt *h, int chosen) {
    h->chosen = chosen;
    if (chosen == h->count) {
        try_orders(h, 0, 0);
        return;
    }
    timeline_reset(h->timeline);
    double bound = h->bounds ? lower_bound(h, 0) : 0;
    for (int w = 0; w < h->problem->worker_count && !is_hopeless(h, bound); w++) {
        h->workers[chosen] = w;
        if (isfinite(h->problem->tasks.items[chosen].costs[w].seconds))
            try_workers(h, chosen + 1);
    }
}

static double hunt(const Problem *p, bool bounds, double reached) {
    assert(p->tasks.count <= MOST_TASKS && p->data.count <= MOST_DATA);
    assert(p->host < p->worker_count && p->worker_count <= WORKERS);
    Hunt h = {p, timeline_new(test_arena(), p), bounds, reached, INFINITY, p->tasks.count};
    try_workers(&h, 0);
    return fmin(h.best, h.floor);
}

double optimum_by_trying_all(const Problem *problem) {
    return hunt(problem, false, INFINITY);
}

double optimum_by_bounding(const Problem *problem, double reached) {
    return hunt(problem, true, reached);
}
