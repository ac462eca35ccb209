// The machine that the process runs on: how much of it may be used, and memory for tensors.
#ifndef YOKE_SUPPORT_HOST_H
#define YOKE_SUPPORT_HOST_H

#include <time.h>

#include "support/base.h"

enum { CACHE_LINE_BYTES = 64 };

// These two honour the limits of the process's control groups, and the first its CPU affinity.
int host_cores(void);
int64_t host_memory_bytes(void);
// Of one core's level-2 cache, or a usual size if the system does not say.
int64_t host_cache_bytes(void);

// A clock that never goes back.
int64_t host_nanoseconds(void);
// So far from now, as pthread_cond_timedwait takes it.
struct timespec host_deadline(int64_t nanoseconds);

// The same limits, for a process with this /proc/self/cgroup and with control groups mounted at
// `root`. INT64_MAX where there is none.
typedef struct {
    int64_t cores, memory_bytes;
} CgroupLimits;

CgroupLimits cgroup_limits(const char *membership_path, const char *root);

// Uninitialised, or NULL when memory is short. Aligned to a cache line and, from a few megabytes
// on, to 4096 bytes, so that a GPU which shares the host's memory can use it in place.
MUST_USE void *host_allocate(int64_t bytes);
void host_free(void *memory, int64_t bytes);

#endif
