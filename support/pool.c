// The workers serve one loop at a time, that of the caller who owns the pool. Other callers never
// wait for it: they work alone, and take the pool over if it falls free.
//
// Each thread starts on its own share of the loop, so that from one loop to the next it meets the
// data that it has in its cache, and then helps with the shares of the others.
#include "support/pool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "support/host.h"

enum {
    SPIN_NANOSECONDS = 200 * 1000, // spans the gap between two kernels of a program
    CHUNK_DIVISOR = 4,             // a chunk is this fraction of what is left of a share
};

// A number that threads can wait on.
typedef struct {
    _Atomic int64_t value;
    atomic_int sleepers;
    pthread_mutex_t lock;
    pthread_cond_t changed;
} Signal;

typedef struct {
    Pool *pool;
    pthread_t handle;
    _Atomic int64_t next; // its share
    int64_t end;
    char padding[2 * CACHE_LINE_BYTES];
} Thread;

typedef struct {
    PoolWork work;
    void *context;
    int shares;
} Loop;

struct Pool {
    int thread_count, started; // both count the owner, who is thread 0
    atomic_bool owned, closing;
    _Atomic(const Loop *) loop; // on the owner's stack
    Signal round;               // changes when there is news for the workers
    Signal visitors;            // the workers that may be looking at `loop`
    Thread threads[];
};

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void signal_init(Signal *signal) {
    pthread_mutex_init(&signal->lock, NULL);
    pthread_cond_init(&signal->changed, NULL);
}

static void signal_destroy(Signal *signal) {
    pthread_mutex_destroy(&signal->lock);
    pthread_cond_destroy(&signal->changed);
}

static void await_change(Signal *signal, int64_t old) {
    for (int64_t deadline = host_nanoseconds() + SPIN_NANOSECONDS; host_nanoseconds() < deadline;
         relax())
        if (signal->value != old)
            return;
    pthread_mutex_lock(&signal->lock);
    signal->sleepers++;
    while (signal->value == old)
        pthread_cond_wait(&signal->changed, &signal->lock);
    signal->sleepers--;
    pthread_mutex_unlock(&signal->lock);
}

static void signal_add(Signal *signal, int64_t amount) {
    signal->value += amount;
    if (signal->sleepers == 0)
        return;
    // Whoever holds the lock has either seen the new value, or is asleep once it lets go.
    pthread_mutex_lock(&signal->lock);
    pthread_mutex_unlock(&signal->lock);
    pthread_cond_broadcast(&signal->changed);
}

static void take_part(Pool *pool, const Loop *loop, int thread) {
    for (int i = 0; i < loop->shares; i++) {
        Thread *share = &pool->threads[(thread + i) % loop->shares];
        for (int64_t begin = share->next; begin < share->end;) {
            int64_t end = begin + ceil_div(share->end - begin, CHUNK_DIVISOR);
            if (atomic_compare_exchange_weak(&share->next, &begin, end)) {
                loop->work(loop->context, begin, end, thread);
                begin = end;
            }
        }
    }
}

static void *serve(void *argument) {
    Thread *self = argument;
    Pool *pool = self->pool;
    int thread = (int)(self - pool->threads);
    for (;;) {
        int64_t round = pool->round.value;
        if (pool->closing)
            return NULL;
        signal_add(&pool->visitors, 1);
        const Loop *loop = pool->loop;
        if (loop && thread < loop->shares)
            take_part(pool, loop, thread);
        signal_add(&pool->visitors, -1);
        await_change(&pool->round, round);
    }
}

// If the system refuses a thread, the others do its share.
static void start_threads(Pool *pool, int wanted) {
    for (; pool->started < wanted; pool->started++) {
        Thread *thread = &pool->threads[pool->started];
        thread->pool = pool;
        if (pthread_create(&thread->handle, NULL, serve, thread) != 0)
            return;
    }
}

static void run_as_owner(Pool *pool, int64_t begin, int64_t end, PoolWork work, void *context) {
    Loop loop = {work, context, (int)min_i64(pool->thread_count, end - begin)};
    for (int i = 0; i < loop.shares; i++) {
        atomic_store_explicit(&pool->threads[i].next, begin, memory_order_relaxed);
        begin += (end - begin) / (loop.shares - i);
        pool->threads[i].end = begin;
    }
    pool->loop = &loop;
    signal_add(&pool->round, 1);
    start_threads(pool, loop.shares);
    take_part(pool, &loop, 0);
    pool->loop = NULL;
    for (int64_t visitors; (visitors = pool->visitors.value) != 0;)
        await_change(&pool->visitors, visitors);
}

void pool_run(Pool *pool, int64_t count, PoolWork work, void *context) {
    for (int64_t begin = 0, end; begin < count; begin = end) {
        if (pool->thread_count == 1 || count - begin == 1) {
            end = count;
        } else if (atomic_exchange(&pool->owned, true)) {
            end = begin + ceil_div(count - begin, CHUNK_DIVISOR * pool->thread_count);
        } else {
            run_as_owner(pool, begin, count, work, context);
            pool->owned = false;
            return;
        }
        work(context, begin, end, 0);
    }
}

Pool *pool_new(int threads) {
    assert(threads >= 1);
    Pool *pool = must_allocate(sizeof *pool + sizeof(Thread) * (size_t)threads);
    pool->thread_count = threads;
    pool->started = 1;
    signal_init(&pool->round);
    signal_init(&pool->visitors);
    return pool;
}

void pool_free(Pool *pool) {
    pool->closing = true;
    signal_add(&pool->round, 1);
    for (int i = 1; i < pool->started; i++)
        pthread_join(pool->threads[i].handle, NULL);
    signal_destroy(&pool->round);
    signal_destroy(&pool->visitors);
    free(pool);
}
