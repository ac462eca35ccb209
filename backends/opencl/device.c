// An open device: one context, and one in-order queue for its commands. A Memory is a cl_mem, an
// Event a cl_event, and a Code a Batch. Only releases go unchecked, since nothing could be done
// about their failure.
#include "backends/opencl/device.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cache/cache.h"
#include "backends/opencl/emit.h"
#include "backends/opencl/program.h"
#include "support/recycler.h"

typedef struct {
    Device device;
    const OpenClApi *api;
    OpenClDevice found;
    cl_context context;
    cl_command_queue queue;
    cl_command_queue first_launches; // which may compile, and so must not hold up the others
    pthread_mutex_t launching;       // a kernel holds its arguments until it is enqueued
    Recycler *recycler;
    KernelCache *cache;
} OpenCl;

typedef struct {
    cl_kernel handle;
    char name[64];
    int group_size;
} Entry;

static OpenCl *opencl_of(Device *device) {
    return (OpenCl *)device;
}

static bool is_pocl(const OpenCl *cl) {
    return strcasestr(cl->found.version, "pocl") != NULL;
}

// Commands

// Drivers allocate a buffer at its first use, so any command can run out of memory. This makes
// room, if it can, for another try.
static bool made_room(const OpenCl *cl, cl_int status) {
    return (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY) &&
           recycler_drain(cl->recycler);
}

// Whoever asks for an event may go on to other work, so the device is set going.
static Error *enqueued(const OpenCl *cl, Error *error, cl_event event, Event **done) {
    if (error || !done)
        return error;
    error = CL_CALL(cl->api, Flush, cl->queue);
    if (error)
        cl->api->ReleaseEvent(event);
    *done = error ? NULL : (Event *)event;
    return error;
}

// Returns from the function that uses it.
#define RETURN_ENQUEUED(cl, done, function, ...)                                        \
    do {                                                                                \
        cl_event event = NULL;                                                          \
        cl_int status;                                                                  \
        do                                                                              \
            status = (cl)->api->function(__VA_ARGS__, 0, NULL, (done) ? &event : NULL); \
        while (made_room(cl, status));                                                  \
        return enqueued(cl, opencl_status(status, #function), event, done);             \
    } while (0)

static Error *opencl_write(Device *device, Memory *to, const void *from, int64_t bytes,
                           Event **done) {
    const OpenCl *cl = opencl_of(device);
    RETURN_ENQUEUED(cl, done, EnqueueWriteBuffer, cl->queue, (cl_mem)to, CL_FALSE, 0, (size_t)bytes,
                    from);
}

static Error *opencl_read(Device *device, void *to, Memory *from, int64_t bytes, Event **done) {
    const OpenCl *cl = opencl_of(device);
    RETURN_ENQUEUED(cl, done, EnqueueReadBuffer, cl->queue, (cl_mem)from, CL_FALSE, 0,
                    (size_t)bytes, to);
}

static Error *opencl_copy(Device *device, Memory *to, Memory *from, int64_t bytes, Event **done) {
    const OpenCl *cl = opencl_of(device);
    RETURN_ENQUEUED(cl, done, EnqueueCopyBuffer, cl->queue, (cl_mem)from, (cl_mem)to, 0, 0,
                    (size_t)bytes);
}

static Error *set_arguments(const OpenClApi *api, cl_kernel kernel, int64_t groups,
                            Operands operands) {
    cl_uint index = 0;
    for (int i = 0; i < operands.buffer_count; i++)
        TRY(CL_CALL(api, SetKernelArg, kernel, index++, sizeof(cl_mem), &operands.buffers[i]));
    for (int i = 0; i < operands.argument_count; i++)
        TRY(CL_CALL(api, SetKernelArg, kernel, index++, sizeof(cl_long), &operands.arguments[i]));
    return CL_CALL(api, SetKernelArg, kernel, index, sizeof(cl_long), &groups);
}

// The groups are folded into rows. GPUs may count a row's work-items in 32 bits, and PoCL compiles
// a kernel a second time for rows that need more than 16.
static Error *enqueue_kernel(const OpenCl *cl, cl_command_queue queue, const Entry *entry,
                             int64_t groups, Operands operands, Event **done) {
    TRY(set_arguments(cl->api, entry->handle, groups, operands));
    int64_t row_items = cl->device.info.kind == DEVICE_CPU ? 1 << 15 : 1 << 30;
    int64_t count = max_i64(groups, 1), rows = ceil_div(count, row_items / entry->group_size);
    size_t global[] = {(size_t)(ceil_div(count, rows) * entry->group_size), (size_t)rows};
    size_t local[] = {(size_t)entry->group_size, 1};
    RETURN_ENQUEUED(cl, done, EnqueueNDRangeKernel, queue, entry->handle, 2, NULL, global, local);
}

static Error *opencl_launch(Device *device, const Code *code, int kernel, int64_t groups,
                            Operands operands, Event **done) {
    OpenCl *cl = opencl_of(device);
    const Entry *entry = batch_entry((const Batch *)code, kernel);
    pthread_mutex_lock(&cl->launching);
    Error *error = enqueue_kernel(cl, cl->queue, entry, groups, operands, done);
    pthread_mutex_unlock(&cl->launching);
    return error_context(error, "kernel %s", entry->name);
}

static Error *opencl_wait(Device *device, Event *event) {
    const OpenCl *cl = opencl_of(device);
    if (!event)
        return CL_CALL(cl->api, Finish, cl->queue);
    Error *error = CL_CALL(cl->api, WaitForEvents, 1, &(cl_event){(cl_event)event});
    cl->api->ReleaseEvent((cl_event)event);
    return error;
}

// Code

static Driver driver_of(Device *device) {
    const OpenCl *cl = opencl_of(device);
    return (Driver){cl->api, &cl->found, cl->context};
}

static Error *build_unit(Device *device, const Kernel *const *kernels, int count, void **unit) {
    Text source = {0};
    cl_program program = NULL;
    Error *error = opencl_emit(&source, &device->info.target, kernels, count);
    error = error ? error : program_from_source(driver_of(device), source.chars, &program);
    text_free(&source);
    *unit = program;
    return error;
}

static Error *save_unit(Device *device, void *unit, Text *binary) {
    return program_append_binary(driver_of(device), unit, binary);
}

static Error *load_unit(Device *device, const Text *binary, void **unit) {
    cl_program program;
    TRY(program_from_binary(driver_of(device), binary, &program));
    *unit = program;
    return NULL;
}

static void free_unit(Device *device, void *unit) {
    opencl_of(device)->api->ReleaseProgram(unit);
}

static Error *prepare_entry(const OpenCl *cl, cl_program program, int index, const Kernel *kernel,
                            Entry *entry) {
    cl_int status;
    char symbol[32];
    (void)snprintf(symbol, sizeof symbol, OPENCL_KERNEL_NAME, index);
    entry->handle = cl->api->CreateKernel(program, symbol, &status);
    TRY(opencl_status(status, "CreateKernel"));

    size_t limit;
    TRY(CL_CALL(cl->api, GetKernelWorkGroupInfo, entry->handle, cl->found.id,
                CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, NULL));
    if (limit < (size_t)kernel->group_size)
        return error_new(ERROR_UNSUPPORTED,
                         "it has groups of %d work-items, and the device allows it only %zu",
                         kernel->group_size, limit);

    // PoCL leaves half of the compiling to the first launch, so it gets one with no groups. No
    // other driver does: Intel's may read a buffer before it sees that a group has nothing to do.
    if (!is_pocl(cl))
        return NULL;
    Arena *arena = arena_new();
    Operands nothing = {ARENA_ARRAY(arena, Memory *, kernel->buffers.count), kernel->buffers.count,
                        ARENA_ARRAY(arena, int64_t, kernel->argument_count),
                        kernel->argument_count};
    Error *error = enqueue_kernel(cl, cl->first_launches, entry, 0, nothing, NULL);
    arena_free(arena);
    return error ? error : CL_CALL(cl->api, Finish, cl->first_launches);
}

static void free_entry(Device *device, void *handle) {
    Entry *entry = handle;
    if (entry->handle)
        opencl_of(device)->api->ReleaseKernel(entry->handle);
    free(entry);
}

static Error *new_entry(Device *device, void *unit, int index, const Kernel *kernel,
                        void **result) {
    Entry *entry = must_allocate(sizeof *entry);
    (void)snprintf(entry->name, sizeof entry->name, "%s", kernel->name);
    entry->group_size = kernel->group_size;
    Error *error = prepare_entry(opencl_of(device), unit, index, kernel, entry);
    if (error)
        free_entry(device, entry);
    else
        *result = entry;
    return error_context(error, "kernel %s", kernel->name);
}

static KernelCache *open_cache(OpenCl *cl, const CacheOptions *options) {
    const DeviceInfo *info = &cl->device.info;
    Compiler compiler = {
        .build = build_unit,
        .save = save_unit,
        .load = load_unit,
        .new_entry = new_entry,
        .free_entry = free_entry,
        .free_unit = free_unit,
        // Asked for a binary, PoCL compiles every kernel again, for groups of any size.
        .saves_slowly = is_pocl(cl),
    };
    Text identity = {0};
    text_printf(&identity, "%s\n%s\n%s\n%d lanes, %" PRId64 " local bytes, f64 %d",
                info->description, cl->found.version, cl->found.build_options,
                info->target.max_lanes, info->target.local_bytes, info->target.has_f64);
    KernelCache *cache = cache_new(&cl->device, &compiler, identity.chars, options);
    text_free(&identity);
    return cache;
}

static Error *opencl_compile(Device *device, const Kernel *const *kernels, int count, Code **code,
                             int *built) {
    Batch *batch;
    TRY(batch_new(opencl_of(device)->cache, kernels, count, &batch, built));
    *code = (Code *)batch;
    return NULL;
}

static void opencl_free_code(Device *device, Code *code) {
    (void)device;
    batch_free((Batch *)code);
}

// Memory

static Error *create_buffer(void *context, int64_t bytes, void **block) {
    const OpenCl *cl = context;
    cl_int status;
    *block = cl->api->CreateBuffer(cl->context, CL_MEM_READ_WRITE, (size_t)bytes, NULL, &status);
    return opencl_status(status, "CreateBuffer");
}

static void release_buffer(void *context, void *block, int64_t bytes) {
    (void)bytes;
    const OpenCl *cl = context;
    cl->api->ReleaseMemObject(block);
}

static Error *opencl_allocate(Device *device, int64_t bytes, Memory **memory) {
    void *block;
    TRY(recycler_take(opencl_of(device)->recycler, bytes, &block));
    *memory = block;
    return NULL;
}

// The queue keeps its order, so a buffer's next user comes after its last.
static void opencl_free(Device *device, Memory *memory, int64_t bytes) {
    recycler_give(opencl_of(device)->recycler, memory, bytes);
}

// The device

static void opencl_close(Device *device) {
    OpenCl *cl = opencl_of(device);
    if (cl->queue) {
        error_free(opencl_wait(device, NULL));
        cl->api->ReleaseCommandQueue(cl->queue);
    }
    if (cl->first_launches)
        cl->api->ReleaseCommandQueue(cl->first_launches);
    cache_free(cl->cache);
    recycler_free(cl->recycler);
    if (cl->context)
        cl->api->ReleaseContext(cl->context);
    pthread_mutex_destroy(&cl->launching);
    free(cl);
}

static const DeviceOps OPS = {
    .compile = opencl_compile,
    .free_code = opencl_free_code,
    .allocate = opencl_allocate,
    .free = opencl_free,
    .write = opencl_write,
    .read = opencl_read,
    .copy = opencl_copy,
    .launch = opencl_launch,
    .wait = opencl_wait,
    .close = opencl_close,
};

static Error *create_queues(OpenCl *cl) {
    cl_int status;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)cl->found.platform, 0};
    cl->context = cl->api->CreateContext(properties, 1, &cl->found.id, NULL, NULL, &status);
    TRY(opencl_status(status, "CreateContext"));
    cl->queue = cl->api->CreateCommandQueue(cl->context, cl->found.id, 0, &status);
    TRY(opencl_status(status, "CreateCommandQueue"));
    cl->first_launches = cl->api->CreateCommandQueue(cl->context, cl->found.id, 0, &status);
    return opencl_status(status, "CreateCommandQueue");
}

Error *opencl_open(const OpenClApi *api, const OpenClDevice *found, const CacheOptions *cache,
                   Device **device) {
    const DeviceInfo *info = &found->info;
    if (*info->problem)
        return error_new(ERROR_DEVICE, "%s cannot be used: %s", info->name, info->problem);
    OpenCl *cl = must_allocate(sizeof *cl);
    *cl = (OpenCl){{&OPS, *info}, api, *found};
    pthread_mutex_init(&cl->launching, NULL);
    cl->recycler = recycler_new((BlockSource){create_buffer, release_buffer, cl,
                                              .max_block_bytes = info->max_allocation_bytes,
                                              .max_idle_bytes = info->memory_bytes / 4});
    cl->cache = open_cache(cl, cache);
    Error *error = create_queues(cl);
    if (error)
        opencl_close(&cl->device);
    else
        *device = &cl->device;
    return error_context(error, "%s", info->name);
}
