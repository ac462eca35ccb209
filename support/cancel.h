// A flag by which another thread, or a signal handler, asks work to end early.
#ifndef YOKE_SUPPORT_CANCEL_H
#define YOKE_SUPPORT_CANCEL_H

#include <stdatomic.h>

#include "support/error.h"

// The flag is NULL for work that cannot be cancelled.
MUST_USE static inline Error *refuse_if_cancelled(const atomic_bool *is_cancelled) {
    if (!is_cancelled || !atomic_load_explicit(is_cancelled, memory_order_relaxed))
        return NULL;
    return error_new(ERROR_CANCELLED, "the run was cancelled");
}

#endif
