#include "support/sweeper.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

#include "support/host.h"

enum { EXIT_WAIT_SECONDS = 5 }; // for a release that is stuck in a driver

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    LIST_HEAD(, Sweepable) all;
    const Sweepable *releasing;
    bool is_running, is_stopping;
    pthread_t thread;
} sweeper = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void lock(void) {
    pthread_mutex_lock(&sweeper.lock);
}

static void unlock(void) {
    pthread_mutex_unlock(&sweeper.lock);
}

static struct timespec seconds_from_now(int seconds) {
    return host_deadline((int64_t)seconds * 1000 * 1000 * 1000);
}

// The thread. It holds the lock, but for when it sleeps or releases.

static bool is_any_wanted(void) {
    for (const Sweepable *s = LIST_FIRST(&sweeper.all); s; s = LIST_NEXT(s, link))
        if (s->is_wanted)
            return true;
    return false;
}

// False if it is time to stop.
static bool await_period(void) {
    while (!sweeper.is_stopping && !is_any_wanted())
        pthread_cond_wait(&sweeper.changed, &sweeper.lock);
    struct timespec end = seconds_from_now(SWEEP_SECONDS);
    while (!sweeper.is_stopping)
        if (pthread_cond_timedwait(&sweeper.changed, &sweeper.lock, &end) == ETIMEDOUT)
            return true;
    return false;
}

static void release(Sweepable *sweepable) {
    sweeper.releasing = sweepable;
    unlock();
    sweepable->release(sweepable);
    malloc_trim(0); // free() leaves blocks of up to 32 MiB in the heap, and resident
    lock();
    sweeper.releasing = NULL;
    pthread_cond_broadcast(&sweeper.changed);
}

static void *sweep(void *unused) {
    lock();
    while (await_period())
        for (Sweepable *s = LIST_FIRST(&sweeper.all); s; s = LIST_NEXT(s, link))
            if (s->is_wanted && s->collect(s))
                release(s);
    unlock();
    return unused;
}

// Exits and forks

static void stop(void) {
    lock();
    bool was_running = sweeper.is_running;
    sweeper.is_running = false;
    sweeper.is_stopping = true;
    pthread_cond_broadcast(&sweeper.changed);
    unlock();
    struct timespec end = seconds_from_now(EXIT_WAIT_SECONDS);
    if (was_running)
        pthread_timedjoin_np(sweeper.thread, NULL, &end);
}

static void reset_in_child(void) {
    for (Sweepable *s = LIST_FIRST(&sweeper.all); s; s = LIST_NEXT(s, link))
        s->is_wanted = false;
    sweeper.changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    sweeper.releasing = NULL;
    sweeper.is_running = false;
    unlock();
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(lock, unlock, reset_in_child);
}

// What is swept

void sweeper_add(Sweepable *sweepable) {
    // Exit handlers run last to first. Registering anew puts ours before those of any driver that
    // has been loaded since, so that the thread never calls a driver that has shut down.
    (void)atexit(stop);
    lock();
    LIST_INSERT_HEAD(&sweeper.all, sweepable, link);
    unlock();
}

static bool await_release(const Sweepable *sweepable) {
    bool was_releasing = sweeper.releasing == sweepable;
    while (sweeper.releasing == sweepable)
        pthread_cond_wait(&sweeper.changed, &sweeper.lock);
    return was_releasing;
}

void sweeper_remove(Sweepable *sweepable) {
    lock();
    await_release(sweepable);
    LIST_REMOVE(sweepable, link);
    unlock();
}

bool sweeper_await(Sweepable *sweepable) {
    lock();
    bool was_releasing = await_release(sweepable);
    unlock();
    return was_releasing;
}

// If the system refuses a thread, the next call asks again.
void sweeper_want(Sweepable *sweepable) {
    if (sweepable->is_wanted)
        return;
    lock();
    if (!sweeper.is_running && !sweeper.is_stopping)
        sweeper.is_running = pthread_create(&sweeper.thread, NULL, sweep, NULL) == 0;
    sweepable->is_wanted = sweeper.is_running;
    pthread_cond_broadcast(&sweeper.changed);
    unlock();
}
