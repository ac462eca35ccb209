// A device with memory of its own moves data by DMA, which needs pages that cannot be swapped out,
// and which can run beside its kernels. So a large transfer is staged in a pinned buffer and, if it
// may overlap, goes to a queue for its direction.
#include "backends/opencl/commands/transfer.h"

#include <stdlib.h>
#include <string.h>

#include "backends/opencl/commands/queue.h"

enum {
    LARGE_BYTES = 64 << 10,       // for less, neither is worth the extra calls
    MAX_STAGING_BYTES = 64 << 20, // more is left to the driver, which pins it piece by piece
    MAX_PINNED_BYTES = 256 << 20, // in use, and again idle
};

typedef struct Staging {
    cl_mem buffer;
    void *pinned;
    // While it is in use:
    struct Staging *next;
    cl_event event;
    void *to; // NULL for a write
    int64_t bytes;
} Staging;

struct Transfers {
    cl_command_queue writes, reads;
    Recycler *stagings;
    _Atomic int64_t taken_bytes;
    pthread_mutex_t lock;
    Staging *in_use;
};

// Staging buffers

static void free_staging(void *context, void *block, int64_t bytes) {
    (void)bytes;
    OpenCl *cl = context;
    Staging *staging = block;
    if (staging->pinned)
        error_free(DRIVER_CALL(cl->driver, EnqueueUnmapMemObject, cl->queue, staging->buffer,
                               staging->pinned, 0, NULL, NULL));
    driver_release(cl->driver, OBJECT_BUFFER, staging->buffer);
    free(staging);
}

static Error *pin(OpenCl *cl, Staging *staging, size_t bytes) {
    TRY_CREATE(cl->driver, staging->buffer, CreateBuffer, cl->driver->context,
               CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, NULL);
    TRY_CREATE(cl->driver, staging->pinned, EnqueueMapBuffer, cl->transfers->writes,
               staging->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL);
    return NULL;
}

static Error *new_staging(void *context, int64_t bytes, void **block) {
    Staging *staging = must_allocate(sizeof *staging);
    Error *error = pin(context, staging, (size_t)bytes);
    if (error)
        free_staging(context, staging, bytes);
    else
        *block = staging;
    return error;
}

// NULL if there is none to be had: the transfer works without.
static Staging *take_staging(Transfers *transfers, void *to, int64_t bytes) {
    void *block = NULL;
    if (transfers->taken_bytes + bytes <= MAX_PINNED_BYTES)
        error_free(recycler_take(transfers->stagings, bytes, &block));
    Staging *staging = block;
    if (staging) {
        *staging = (Staging){staging->buffer, staging->pinned, .to = to, .bytes = bytes};
        transfers->taken_bytes += bytes;
    }
    return staging;
}

static void give_staging(Transfers *transfers, Staging *staging) {
    transfers->taken_bytes -= staging->bytes;
    recycler_give(transfers->stagings, staging, staging->bytes);
}

static void note_in_use(Transfers *transfers, Staging *staging, cl_event event) {
    staging->event = event;
    pthread_mutex_lock(&transfers->lock);
    staging->next = transfers->in_use;
    transfers->in_use = staging;
    pthread_mutex_unlock(&transfers->lock);
}

void opencl_end_transfer(OpenCl *cl, cl_event event, bool has_succeeded) {
    Transfers *transfers = cl->transfers;
    if (!transfers)
        return;
    pthread_mutex_lock(&transfers->lock);
    Staging **link = &transfers->in_use;
    while (*link && (*link)->event != event)
        link = &(*link)->next;
    Staging *staging = *link;
    if (staging)
        *link = staging->next;
    pthread_mutex_unlock(&transfers->lock);
    if (!staging)
        return;
    if (staging->to && has_succeeded)
        memcpy(staging->to, staging->pinned, (size_t)staging->bytes);
    give_staging(transfers, staging);
}

// Transfers

typedef struct {
    Extent extent;
    const void *from; // for a write
    void *to;         // for a read
    cl_command_queue queue;
} Transfer;

static Error *enqueue_once(OpenCl *cl, Transfer t, cl_event after, cl_event *event) {
    cl_mem buffer = (cl_mem)t.extent.memory;
    size_t offset = (size_t)t.extent.offset, bytes = (size_t)t.extent.bytes;
    if (t.from)
        return DRIVER_CALL(cl->driver, EnqueueWriteBuffer, t.queue, buffer, CL_FALSE, offset, bytes,
                           t.from, 0, NULL, event);
    return DRIVER_CALL(cl->driver, EnqueueReadBuffer, t.queue, buffer, CL_FALSE, offset, bytes,
                       t.to, after != NULL, after ? &after : NULL, event);
}

static Error *enqueue(OpenCl *cl, Transfer t, cl_event after, cl_event *event) {
    Error *error;
    do
        error = enqueue_once(cl, t, after, event);
    while (opencl_made_room(cl, error));
    return error || !event ? error : DRIVER_CALL(cl->driver, Flush, t.queue);
}

// Later commands wait for it.
static Error *write_aside(OpenCl *cl, Transfer t, cl_event *event) {
    TRY(enqueue(cl, t, NULL, event));
    return DRIVER_CALL(cl->driver, EnqueueBarrierWithWaitList, cl->queue, 1, event, NULL);
}

// It waits for earlier commands.
static Error *read_aside(OpenCl *cl, Transfer t, cl_event *event) {
    cl_event ready = NULL;
    TRY(DRIVER_CALL(cl->driver, EnqueueMarkerWithWaitList, cl->queue, 0, NULL, &ready));
    Error *error = DRIVER_CALL(cl->driver, Flush, cl->queue);
    error = error ? error : enqueue(cl, t, ready, event);
    driver_release(cl->driver, OBJECT_EVENT, ready);
    return error;
}

static Error *start(OpenCl *cl, Transfer t, Event **done) {
    if (!done)
        return enqueue(cl, t, NULL, NULL);
    Transfers *transfers = t.extent.bytes >= LARGE_BYTES ? cl->transfers : NULL;
    Staging *staging = transfers ? take_staging(transfers, t.to, t.extent.bytes) : NULL;
    if (staging && t.from)
        t.from = memcpy(staging->pinned, t.from, (size_t)t.extent.bytes);
    else if (staging)
        t.to = staging->pinned;
    if (transfers && t.extent.overlaps)
        t.queue = t.from ? transfers->writes : transfers->reads;

    cl_event event = NULL;
    Error *error = t.queue == cl->queue ? enqueue(cl, t, NULL, &event)
                   : t.from             ? write_aside(cl, t, &event)
                                        : read_aside(cl, t, &event);
    if (staging && event)
        note_in_use(transfers, staging, event);
    else if (staging)
        give_staging(transfers, staging);
    if (error && event) // so that the command does not outlive the host's memory
        error_free(opencl_wait(&cl->device, (Event *)event, NULL));
    *done = error ? NULL : (Event *)event;
    return error;
}

Error *opencl_write(Device *device, Extent to, const void *from, Event **done) {
    OpenCl *cl = opencl_of(device);
    return start(cl, (Transfer){to, .from = from, .queue = cl->queue}, done);
}

Error *opencl_read(Device *device, void *to, Extent from, Event **done) {
    OpenCl *cl = opencl_of(device);
    return start(cl, (Transfer){from, .to = to, .queue = cl->queue}, done);
}

Error *opencl_open_transfers(OpenCl *cl) {
    if (cl->device.info.is_unified)
        return NULL;
    Transfers *transfers = cl->transfers = must_allocate(sizeof *transfers);
    pthread_mutex_init(&transfers->lock, NULL);
    transfers->stagings = recycler_new((BlockSource){new_staging, free_staging, cl,
                                                     .max_block_bytes = MAX_STAGING_BYTES,
                                                     .max_idle_bytes = MAX_PINNED_BYTES});
    TRY(driver_new_queue(cl->driver, &transfers->writes));
    return driver_new_queue(cl->driver, &transfers->reads);
}

void opencl_close_transfers(OpenCl *cl) {
    if (!cl->transfers)
        return;
    recycler_free(cl->transfers->stagings);
    pthread_mutex_destroy(&cl->transfers->lock);
    free(cl->transfers);
}
