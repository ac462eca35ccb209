// Runs a plan's steps in order. Launches are queued without waiting; the host waits only for a
// transfer, for a branch's selector, and at the end.
#include <pthread.h>
#include <stdlib.h>

#include "scheduler/plan.h"

// The handles of one run. Its temporaries go back to their devices at the end, for any plan to use.
typedef struct Frame {
    struct Frame *next;
    Memory **operands; // for the call in hand
    Memory *blocks[];
} Frame;

struct Executor {
    const Plan *plan;
    Code *code[MAX_DEVICES];
    Memory **uploads; // by block: a constant's copy on a device other than the host
    int most_operands;

    pthread_mutex_t lock;
    Frame *idle;
    Stats stats;
};

static Device *device_of(const Plan *plan, const Slot *slot) {
    return plan->options.devices[slot->device];
}

static void free_block(const Plan *plan, int b, Memory *memory) {
    Device *device = device_of(plan, plan->blocks.items[b].slot);
    if (memory)
        device->ops->free(device, memory, plan->blocks.items[b].bytes);
}

void executor_free(Executor *e) {
    if (!e)
        return;
    const Plan *plan = e->plan;
    while (e->idle) {
        Frame *frame = e->idle;
        e->idle = frame->next;
        free(frame);
    }
    for (int b = 0; b < plan->blocks.count; b++)
        free_block(plan, b, e->uploads[b]);
    for (int d = 0; d < plan->options.device_count; d++)
        if (e->code[d])
            plan->options.devices[d]->ops->free_code(plan->options.devices[d], e->code[d]);
    pthread_mutex_destroy(&e->lock);
    free((void *)e->uploads);
    free(e);
}

// These come before the kernels, since a failure here is met by a plan with others.
static Error *prepare_routines(const Plan *plan) {
    for (int i = 0; i < plan->steps.count; i++) {
        const Step *step = plan->steps.items[i];
        if (step->routine && step->routine->prepare)
            TRY(step->routine->prepare(plan->options.devices[step->device],
                                       step->call->arguments.items));
    }
    return NULL;
}

static Error *prepare(Executor *e) {
    const Plan *plan = e->plan;
    TRY(prepare_routines(plan));
    for (int d = 0; d < plan->options.device_count; d++) {
        Device *device = plan->options.devices[d];
        int built = 0;
        if (plan->kernels[d].count)
            TRY(device->ops->compile(device, plan->kernels[d].items, plan->kernels[d].count,
                                     &e->code[d], &built));
        e->stats.kernels_compiled += built;
    }
    for (int b = 0; b < plan->blocks.count; b++) {
        const Slot *slot = plan->blocks.items[b].slot;
        Device *device = device_of(plan, slot);
        if (slot->role != SLOT_CONSTANT || device->info.is_host)
            continue;
        TRY(device->ops->allocate(device, slot->bytes, &e->uploads[b]));
        TRY(device_write(device, (Extent){e->uploads[b], slot->bytes}, slot->literal->data));
    }
    for (int i = 0; i < plan->steps.count; i++)
        e->most_operands = (int)max_i64(e->most_operands, plan->steps.items[i]->slots.count);
    return NULL;
}

Error *executor_new(const Plan *plan, Executor **executor) {
    Executor *e = must_allocate(sizeof *e);
    e->plan = plan;
    e->stats.plans_prepared = 1;
    e->uploads = (Memory **)must_allocate((size_t)plan->blocks.count * sizeof *e->uploads);
    pthread_mutex_init(&e->lock, NULL);
    Error *error = prepare(e);
    if (error)
        executor_free(e);
    else
        *executor = e;
    return error;
}

static Frame *take_frame(Executor *e) {
    pthread_mutex_lock(&e->lock);
    Frame *frame = e->idle;
    if (frame)
        e->idle = frame->next;
    pthread_mutex_unlock(&e->lock);
    if (!frame) {
        int blocks = e->plan->blocks.count;
        frame =
            must_allocate(sizeof *frame + (size_t)(blocks + e->most_operands) * sizeof(Memory *));
        frame->operands = frame->blocks + blocks;
    }
    return frame;
}

static void return_frame(Executor *e, Frame *frame, const Stats *run) {
    // In reverse, so that the next run takes each block for the same purpose.
    for (int b = e->plan->blocks.count; b-- > 0;) {
        if (e->plan->blocks.items[b].slot->role == SLOT_TEMPORARY)
            free_block(e->plan, b, frame->blocks[b]);
        frame->blocks[b] = NULL;
    }
    pthread_mutex_lock(&e->lock);
    frame->next = e->idle;
    e->idle = frame;
    for (int d = 0; d < e->plan->options.device_count; d++)
        e->stats.launches[d] += run->launches[d];
    e->stats.transfer_bytes += run->transfer_bytes;
    pthread_mutex_unlock(&e->lock);
}

static Error *fill_frame(const Executor *e, Frame *frame, Tensor *const *inputs, Tensor **results) {
    const Plan *plan = e->plan;
    const Type *types = plan->function->result_types;
    for (int b = 0; b < plan->blocks.count; b++) {
        const Slot *slot = plan->blocks.items[b].slot;
        Device *device = device_of(plan, slot);
        Memory **memory = &frame->blocks[b];
        if (slot->role == SLOT_INPUT)
            TRY(tensor_on(inputs[slot->index], device, memory));
        else if (slot->role == SLOT_RESULT)
            TRY(tensor_new(device, types[slot->index], &results[slot->index], memory));
        else if (slot->role == SLOT_CONSTANT)
            *memory = e->uploads[b] ? e->uploads[b] : slot->literal->data;
        else
            TRY(device->ops->allocate(device, plan->blocks.items[b].bytes, memory));
    }
    for (int i = 0; i < plan->function->body->result_count; i++)
        if (!results[i]) // it is empty, and so has no block
            TRY(tensor_new(plan->options.devices[0], types[i], &results[i], &(Memory *){NULL}));
    return NULL;
}

static Error *run_call(const Executor *e, const Frame *frame, const Step *step) {
    for (int i = 0; i < step->slots.count; i++)
        frame->operands[i] =
            step->slots.items[i] ? frame->blocks[step->slots.items[i]->block] : NULL;
    const Call *call = step->call;
    Operands operands = {frame->operands, step->slots.count, call->arguments.items,
                         call->arguments.count};
    Device *device = e->plan->options.devices[step->device];
    if (step->routine) {
        operands.context = step->routine->context;
        return step->routine->run(device, operands, NULL);
    }
    return device->ops->launch(device, e->code[step->device], step->kernel, call->groups, operands,
                               NULL);
}

static Error *run_copy(const Plan *plan, const Frame *frame, const Slot *to, const Slot *from) {
    Device *source = device_of(plan, from), *destination = device_of(plan, to);
    Memory *out = frame->blocks[to->block], *in = frame->blocks[from->block];
    if (source == destination)
        return source->ops->copy(source, (Extent){out, to->bytes}, (Extent){in, to->bytes}, NULL);
    if (source->info.is_host)
        return device_write(destination, (Extent){out, to->bytes}, in);
    if (destination->info.is_host)
        return device_read(source, out, (Extent){in, to->bytes});
    void *staging = malloc((size_t)to->bytes);
    if (!staging)
        return error_new(ERROR_MEMORY, "out of memory for a transfer between two devices");
    Error *error = device_read(source, staging, (Extent){in, to->bytes});
    error = error ? error : device_write(destination, (Extent){out, to->bytes}, staging);
    free(staging);
    return error;
}

static Error *run_branch(const Plan *plan, const Frame *frame, const Step *step, int *next) {
    const Slot *slot = step->slots.items[0];
    uint32_t selector = 0; // an i1 fills its low byte
    TRY(device_read(device_of(plan, slot), &selector,
                    (Extent){frame->blocks[slot->block], slot->bytes}));
    *next = step->targets.items[min_i64(selector, step->targets.count - 1)];
    return NULL;
}

static Error *run_step(const Executor *e, Frame *frame, const Step *step, int *next, Stats *stats) {
    Slot *const *slots = step->slots.items;
    switch (step->kind) {
    case STEP_CALL: stats->launches[step->device]++; return run_call(e, frame, step);
    case STEP_COPY:
        stats->transfer_bytes += step_is_transfer(step) ? slots[0]->bytes : 0;
        return run_copy(e->plan, frame, slots[0], slots[1]);
    case STEP_SWAP: {
        Memory *first = frame->blocks[slots[0]->block];
        frame->blocks[slots[0]->block] = frame->blocks[slots[1]->block];
        frame->blocks[slots[1]->block] = first;
        return NULL;
    }
    case STEP_BRANCH: return run_branch(e->plan, frame, step, next);
    case STEP_JUMP: *next = step->targets.items[0]; return NULL;
    }
    UNREACHABLE();
}

static Error *run_steps(const Executor *e, Frame *frame, Stats *stats) {
    for (int next = 0; next < e->plan->steps.count;) {
        const Step *step = e->plan->steps.items[next++];
        Error *error = run_step(e, frame, step, &next, stats);
        if (error)
            return step->cluster ? error_context(error, "in %s", step->cluster->name) : error;
    }
    return NULL;
}

Error *executor_run(Executor *e, Tensor *const *inputs, Tensor **results) {
    const Plan *plan = e->plan;
    int result_count = plan->function->body->result_count;
    for (int i = 0; i < result_count; i++)
        results[i] = NULL;
    Stats stats = {0};
    Frame *frame = take_frame(e);
    Error *error = fill_frame(e, frame, inputs, results);
    error = error ? error : run_steps(e, frame, &stats);
    // After a failure too, so that nothing still queued outlives the caller's memory.
    for (int d = 0; d < plan->options.device_count; d++) {
        Error *late = plan->options.devices[d]->ops->wait(plan->options.devices[d], NULL, NULL);
        if (error)
            error_free(late);
        else
            error = late;
    }
    return_frame(e, frame, &stats);
    for (int i = 0; error && i < result_count; i++) {
        if (results[i])
            tensor_free(results[i]);
        results[i] = NULL;
    }
    return error;
}

Stats executor_stats(Executor *e) {
    pthread_mutex_lock(&e->lock);
    Stats stats = e->stats;
    pthread_mutex_unlock(&e->lock);
    return stats;
}
