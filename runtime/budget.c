#include "runtime/budget.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "support/host.h"

// Whoever cancels may be a signal handler, which can wake nobody. So a waiter looks this often.
enum { NAP_NANOSECONDS = 20 * 1000 * 1000 };
// Most handlers, such as those that print, return well within this, and so let no extra run in.
enum { STALL_NANOSECONDS = 200 * 1000 * 1000 };

// A run that has been let in.
typedef struct {
    pthread_t thread;
    int open_handlers;    // its own, and those of runs inside it that hold no memory
    int64_t handler_time; // when it entered its own
} Holder;

typedef struct Waiter {
    TAILQ_ENTRY(Waiter) in_line;
} Waiter;

struct Budget {
    int64_t bytes;
    bool is_strict;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int64_t taken;
    TAILQ_HEAD(, Waiter) line;
    Holder *holders; // in the order in which they were let in
    int holder_count, holder_capacity;
};

Budget *budget_new(int64_t bytes, bool is_strict) {
    Budget *budget = must_allocate(sizeof *budget);
    *budget = (Budget){bytes, is_strict, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&budget->line);
    return budget;
}

void budget_free(Budget *budget) {
    pthread_cond_destroy(&budget->changed);
    pthread_mutex_destroy(&budget->lock);
    free(budget->holders);
    free(budget);
}

static void wake_and_unlock(Budget *budget) {
    if (!TAILQ_EMPTY(&budget->line))
        pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}

// The calling thread's innermost run, or NULL.
static Holder *own_holder(const Budget *budget) {
    for (int i = budget->holder_count; i-- > 0;)
        if (pthread_equal(budget->holders[i].thread, pthread_self()))
            return &budget->holders[i];
    return NULL;
}

static void add_holder(Budget *budget, int64_t bytes) {
    if (budget->holder_count == budget->holder_capacity) {
        budget->holder_capacity = 2 * budget->holder_capacity + 4;
        budget->holders =
            must_reallocate(budget->holders, sizeof(Holder) * (size_t)budget->holder_capacity);
    }
    budget->holders[budget->holder_count++] = (Holder){pthread_self()};
    budget->taken += bytes;
}

static bool is_stalled(const Budget *budget) {
    int64_t now = host_nanoseconds();
    for (const Holder *h = budget->holders; h < budget->holders + budget->holder_count; h++)
        if (!h->open_handlers || now - h->handler_time < STALL_NANOSECONDS)
            return false;
    return true;
}

static bool must_wait(const Budget *budget, const Waiter *waiter, int64_t bytes) {
    const Holder *outer = own_holder(budget);
    if (outer && outer->open_handlers)
        return false;
    return TAILQ_FIRST(&budget->line) != waiter ||
           (budget->taken && bytes > budget->bytes - budget->taken && !is_stalled(budget));
}

static void nap(Budget *budget) {
    struct timespec end = host_deadline(NAP_NANOSECONDS);
    pthread_cond_timedwait(&budget->changed, &budget->lock, &end);
}

Error *budget_take(Budget *budget, int64_t bytes, const atomic_bool *is_cancelled) {
    if (!budget || !bytes)
        return NULL;
    if (budget->is_strict && bytes > budget->bytes)
        return error_new(ERROR_MEMORY,
                         "the run needs %" PRId64
                         " bytes of temporaries, and the memory budget is %" PRId64,
                         bytes, budget->bytes);
    pthread_mutex_lock(&budget->lock);
    Waiter self;
    TAILQ_INSERT_TAIL(&budget->line, &self, in_line);
    Error *error = NULL;
    while (must_wait(budget, &self, bytes) && !(error = refuse_if_cancelled(is_cancelled)))
        nap(budget);
    TAILQ_REMOVE(&budget->line, &self, in_line);
    if (!error)
        add_holder(budget, bytes);
    wake_and_unlock(budget);
    return error;
}

void budget_give(Budget *budget, int64_t bytes) {
    if (!budget || !bytes)
        return;
    pthread_mutex_lock(&budget->lock);
    Holder *holder = own_holder(budget), *end = budget->holders + budget->holder_count--;
    memmove(holder, holder + 1, sizeof *holder * (size_t)(end - (holder + 1)));
    budget->taken -= bytes;
    wake_and_unlock(budget);
}

void budget_enter_handler(Budget *budget) {
    pthread_mutex_lock(&budget->lock);
    Holder *holder = own_holder(budget);
    if (holder && holder->open_handlers++ == 0)
        holder->handler_time = host_nanoseconds();
    pthread_mutex_unlock(&budget->lock);
}

void budget_leave_handler(Budget *budget) {
    pthread_mutex_lock(&budget->lock);
    Holder *holder = own_holder(budget);
    if (holder)
        holder->open_handlers--;
    pthread_mutex_unlock(&budget->lock);
}
