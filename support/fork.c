#include "support/fork.h"

#include <pthread.h>

// It changes only while a process has one thread.
static uint32_t generation;

static void count_fork(void) {
    generation++;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, count_fork);
}

uint32_t fork_generation(void) {
    return generation;
}

// The low half of the state counts the threads inside, and the high half is their generation.
bool fork_guard_enter(ForkGuard *guard) {
    uint64_t state = atomic_load_explicit(&guard->state, memory_order_relaxed), entered;
    do {
        uint32_t inside = (uint32_t)state;
        if (inside && state >> 32 != generation)
            return false;
        entered = (uint64_t)generation << 32 | (inside + 1);
    } while (!atomic_compare_exchange_weak(&guard->state, &state, entered));
    return true;
}

Error *fork_guard_leave(ForkGuard *guard, Error *error) {
    guard->state--;
    return error;
}

Error *fork_refusal(const char *activity) {
    return error_new(ERROR_DEVICE,
                     "this process was forked while another thread was %s; fork while yoke is "
                     "idle, or spawn a new process",
                     activity);
}
