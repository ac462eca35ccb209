// A plan: where each cluster runs and why, the steps that run them, and the memory that they use.
#ifndef YOKE_SCHEDULER_PLAN_H
#define YOKE_SCHEDULER_PLAN_H

#include "passes/lower/lower.h"
#include "scheduler/schedule.h"

typedef struct {
    const Cluster *cluster;
    int device; // for a view or control flow, where its first output ends up
    const char *reason;
} Choice;

typedef enum { SLOT_TEMPORARY, SLOT_INPUT, SLOT_CONSTANT, SLOT_RESULT } SlotRole;

// Memory on one device for as long as it holds one value, or a succession made in place.
typedef struct {
    SlotRole role;
    int device;
    int64_t bytes;
    int index;              // of the input or the result
    const Literal *literal; // of a constant
    bool swaps;             // it trades memory with another slot of its size
    int first, last;        // steps
    int block;
} Slot;

// What the executor holds a handle for. Temporaries whose lives do not overlap share one.
typedef struct {
    const Slot *slot; // the first to use it, which gives its role and its device
    int64_t bytes;
} MemoryBlock;

typedef enum {
    STEP_CALL,   // a kernel or a library call on `slots`, some of which may be NULL
    STEP_COPY,   // slots[0] from slots[1], on one device or between two
    STEP_SWAP,   // slots[0] and slots[1] trade memory
    STEP_BRANCH, // to the target that the integer in slots[0] picks; the last, if it is out of
                 // range
    STEP_JUMP,   // to targets[0]
} StepKind;

typedef struct {
    StepKind kind;
    const Cluster *cluster; // on whose behalf; NULL for a copy into a result
    LIST(Slot *) slots;
    LIST(int) targets;
    const Value *value; // that is copied
    // For a call:
    int device, kernel;
    const Routine *routine;
    const Call *call;
} Step;

struct Plan {
    const Function *function;
    PlanOptions options;
    int cluster_count;
    Choice *choices; // by cluster id
    LIST(Step *) steps;
    LIST(Slot *) slots;
    LIST(MemoryBlock) blocks;
    LIST(const Kernel *) kernels[MAX_DEVICES];
};

// The stages of plan_function, in order.
MUST_USE Error *place_clusters(Arena *arena, ClusterList clusters, Plan *plan);
MUST_USE Error *sequence_steps(Arena *arena, ClusterList clusters, Plan *plan);
void assign_blocks(Arena *arena, Plan *plan);

static inline bool step_is_transfer(const Step *step) {
    return step->kind == STEP_COPY && step->slots.items[0]->device != step->slots.items[1]->device;
}

#endif
