// A plan: where each cluster runs and why, the steps that run them, and the memory that they use.
#ifndef YOKE_SCHEDULER_PLAN_H
#define YOKE_SCHEDULER_PLAN_H

#include "codegen/lower.h"
#include "scheduler/rules.h"

typedef struct {
    const Cluster *cluster;
    int device; // for a view or control flow, where its first output ends up
    const char *reason;
    uint32_t able, unable; // a bit for each device that was open to it, and that cannot run it
    Schedule schedule;     // on that device
    bool is_tuned;         // the schedule is from the device's profile
} Choice;

// Memory on one device for as long as it holds one value, or a succession made in place.
typedef struct Slot {
    BufferRole role;
    int device;
    int64_t bytes;
    int index;              // of the input or the result
    const Literal *literal; // of a constant
    bool swaps;             // it trades memory with another slot of its size
    // The input that it starts as a copy of, if nothing reads that afterwards. When the caller
    // donates the input, the slot takes its memory instead.
    const struct Slot *donor;
    int id, block;
} Slot;

// What becomes a buffer of the executable. Slots whose lives do not overlap share one.
typedef struct {
    const Slot *slot; // the one that gives it its role, its device and its donor
    int64_t bytes;
    bool swaps;   // as one of its slots does
    bool is_lent; // to other slots
} MemoryBlock;

// A Step of runtime/executable.h, while it still knows its cluster and its slots. A call's slots
// may be NULL, and a repeat's are those that must live throughout its loop.
typedef struct {
    StepKind kind;
    const Cluster *cluster; // on whose behalf; NULL for a copy into a result
    LIST(Slot *) slots;
    LIST(int) targets;
    bool flushes; // its device must be set going, since the host has other work next
    // For a copy or a relay:
    const Value *value;
    const char *reason; // if it is within a device
    double runs;        // that a call is expected to make
    int64_t bytes;
    bool overlaps; // see Extent
    int relay;
    // For a call, and but for `call` a drive:
    int device, kernel;
    const Call *call;
    // For a repeat:
    int64_t trips;
    int counter;
} PlanStep;

struct Plan {
    const Function *function;
    PlanOptions options;
    int cluster_count;
    Choice *choices;       // by cluster id
    ClusterList clusters;  // in the order in which they run. One that was divided is not among them
    ClusterList undivided; // as they were before any was divided
    Boundary boundary;
    LIST(PlanStep *) steps;
    LIST(Slot *) slots;
    LIST(MemoryBlock) blocks;
    const Slot **results; // NULL for an empty one
    LIST(int64_t) relays; // the bytes of each
    int counter_count;
    LIST(const Kernel *) kernels[MAX_DEVICES];
};

// The stages of compile_plan, in order. The first makes a plan that has only its clusters.
MUST_USE Error *plan_clusters(Arena *arena, const Function *function, const PlanOptions *options,
                              Plan **plan);
MUST_USE Error *place_clusters(Arena *arena, Plan *plan);
void schedule_clusters(Plan *plan);
MUST_USE Error *sequence_steps(Arena *arena, ClusterList clusters, Plan *plan);
void overlap_steps(Arena *arena, Plan *plan);
void assign_blocks(Arena *arena, Plan *plan);
void add_drivers(Arena *arena, Plan *plan);

// The reason that a loop or a case is given, unless there is more to say.
extern const char HOST_STEPS_THROUGH[];

static inline Device *slot_device(const Plan *plan, const Slot *slot) {
    return plan->options.devices[slot->device];
}

// Whether the step may change its slot number `i`.
static inline bool step_writes(const PlanStep *step, int i) {
    if (step->kind == STEP_CALL)
        return step->call->buffers.items[i] >= step->cluster->inputs.count;
    return step->kind == STEP_SWAP || (i == 0 && !step->targets.count);
}

static inline bool step_ends_loop(const Plan *plan, int i) {
    const PlanStep *step = plan->steps.items[i];
    return step->targets.count == 1 && step->targets.items[0] <= i;
}

static inline bool step_is_transfer(const PlanStep *step) {
    return step->kind == STEP_COPY && step->slots.items[0]->device != step->slots.items[1]->device;
}

// Whether placement would give any of the function's clusters to a device with grid loops.
bool plan_would_use_gpu(Arena *arena, const Function *function, const PlanOptions *options);

#endif
