// Liveness, worked out from the last cluster to the first. Each branch of a case starts from what
// is live after the case. What a loop reads from outside is live throughout, for the sake of its
// next trip.
#include "passes/cluster/ownership.h"

#include "passes/cluster/shape.h"

int op_destination_count(const Op *op) {
    bool works_in_place =
        op->opcode == OP_DYNAMIC_UPDATE_SLICE || op->opcode == OP_SCATTER || op->opcode == OP_WHILE;
    return works_in_place ? op->result_count : 0;
}

bool value_is_costly_to_copy(const Value *value) {
    enum { FEWEST_ELEMENTS = 16 };
    return typical_count(value->type) >= FEWEST_ELEMENTS;
}

bool op_reads_little_of(const Op *op, const Value *operand) {
    enum { SHARE = 4 };
    return op->result_count && value_is_costly_to_copy(operand) &&
           typical_count(op->results[0].type) <= typical_count(operand->type) / SHARE;
}

// The memory of a value, and of the views of it.
typedef struct Storage {
    const Value *value;
    int depth, loop_depth; // of the region that makes it; 0 if no region does
    bool is_live;
    const Cluster *reader;       // the last, if it is live; NULL for the end of a region
    const struct Storage *taken; // the memory that it is made in, if that was another value's
    Inheritance inheritance;
} Storage;

typedef LIST(Storage *) StorageList;

struct Ownership {
    Arena *arena;
    bool enters_small_loops;
    Map storage; // by value id
    Map reasons; // by use

    int depth, loop_depth; // of the region in hand
    StorageList live;      // in the order in which they were found to be
};

static Storage *find(const Ownership *o, const Value *value) {
    return map_find(&o->storage, &value->id, sizeof value->id);
}

static Storage *name(Ownership *o, const Value *value, Storage storage) {
    Storage *made = ARENA_COPY(o->arena, Storage, &storage, 1);
    map_store(o->arena, &o->storage, &value->id, sizeof value->id, made);
    return made;
}

static Storage *storage_of(Ownership *o, const Value *value) {
    Storage *known = find(o, value);
    return known ? known : name(o, value, (Storage){value});
}

static bool is_entered(const Ownership *o, const Cluster *cluster) {
    return cluster->kind == CLUSTER_CONTROL ||
           (cluster->kind == CLUSTER_LOOP && o->enters_small_loops);
}

static void descend(Ownership *o, const Cluster *control, int levels) {
    o->depth += levels;
    o->loop_depth += control->anchor->opcode == OP_WHILE ? levels : 0;
}

// Definitions

static void define(Ownership *o, const Value *const *values, int count) {
    for (int i = 0; i < count; i++)
        name(o, values[i], (Storage){values[i], o->depth, o->loop_depth});
}

static void define_all(Ownership *o, ClusterList clusters);

// A loop's condition must leave the state for the body, so its parameters belong to no region.
static void define_inside(Ownership *o, const Cluster *control) {
    const Op *op = control->anchor;
    descend(o, control, 1);
    if (op->opcode == OP_WHILE)
        define(o, op->regions[1]->parameters, op->result_count);
    for (int r = 0; r < op->region_count; r++)
        define_all(o, control->regions[r]);
    descend(o, control, -1);
}

static void define_all(Ownership *o, ClusterList clusters) {
    for (int c = 0; c < clusters.count; c++) {
        const Cluster *cluster = clusters.items[c];
        if (is_entered(o, cluster))
            define_inside(o, cluster);
        if (cluster->kind != CLUSTER_VIEW) {
            define(o, cluster->outputs.items, cluster->outputs.count);
            continue;
        }
        const Value *view = cluster->outputs.items[0];
        map_store(o->arena, &o->storage, &view->id, sizeof view->id,
                  storage_of(o, cluster->inputs.items[0]));
    }
}

// Uses

static void keep_live(Ownership *o, Storage *storage, const Cluster *reader) {
    if (storage->is_live)
        return;
    storage->is_live = true;
    storage->reader = reader;
    LIST_PUSH(o->arena, &o->live, storage);
}

static const char *find_copy_reason(const Ownership *o, const Storage *storage,
                                    const Cluster *taker) {
    if (value_is_stored(storage->value))
        return "it is a constant";
    if (storage->loop_depth != o->loop_depth || !storage->depth)
        return "the loop around it needs the old value again";
    if (!storage->is_live)
        return NULL;
    if (!storage->reader)
        return "the old value is a result too";
    if (storage->reader == taker)
        return "the same step needs the old value too";
    return arena_printf(o->arena, "%s needs the old value later", storage->reader->name);
}

// `heir` is the value that is made in the memory. It is NULL for a region's result, as is `taker`.
static void take(Ownership *o, Use use, const Cluster *taker, const Value *heir) {
    Storage *storage = storage_of(o, *use);
    const char *reason = find_copy_reason(o, storage, taker);
    if (reason)
        map_put(o->arena, &o->reasons, (const void *)use, (void *)reason);
    else if (heir)
        storage_of(o, heir)->taken = storage;
    keep_live(o, storage, taker);
}

static void use_all(Ownership *o, ClusterList clusters);

static void use_region(Ownership *o, const Region *region, ClusterList clusters) {
    for (int i = region->result_count; i-- > 0;)
        take(o, &region->results[i], NULL, NULL);
    use_all(o, clusters);
}

static void use_while(Ownership *o, const Cluster *loop) {
    const Op *op = loop->anchor;
    descend(o, loop, 1);
    use_region(o, op->regions[1], loop->regions[1]);
    keep_live(o, storage_of(o, op->regions[0]->results[0]), NULL);
    use_all(o, loop->regions[0]);
    descend(o, loop, -1);
    for (int i = op->result_count; i-- > 0;)
        if (!cluster_ignores_operand(loop, i))
            take(o, &op->operands[i], loop, &op->results[i]);
}

// The memory from outside the case in hand that a branch's result ends up in; else NULL.
static const Storage *outer_origin(Ownership *o, Use result) {
    const Storage *storage = ownership_copy_reason(o, result) ? NULL : storage_of(o, *result);
    while (storage && storage->depth > o->depth)
        storage = storage->taken;
    return storage;
}

// A result inherits what the first branch that has an origin for it gives, if no other result has.
static void find_inheritances(Ownership *o, const Op *op) {
    Map claimed = {0};
    for (int i = 0; i < op->result_count; i++) {
        Storage *result = storage_of(o, &op->results[i]);
        int agreeing = 0;
        for (int r = 0; r < op->region_count; r++) {
            const Storage *origin = outer_origin(o, &op->regions[r]->results[i]);
            if (origin && !result->taken && !map_get(&claimed, origin)) {
                map_put(o->arena, &claimed, origin, result);
                result->taken = origin;
            }
            agreeing += origin && origin == result->taken;
        }
        if (result->taken)
            result->inheritance = (Inheritance){result->taken->value, agreeing == op->region_count};
    }
}

static void use_case(Ownership *o, const Cluster *cluster) {
    const Op *op = cluster->anchor;
    StorageList needed = {0}; // by some branch, and not afterwards
    descend(o, cluster, 1);
    for (int r = 0, after = o->live.count; r < op->region_count; r++) {
        use_region(o, op->regions[r], cluster->regions[r]);
        while (o->live.count > after) {
            Storage *storage = o->live.items[--o->live.count];
            storage->is_live = false;
            if (storage->depth < o->depth)
                LIST_PUSH(o->arena, &needed, storage);
        }
    }
    descend(o, cluster, -1);
    for (int i = 0; i < needed.count; i++)
        keep_live(o, needed.items[i], cluster);
    keep_live(o, storage_of(o, op->operands[0]), cluster);
    find_inheritances(o, op);
}

static void use_cluster(Ownership *o, const Cluster *cluster) {
    if (is_entered(o, cluster)) {
        (cluster->anchor->opcode == OP_WHILE ? use_while : use_case)(o, cluster);
        return;
    }
    for (int i = 0; i < cluster->inputs.count; i++)
        keep_live(o, storage_of(o, cluster->inputs.items[i]), cluster);
    for (int i = cluster->destinations.count; i-- > 0;)
        take(o, &cluster->destinations.items[i], cluster, cluster->outputs.items[i]);
}

static void use_all(Ownership *o, ClusterList clusters) {
    for (int c = clusters.count; c-- > 0;)
        if (clusters.items[c]->kind != CLUSTER_VIEW)
            use_cluster(o, clusters.items[c]);
}

// The analysis

static Ownership *new_ownership(Arena *arena, bool enters_small_loops) {
    return ARENA_COPY(arena, Ownership, (&(Ownership){arena, enters_small_loops, .depth = 1}), 1);
}

const Ownership *ownership_of_function(Arena *arena, const Region *body, ClusterList clusters) {
    Ownership *o = new_ownership(arena, false);
    define(o, body->parameters, body->parameter_count);
    define_all(o, clusters);
    use_region(o, body, clusters);
    return o;
}

const Ownership *ownership_of_small_loop(Arena *arena, const Cluster *loop) {
    Ownership *o = new_ownership(arena, true);
    define_inside(o, loop);
    (loop->anchor->opcode == OP_WHILE ? use_while : use_case)(o, loop);
    return o;
}

const char *ownership_copy_reason(const Ownership *o, Use use) {
    return map_get(&o->reasons, (const void *)use);
}

Inheritance ownership_inheritance(const Ownership *o, const Value *result) {
    const Storage *storage = find(o, result);
    return storage ? storage->inheritance : (Inheritance){0};
}
