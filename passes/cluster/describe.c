// Turns drafts into clusters: puts them in order, and works out their inputs, loops and names.
#include <string.h>

#include "passes/cluster/attention.h"
#include "passes/cluster/draft.h"
#include "passes/cluster/reduction.h"
#include "passes/cluster/small_loop.h"

// A transpose is worth turning round in registers once its sides fill them.
enum { SHORTEST_SIDE = 8 };

typedef struct {
    Arena *arena;
    Tiers tiers;
    int count;
    // By value id: 1 + the number of clusters that had begun when it came to be in memory, or 0.
    int *born;
    int *listed_by;    // by value id: 1 + the id of the last cluster that listed it as an input
    Constraint *needs; // by value id, for the cluster in hand
} Describer;

static void add_input(Describer *d, Cluster *cluster, const Value *value) {
    if (d->listed_by[value->id] == cluster->id + 1)
        return;
    d->listed_by[value->id] = cluster->id + 1;
    LIST_PUSH(d->arena, &cluster->inputs, value);
}

// The previous dimension longer than 1, or -1.
static int previous_long(Type shape, int d) {
    do
        d--;
    while (d >= 0 && shape.dims[d] == 1);
    return d;
}

// The dimensions that this read keeps from being joined to the one before them.
static uint32_t breaks_of(Type shape, const Read *read) {
    uint32_t used = access_dimensions(read->access), follows = 0;
    Coordinate last = {0};
    for (int d = 0; d < read->access.rank; d++) {
        Coordinate at = read->access.at[d];
        if (read->value->type.dims[d] == 1)
            continue;
        if (at.plain && last.plain &&
            last.loop->dimension == previous_long(shape, at.loop->dimension))
            follows |= at.dimensions;
        last = at;
    }
    uint32_t breaks = 0;
    for (int d = 0; d < shape.rank; d++) {
        int before = previous_long(shape, d);
        if (before >= 0 && used & (1u << d | 1u << before))
            breaks |= 1u << d;
    }
    return read->access.whole ? 0 : breaks & ~follows;
}

static bool is_worth_tiling(const Draft *draft, const Read *read) {
    const Op *op = value_from(read->value, OP_TRANSPOSE);
    if (!op || !type_same_shape(read->value->type, draft->cluster.shape) ||
        element_is(read->value->type.element, KIND_COMPLEX))
        return false;
    for (int i = 0; i < draft->reads.count; i++)
        if (draft->reads.items[i]->value == read->value &&
            !(draft->reads.items[i]->fused &&
              access_equal(draft->reads.items[i]->access, draft->identity)))
            return false;
    Type from = op->operands[0]->type, to = read->value->type;
    int along = shape_minor_dimension(from), across = shape_minor_dimension(to);
    return along >= 0 && op_ints(op, ATTR_PERMUTATION).items[across] != along &&
           min_i64(typical_size(from, along), typical_size(to, across)) >= SHORTEST_SIDE;
}

static const Value *find_transposed(const Draft *draft) {
    const Cluster *cluster = &draft->cluster;
    if (cluster->kind != CLUSTER_MAP || cluster->row_rank != NO_ROWS)
        return NULL;
    for (int i = 0; i < draft->reads.count; i++)
        if (is_worth_tiling(draft, draft->reads.items[i]))
            return draft->reads.items[i]->value;
    const Value *root = cluster->anchor->results;
    return is_worth_tiling(draft, &(Read){.value = root}) ? root : NULL;
}

// A gather may go through its table's rows in step with the cluster's, as take_along_axis does.
static bool is_in_step(const Draft *draft, const Read *read) {
    Access access = read->access;
    access.rank -= access.gathered;
    return access.rank > 0 && type_same_shape(read->value->type, draft->cluster.shape) &&
           access_equal(access, draft->identity);
}

static void note_sequential(const Draft *draft, const Read *read, Cluster *cluster) {
    bool in_step = is_in_step(draft, read);
    cluster->gathers_in_rows |= in_step && read->access.gathered;
    for (int i = 0; i < cluster->inputs.count && i < 64; i++)
        if (cluster->inputs.items[i] == read->value &&
            (read->access.whole || in_step || draft_stays_in_row(draft, read)))
            cluster->sequential_inputs |= (uint64_t)1 << i;
}

static void describe_loops(const Draft *draft, Cluster *cluster) {
    Type shape = cluster->shape;
    uint32_t breaks = 0;
    for (int i = 0; i < draft->reads.count; i++) {
        const Read *read = draft->reads.items[i];
        if (read->fused || read->in_memory)
            continue;
        breaks |= breaks_of(shape, read);
        note_sequential(draft, read, cluster);
        cluster->work += access_count(read->access);
    }
    for (int d = 1; d < shape.rank; d++) {
        int before = previous_long(shape, d);
        bool apart = breaks >> d & 1 || (before >= 0 && draft->separate & (1u << d | 1u << before));
        if (d != cluster->row_rank && (shape.dims[d] == 1 || !apart))
            cluster->joined |= 1u << d;
    }
}

static void propagate_constraints(Describer *d, Cluster *cluster) {
    Constraint *needs = d->needs;
    for (int i = cluster->ops.count; i-- > 0;) {
        const Op *op = cluster->ops.items[i];
        Constraint of_results = NEEDS_NOTHING;
        for (int r = 0; r < op->result_count; r++) {
            of_results = (Constraint)max_i64(of_results, needs[op->results[r].id]);
            needs[op->results[r].id] = NEEDS_NOTHING;
        }
        for (int o = 0; o < op->operand_count; o++) {
            Constraint *need = &needs[op->operands[o]->id];
            *need = (Constraint)max_i64(*need, op_constraint(op, o, of_results));
        }
    }
    Constraint *constraints = ARENA_ARRAY(d->arena, Constraint, cluster->inputs.count);
    for (int i = 0; i < cluster->inputs.count; i++) {
        constraints[i] = (Constraint)max_i64(needs[cluster->inputs.items[i]->id], NEEDS_RANK);
        needs[cluster->inputs.items[i]->id] = NEEDS_NOTHING;
    }
    cluster->constraints = constraints;
}

static const char *label_of(const Cluster *cluster) {
    static const struct {
        Opcode opcode;
        const char *label;
    } MOST_TELLING_FIRST[] = {
        {OP_WHILE, "while"},
        {OP_CASE, "case"},
        {OP_SMALL_EIGH, "eigh"},
        {OP_SMALL_LU, "lu"},
        {OP_SMALL_CHOLESKY, "cholesky"},
        {OP_SMALL_SOLVE, "solve"},
        {OP_PERMUTATION, "permutation"},
        {OP_ATTENTION, "attention"},
        {OP_TOP_K, "top_k"},
        {OP_SORT, "sort"},
        {OP_SCATTER, "scatter"},
        {OP_DYNAMIC_UPDATE_SLICE, "update"},
        {OP_DFT, "fft"},
        {OP_CUMULATIVE, "scan"},
        {OP_CONVOLUTION, "convolution"},
        {OP_DOT_GENERAL, "dot"},
        {OP_GATHER, "gather"},
        {OP_REDUCE, "reduce"},
        {OP_REDUCE_WINDOW, "reduce"},
        {OP_CUSTOM_CALL, "custom_call"},
    };
    for (int i = 0; i < COUNT_OF(MOST_TELLING_FIRST); i++)
        for (int j = 0; j < cluster->ops.count; j++)
            if (cluster->ops.items[j]->opcode == MOST_TELLING_FIRST[i].opcode)
                return MOST_TELLING_FIRST[i].label;
    return cluster->kind == CLUSTER_VIEW ? "view" : "map";
}

// A custom call goes by its target, unless a plan would have to escape that.
static const char *stem_of(const Cluster *cluster) {
    static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    const char *target = op_string(cluster->anchor, ATTR_CALL_TARGET_NAME);
    return target && !target[strspn(target, PLAIN)] ? target : cluster->label;
}

static ClusterList describe_region(Describer *d, const Region *region, DraftList drafts);

static void add_if_outer(Describer *d, Cluster *control, const Value *const *values, int count) {
    for (int i = 0; i < count; i++)
        if (d->born[values[i]->id] <= control->id + 1)
            add_input(d, control, values[i]);
}

static void add_captures(Describer *d, Cluster *cluster) {
    for (int r = 0; r < cluster->anchor->region_count; r++) {
        const Region *region = cluster->anchor->regions[r];
        add_if_outer(d, cluster, region->results, region->result_count);
        for (int i = 0; i < cluster->regions[r].count; i++) {
            const Cluster *inner = cluster->regions[r].items[i];
            add_if_outer(d, cluster, inner->inputs.items, inner->inputs.count);
            add_if_outer(d, cluster, inner->destinations.items, inner->destinations.count);
        }
    }
}

// Whether its anchor's result number `i` is made in the memory of the same operand.
static bool works_in_place(const Cluster *cluster, int i) {
    const Op *op = cluster->anchor;
    if (cluster->kind == CLUSTER_LOOP)
        return op->opcode == OP_WHILE && !cluster_ignores_operand(cluster, i) &&
               !small_loop_packs(cluster, op->results[i].type);
    return cluster->kind == CLUSTER_UPDATE || cluster->kind == CLUSTER_SCATTER;
}

static void describe_control(Describer *d, const Draft *draft, Cluster *cluster) {
    const Op *op = cluster->anchor;
    if (cluster->unseen_fills)
        cluster->unseen_fills = ARENA_COPY(d->arena, bool, cluster->unseen_fills, op->result_count);
    cluster->regions = ARENA_ARRAY(d->arena, ClusterList, op->region_count);
    for (int r = 0; r < op->region_count; r++)
        cluster->regions[r] = describe_region(d, op->regions[r], draft->regions[r]);
    add_captures(d, cluster);
    cluster->packs_buffers = cluster->inputs.count + op->result_count >= SMALL_LOOP_BUFFERS;
    if (op_tier(op) & d->tiers && loop_is_small(cluster))
        cluster->kind = CLUSTER_LOOP;
    for (int i = 0; i < op->operand_count; i++)
        if (!works_in_place(cluster, i) && !cluster_ignores_operand(cluster, i))
            add_if_outer(d, cluster, &op->operands[i], 1);
}

static void add_output(Describer *d, Cluster *cluster, const Value *output) {
    d->born[output->id] = d->count + 1;
    LIST_PUSH(d->arena, &cluster->outputs, output);
}

// An update, a scatter or a small loop gives all of its op's results, wanted or not.
static void add_outputs(Describer *d, const Draft *draft, Cluster *cluster) {
    const Op *op = cluster->anchor;
    ValueList wanted = draft->cluster.outputs;
    bool gives_all = cluster->kind == CLUSTER_LOOP || works_in_place(cluster, 0);
    for (int i = 0; gives_all && i < op->result_count; i++) {
        if (works_in_place(cluster, i)) {
            add_output(d, cluster, &op->results[i]);
            LIST_PUSH(d->arena, &cluster->destinations, op->operands[i]);
        }
    }
    for (int i = 0; gives_all && i < op->result_count; i++)
        if (!works_in_place(cluster, i))
            add_output(d, cluster, &op->results[i]);
    for (int i = wanted.count; i-- > 0;)
        if (!gives_all || wanted.items[i]->op != op)
            add_output(d, cluster, wanted.items[i]);
}

// Makes an input the destination of the first output, if the two have one type.
static void overwrite_input(Describer *d, Cluster *cluster, const Value *input) {
    int number = cluster_input_number(cluster, input);
    if (number == NO_BUFFER || !type_equal(input->type, cluster->outputs.items[0]->type))
        return;
    cluster->inputs.items[number] = cluster->inputs.items[--cluster->inputs.count];
    LIST_PUSH(d->arena, &cluster->destinations, input);
}

static Cluster *describe(Describer *d, const Draft *draft) {
    const Cluster *rough = &draft->cluster;
    Cluster *cluster = ARENA_COPY(d->arena, Cluster, rough, 1);
    cluster->id = d->count++;
    cluster->ops = (OpList){0};
    if (rough->kind == CLUSTER_ATTENTION) // no value has that shape
        cluster->shape = attention_scores(d->arena, rough->anchor);
    cluster->outputs = (ValueList){0};
    cluster->row_cached.items =
        ARENA_COPY(d->arena, const Value *, rough->row_cached.items, rough->row_cached.count);
    for (int i = rough->ops.count; i-- > 0;)
        LIST_PUSH(d->arena, &cluster->ops, rough->ops.items[i]);
    if (rough->kind == CLUSTER_CONTROL)
        describe_control(d, draft, cluster);
    for (int i = draft->reads.count; rough->kind != CLUSTER_CONTROL && i-- > 0;)
        if (!draft->reads.items[i]->fused)
            add_input(d, cluster, draft->reads.items[i]->value);
    add_outputs(d, draft, cluster);
    overwrite_input(d, cluster, draft->overwritable);
    describe_loops(draft, cluster);
    cluster->transposed = find_transposed(draft);
    propagate_constraints(d, cluster);
    cluster->label = label_of(cluster);
    cluster->name = arena_printf(d->arena, "%s.%d", stem_of(cluster), cluster->id);
    return cluster;
}

static ClusterList describe_region(Describer *d, const Region *region, DraftList drafts) {
    for (int i = 0; i < region->parameter_count; i++)
        d->born[region->parameters[i]->id] = d->count + 1;
    ClusterList clusters = {0};
    for (int i = drafts.count; i-- > 0;) {
        Cluster *cluster = describe(d, drafts.items[i]);
        LIST_PUSH(d->arena, &clusters, cluster);
    }
    return clusters;
}

Clustering describe_drafts(Arena *arena, Arena *scratch, const Function *function, Tiers tiers,
                           DraftList drafts) {
    Describer d = {
        .arena = arena,
        .tiers = tiers,
        .born = ARENA_ARRAY(scratch, int, function->value_count),
        .listed_by = ARENA_ARRAY(scratch, int, function->value_count),
        .needs = ARENA_ARRAY(scratch, Constraint, function->value_count),
    };
    ClusterList body = describe_region(&d, function->body, drafts);
    return (Clustering){body, d.count};
}
