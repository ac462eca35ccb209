// Clusters a function. What a launch costs in a loop depends on how the loop will run, which is
// known only once it has been clustered. So a function with such loops is clustered again.
#include "passes/cluster/draft.h"
#include "passes/rewrite/loops/trips.h"

static Clustering cluster_with(Arena *arena, const Function *function, Tiers tiers,
                               const Map *launch_costs) {
    Arena *scratch = arena_new();
    DraftList drafts = fuse_function(scratch, function, tiers, launch_costs);
    Clustering clustering = describe_drafts(arena, scratch, function, tiers, drafts);
    arena_free(scratch);
    return clustering;
}

static void find_launch_costs(Arena *arena, ClusterList clusters, bool is_on_gpu, bool is_in_kernel,
                              Map *launch_costs) {
    static const LaunchCost IN_SMALL_LOOP = LAUNCH_IN_SMALL_LOOP, IN_GPU_LOOP = LAUNCH_IN_GPU_LOOP;
    for (int i = 0; i < clusters.count; i++) {
        const Cluster *cluster = clusters.items[i];
        const Op *op = cluster->anchor;
        bool is_small = is_in_kernel || cluster->kind == CLUSTER_LOOP;
        for (int r = 0; cluster->regions && r < op->region_count; r++) {
            if (is_small)
                map_put(arena, launch_costs, op->regions[r], (void *)&IN_SMALL_LOOP);
            else if (is_on_gpu && op->opcode == OP_WHILE && r == 1 &&
                     loop_trips(op) != UNKNOWN_TRIPS)
                map_put(arena, launch_costs, op->regions[r], (void *)&IN_GPU_LOOP);
            find_launch_costs(arena, cluster->regions[r], is_on_gpu, is_small, launch_costs);
        }
    }
}

// With more clusters, a loop may have too many values for one kernel. Such a loop gets the usual
// cost back. False if there is none.
static bool restore_usual_costs(Arena *arena, ClusterList clusters, Map *launch_costs) {
    bool has_any = false;
    for (int i = 0; i < clusters.count; i++) {
        const Cluster *cluster = clusters.items[i];
        for (int r = 0; cluster->kind == CLUSTER_CONTROL && r < cluster->anchor->region_count;
             r++) {
            const Region *region = cluster->anchor->regions[r];
            if (launch_cost_in(launch_costs, region) == LAUNCH_IN_SMALL_LOOP) {
                map_put(arena, launch_costs, region, NULL);
                has_any = true;
            }
            has_any |= restore_usual_costs(arena, cluster->regions[r], launch_costs);
        }
    }
    return has_any;
}

static Clustering cluster_again(Arena *arena, const Function *function, Tiers tiers,
                                Clustering clustering, bool is_on_gpu) {
    Map launch_costs = {0};
    find_launch_costs(arena, clustering.body, is_on_gpu, false, &launch_costs);
    if (!launch_costs.count)
        return clustering;
    do
        clustering = cluster_with(arena, function, tiers, &launch_costs);
    while (restore_usual_costs(arena, clustering.body, &launch_costs));
    return clustering;
}

Clustering cluster_function(Arena *arena, const Function *function, Tiers tiers) {
    return cluster_again(arena, function, tiers, cluster_with(arena, function, tiers, &(Map){0}),
                         false);
}

Clustering cluster_for_few_launches(Arena *arena, const Function *function, Tiers tiers,
                                    Clustering usual) {
    return cluster_again(arena, function, tiers, usual, true);
}
