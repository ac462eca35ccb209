#include "backends/opencl/memory.h"

static Error *create_buffer(void *context, int64_t bytes, void **block) {
    Driver *driver = context;
    TRY_CREATE(driver, *block, CreateBuffer, driver->context, CL_MEM_READ_WRITE, (size_t)bytes,
               NULL);
    return NULL;
}

static void release_buffer(void *context, void *block, int64_t bytes) {
    (void)bytes;
    driver_release(context, OBJECT_BUFFER, block);
}

void opencl_open_memory(OpenCl *cl) {
    const DeviceInfo *info = &cl->device.info;
    cl->recycler = recycler_new((BlockSource){create_buffer, release_buffer, cl->driver,
                                              .max_block_bytes = info->max_allocation_bytes,
                                              .max_idle_bytes = info->memory_bytes / 4});
}

void opencl_close_memory(OpenCl *cl) {
    recycler_free(cl->recycler);
}

Error *opencl_allocate(Device *device, int64_t bytes, Memory **memory) {
    void *block;
    TRY(recycler_take(opencl_of(device)->recycler, bytes, &block));
    *memory = block;
    return NULL;
}

// The queue keeps its order, so a buffer's next user comes after its last.
void opencl_free(Device *device, Memory *memory, int64_t bytes) {
    recycler_give(opencl_of(device)->recycler, memory, bytes);
}
