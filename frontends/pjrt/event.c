// Events: the end of a run or a transfer, or yoke's letting go of a host array that it was sharing.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "frontends/pjrt/plugin.h"
#include "support/host.h"

typedef struct Waiter {
    PjrtObserver observer;
    struct Waiter *next;
} Waiter;

struct PjrtEvent {
    atomic_int references;
    atomic_bool has_happened; // is set under the lock
    pthread_mutex_t lock;
    pthread_cond_t happened;
    Waiter *waiters;
    PjrtError *error;
};

static const PjrtEvent PAST = {.has_happened = true};

PjrtEvent *event_past(void) {
    return (PjrtEvent *)&PAST;
}

PjrtEvent *event_new(void) {
    PjrtEvent *event = must_allocate(sizeof *event);
    *event = (PjrtEvent){2, false, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    return event;
}

PjrtEvent *event_retain(PjrtEvent *event) {
    if (event != &PAST)
        event->references++;
    return event;
}

void event_release(PjrtEvent *event) {
    if (!event || event == &PAST || --event->references > 0)
        return;
    pjrt_error_free(event->error);
    pthread_cond_destroy(&event->happened);
    pthread_mutex_destroy(&event->lock);
    free(event);
}

void event_signal(PjrtEvent *event, PjrtError *error) {
    pthread_mutex_lock(&event->lock);
    event->error = error;
    event->has_happened = true;
    pthread_cond_broadcast(&event->happened);
    pthread_mutex_unlock(&event->lock);
    for (Waiter *waiter = event->waiters, *next; waiter; waiter = next) {
        next = waiter->next;
        waiter->observer.function(pjrt_error_copy(error), waiter->observer.user);
        free(waiter);
    }
    event_release(event);
}

bool event_has_happened(const PjrtEvent *event) {
    return event->has_happened;
}

bool event_await_for(PjrtEvent *event, int64_t nanoseconds) {
    if (event->has_happened)
        return true;
    struct timespec end = host_deadline(nanoseconds);
    pthread_mutex_lock(&event->lock);
    while (!event->has_happened &&
           pthread_cond_timedwait(&event->happened, &event->lock, &end) == 0)
        continue;
    pthread_mutex_unlock(&event->lock);
    return event->has_happened;
}

PjrtError *event_await(PjrtEvent *event) {
    while (!event_await_for(event, INT32_MAX))
        continue;
    return pjrt_error_copy(event->error);
}

// False if it is too late.
static bool add_waiter(PjrtEvent *event, PjrtObserver observer) {
    pthread_mutex_lock(&event->lock);
    bool is_in_time = !event->has_happened;
    if (is_in_time) {
        Waiter *waiter = must_allocate(sizeof *waiter);
        *waiter = (Waiter){observer, event->waiters};
        event->waiters = waiter;
    }
    pthread_mutex_unlock(&event->lock);
    return is_in_time;
}

void event_observe(PjrtEvent *event, PjrtObserver observer) {
    if (event->has_happened || !add_waiter(event, observer))
        observer.function(pjrt_error_copy(event->error), observer.user);
}

static PjrtError *destroy(PjrtCall *call) {
    event_release(call->subject);
    return NULL;
}

static PjrtError *is_ready(PjrtBoolQuery *query) {
    query->answer = event_has_happened(query->subject);
    return NULL;
}

static PjrtError *await(PjrtCall *call) {
    return event_await(call->subject);
}

static PjrtError *on_ready(PjrtOnReadyCall *call) {
    event_observe(call->subject, call->observer);
    return NULL;
}

const Entry EVENT_ENTRIES[] = {
    ENTRY(EVENT_DESTROY, destroy), ENTRY(EVENT_IS_READY, is_ready), ENTRY(EVENT_ERROR, await),
    ENTRY(EVENT_AWAIT, await),     ENTRY(EVENT_ON_READY, on_ready), {0},
};
