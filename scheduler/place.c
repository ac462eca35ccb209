// Chooses a device for each cluster, and records why.
#include <inttypes.h>

#include "scheduler/custom_call.h"
#include "scheduler/plan.h"
#include "support/random.h"

typedef struct {
    Arena *arena;
    Plan *plan;
    Random random;
} Placer;

static void note_f64(void *found, const Op *op) {
    for (int i = 0; i < op->operand_count; i++)
        *(bool *)found |= element_part(op->operands[i]->type.element) == ELEMENT_F64;
    for (int i = 0; i < op->result_count; i++)
        *(bool *)found |= element_part(op->results[i].type.element) == ELEMENT_F64;
}

static bool uses_f64(const Cluster *cluster) {
    bool found = false;
    region_walk(&(Region){.ops = cluster->ops}, note_f64, &found);
    return found;
}

static int64_t largest(ValueList values, int64_t (*measure)(Type)) {
    int64_t most = 0;
    for (int i = 0; i < values.count; i++)
        most = max_i64(most, measure(values.items[i]->type));
    return most;
}

static int64_t largest_operand(const Cluster *cluster, int64_t (*measure)(Type)) {
    return max_i64(largest(cluster->inputs, measure), largest(cluster->outputs, measure));
}

// Why the device cannot run the cluster, or NULL.
static const char *obstacle(Arena *arena, const Cluster *cluster, const PlanOptions *options,
                            int d) {
    const DeviceInfo *device = &options->devices[d]->info;
    if (cluster->kind == CLUSTER_LIBRARY && !device_offers(options, d, cluster->anchor))
        return arena_printf(arena, "%s does not offer this call", device->name);
    if (!device->target.has_f64 && uses_f64(cluster))
        return arena_printf(arena, "%s has no f64", device->name);
    int64_t bytes = largest_operand(cluster, type_bytes);
    if (!device->is_host && bytes > device->max_allocation_bytes)
        return arena_printf(arena, "%s cannot hold a tensor of %" PRId64 " bytes", device->name,
                            bytes);
    return NULL;
}

static bool prefers_host(const Cluster *cluster, const char **reason) {
    if (cluster->kind == CLUSTER_SORT)
        *reason = "affinity: sorts and TopK go to the CPU";
    else if (cluster->kind == CLUSTER_LOOP || largest_operand(cluster, type_count) == 1)
        *reason = "affinity: scalar work goes to the CPU";
    else
        return false;
    return true;
}

static Error *place(Placer *p, const Cluster *cluster, Choice *choice) {
    const PlanOptions *options = &p->plan->options;
    int able[MAX_DEVICES], count = 0;
    const char *refusal = NULL;
    for (int d = 0; d < options->device_count; d++) {
        const char *why = obstacle(p->arena, cluster, options, d);
        if (why)
            refusal = why;
        else
            able[count++] = d;
    }
    if (!count)
        return error_at(error_new(ERROR_UNSUPPORTED, "no chosen device can run %s: %s",
                                  op_info(cluster->anchor)->name, refusal),
                        cluster->anchor->location);
    *choice = (Choice){cluster, able[0], refusal ? refusal : "the only device"};
    if (count > 1 && options->placement == PLACEMENT_RANDOM) {
        *choice = (Choice){cluster, able[random_below(&p->random, count)], "at random"};
    } else if (count > 1) {
        const char *reason = "affinity: fusions and dots go to the accelerator";
        bool to_host = prefers_host(cluster, &reason);
        choice->reason = "the first device, since none has an affinity for it";
        for (int i = count; i-- > 0;)
            if (options->devices[able[i]]->info.is_host == to_host)
                *choice = (Choice){cluster, able[i], reason};
    }
    return NULL;
}

static void place_inside(Plan *plan, const Choice *loop) {
    for (int r = 0; r < loop->cluster->anchor->region_count; r++) {
        for (int i = 0; i < loop->cluster->regions[r].count; i++) {
            const Cluster *inner = loop->cluster->regions[r].items[i];
            plan->choices[inner->id] = (Choice){inner, loop->device, "part of its loop's kernel"};
        }
    }
}

static Error *place_all(Placer *p, ClusterList clusters) {
    for (int i = 0; i < clusters.count; i++) {
        const Cluster *cluster = clusters.items[i];
        Choice *choice = &p->plan->choices[cluster->id];
        if (cluster->kind == CLUSTER_VIEW) {
            *choice = (Choice){cluster, 0, "shares the memory of its input"};
        } else if (cluster->kind == CLUSTER_CONTROL) {
            *choice = (Choice){cluster, 0, "the host steps through it"};
            for (int r = 0; r < cluster->anchor->region_count; r++)
                TRY(place_all(p, cluster->regions[r]));
        } else {
            TRY(place(p, cluster, choice));
            if (cluster->kind == CLUSTER_LOOP)
                place_inside(p->plan, choice);
        }
    }
    return NULL;
}

Error *place_clusters(Arena *arena, ClusterList clusters, Plan *plan) {
    return place_all(&(Placer){arena, plan, {plan->options.seed}}, clusters);
}
