#include "support/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>

#include "tests/unit/harness.h"

enum { THREADS = 4, MOST_ITEMS = 1000 };

typedef struct {
    Pool *pool;
    int64_t count;
    int visits[MOST_ITEMS];
    atomic_bool busy[THREADS];
    atomic_int faults;
} Tally;

static void visit(void *context, int64_t begin, int64_t end, int thread) {
    Tally *tally = context;
    if (thread >= min_i64(THREADS, tally->count) || atomic_exchange(&tally->busy[thread], true)) {
        tally->faults++;
        return;
    }
    for (int64_t i = begin; i < end; i++)
        tally->visits[i]++;
    tally->busy[thread] = false;
}

static bool visits_each_once(Pool *pool, int64_t count) {
    Tally tally = {pool, count};
    pool_run(pool, count, visit, &tally);
    bool once = tally.faults == 0;
    for (int i = 0; i < MOST_ITEMS; i++)
        once &= tally.visits[i] == (i < count);
    return once;
}

static void does_each_item_once(void) {
    for (int threads = 1; threads <= THREADS; threads++) {
        Pool *pool = pool_new(threads);
        for (int count = 0; count <= MOST_ITEMS; count += 1 + count / 8)
            CHECK(visits_each_once(pool, count), "%d items on %d threads", count, threads);
        pool_free(pool);
    }
}

// Returns only when every thread has come, so it hangs unless they all run at once.
static void meet(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    atomic_int *arrived = context;
    for (*arrived += (int)(end - begin); *arrived < THREADS;)
        sched_yield();
}

static void wakes_sleeping_threads(void) {
    Pool *pool = pool_new(THREADS);
    for (int round = 0; round < 3; round++) {
        atomic_int arrived = 0;
        pool_run(pool, THREADS, meet, &arrived);
        CU_ASSERT_EQUAL(arrived, THREADS);
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    }
    pool_free(pool);
}

static void note_thread(void *context, int64_t begin, int64_t end, int thread) {
    (void)begin, (void)end, (void)thread;
    *(pthread_t *)context = pthread_self();
}

static void leaves_one_item_to_the_caller(void) {
    Pool *pool = pool_new(THREADS);
    CU_ASSERT(visits_each_once(pool, MOST_ITEMS));
    for (int round = 0; round < 100; round++) {
        pthread_t runner;
        pool_run(pool, 1, note_thread, &runner);
        CU_ASSERT(pthread_equal(runner, pthread_self()));
    }
    pool_free(pool);
}

static void run_inner_loops(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    Tally *tally = context;
    for (int64_t i = begin; i < end; i++)
        tally->faults += !visits_each_once(tally->pool, 10 * i);
}

static void *call_often(void *context) {
    Tally *tally = context;
    for (int round = 0; round < 100; round++) {
        tally->faults += !visits_each_once(tally->pool, 7 * round);
        pool_run(tally->pool, 5, run_inner_loops, tally);
    }
    return NULL;
}

static void serves_concurrent_and_nested_callers(void) {
    Tally tally = {pool_new(THREADS)};
    pthread_t callers[6];
    for (int i = 0; i < COUNT_OF(callers); i++)
        CU_ASSERT_FATAL(pthread_create(&callers[i], NULL, call_often, &tally) == 0);
    for (int i = 0; i < COUNT_OF(callers); i++)
        pthread_join(callers[i], NULL);
    CU_ASSERT_EQUAL(tally.faults, 0);
    pool_free(tally.pool);
}

static void add_lengths(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    *(_Atomic int64_t *)context += end - begin;
}

static void counts_in_64_bits(void) {
    Pool *pool = pool_new(3);
    _Atomic int64_t total = 0;
    pool_run(pool, INT64_MAX, add_lengths, &total);
    CU_ASSERT(total == INT64_MAX);
    pool_free(pool);
}

TEST_MAIN(TEST(does_each_item_once), TEST(wakes_sleeping_threads),
          TEST(leaves_one_item_to_the_caller), TEST(serves_concurrent_and_nested_callers),
          TEST(counts_in_64_bits))
