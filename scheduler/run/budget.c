#include "scheduler/run/budget.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

struct Budget {
    int64_t bytes;
    bool is_strict;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int64_t taken;
    uint64_t tickets, served;
};

Budget *budget_new(int64_t bytes, bool is_strict) {
    Budget *budget = must_allocate(sizeof *budget);
    *budget = (Budget){bytes, is_strict, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    return budget;
}

void budget_free(Budget *budget) {
    pthread_cond_destroy(&budget->changed);
    pthread_mutex_destroy(&budget->lock);
    free(budget);
}

static void wake_and_unlock(Budget *budget) {
    if (budget->served != budget->tickets)
        pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}

Error *budget_take(Budget *budget, int64_t bytes) {
    if (!budget || !bytes)
        return NULL;
    if (budget->is_strict && bytes > budget->bytes)
        return error_new(ERROR_MEMORY,
                         "the run needs %" PRId64
                         " bytes of temporaries, and the memory budget is %" PRId64,
                         bytes, budget->bytes);
    pthread_mutex_lock(&budget->lock);
    uint64_t ticket = budget->tickets++;
    while (budget->served != ticket || (budget->taken && bytes > budget->bytes - budget->taken))
        pthread_cond_wait(&budget->changed, &budget->lock);
    budget->served++;
    budget->taken += bytes;
    wake_and_unlock(budget);
    return NULL;
}

void budget_give(Budget *budget, int64_t bytes) {
    if (!budget || !bytes)
        return;
    pthread_mutex_lock(&budget->lock);
    budget->taken -= bytes;
    wake_and_unlock(budget);
}
