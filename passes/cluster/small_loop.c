#include "passes/cluster/small_loop.h"

#include <math.h>

#include "passes/cluster/ownership.h"
#include "passes/cluster/shape.h"
#include "passes/rewrite/loops/trips.h"

// Arrays

typedef struct {
    Arena *arena;
    const Ownership *ownership;
    LoopMemory *memory;
    int loops; // that have begun
    int depth; // those that have not ended
} Assigner;

static LoopArray *new_array(Assigner *a, const Value *value) {
    LoopArray *array = ARENA_NEW(a->arena, LoopArray);
    *array = (LoopArray){value, .loops_before = a->loops};
    LIST_PUSH(a->arena, &a->memory->arrays, array);
    return array;
}

static LoopArray *assign_array(Assigner *a, const Value *value, LoopArray *array) {
    map_put(a->arena, &a->memory->array_of, value, array);
    return array;
}

static LoopArray *touch(const Assigner *a, LoopArray *array) {
    array->spans_a_loop |= array->loops_before < a->loops;
    array->depth = (int)max_i64(array->depth, a->depth);
    return array;
}

static LoopArray *use(Assigner *a, const Value *value) {
    LoopArray *array = map_get(&a->memory->array_of, value);
    if (!array)
        (array = assign_array(a, value, new_array(a, value)))->role = ARRAY_CAPTURE;
    return touch(a, array);
}

static void add_copy(Assigner *a, const void *where, LoopArray *to, LoopArray *from,
                     const char *reason) {
    LoopCopies *copies = map_get(&a->memory->copies, where);
    if (!copies)
        map_put(a->arena, &a->memory->copies, where, copies = ARENA_NEW(a->arena, LoopCopies));
    touch(a, to)->is_replaced = true;
    LIST_PUSH(a->arena, copies, (LoopCopy){to, from, reason});
    LIST_PUSH(a->arena, &a->memory->all_copies, (LoopCopy){to, from, reason});
}

// An array that holds the value, and that the cluster may overwrite.
static LoopArray *take(Assigner *a, const Cluster *cluster, Use wanted) {
    LoopArray *array = use(a, *wanted);
    const char *reason = ownership_copy_reason(a->ownership, wanted);
    if (!reason)
        return array;
    LoopArray *copy = new_array(a, *wanted);
    add_copy(a, cluster, copy, array, reason);
    return copy;
}

static void assign_all(Assigner *a, ClusterList clusters);

// The results move all at once, so one that is in another's way is set aside first.
static void assign_region(Assigner *a, const Cluster *control, int r, LoopArray *const *targets) {
    static const char MOVES[] = "inside a kernel, a result has a fixed place";
    const Region *region = control->anchor->regions[r];
    assign_all(a, control->regions[r]);
    LoopArray **sources = ARENA_ARRAY(a->arena, LoopArray *, region->result_count);
    Map overwritten = {0};
    for (int i = 0; i < region->result_count; i++) {
        sources[i] = use(a, region->results[i]);
        if (map_get(&overwritten, sources[i])) {
            LoopArray *aside = new_array(a, region->results[i]);
            add_copy(a, region, aside, sources[i], MOVES);
            sources[i] = aside;
        }
        if (sources[i] != targets[i])
            map_put(a->arena, &overwritten, targets[i], a);
    }
    for (int i = 0; i < region->result_count; i++) {
        const char *reason = ownership_copy_reason(a->ownership, &region->results[i]);
        if (sources[i] != targets[i])
            add_copy(a, region, targets[i], sources[i], reason ? reason : MOVES);
    }
}

static void assign_while(Assigner *a, const Cluster *loop, LoopArray *const *state) {
    const Op *op = loop->anchor;
    a->loops++;
    a->memory->depth = (int)max_i64(a->memory->depth, ++a->depth);
    for (int i = 0; i < op->result_count; i++)
        for (int r = 0; r < op->region_count; r++)
            assign_array(a, op->regions[r]->parameters[i], touch(a, state[i]));
    assign_all(a, loop->regions[0]);
    use(a, op->regions[0]->results[0]);
    assign_region(a, loop, 1, state);
    a->depth--;
}

// A branch makes a result straight in its place, unless that still holds something else.
static void assign_case(Assigner *a, const Cluster *cluster, LoopArray *const *results) {
    const Op *op = cluster->anchor;
    use(a, op->operands[0]);
    for (int r = 0; r < op->region_count; r++) {
        for (int i = 0; i < op->result_count; i++) {
            const Value *result = op->regions[r]->results[i];
            if (result->op && !value_is_stored(result) && !map_get(&a->memory->array_of, result) &&
                results[i]->value == &op->results[i] &&
                !ownership_copy_reason(a->ownership, &op->regions[r]->results[i]))
                assign_array(a, result, results[i]);
        }
        assign_region(a, cluster, r, results);
    }
}

static LoopArray *place_of_result(Assigner *a, const Cluster *control, int i) {
    const Op *op = control->anchor;
    if (op->opcode == OP_WHILE)
        return cluster_ignores_operand(control, i) ? new_array(a, &op->results[i])
                                                   : take(a, control, &op->operands[i]);
    const Value *inherited = ownership_inheritance(a->ownership, &op->results[i]).value;
    return inherited ? use(a, inherited) : new_array(a, &op->results[i]);
}

static void assign_control(Assigner *a, const Cluster *control, bool is_outermost) {
    const Op *op = control->anchor;
    LoopArray **places = ARENA_ARRAY(a->arena, LoopArray *, op->result_count);
    for (int i = 0; i < op->result_count; i++) {
        places[i] = is_outermost ? new_array(a, &op->results[i]) : place_of_result(a, control, i);
        places[i]->role = is_outermost ? ARRAY_RESULT : places[i]->role;
    }
    (op->opcode == OP_WHILE ? assign_while : assign_case)(a, control, places);
    for (int i = 0; i < op->result_count; i++)
        assign_array(a, &op->results[i], places[i]);
}

static void assign_cluster(Assigner *a, const Cluster *cluster) {
    for (int i = 0; i < cluster->inputs.count; i++)
        use(a, cluster->inputs.items[i]);
    for (int i = 0; i < cluster->outputs.count; i++) {
        const Value *output = cluster->outputs.items[i];
        if (cluster->kind == CLUSTER_VIEW)
            assign_array(a, output, use(a, cluster->inputs.items[0]));
        else if (i < cluster->destinations.count)
            assign_array(a, output, take(a, cluster, &cluster->destinations.items[i]))->is_updated =
                true;
        else if (!map_get(&a->memory->array_of, output))
            assign_array(a, output, new_array(a, output));
    }
}

static void assign_all(Assigner *a, ClusterList clusters) {
    for (int c = 0; c < clusters.count; c++) {
        if (clusters.items[c]->regions)
            assign_control(a, clusters.items[c], false);
        else
            assign_cluster(a, clusters.items[c]);
    }
}

const LoopMemory *small_loop_memory(Arena *arena, const Cluster *loop) {
    Assigner a = {arena, ownership_of_small_loop(arena, loop), ARENA_NEW(arena, LoopMemory)};
    assign_control(&a, loop, true);
    return a.memory;
}

bool loop_array_stays_in_buffer(const LoopArray *array) {
    if (array->role != ARRAY_RESULT)
        return array->role == ARRAY_CAPTURE;
    return array->is_updated || array->value->op->opcode == OP_CASE ||
           (!array->is_replaced && type_bytes(array->value->type) > REGISTER_BYTES);
}

// Buffers

static bool has_fixed_size(Type type) {
    return !volume_between(type, 0, type.rank).varies;
}

// Packing is a copy, which must be cheap beside the trips that fill or read the value.
bool small_loop_packs(const Cluster *loop, Type type) {
    enum { BYTES_PER_TRIP = 256, FEWEST_TRIPS = 16 };
    const Op *op = loop->anchor;
    int64_t trips = op->opcode == OP_WHILE ? loop_trips(op) : 1;
    return loop->packs_buffers && has_fixed_size(type) &&
           type_bytes(type) / BYTES_PER_TRIP <= max_i64(trips, FEWEST_TRIPS);
}

// Work

static double region_work(ClusterList clusters, double most) {
    double work = 0;
    for (int c = 0; c < clusters.count; c++) {
        const Cluster *inner = clusters.items[c];
        double whole = !inner->regions                     ? inner->work
                       : inner->anchor->opcode == OP_WHILE ? small_loop_work(inner, most)
                                                           : small_loop_trip_work(inner, most);
        work += isfinite(whole) ? whole : 0;
    }
    return work;
}

double small_loop_trip_work(const Cluster *loop, double most) {
    enum { BRANCH_COST = 16 };
    double work = 0;
    for (int r = 0; r < loop->anchor->region_count; r++) {
        double own = region_work(loop->regions[r], most);
        work = loop->anchor->opcode == OP_WHILE ? work + own : fmax(work, own);
    }
    return work + BRANCH_COST;
}

static bool holds_long_loop(const Cluster *control, double most) {
    for (int r = 0; r < control->anchor->region_count; r++)
        for (int c = 0; c < control->regions[r].count; c++)
            if (control->regions[r].items[c]->regions &&
                !isfinite(small_loop_work(control->regions[r].items[c], most)))
                return true;
    return false;
}

double small_loop_work(const Cluster *loop, double most) {
    if (holds_long_loop(loop, most))
        return INFINITY;
    if (loop->anchor->opcode == OP_CASE)
        return small_loop_trip_work(loop, most);
    int64_t trips = loop_trips(loop->anchor);
    double work = (double)trips * small_loop_trip_work(loop, most);
    return trips == UNKNOWN_TRIPS || work > most ? INFINITY : work;
}

// The decision

// These bound the time to compile the kernel.
enum { MOST_CLUSTERS = 640, MOST_DEPTH = 6, MOST_BRANCHES = 32 };
// A trip may do so much work, and more for each launch that it saves.
enum { MOST_WORK = 1 << 14, WORK_PER_CLUSTER = 256 };

// Whether every cluster has a skeleton that can stand inside another kernel. It counts them too.
static bool can_inline(const Cluster *control, int depth, int *count) {
    bool fits = depth <= MOST_DEPTH && control->anchor->region_count <= MOST_BRANCHES;
    for (int r = 0; fits && r < control->anchor->region_count; r++) {
        for (int c = 0; fits && c < control->regions[r].count; c++) {
            const Cluster *inner = control->regions[r].items[c];
            ClusterKind kind = inner->kind;
            if (inner->regions)
                fits = (kind == CLUSTER_LOOP || inner->anchor->opcode == OP_CASE) &&
                       can_inline(inner, depth + 1, count);
            else
                fits = kind == CLUSTER_MAP || kind == CLUSTER_SCAN || kind == CLUSTER_UPDATE ||
                       kind == CLUSTER_SCATTER || kind == CLUSTER_BATCH || kind == CLUSTER_VIEW;
            fits &= ++*count <= MOST_CLUSTERS;
        }
    }
    return fits;
}

static bool memory_is_small(const Cluster *loop, const LoopMemory *memory, double spare_work) {
    int64_t bytes = 0, buffers = 0;
    bool fits = true;
    for (int i = 0; i < memory->arrays.count; i++) {
        const LoopArray *array = memory->arrays.items[i];
        Type type = array->value->type;
        buffers += array->role != ARRAY_TEMPORARY && !small_loop_packs(loop, type);
        if (!loop_array_stays_in_buffer(array)) {
            fits &= has_fixed_size(type);
            bytes += min_i64(type_bytes(type), INT32_MAX);
        }
    }
    for (int i = 0; i < memory->all_copies.count; i++) {
        const LoopCopy *copy = &memory->all_copies.items[i];
        Type type = copy->to->value->type;
        // The host would hand a large value on without a copy.
        fits &= has_fixed_size(type) &&
                (type_bytes(type) <= REGISTER_BYTES || !loop_array_stays_in_buffer(copy->to));
        spare_work -= type_bytes(type) > REGISTER_BYTES ? (double)type_count(type) : 0;
    }
    return fits && spare_work >= 0 && bytes <= SMALL_LOOP_BYTES && buffers <= SMALL_LOOP_BUFFERS;
}

bool loop_is_small(const Cluster *loop) {
    int count = 0;
    if (!can_inline(loop, 1, &count))
        return false;
    double spare_work = MOST_WORK + WORK_PER_CLUSTER * count - small_loop_trip_work(loop, 0);
    Arena *scratch = arena_new();
    bool is_small =
        spare_work >= 0 && memory_is_small(loop, small_loop_memory(scratch, loop), spare_work);
    arena_free(scratch);
    return is_small;
}
