// Events. The only one that is ever waited for tells JAX that yoke has let go of a host array that
// it was sharing. None carries an error.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "frontends/pjrt/plugin.h"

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

static void release(PjrtEvent *event) {
    if (!event || event == &PAST || --event->references > 0)
        return;
    pthread_cond_destroy(&event->happened);
    pthread_mutex_destroy(&event->lock);
    free(event);
}

void event_signal(PjrtEvent *event) {
    pthread_mutex_lock(&event->lock);
    event->has_happened = true;
    pthread_cond_broadcast(&event->happened);
    pthread_mutex_unlock(&event->lock);
    for (Waiter *waiter = event->waiters, *next; waiter; waiter = next) {
        next = waiter->next;
        waiter->observer.function(NULL, waiter->observer.user);
        free(waiter);
    }
    release(event);
}

static PjrtError *destroy(PjrtCall *call) {
    release(call->subject);
    return NULL;
}

static PjrtError *is_ready(PjrtBoolQuery *query) {
    query->answer = ((PjrtEvent *)query->subject)->has_happened;
    return NULL;
}

static PjrtError *await(PjrtCall *call) {
    PjrtEvent *event = call->subject;
    if (event->has_happened)
        return NULL;
    pthread_mutex_lock(&event->lock);
    while (!event->has_happened)
        pthread_cond_wait(&event->happened, &event->lock);
    pthread_mutex_unlock(&event->lock);
    return NULL;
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

static PjrtError *on_ready(PjrtOnReadyCall *call) {
    PjrtEvent *event = call->subject;
    if (event->has_happened || !add_waiter(event, call->observer))
        call->observer.function(NULL, call->observer.user);
    return NULL;
}

const Entry EVENT_ENTRIES[] = {
    ENTRY(EVENT_DESTROY, destroy), ENTRY(EVENT_IS_READY, is_ready), ENTRY(EVENT_ERROR, succeed),
    ENTRY(EVENT_AWAIT, await),     ENTRY(EVENT_ON_READY, on_ready), {0},
};
