#include "scheduler/plan.h"

#include "scheduler/custom_call.h"

Target plan_target(const PlanOptions *options, int device) {
    Target target = options->devices[device]->info.target;
    Handicap handicap = options->handicaps[device];
    if (handicap.lacks_library)
        target.gemm = GEMM_GENERATED;
    if (handicap.max_group_size)
        target.max_group_size = (int)min_i64(target.max_group_size, handicap.max_group_size);
    return target;
}

Error *plan_function(Arena *arena, const Function *function, const PlanOptions *options,
                     const Plan **result) {
    TRY(check_custom_calls(function, options));
    Clustering clustering = cluster_function(arena, function, options->tiers);
    Plan *plan = ARENA_NEW(arena, Plan);
    *plan = (Plan){function, *options, clustering.count,
                   ARENA_ARRAY(arena, Choice, clustering.count), clustering.body};
    TRY(place_clusters(arena, plan));
    TRY(sequence_steps(arena, plan->clusters, plan));
    overlap_steps(arena, plan);
    assign_blocks(arena, plan);
    *result = plan;
    return NULL;
}
