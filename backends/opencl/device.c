// An open device: one context and one in-order queue. A Memory is a cl_mem, and an Event a
// cl_event. Only releases go unchecked, since nothing could be done about their failure.
#include "backends/opencl/device.h"

#include <pthread.h>
#include <stdlib.h>

#include "backends/batch.h"
#include "backends/opencl/emit.h"
#include "support/recycler.h"

typedef struct {
    Device device;
    const OpenClApi *api;
    OpenClDevice found;
    cl_context context;
    cl_command_queue queue;
    pthread_mutex_t launching; // a kernel holds its arguments until it is enqueued
    Recycler *recycler;
} OpenCl;

typedef struct {
    cl_kernel handle;
    const char *name;
    int group_size;
} Entry;

struct Code {
    Arena *arena;
    cl_program program;
    LIST(Entry) entries;
    const int *positions; // in `entries`, for each kernel of the batch
};

static OpenCl *opencl_of(Device *device) {
    return (OpenCl *)device;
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
#define RETURN_ENQUEUED(cl, done, function, ...)                                                \
    do {                                                                                        \
        cl_event event = NULL;                                                                  \
        cl_int status;                                                                          \
        do                                                                                      \
            status =                                                                            \
                (cl)->api->function((cl)->queue, __VA_ARGS__, 0, NULL, (done) ? &event : NULL); \
        while (made_room(cl, status));                                                          \
        return enqueued(cl, opencl_status(status, #function), event, done);                     \
    } while (0)

static Error *opencl_write(Device *device, Memory *to, const void *from, int64_t bytes,
                           Event **done) {
    RETURN_ENQUEUED(opencl_of(device), done, EnqueueWriteBuffer, (cl_mem)to, CL_FALSE, 0,
                    (size_t)bytes, from);
}

static Error *opencl_read(Device *device, void *to, Memory *from, int64_t bytes, Event **done) {
    RETURN_ENQUEUED(opencl_of(device), done, EnqueueReadBuffer, (cl_mem)from, CL_FALSE, 0,
                    (size_t)bytes, to);
}

static Error *opencl_copy(Device *device, Memory *to, Memory *from, int64_t bytes, Event **done) {
    RETURN_ENQUEUED(opencl_of(device), done, EnqueueCopyBuffer, (cl_mem)from, (cl_mem)to, 0, 0,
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
static Error *enqueue_kernel(const OpenCl *cl, const Entry *entry, int64_t groups,
                             Operands operands, Event **done) {
    TRY(set_arguments(cl->api, entry->handle, groups, operands));
    int64_t row_items = cl->device.info.kind == DEVICE_CPU ? 1 << 15 : 1 << 30;
    int64_t count = max_i64(groups, 1), rows = ceil_div(count, row_items / entry->group_size);
    size_t global[] = {(size_t)(ceil_div(count, rows) * entry->group_size), (size_t)rows};
    size_t local[] = {(size_t)entry->group_size, 1};
    RETURN_ENQUEUED(cl, done, EnqueueNDRangeKernel, entry->handle, 2, NULL, global, local);
}

static Error *opencl_launch(Device *device, const Code *code, int kernel, int64_t groups,
                            Operands operands, Event **done) {
    OpenCl *cl = opencl_of(device);
    const Entry *entry = &code->entries.items[code->positions[kernel]];
    pthread_mutex_lock(&cl->launching);
    Error *error = enqueue_kernel(cl, entry, groups, operands, done);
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

static Error *with_build_log(const OpenCl *cl, const Code *code, Error *error) {
    size_t bytes = 0;
    if (!error || cl->api->GetProgramBuildInfo(code->program, cl->found.id, CL_PROGRAM_BUILD_LOG, 0,
                                               NULL, &bytes) != CL_SUCCESS)
        return error;
    char *log = arena_allocate(code->arena, bytes + 1);
    if (cl->api->GetProgramBuildInfo(code->program, cl->found.id, CL_PROGRAM_BUILD_LOG, bytes, log,
                                     NULL) != CL_SUCCESS ||
        !*log)
        return error;
    Error *longer = error_new(error->kind, "%s; the build log says:\n%s", error->message, log);
    error_free(error);
    return longer;
}

static Error *build_program(const OpenCl *cl, Code *code, const char *source) {
    cl_int status;
    code->program = cl->api->CreateProgramWithSource(cl->context, 1, &source, NULL, &status);
    TRY(opencl_status(status, "CreateProgramWithSource"));
    Error *error = CL_CALL(cl->api, BuildProgram, code->program, 1, &cl->found.id,
                           cl->found.build_options, NULL, NULL);
    return with_build_log(cl, code, error);
}

static Error *add_entry(const OpenCl *cl, Code *code, const Kernel *kernel) {
    cl_int status;
    const char *symbol = arena_printf(code->arena, OPENCL_KERNEL_NAME, code->entries.count);
    Entry entry = {cl->api->CreateKernel(code->program, symbol, &status),
                   arena_printf(code->arena, "%s", kernel->name), kernel->group_size};
    TRY(opencl_status(status, "CreateKernel"));
    LIST_PUSH(code->arena, &code->entries, entry);

    size_t limit;
    TRY(CL_CALL(cl->api, GetKernelWorkGroupInfo, entry.handle, cl->found.id,
                CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, NULL));
    if (limit < (size_t)kernel->group_size)
        return error_new(ERROR_UNSUPPORTED,
                         "it has groups of %d work-items, and the device allows it only %zu",
                         kernel->group_size, limit);

    // Drivers leave part of the compiling to the first launch. This one has no groups.
    Operands nothing = {
        ARENA_ARRAY(code->arena, Memory *, kernel->buffers.count), kernel->buffers.count,
        ARENA_ARRAY(code->arena, int64_t, kernel->argument_count), kernel->argument_count};
    return enqueue_kernel(cl, &entry, 0, nothing, NULL);
}

static Error *compile_batch(const OpenCl *cl, Code *code, Batch batch) {
    code->positions = batch.positions;
    if (batch.distinct.count == 0)
        return NULL;
    Text source = {0};
    Error *error =
        opencl_emit(&source, &cl->device.info.target, batch.distinct.items, batch.distinct.count);
    if (!error)
        error = build_program(cl, code, source.chars);
    text_free(&source);
    TRY(error);
    for (int i = 0; i < batch.distinct.count; i++) {
        const Kernel *kernel = batch.distinct.items[i];
        TRY(error_context(add_entry(cl, code, kernel), "kernel %s", kernel->name));
    }
    return CL_CALL(cl->api, Finish, cl->queue);
}

static void opencl_free_code(Device *device, Code *code) {
    const OpenClApi *api = opencl_of(device)->api;
    for (int i = 0; i < code->entries.count; i++)
        api->ReleaseKernel(code->entries.items[i].handle);
    if (code->program)
        api->ReleaseProgram(code->program);
    arena_free(code->arena);
}

static Error *opencl_compile(Device *device, const Kernel *const *kernels, int count,
                             Code **result) {
    Arena *arena = arena_new();
    Code *code = ARENA_NEW(arena, Code);
    code->arena = arena;
    Error *error = compile_batch(opencl_of(device), code, batch_new(arena, kernels, count));
    if (error)
        opencl_free_code(device, code);
    else
        *result = code;
    return error;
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

static Error *create_queue(OpenCl *cl) {
    cl_int status;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)cl->found.platform, 0};
    cl->context = cl->api->CreateContext(properties, 1, &cl->found.id, NULL, NULL, &status);
    TRY(opencl_status(status, "CreateContext"));
    cl->queue = cl->api->CreateCommandQueue(cl->context, cl->found.id, 0, &status);
    return opencl_status(status, "CreateCommandQueue");
}

Error *opencl_open(const OpenClApi *api, const OpenClDevice *found, Device **device) {
    const DeviceInfo *info = &found->info;
    if (*info->problem)
        return error_new(ERROR_DEVICE, "%s cannot be used: %s", info->name, info->problem);
    OpenCl *cl = must_allocate(sizeof *cl);
    *cl = (OpenCl){{&OPS, *info}, api, *found};
    pthread_mutex_init(&cl->launching, NULL);
    cl->recycler = recycler_new((BlockSource){create_buffer, release_buffer, cl,
                                              .max_block_bytes = info->max_allocation_bytes,
                                              .max_idle_bytes = info->memory_bytes / 4});
    Error *error = create_queue(cl);
    if (error)
        opencl_close(&cl->device);
    else
        *device = &cl->device;
    return error_context(error, "%s", info->name);
}
