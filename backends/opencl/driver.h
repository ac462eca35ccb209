// A context on one device. Every call about it goes through here, since after some failures a
// driver may hang in any call: the device is then lost, and each later call is refused unmade.
// So is each call in a forked child, which has none of the driver's threads. Thread-safe.
#ifndef YOKE_BACKENDS_OPENCL_DRIVER_H
#define YOKE_BACKENDS_OPENCL_DRIVER_H

#include <pthread.h>
#include <stdatomic.h>

#include "backends/opencl/discover.h"

typedef enum {
    OBJECT_CONTEXT,
    OBJECT_QUEUE,
    OBJECT_PROGRAM,
    OBJECT_KERNEL,
    OBJECT_BUFFER,
    OBJECT_EVENT,
} ObjectKind;

typedef struct {
    ObjectKind kind;
    void *handle;
} DriverObject;

typedef LIST(DriverObject) DriverObjectList;

typedef struct {
    const OpenClApi *api;
    OpenClDevice device;
    cl_context context;

    atomic_bool is_lost;
    pthread_mutex_t lock; // for the rest
    Arena *arena;
    const char *cause; // of the loss
    bool hangs;
    DriverObjectList queues, unreleased;
} Driver;

Driver *driver_new(const OpenClApi *api, const OpenClDevice *device);
// Releases the queues and the context.
void driver_free(Driver *driver);

MUST_USE Error *driver_new_context(Driver *driver);
// An in-order queue, which lasts as long as the driver.
MUST_USE Error *driver_new_queue(Driver *driver, cl_command_queue *queue);
// Passes over NULL.
void driver_release(Driver *driver, ObjectKind kind, void *handle);

bool driver_is_usable(const Driver *driver);
// NULL if it is usable, and else why not.
MUST_USE Error *driver_refusal(Driver *driver);
// Turns the status of a call into an error. If that loses the device, then by the time it returns
// no queued command will touch the host's memory any more.
MUST_USE Error *driver_status(Driver *driver, cl_int status, const char *function);

// Calls a function of the table that returns a status.
#define DRIVER_CALL(driver, function, ...)                                             \
    (driver_is_usable(driver)                                                          \
         ? driver_status(driver, (driver)->api->function(__VA_ARGS__), "cl" #function) \
         : driver_refusal(driver))

// Calls one that returns an object or an address, and gives its status through a last parameter.
// It returns from the function that uses it if that fails.
#define TRY_CREATE(driver, result, function, ...)                         \
    do {                                                                  \
        cl_int create_status_;                                            \
        TRY(driver_refusal(driver));                                      \
        (result) = (driver)->api->function(__VA_ARGS__, &create_status_); \
        TRY(driver_status(driver, create_status_, "cl" #function));       \
    } while (0)

#endif
