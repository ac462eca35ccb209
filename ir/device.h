// The device interface: all that the scheduler knows of a backend.
//
// Every function may be called from several threads at once. A device runs the commands it is given
// (write, read, copy, launch) in the order given. A command may return before it has run; if `done`
// is not NULL it receives an event for that moment, which is NULL if the moment has passed. Host
// memory that a command names must be left alone until then.
#ifndef YOKE_IR_DEVICE_H
#define YOKE_IR_DEVICE_H

#include "ir/kernel/kernel.h"
#include "ir/target.h"

typedef struct Device Device;
typedef struct Memory Memory; // on a host device, simply the address
typedef struct Code Code;     // a compiled batch of kernels
typedef struct Event Event;

typedef enum { DEVICE_CPU, DEVICE_GPU, DEVICE_ACCELERATOR } DeviceKind;

typedef struct {
    char name[32];         // as --device spells it: "cpu", "opencl:0"
    char description[256]; // the maker's name for it, and its driver
    char problem[256];     // why it cannot be used; empty if it can
    DeviceKind kind;
    bool is_host; // works in the host's memory, and finishes each command before it returns
    int64_t memory_bytes, max_allocation_bytes;
    Target target;
} DeviceInfo;

typedef struct {
    Memory *const *buffers;
    int buffer_count;
    const int64_t *arguments;
    int argument_count;
} Operands;

// A library call: work that a backend does better by hand than by a generated kernel. ir/library.h
// has the names and what they mean. The last buffer is scratch, and NULL if none is needed.
typedef struct {
    const char *name;
    int64_t (*scratch_bytes)(const DeviceInfo *device, const int64_t *arguments);
    Error *(*run)(Device *device, Operands operands, Event **done);
} Routine;

typedef struct {
    // When it returns, the kernels are ready to run: the driver has no work left over for the first
    // launch that could have been done now. `code` keeps no pointer to them. Repeats and
    // kernels seen before cost little: `built` is how many different ones no cache served.
    Error *(*compile)(Device *device, const Kernel *const *kernels, int count, Code **code,
                      int *built);
    void (*free_code)(Device *device, Code *code);

    // `bytes` is positive. Freed memory is recycled, so both are cheap in a steady state. Memory
    // may be freed while commands that use it are still queued.
    Error *(*allocate)(Device *device, int64_t bytes, Memory **memory);
    void (*free)(Device *device, Memory *memory, int64_t bytes);

    Error *(*write)(Device *device, Memory *to, const void *from, int64_t bytes, Event **done);
    Error *(*read)(Device *device, void *to, Memory *from, int64_t bytes, Event **done);
    Error *(*copy)(Device *device, Memory *to, Memory *from, int64_t bytes, Event **done);
    // Runs `groups` groups, at least one, of the batch's kernel number `kernel`.
    Error *(*launch)(Device *device, const Code *code, int kernel, int64_t groups,
                     Operands operands, Event **done);

    // Waits for an event and frees it. NULL waits for every command given so far.
    Error *(*wait)(Device *device, Event *event);
    void (*close)(Device *device);
} DeviceOps;

struct Device {
    const DeviceOps *ops;
    DeviceInfo info;
    const Routine *routines; // ends with a NULL name; may itself be NULL
};

// Where compiled kernels are kept between processes. Either folder may be NULL.
typedef struct {
    const char *folder;
    int64_t max_bytes;
    const char *trusted_folder; // only read
} CacheOptions;

typedef struct {
    int threads; // 0 for as many as the process may use
    bool forces_loops;
    LoopShape loops; // for devices that can run either
    CacheOptions cache;
} DeviceOptions;

typedef LIST(DeviceInfo) DeviceInfoList;

typedef struct {
    const char *name; // "cpu", "opencl"
    // Appends the backend's devices. If it has none, the error says what is missing.
    Error *(*list)(Arena *arena, const DeviceOptions *options, DeviceInfoList *devices);
    // `index` counts within this backend's list.
    Error *(*open)(int index, const DeviceOptions *options, Device **device);
} Backend;

#endif
