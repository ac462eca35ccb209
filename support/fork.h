// A forked child has one thread, and whatever the others were in the middle of stays so for good:
// their locks are held, and their data is half changed. These let the child keep away from that.
#ifndef YOKE_SUPPORT_FORK_H
#define YOKE_SUPPORT_FORK_H

#include <stdatomic.h>

#include "support/error.h"

// A child's is one more than its parent's.
uint32_t fork_generation(void);

// Counts the threads that are using something. It starts zeroed, and may be entered many times.
typedef struct {
    _Atomic uint64_t state;
} ForkGuard;

// Fails if a thread was inside when this process was forked.
MUST_USE bool fork_guard_enter(ForkGuard *guard);
// Passes the error through.
Error *fork_guard_leave(ForkGuard *guard, Error *error);
// `activity` is what that thread was doing.
MUST_USE Error *fork_refusal(const char *activity);

// Makes a fallible call inside the guard.
#define GUARDED(guard, activity, call) \
    (fork_guard_enter(guard) ? fork_guard_leave(guard, call) : fork_refusal(activity))

#endif
