#include "backends/opencl/queue.h"

Error *opencl_open_queue(OpenCl *cl) {
    return driver_new_queue(cl->driver, &cl->queue);
}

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

Error *opencl_write(Device *device, Memory *to, const void *from, int64_t bytes, Event **done) {
    OpenCl *cl = opencl_of(device);
    RETURN_ENQUEUED(cl, done, EnqueueWriteBuffer, cl->queue, (cl_mem)to, CL_FALSE, 0, (size_t)bytes,
                    from);
}

Error *opencl_read(Device *device, void *to, Memory *from, int64_t bytes, Event **done) {
    OpenCl *cl = opencl_of(device);
    RETURN_ENQUEUED(cl, done, EnqueueReadBuffer, cl->queue, (cl_mem)from, CL_FALSE, 0,
                    (size_t)bytes, to);
}

Error *opencl_copy(Device *device, Memory *to, Memory *from, int64_t bytes, Event **done) {
    OpenCl *cl = opencl_of(device);
    RETURN_ENQUEUED(cl, done, EnqueueCopyBuffer, cl->queue, (cl_mem)from, (cl_mem)to, 0, 0,
                    (size_t)bytes);
}

Error *opencl_wait(Device *device, Event *event) {
    OpenCl *cl = opencl_of(device);
    if (!event)
        return DRIVER_CALL(cl->driver, Finish, cl->queue);
    Error *error = DRIVER_CALL(cl->driver, WaitForEvents, 1, &(cl_event){(cl_event)event});
    driver_release(cl->driver, OBJECT_EVENT, event);
    return error;
}
