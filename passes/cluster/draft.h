// Clusters in the making: what fuse.c decides, and describe.c then writes out.
#ifndef YOKE_PASSES_CLUSTER_DRAFT_H
#define YOKE_PASSES_CLUSTER_DRAFT_H

#include "passes/cluster/access.h"
#include "passes/cluster/cluster.h"
#include "support/map.h"

typedef struct Draft Draft;

// One way in which a cluster wants a value's elements.
typedef struct {
    Draft *user;
    const Value *value;
    Access access;
    bool in_memory; // it cannot compute the value for itself
    bool fused;     // it does
} Read;

typedef LIST(Read *) ReadList;
typedef LIST(Draft *) DraftList;

struct Draft {
    Cluster cluster; // its ops and outputs are in reverse order
    const Region *region;
    int age; // clusters are made last to first, so an older one runs later
    Access identity;
    ReadList reads;
    int open_inputs, size;
    uint32_t separate; // dimensions of its shape that need a loop to themselves
    DraftList *regions;
    const Value *overwritable; // an input that nothing else needs, and that it could work in
};

// What it costs to start one more cluster in a region, in scalar instructions.
typedef enum {
    LAUNCH_IN_SMALL_LOOP = 0, // whose clusters share a kernel
    LAUNCH_USUAL = 1 << 12,
    LAUNCH_IN_GPU_LOOP = 1 << 18,
} LaunchCost;

// `costs` has a LaunchCost for each region in which it is not the usual one.
static inline LaunchCost launch_cost_in(const Map *costs, const Region *region) {
    const LaunchCost *cost = map_get(costs, region);
    return cost ? *cost : LAUNCH_USUAL;
}

// The drafts of the function's body, last to first. They live in `scratch`.
DraftList fuse_function(Arena *scratch, const Function *function, Tiers tiers,
                        const Map *launch_costs);

// Makes clusters of those drafts. The clusters live in `arena`.
Clustering describe_drafts(Arena *arena, Arena *scratch, const Function *function, Tiers tiers,
                           DraftList drafts);

// Whether the value has the cluster's shape, and is read in the row that the cluster is at.
bool draft_stays_in_row(const Draft *draft, const Read *read);

#endif
