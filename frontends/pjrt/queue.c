#include "frontends/pjrt/queue.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "frontends/pjrt/plugin.h"
#include "support/host.h"

// Each job keeps its inputs alive, so a caller that is far ahead would fill the memory.
enum { MOST_JOBS = 32 };

struct Queue {
    atomic_int length;    // with the job in hand
    pthread_mutex_t lock; // guards the rest
    pthread_cond_t has_grown, has_shrunk;
    Job *first, *last, *running;
    pid_t process; // that has the thread, which a fork leaves behind; 0 if there is none
    pthread_t thread;
    bool is_ending;
    Queue *next; // among all of them
};

static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;
static Queue *all_queues;

// Called under the lock, which it gives up meanwhile.
static void run_first(Queue *queue) {
    Job *job = queue->running = queue->first;
    queue->first = job->next;
    if (queue->is_ending)
        job->cancel(job);
    pthread_mutex_unlock(&queue->lock);
    job->run(job);
    pthread_mutex_lock(&queue->lock);
    queue->running = NULL;
    pthread_mutex_unlock(&queue->lock);
    job->finish(job);
    pthread_mutex_lock(&queue->lock);
    queue->length--;
    pthread_cond_broadcast(&queue->has_shrunk);
}

static void *serve(void *argument) {
    Queue *queue = argument;
    pthread_mutex_lock(&queue->lock);
    while (queue->first || !queue->is_ending) {
        if (queue->first)
            run_first(queue);
        else
            pthread_cond_wait(&queue->has_grown, &queue->lock);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

static void end_thread(Queue *queue) {
    if (queue->process != getpid())
        return;
    pthread_mutex_lock(&queue->lock);
    queue->is_ending = true;
    if (queue->running)
        queue->running->cancel(queue->running);
    pthread_cond_signal(&queue->has_grown);
    pthread_mutex_unlock(&queue->lock);
    pthread_join(queue->thread, NULL);
    queue->process = 0;
    queue->is_ending = false;
}

// No run may go on while the libraries that it uses are torn down.
static void end_all_threads(void) {
    pthread_mutex_lock(&listing);
    for (Queue *queue = all_queues; queue; queue = queue->next)
        end_thread(queue);
    pthread_mutex_unlock(&listing);
}

// Under the lock. The handler is registered late, so that it runs before those of the drivers.
static bool start_thread(Queue *queue) {
    queue->has_grown = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    if (pthread_create(&queue->thread, NULL, serve, queue) != 0)
        return false;
    queue->process = getpid();
    (void)atexit(end_all_threads);
    return true;
}

Queue *queue_new(void) {
    Queue *queue = must_allocate(sizeof *queue);
    pthread_mutex_lock(&listing);
    *queue = (Queue){0, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                     PTHREAD_COND_INITIALIZER, .next = all_queues};
    all_queues = queue;
    pthread_mutex_unlock(&listing);
    return queue;
}

void queue_free(Queue *queue) {
    pthread_mutex_lock(&listing);
    Queue **link = &all_queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    pthread_mutex_unlock(&listing);
    end_thread(queue);
    free(queue);
}

// Under the lock.
static void await_room(Queue *queue) {
    enum { PATIENCE_NANOSECONDS = 20 * 1000 * 1000 };
    bool is_watching = interrupt_watch(NULL);
    while (queue->length >= MOST_JOBS && !(is_watching && interrupt_has_come())) {
        struct timespec end = host_deadline(PATIENCE_NANOSECONDS);
        pthread_cond_timedwait(&queue->has_shrunk, &queue->lock, &end);
    }
    if (is_watching)
        interrupt_unwatch();
}

void queue_push(Queue *queue, Job *job) {
    pthread_mutex_lock(&queue->lock);
    if (queue->length >= MOST_JOBS)
        await_room(queue);
    *(queue->first ? &queue->last->next : &queue->first) = job;
    queue->last = job;
    queue->length++;
    if (queue->process == getpid() || start_thread(queue))
        pthread_cond_signal(&queue->has_grown);
    else
        run_first(queue);
    pthread_mutex_unlock(&queue->lock);
}

bool queue_is_idle(const Queue *queue) {
    return !queue->length;
}

void queue_await(Queue *queue) {
    pthread_mutex_lock(&queue->lock);
    while (queue->length)
        pthread_cond_wait(&queue->has_shrunk, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
}
