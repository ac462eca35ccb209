#include "support/host.h"

#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20 };

// Word number `word`, 0 or 1, of a file's first line. 0 unless that is a positive number.
static int64_t read_number(const char *folder, const char *name, int word) {
    char path[PATH_MAX], line[64];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path)
        return 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    const char *start = fgets(line, sizeof line, file);
    (void)fclose(file);
    if (start && word == 1)
        start = strchr(start, ' ');
    return start ? max_i64(strtoll(start, NULL, 10), 0) : 0;
}

// A folder has the files of version 2 or those of version 1, so the sums take whichever is there.
static void apply_group(CgroupLimits *limits, const char *folder) {
    int64_t quota = read_number(folder, "cpu.max", 0) + read_number(folder, "cpu.cfs_quota_us", 0);
    int64_t period =
        read_number(folder, "cpu.max", 1) + read_number(folder, "cpu.cfs_period_us", 0);
    int64_t bytes =
        read_number(folder, "memory.max", 0) + read_number(folder, "memory.limit_in_bytes", 0);
    if (quota && period)
        limits->cores = min_i64(limits->cores, ceil_div(quota, period));
    if (bytes)
        limits->memory_bytes = min_i64(limits->memory_bytes, bytes);
}

// A line reads "ID:CONTROLLERS:/PATH", and the group's ancestors limit it too.
static void apply_membership(CgroupLimits *limits, const char *root, char *line) {
    (void)strsep(&line, ":");
    const char *controllers = strsep(&line, ":"), *path = strsep(&line, "\n");
    if (!path || (*controllers && !strstr(controllers, "cpu") && !strstr(controllers, "memory")))
        return;
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s/%s%s/", root, controllers, path) >= (int)sizeof folder)
        return;
    for (char *slash; (slash = strrchr(folder + strlen(root) + 1, '/'));) {
        *slash = '\0';
        apply_group(limits, folder);
    }
}

CgroupLimits cgroup_limits(const char *membership_path, const char *root) {
    CgroupLimits limits = {INT64_MAX, INT64_MAX};
    FILE *file = fopen(membership_path, "re");
    if (!file)
        return limits;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);)
        apply_membership(&limits, root, line);
    (void)fclose(file);
    return limits;
}

static CgroupLimits own_limits(void) {
    return cgroup_limits("/proc/self/cgroup", "/sys/fs/cgroup");
}

int host_cores(void) {
    cpu_set_t allowed;
    int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : sysconf(_SC_NPROCESSORS_ONLN);
    return (int)clamp_i64(cores, 1, own_limits().cores);
}

int64_t host_memory_bytes(void) {
    int64_t installed = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return min_i64(installed, own_limits().memory_bytes);
}

int64_t host_cache_bytes(void) {
    int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    return bytes > 0 ? bytes : 1 << 20;
}

int64_t host_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

struct timespec host_deadline(int64_t nanoseconds) {
    enum { SECOND = 1000 * 1000 * 1000 };
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    nanoseconds += now.tv_nsec;
    return (struct timespec){now.tv_sec + nanoseconds / SECOND, nanoseconds % SECOND};
}

// Huge pages are contiguous, so buffers that all began on one would put their equal offsets, which
// a kernel visits together, in the same sets of the second-level cache.
static size_t next_stagger(void) {
    enum { POSITIONS = 32, STEP = 5 };
    static atomic_uint turn;
    return (size_t)(atomic_fetch_add(&turn, STEP) % POSITIONS) * PAGE_BYTES;
}

void *host_allocate(int64_t bytes) {
    void *memory;
    if (bytes < HUGE_PAGE_BYTES)
        return posix_memalign(&memory, CACHE_LINE_BYTES, (size_t)bytes) == 0 ? memory : NULL;
    size_t stagger = next_stagger(), total = stagger + (size_t)bytes;
    if (posix_memalign(&memory, HUGE_PAGE_BYTES, total) != 0)
        return NULL;
    (void)madvise(memory, total, MADV_HUGEPAGE);
    return (char *)memory + stagger;
}

void host_free(void *memory, int64_t bytes) {
    free((char *)memory - (bytes < HUGE_PAGE_BYTES ? 0 : (uintptr_t)memory % HUGE_PAGE_BYTES));
}
