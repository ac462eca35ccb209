// Divides a cluster by rows, so that several devices can each compute some.
#ifndef YOKE_PASSES_CLUSTER_PARTS_DIVIDE_H
#define YOKE_PASSES_CLUSTER_PARTS_DIVIDE_H

#include "passes/cluster/cluster.h"

// The extent of the first dimension longer than 1, if all the cluster's outputs have the same and
// it may be divided; else 0.
int64_t divisible_rows(const Cluster *cluster);

typedef struct {
    Arena *arena;
    Tiers tiers;
    int value_count, cluster_count; // the next ids to give out
} Divider;

// Part i computes the rows from `bounds[i]` up to `bounds[i + 1]`, from the cluster's whole inputs.
// One more list, after those of the parts, joins them: its outputs have the ids of the cluster's.
const ClusterList *divide_cluster(Divider *divider, const Cluster *cluster, const int64_t *bounds,
                                  int part_count);

#endif
