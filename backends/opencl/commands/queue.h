// A device's in-order queue: copies, waits, and how any command joins it.
#ifndef YOKE_BACKENDS_OPENCL_COMMANDS_QUEUE_H
#define YOKE_BACKENDS_OPENCL_COMMANDS_QUEUE_H

#include "backends/opencl/state.h"

MUST_USE Error *opencl_copy(Device *device, Extent to, Extent from, Event **done);
MUST_USE Error *opencl_wait(Device *device, Event *event, Timing *timing);

// Drivers allocate a buffer at its first use, so any command can run out of memory. This frees such
// an error if it can make room for another try.
bool opencl_made_room(OpenCl *cl, Error *error);
// Hands over a command's event, if `done` asks for it.
MUST_USE Error *opencl_enqueued(OpenCl *cl, Error *error, cl_event event, Event **done);

// Returns from the function that uses it.
#define RETURN_ENQUEUED(cl, done, function, ...)                                                   \
    do {                                                                                           \
        cl_event event = NULL;                                                                     \
        Error *error;                                                                              \
        do                                                                                         \
            error =                                                                                \
                DRIVER_CALL((cl)->driver, function, __VA_ARGS__, 0, NULL, (done) ? &event : NULL); \
        while (opencl_made_room(cl, error));                                                       \
        return opencl_enqueued(cl, error, event, done);                                            \
    } while (0)

#endif
