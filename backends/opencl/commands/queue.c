#include "backends/opencl/commands/queue.h"

#include "backends/opencl/commands/transfer.h"

bool opencl_made_room(OpenCl *cl, Error *error) {
    bool made_room = error && error->kind == ERROR_MEMORY && recycler_drain(cl->recycler);
    if (made_room)
        error_free(error);
    return made_room;
}

// Whoever asks for an event may go on to other work, so the device is set going.
Error *opencl_enqueued(OpenCl *cl, Error *error, cl_event event, Event **done) {
    if (error || !done)
        return error;
    error = DRIVER_CALL(cl->driver, Flush, cl->queue);
    if (error)
        driver_release(cl->driver, OBJECT_EVENT, event);
    *done = error ? NULL : (Event *)event;
    return error;
}

Error *opencl_copy(Device *device, Extent to, Extent from, Event **done) {
    OpenCl *cl = opencl_of(device);
    RETURN_ENQUEUED(cl, done, EnqueueCopyBuffer, cl->queue, (cl_mem)from.memory, (cl_mem)to.memory,
                    (size_t)from.offset, (size_t)to.offset, (size_t)to.bytes);
}

static Error *read_timing(Driver *driver, cl_event event, Timing *timing) {
    static const cl_profiling_info MOMENTS[] = {
        CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END};
    cl_ulong at[COUNT_OF(MOMENTS)] = {0};
    for (int i = 0; driver->device.times_commands && i < COUNT_OF(MOMENTS); i++)
        TRY(DRIVER_CALL(driver, GetEventProfilingInfo, event, MOMENTS[i], sizeof *at, &at[i],
                        NULL));
    bool is_credible = at[0] && at[0] <= at[1] && at[1] <= at[2];
    *timing =
        is_credible ? (Timing){(int64_t)(at[1] - at[0]), (int64_t)(at[2] - at[0])} : (Timing){0};
    return NULL;
}

Error *opencl_wait(Device *device, Event *event, Timing *timing) {
    OpenCl *cl = opencl_of(device);
    if (!event)
        return DRIVER_CALL(cl->driver, Finish, cl->queue);
    cl_event handle = (cl_event)event;
    Error *error = DRIVER_CALL(cl->driver, WaitForEvents, 1, &handle);
    opencl_end_transfer(cl, handle, !error);
    if (!error && timing)
        error = read_timing(cl->driver, handle, timing);
    driver_release(cl->driver, OBJECT_EVENT, handle);
    return error;
}
