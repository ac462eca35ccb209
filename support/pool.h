// A pool of threads that share loops with their callers.
#ifndef YOKE_SUPPORT_POOL_H
#define YOKE_SUPPORT_POOL_H

#include "support/base.h"

typedef struct Pool Pool;

// Does the items from `begin` up to `end`. `thread` is below both the pool's thread count and the
// loop's item count, and no two calls for one loop have the same number at once, so it can pick
// scratch memory.
typedef void (*PoolWork)(void *context, int64_t begin, int64_t end, int thread);

// `threads` counts the caller. The others start when a loop first needs them.
Pool *pool_new(int threads);
void pool_free(Pool *pool);

// Returns when all `count` items are done. Any thread may call it, even from within a loop.
void pool_run(Pool *pool, int64_t count, PoolWork work, void *context);

#endif
