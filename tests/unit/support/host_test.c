#include "support/host.h"

#include <sched.h>
#include <string.h>

#include "tests/unit/harness.h"

#define GROUPS "tests/unit/support/cgroups"

static void reads_the_limits_of_a_group_and_its_ancestors(void) {
    CgroupLimits limits = cgroup_limits(GROUPS "/version2", GROUPS);
    CU_ASSERT(limits.cores == 3 && limits.memory_bytes == 1 << 30);
    limits = cgroup_limits(GROUPS "/version1", GROUPS);
    CU_ASSERT(limits.cores == 1 && limits.memory_bytes == 4096000);
    limits = cgroup_limits(GROUPS "/absent", GROUPS);
    CU_ASSERT(limits.cores == INT64_MAX && limits.memory_bytes == INT64_MAX);
}

static void honours_affinity(void) {
    cpu_set_t before, one;
    CU_ASSERT_FATAL(sched_getaffinity(0, sizeof before, &before) == 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CU_ASSERT_FATAL(sched_setaffinity(0, sizeof one, &one) == 0);
    CU_ASSERT_EQUAL(host_cores(), 1);
    CU_ASSERT(sched_setaffinity(0, sizeof before, &before) == 0);
}

static void aligns_and_staggers_large_buffers(void) {
    enum { BYTES = (2 << 20) + 1, CACHE_WAY_BYTES = 64 << 10 };
    void *buffers[8];
    for (int i = 0; i < COUNT_OF(buffers); i++) {
        buffers[i] = memset(host_allocate(BYTES), 1, BYTES);
        CU_ASSERT((uintptr_t)buffers[i] % 4096 == 0);
        for (int j = 0; j < i; j++)
            CU_ASSERT(((uintptr_t)buffers[i] - (uintptr_t)buffers[j]) % CACHE_WAY_BYTES != 0);
    }
    for (int i = 0; i < COUNT_OF(buffers); i++)
        host_free(buffers[i], BYTES);
    void *small = host_allocate(1);
    CU_ASSERT((uintptr_t)small % CACHE_LINE_BYTES == 0);
    host_free(small, 1);
}

TEST_MAIN(TEST(reads_the_limits_of_a_group_and_its_ancestors), TEST(honours_affinity),
          TEST(aligns_and_staggers_large_buffers))
