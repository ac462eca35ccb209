// Running out of memory at each allocation of a tensor in turn. faults_test.c does the same for the
// buffers of an OpenCL driver.
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "tests/unit/backends/rig.h"
#include "tests/unit/contexts.h"
#include "tests/unit/folders.h"
#include "tests/unit/programs.h"
#include "tests/unit/scheduler/queued_device.h"

// This thread's allocations fail once so many have been granted; or never, if it is negative.
static _Thread_local long granted = -1;
static long refused;

// It stands in for the C library's, for yoke alone, which uses it for nothing but tensors.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int posix_memalign(void **memory, size_t alignment, size_t bytes) {
    if (granted == 0) {
        refused++;
        return ENOMEM;
    }
    granted -= granted > 0;
    return (*memory = memalign(alignment, bytes)) ? 0 : ENOMEM;
}

static Error *copy_and_run(Rig *rig) {
    yoke_tensor *copy;
    TRY(yoke_tensor_copy(rig->inputs[0], &copy));
    Error *error = rig_run(rig);
    yoke_tensor_free(copy);
    return error;
}

// Gives whether any allocation failed. A context keeps what it frees, so each try has a new one.
static bool survives(Rig rig, long count) {
    refused = 0;
    granted = count;
    Error *error = rig_start(&rig);
    error = error ? error : copy_and_run(&rig);
    granted = -1;
    CHECK(!error == !refused, "%s after %ld allocations", yoke_error_message(error), count);
    if (error) {
        CU_ASSERT_EQUAL(yoke_error_status(error), YOKE_OUT_OF_MEMORY);
        ASSERT_ERROR(error, "out of memory");
    }
    ASSERT_OK(rig_start(&rig));
    ASSERT_OK(copy_and_run(&rig));
    rig_close(&rig);
    return refused;
}

static void fail_each_allocation(const char *options, int queued_devices, long at_least) {
    const char *cache = folder_new();
    Example example = example_of(test_program_text("assorted", ""));
    const char *all = arena_printf(test_arena(), "%s cache=on cache-dir=%s", options, cache);
    long count = 0;
    for (QueuedDevice *devices[2];; count++) {
        yoke_context *context = queued_devices ? queued_context(all, false, queued_devices, devices)
                                               : test_context(all);
        if (!survives((Rig){options, .example = &example, .context = context}, count))
            break;
    }
    CHECK(count >= at_least, "%s makes only %ld allocations", options, count);
    folder_remove(cache);
}

static void on_the_cpu(void) {
    fail_each_allocation("device=cpu", 0, 8);
}

static void on_the_oracle(void) {
    fail_each_allocation("device=reference", 0, 6);
}

static void on_opencl(void) {
    fail_each_allocation("device=opencl", 0, 4);
}

// What passes between two such devices stops in the host's memory.
static void between_two_devices(void) {
    fail_each_allocation("pin=*=queued:0,update=queued:1", 2, 8);
}

TEST_MAIN(TEST(on_the_cpu), TEST(on_the_oracle), TEST(on_opencl), TEST(between_two_devices))
