// Turns placed clusters into steps: lowers each, brings its inputs to its device, and spells out
// control flow with branches. The analysis of ownership says which uses take a value's memory over,
// and which get a copy.
#include <string.h>

#include "codegen/memo.h"
#include "passes/cluster/ownership.h"
#include "passes/rewrite/loops/trips.h"
#include "scheduler/cost/work.h"
#include "scheduler/custom_call.h"
#include "scheduler/plan.h"

// Where a value and its views are.
typedef struct {
    Slot *on[MAX_DEVICES];
    Slot origin; // what a slot for it looks like
    int depth;   // of the region that makes it
} Storage;

typedef struct {
    Arena *arena;
    Plan *plan;
    const Ownership *ownership;
    int depth;
    double runs;            // of the region in hand, for each call
    const Cluster *cluster; // the one in hand
    LoweringMemo memos[MAX_DEVICES];
    Map kernel_numbers; // by the kernel's address
    Map handed_on;      // the slots of a loop's state whose contents go on in other slots
    // By value id.
    Storage **storage;
    int *device; // where it is made
} Sequencer;

// Where a result of a while or a case is kept: where the last region that computes it does so.
static int control_device(const Sequencer *s, const Op *op, int result, const Choice *choice) {
    int device = choice->device;
    for (int r = op->opcode == OP_WHILE; r < op->region_count; r++) {
        const Value *value = op->regions[r]->results[result];
        const Value *source = value_before_reshapes(value);
        device = source->op && !value_is_stored(source) ? s->device[value->id] : device;
    }
    return device;
}

// Before any step is made.
static void find_devices(Sequencer *s, ClusterList clusters) {
    for (int i = 0; i < clusters.count; i++) {
        const Cluster *cluster = clusters.items[i];
        const Op *op = cluster->anchor;
        Choice *choice = &s->plan->choices[cluster->id];
        if (cluster->kind == CLUSTER_CONTROL) {
            for (int r = 0; r < op->region_count; r++)
                find_devices(s, cluster->regions[r]);
            for (int r = op->result_count; r-- > 0;)
                choice->device = s->device[op->results[r].id] = control_device(s, op, r, choice);
            continue;
        }
        if (cluster->kind == CLUSTER_VIEW)
            choice->device = s->device[op->operands[0]->id];
        for (int o = 0; o < cluster->outputs.count; o++)
            s->device[cluster->outputs.items[o]->id] = choice->device;
    }
}

// Slots and steps

static Slot *add_slot(Sequencer *s, Slot like, int device) {
    Slot *slot = ARENA_COPY(s->arena, Slot, &like, 1);
    slot->device = device;
    slot->id = s->plan->slots.count;
    LIST_PUSH(s->arena, &s->plan->slots, slot);
    return slot;
}

static Slot *add_temporary(Sequencer *s, int64_t bytes, int device) {
    return add_slot(s, (Slot){.bytes = bytes}, device);
}

static PlanStep *add_step(Sequencer *s, StepKind kind) {
    PlanStep *step = ARENA_NEW(s->arena, PlanStep);
    *step = (PlanStep){kind, s->cluster};
    LIST_PUSH(s->arena, &s->plan->steps, step);
    return step;
}

// Adds a slot to the latest step.
static void touch(Sequencer *s, Slot *slot) {
    LIST_PUSH(s->arena, &s->plan->steps.items[s->plan->steps.count - 1]->slots, slot);
}

static void add_copy(Sequencer *s, const Value *value, Slot *to, Slot *from, const char *reason) {
    Plan *plan = s->plan;
    PlanStep *copy = add_step(s, STEP_COPY);
    *copy = (PlanStep){STEP_COPY,
                       s->cluster,
                       .value = value,
                       .bytes = to->bytes,
                       .reason = reason,
                       .runs = s->runs,
                       .relay = plan->relays.count};
    touch(s, to);
    touch(s, from);
    if (!step_is_transfer(copy) || slot_device(plan, to)->info.is_host ||
        slot_device(plan, from)->info.is_host)
        return;
    LIST_PUSH(s->arena, &plan->relays, copy->bytes);
    *add_step(s, STEP_RELAY) = (PlanStep){STEP_RELAY, s->cluster, .value = value,
                                          .bytes = copy->bytes, .relay = copy->relay};
    touch(s, to);
}

static void add_swap(Sequencer *s, Slot *a, Slot *b) {
    add_step(s, STEP_SWAP);
    touch(s, a);
    touch(s, b);
    a->swaps = b->swaps = true;
}

// Makes the next step a target of a branch or a jump.
static void land_here(Sequencer *s, PlanStep *from) {
    LIST_PUSH(s->arena, &from->targets, s->plan->steps.count);
}

// Goes on to the next step if the slot holds 1, and else to wherever close_loop is called.
static PlanStep *add_exit(Sequencer *s, Slot *goes_on) {
    PlanStep *branch = add_step(s, STEP_BRANCH);
    touch(s, goes_on);
    LIST_PUSH(s->arena, &branch->targets, 0);
    land_here(s, branch);
    return branch;
}

static void close_loop(Sequencer *s, int start, PlanStep *exit) {
    PlanStep *jump = add_step(s, STEP_JUMP);
    LIST_PUSH(s->arena, &jump->targets, start);
    exit->targets.items[0] = s->plan->steps.count;
}

// Values

static Storage *add_storage(Sequencer *s, const Value *value, Slot origin) {
    Storage *storage = s->storage[value->id] = ARENA_NEW(s->arena, Storage);
    *storage = (Storage){.origin = origin, .depth = s->depth};
    storage->origin.bytes = type_bytes(value->type);
    return storage;
}

static Storage *define(Sequencer *s, const Value *value, Slot *slot) {
    Storage *storage = add_storage(s, value, (Slot){.device = slot->device});
    storage->on[slot->device] = slot;
    return storage;
}

static Storage *storage_of(Sequencer *s, const Value *value) {
    if (!s->storage[value->id])
        add_storage(s, value, (Slot){BUFFER_CONSTANT, .literal = value_literal(value)});
    return s->storage[value->id];
}

// A slot that holds the value: on this device if there is one. Inputs and constants are everywhere.
static Slot *nearest(Sequencer *s, const Value *value, int device) {
    Storage *storage = storage_of(s, value);
    if (!storage->on[device] && storage->origin.role != BUFFER_TEMPORARY)
        storage->on[device] = add_slot(s, storage->origin, device);
    return storage->on[storage->on[device] ? device : storage->origin.device];
}

static Slot *copy_of(Sequencer *s, const Value *value, int device, const char *reason) {
    Slot *from = nearest(s, value, device), *to = add_temporary(s, from->bytes, device);
    add_copy(s, value, to, from, reason);
    return to;
}

// A slot on the device to read the value from.
static Slot *bring(Sequencer *s, const Value *value, int device) {
    Slot *slot = nearest(s, value, device);
    if (slot->device == device)
        return slot;
    slot = copy_of(s, value, device, NULL);
    Storage *storage = storage_of(s, value);
    if (storage->depth == s->depth) // a copy made in an inner region may never have been made
        storage->on[device] = slot;
    return slot;
}

static const char *slot_copy_reason(const Slot *slot) {
    switch (slot->role) {
    case BUFFER_TEMPORARY: return NULL;
    case BUFFER_INPUT: return "it is an input, unless the caller donates it";
    case BUFFER_CONSTANT: return "it is a constant";
    case BUFFER_RESULT: return "each result needs memory of its own";
    default: UNREACHABLE(); // magnitudes get their roles after planning
    }
}

// A slot on the device that holds a value which nothing needs again, and may be overwritten. A slot
// with a donor has no memory until its copy is made, so that must not be in a branch.
static Slot *take_over(Sequencer *s, const Value *value, int device) {
    Slot *slot = nearest(s, value, device);
    if (slot->device == device && slot->role == BUFFER_TEMPORARY)
        return slot;
    Slot *copy = copy_of(s, value, device, slot_copy_reason(slot));
    copy->donor = slot->role == BUFFER_INPUT && s->depth == 0 ? slot : NULL;
    return copy;
}

// A slot on the device that holds the value and may be overwritten.
static Slot *take(Sequencer *s, Use use, int device) {
    const char *reason = ownership_copy_reason(s->ownership, use);
    if (!reason)
        return take_over(s, *use, device);
    if (storage_of(s, *use)->depth == s->depth) // later uses here need no second transfer
        bring(s, *use, device);
    return copy_of(s, *use, device, reason);
}

// Kernels and library calls

// Equal clusters on one device share their kernels.
static int add_kernel(Sequencer *s, const Kernel *kernel, int device) {
    int *number = map_get(&s->kernel_numbers, kernel);
    if (!number) {
        number = ARENA_COPY(s->arena, int, &s->plan->kernels[device].count, 1);
        map_put(s->arena, &s->kernel_numbers, kernel, number);
        LIST_PUSH(s->arena, &s->plan->kernels[device], kernel);
    }
    return *number;
}

static void add_scratch(Sequencer *s, const Cluster *cluster, const Device *device,
                        Lowered *lowered, Call *call) {
    const Routine *routine = device_routine(device, call->routine);
    int64_t scratch = routine->scratch_bytes(&device->info, call->arguments.items);
    LIST_PUSH(s->arena, &call->buffers, lowered_add_temporary(s->arena, cluster, lowered, scratch));
}

static Error *lower_for(Sequencer *s, const Cluster *cluster, int d, Lowered *lowered) {
    const Device *device = s->plan->options.devices[d];
    Target target = plan_target(&s->plan->options, d);
    const Schedule *schedule = &s->plan->choices[cluster->id].schedule;
    TRY(memo_lower_cluster(s->arena, &s->memos[d], cluster, &target, schedule, lowered));
    for (int i = 0; i < lowered->calls.count; i++)
        if (lowered->calls.items[i].routine)
            add_scratch(s, cluster, device, lowered, &lowered->calls.items[i]);
    return NULL;
}

static void add_calls(Sequencer *s, const Lowered *lowered, int first, int end,
                      Slot *const *slots) {
    int d = s->plan->choices[s->cluster->id].device;
    for (const Call *call = lowered->calls.items + first; call < lowered->calls.items + end;
         call++) {
        PlanStep *step = add_step(s, STEP_CALL);
        *step =
            (PlanStep){STEP_CALL, s->cluster, .device = d,
                       .kernel = call->kernel ? add_kernel(s, call->kernel, d) : 0, .call = call};
        for (int i = 0; i < call->buffers.count; i++)
            touch(s, call->buffers.items[i] == NO_BUFFER ? NULL : slots[call->buffers.items[i]]);
    }
}

static Error *sequence_calls(Sequencer *s, const Cluster *cluster) {
    int d = s->plan->choices[cluster->id].device;
    Lowered lowered;
    TRY(cluster->kind == CLUSTER_LIBRARY
            ? lower_custom_call(s->arena, cluster, &s->plan->options, d, &lowered)
            : lower_for(s, cluster, d, &lowered));
    LIST(Slot *) slots = {0};
    for (int i = 0; i < cluster->inputs.count; i++)
        LIST_PUSH(s->arena, &slots, bring(s, cluster->inputs.items[i], d));
    for (int i = 0; i < cluster->outputs.count; i++) {
        const Value *output = cluster->outputs.items[i];
        Slot *slot = i < cluster->destinations.count
                         ? take(s, &cluster->destinations.items[i], d)
                         : add_temporary(s, type_bytes(output->type), d);
        define(s, output, slot);
        LIST_PUSH(s->arena, &slots, slot);
    }
    for (int i = 0; i < lowered.temporaries.count; i++)
        LIST_PUSH(s->arena, &slots, add_temporary(s, lowered.temporaries.items[i], d));
    add_calls(s, &lowered, 0, lowered.repeat.first, slots.items);
    if (lowered.repeat.end) {
        int start = s->plan->steps.count;
        PlanStep *exit = add_exit(s, slots.items[lowered.repeat.status]);
        add_calls(s, &lowered, lowered.repeat.first, lowered.repeat.end, slots.items);
        close_loop(s, start, exit);
    }
    add_calls(s, &lowered, lowered.repeat.end, lowered.calls.count, slots.items);
    return NULL;
}

// Control flow

static Error *sequence_all(Sequencer *s, ClusterList clusters);

static void bring_known(Sequencer *s, ValueList values, int device) {
    for (int i = 0; i < values.count; i++)
        if (s->storage[values.items[i]->id])
            bring(s, values.items[i], device);
}

// Transfers what the regions read from outside, so that a loop does not do it on every trip.
static void bring_captures(Sequencer *s, const Cluster *control) {
    for (int r = 0; r < control->anchor->region_count; r++) {
        for (int c = 0; c < control->regions[r].count; c++) {
            const Cluster *inner = control->regions[r].items[c];
            if (inner->kind == CLUSTER_CONTROL)
                bring_captures(s, inner);
            if (inner->kind < CLUSTER_VIEW) {
                bring_known(s, inner->inputs, s->plan->choices[inner->id].device);
                bring_known(s, inner->destinations, s->plan->choices[inner->id].device);
            }
        }
    }
}

// Gives each slot the contents of its source, all at once: one may be another's source.
static void swap_into(Sequencer *s, Slot *const *slots, Slot **sources, int count) {
    Map wanted = {0}; // where among the sources a slot is
    for (int i = 0; i < count; i++)
        map_put(s->arena, &wanted, sources[i], (void *)&sources[i]);
    for (int i = 0; i < count; i++) {
        Slot *from = sources[i], **displaced = (Slot **)map_get(&wanted, slots[i]);
        if (from == slots[i])
            continue;
        add_swap(s, slots[i], from);
        map_put(s->arena, &wanted, from, (void *)displaced);
        if (displaced) {
            *displaced = from;
            map_put(s->arena, &s->handed_on, slots[i], s);
        }
    }
}

// Runs a region, and moves its results into the slots.
static Error *sequence_into(Sequencer *s, const Cluster *control, int r, Slot *const *slots) {
    const Region *region = control->anchor->regions[r];
    double outer_runs = s->runs;
    s->runs *= work_region_runs(control->anchor, r);
    TRY(sequence_all(s, control->regions[r]));
    s->cluster = control;
    Slot **sources = ARENA_ARRAY(s->arena, Slot *, region->result_count);
    Map settled = {0};
    for (int i = 0; i < region->result_count; i++)
        if (storage_of(s, region->results[i])->on[slots[i]->device] == slots[i])
            map_put(s->arena, &settled, sources[i] = slots[i], s);
    for (int i = 0; i < region->result_count; i++) {
        const Value *result = region->results[i];
        int d = slots[i]->device;
        if (!sources[i])
            sources[i] = map_get(&settled, storage_of(s, result)->on[d])
                             ? copy_of(s, result, d, "the old value is a result too")
                             : take(s, &region->results[i], d);
    }
    swap_into(s, slots, sources, region->result_count);
    s->runs = outer_runs;
    return NULL;
}

static void define_parameters(Sequencer *s, const Region *region, Slot *const *state) {
    for (int i = 0; i < region->parameter_count; i++)
        define(s, region->parameters[i], state[i]);
}

static Error *sequence_body(Sequencer *s, const Cluster *loop, Slot *const *state) {
    s->depth++;
    define_parameters(s, loop->anchor->regions[1], state);
    TRY(sequence_into(s, loop, 1, state));
    s->depth--;
    return NULL;
}

static Error *sequence_open_loop(Sequencer *s, const Cluster *loop, Slot *const *state) {
    const Region *condition = loop->anchor->regions[0];
    int start = s->plan->steps.count;
    // The condition must leave the state for the body, so it does not own it.
    define_parameters(s, condition, state);
    s->depth++;
    TRY(sequence_all(s, loop->regions[0]));
    s->depth--;
    PlanStep *exit = add_exit(s, nearest(s, condition->results[0], 0));
    TRY(sequence_body(s, loop, state));
    close_loop(s, start, exit);
    return NULL;
}

// The slots that the steps of a loop's body only read, and then swap another into the place of.
static Map find_replaced(Arena *arena, const Plan *plan, int start, const Cluster *loop) {
    Map replaced = {0};
    for (int i = plan->steps.count; i-- > start;) { // so that the first write has the last word
        PlanStep *step = plan->steps.items[i];
        for (int n = step->slots.count; n-- > 0;)
            if (step_writes(step, n))
                map_put(arena, &replaced, step->slots.items[n],
                        step->kind == STEP_SWAP && step->cluster == loop && n == 0 ? step : NULL);
    }
    return replaced;
}

// The steps from `entry` on have set up the state. The first trip can read an input or a constant
// where it is, so a copy of one is needed only to write in.
static Error *sequence_counted_loop(Sequencer *s, const Cluster *loop, Slot *const *state,
                                    int64_t trips, int entry) {
    int start = s->plan->steps.count;
    TRY(sequence_body(s, loop, state));
    PlanStep *repeat = add_step(s, STEP_REPEAT);
    repeat->trips = trips;
    repeat->counter = s->plan->counter_count++;
    LIST_PUSH(s->arena, &repeat->targets, start);
    for (int i = 0; i < loop->anchor->result_count; i++)
        if (cluster_ignores_operand(loop, i)) // no step before the loop begins its life
            touch(s, state[i]);
    Arena *scratch = arena_new();
    Map replaced = find_replaced(scratch, s->plan, start, loop);
    for (int i = entry; i < start; i++) {
        PlanStep *step = s->plan->steps.items[i];
        Slot *const *slots = step->slots.items;
        if (step->kind == STEP_COPY && slots[1]->role != BUFFER_TEMPORARY &&
            map_get(&replaced, slots[0]) && !map_get(&s->handed_on, slots[0])) {
            step->kind = STEP_BORROW;
            touch(s, slots[1]);
        }
    }
    arena_free(scratch);
    return NULL;
}

static Error *sequence_while(Sequencer *s, const Cluster *loop, Slot **state) {
    const Op *op = loop->anchor;
    int entry = s->plan->steps.count;
    for (int i = 0; i < op->result_count; i++) {
        int d = s->device[op->results[i].id];
        state[i] = cluster_ignores_operand(loop, i)
                       ? add_temporary(s, type_bytes(op->results[i].type), d)
                       : take(s, &op->operands[i], d);
    }
    int64_t trips = loop_trips(op);
    if (trips == UNKNOWN_TRIPS)
        return sequence_open_loop(s, loop, state);
    return trips ? sequence_counted_loop(s, loop, state, trips, entry) : NULL;
}

// A case's result stays in the slot of the value that its branches update or pass on. If that value
// must first be copied, the copy is made beforehand only if every branch would make it.
static Slot *slot_for_result(Sequencer *s, const Value *result) {
    int d = s->device[result->id];
    Inheritance inherited = ownership_inheritance(s->ownership, result);
    Storage *storage = inherited.value ? storage_of(s, inherited.value) : NULL;
    if (storage && storage->on[d] && storage->on[d]->role == BUFFER_TEMPORARY)
        return storage->on[d];
    if (!inherited.in_every_branch || storage->depth != s->depth)
        return add_temporary(s, type_bytes(result->type), d);
    return storage->on[d] = take_over(s, inherited.value, d);
}

static Error *sequence_case(Sequencer *s, const Cluster *cluster, Slot **results) {
    const Op *op = cluster->anchor;
    for (int i = 0; i < op->result_count; i++)
        results[i] = slot_for_result(s, &op->results[i]);
    Slot *selector = nearest(s, op->operands[0], 0);
    PlanStep *branch = add_step(s, STEP_BRANCH);
    touch(s, selector);
    PlanStep **exits = ARENA_ARRAY(s->arena, PlanStep *, op->region_count);
    s->depth++;
    for (int r = 0; r < op->region_count; r++) {
        land_here(s, branch);
        TRY(sequence_into(s, cluster, r, results));
        exits[r] = add_step(s, STEP_JUMP);
    }
    s->depth--;
    for (int r = 0; r < op->region_count; r++)
        land_here(s, exits[r]);
    return NULL;
}

static Error *sequence_control(Sequencer *s, const Cluster *cluster) {
    const Op *op = cluster->anchor;
    Slot **results = ARENA_ARRAY(s->arena, Slot *, op->result_count);
    bring_captures(s, cluster);
    TRY(op->opcode == OP_WHILE ? sequence_while(s, cluster, results)
                               : sequence_case(s, cluster, results));
    for (int i = 0; i < op->result_count; i++)
        define(s, &op->results[i], results[i]);
    return NULL;
}

static Error *sequence_all(Sequencer *s, ClusterList clusters) {
    for (int i = 0; i < clusters.count; i++) {
        const Cluster *cluster = s->cluster = clusters.items[i];
        if (cluster->kind == CLUSTER_VIEW) {
            s->storage[cluster->outputs.items[0]->id] = storage_of(s, cluster->inputs.items[0]);
        } else {
            TRY(cluster->kind == CLUSTER_CONTROL ? sequence_control(s, cluster)
                                                 : sequence_calls(s, cluster));
        }
    }
    return NULL;
}

// State that a call hands back unchanged stays on a device that reads it.
static int result_device(Sequencer *s, const Value *result) {
    const Storage *storage = storage_of(s, result);
    bool is_state = storage->origin.role == BUFFER_INPUT &&
                    s->plan->boundary.inputs[storage->origin.index] == HOME_STATE;
    for (int d = 0; is_state && d < s->plan->options.device_count; d++)
        if (storage->on[d])
            return d;
    return s->device[result->id];
}

// A result's memory leaves with the caller, so it must be the result's alone.
static void claim_results(Sequencer *s, const Region *body) {
    s->cluster = NULL;
    s->plan->results = ARENA_ARRAY(s->arena, const Slot *, body->result_count);
    for (int i = 0; i < body->result_count; i++) {
        const Value *result = body->results[i];
        int device = result_device(s, result);
        if (type_bytes(result->type) == 0)
            continue;
        Slot *slot = nearest(s, result, device);
        if (slot->role != BUFFER_TEMPORARY || slot->device != device)
            slot = take(s, &body->results[i], device);
        slot->role = BUFFER_RESULT;
        slot->index = i;
        s->plan->results[i] = slot;
    }
}

Error *sequence_steps(Arena *arena, ClusterList clusters, Plan *plan) {
    const Region *body = plan->function->body;
    int count = plan->function->value_count;
    Sequencer s = {
        .arena = arena,
        .plan = plan,
        .runs = 1,
        .ownership = ownership_of_function(arena, body, clusters),
        .storage = ARENA_ARRAY(arena, Storage *, count),
        .device = ARENA_ARRAY(arena, int, count),
    };
    find_devices(&s, clusters);
    for (int i = 0; i < body->parameter_count; i++)
        add_storage(&s, body->parameters[i], (Slot){BUFFER_INPUT, .index = i});
    TRY(sequence_all(&s, clusters));
    claim_results(&s, body);
    return NULL;
}
