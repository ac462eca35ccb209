// Clusters: the groups of ops that become one kernel, or one library call, and that are placed on a
// device as a whole. A cheap op may be in several.
#ifndef YOKE_PASSES_CLUSTER_CLUSTER_H
#define YOKE_PASSES_CLUSTER_CLUSTER_H

#include "passes/cluster/policy.h"

typedef enum {
    CLUSTER_MAP,         // computes each element of its outputs; reductions run as inner loops
    CLUSTER_CONTRACTION, // a tiled matmul, its anchor, and a map over the result
    CLUSTER_DFT,         // a Fourier transform, its anchor, and a map over the result
    CLUSTER_SCAN,        // a cumulative op, its anchor, and a map over the results
    CLUSTER_UPDATE,      // a dynamic_update_slice, in place
    CLUSTER_SCATTER,     // in place
    CLUSTER_ATTENTION,   // its shape is that of the scores
    CLUSTER_SORT,        // a sort or a TopK
    CLUSTER_BATCH,       // small matrices, each taken through all the ops; its shape is the batch's
    CLUSTER_LIBRARY,     // a custom call, which only a device that offers its target can run
    CLUSTER_LOOP,    // a small while or case, with the clusters of its regions inside one kernel
    CLUSTER_VIEW,    // a reshape or a barrier, whose output is its input's memory
    CLUSTER_CONTROL, // any other while or case
} ClusterKind;

typedef struct Cluster Cluster;
typedef LIST(Cluster *) ClusterList;

enum { NO_ROWS = -1 };

struct Cluster {
    const char *name;  // its label and its number, such as "gather.3"
    const char *label; // its most telling op: "map", "reduce", "gather", "dot", "top_k"...
    int id;            // counts the function's clusters in order
    ClusterKind kind;
    const Op *anchor; // the op that gives it its kind; for a map, its last op
    OpList ops;       // in order, and without splat constants, which any kernel makes for itself

    ValueList inputs;              // read from memory; for control flow, what its regions read too
    const Constraint *constraints; // for each input
    ValueList outputs;
    // For a cluster that works in place, what each of its first outputs must hold beforehand.
    ValueList destinations;

    // The indices that its loops go through: its outputs' shape, or that of an update.
    Type shape;
    // Bit d is set if dimensions d - 1 and d can be one loop. In x + y they all can; in x + bias
    // the last cannot, since the bias starts again on every row.
    uint32_t joined;
    // For a softmax of 8x16x100 over its last dimension, this is 2: each index of the first two
    // dimensions picks a row, whose reductions are computed once and used for all of its elements.
    // An output then has either the whole shape or one element for each row. Otherwise NO_ROWS.
    int row_rank;
    // Costly values that a row needs twice, as a softmax needs exp(x - max) for its sum and again
    // for its results. A schedule may keep them for the length of the row. The last comes first.
    ValueList row_cached;
    // Bit i is set if input i is read from start to end as the loops advance, and so can be
    // prefetched. That holds for x in x + bias, but not for a transposed input.
    uint64_t sequential_inputs;
    bool gathers_in_rows;     // one of those goes by row after row, but in any order within each
    bool has_lane_reductions; // each element has a reduction of its own, as in a sum of columns
    const Value *transposed;  // a transpose of the whole shape that moves the last dimension
    double work;              // roughly, in scalar instructions, at typical sizes

    ClusterList *regions;     // for a while or a case, the clusters of each region
    bool packs_buffers;       // a small loop has more inputs and outputs than a kernel can be given
    const bool *unseen_fills; // for a while: see stacks.h
};

typedef struct {
    ClusterList body; // in an order in which they can run
    int count;        // nested ones included
} Clustering;

// For a function that specialize_function gave. Ops outside the tiers get a cluster to themselves.
Clustering cluster_function(Arena *arena, const Function *function, Tiers tiers);
// The same for a GPU, on which a loop of small kernels spends its time launching them. In the
// counted loops that the host steps through, it computes more again, and an update also gives the
// state that goes with it. `usual` is what cluster_function gave.
Clustering cluster_for_few_launches(Arena *arena, const Function *function, Tiers tiers,
                                    Clustering usual);

// The named scope of its anchor in the source, or of any other op. NULL if none has one.
const char *cluster_scope(const Cluster *cluster);

// A cluster's buffers are numbered through its inputs and then its outputs. These give the value's
// number, or NO_BUFFER if it is not among them.
enum { NO_BUFFER = -1 };
int cluster_input_number(const Cluster *cluster, const Value *value);
int cluster_output_number(const Cluster *cluster, const Value *value);
// Whether a while needs memory for this part of its state, but not its operand.
static inline bool cluster_ignores_operand(const Cluster *cluster, int i) {
    return cluster->unseen_fills && cluster->unseen_fills[i];
}
// Whether the output has one element for each row.
bool cluster_output_is_per_row(const Cluster *cluster, const Value *output);

// Whether the value is a constant whose literal can serve as its memory, so that no cluster makes
// it.
bool value_is_stored(const Value *value);
// Whether it is a constant with one element, or with all alike.
bool value_is_splat(const Value *value);
// Whether it is a constant of a few integers, such as shift counts, which a kernel may build in.
bool value_is_short_table(const Value *value);
// The value whose memory it can be a view of: itself, unless it is a reshape.
const Value *value_before_reshapes(const Value *value);

#endif
