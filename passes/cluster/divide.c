// Each part is a slice of the outputs, moved up through the cluster's ops as far as it will go:
//
//   y = tanh(dot(a, b))   ->   y0 = tanh(dot(a[0:600], b))
//                              y1 = tanh(dot(a[600:1024], b))
//                              y  = concatenate(y0, y1)
//
// Each line is clustered by itself, so that they do not fuse again. The slices fuse into the loads.
// Where one stops early, the part computes more than its share, which costs time and nothing else.
#include "passes/cluster/divide.h"

#include <inttypes.h>

#include "ir/graph/build.h"
#include "ir/graph/rewriter.h"
#include "passes/cluster/reduction.h"

// What an op needs of an operand for some rows of its results, if not the same rows along one of
// the operand's dimensions.
enum { ALL_OF_IT = -1, NO_WAY = -2 };

typedef struct {
    const Cluster *cluster;
    int64_t first, end;
    Rewriter wholes;
    Map rows; // by Sliced
} Part;

typedef struct {
    const Value *value;
    int64_t dimension;
} Sliced;

static int outer_dimension(Type type) {
    for (int d = 0; d < type.rank; d++)
        if (type.dims[d] > 1)
            return d;
    return -1;
}

static bool any_varies(ValueList values) {
    for (int i = 0; i < values.count; i++)
        if (volume_between(values.items[i]->type, 0, values.items[i]->type.rank).varies)
            return true;
    return false;
}

int64_t divisible_rows(const Cluster *cluster) {
    bool has_rows = cluster->kind <= CLUSTER_SCAN || cluster->kind == CLUSTER_SORT;
    // Parts of sizes that vary would each need kernels of their own.
    if (!has_rows || any_varies(cluster->inputs) || any_varies(cluster->outputs))
        return 0;
    int64_t rows = 0;
    for (int i = 0; i < cluster->outputs.count; i++) {
        Type type = cluster->outputs.items[i]->type;
        int d = outer_dimension(type);
        if (d < 0 || (rows && type.dims[d] != rows))
            return 0;
        rows = type.dims[d];
    }
    return rows;
}

// Following a dimension of an op's results to an operand

static int64_t through_dot(const Op *op, int side, int d) {
    Ints batch = op_ints(op, side ? ATTR_RHS_BATCHING_DIMENSIONS : ATTR_LHS_BATCHING_DIMENSIONS);
    if (d < batch.count)
        return batch.items[d];
    ProductDims dims = product_dims(op);
    int position = ints_find(dims_view(&dims.free[side]), d);
    Ints contracted =
        op_ints(op, side ? ATTR_RHS_CONTRACTING_DIMENSIONS : ATTR_LHS_CONTRACTING_DIMENSIONS);
    Dims free = dims_except(op->operands[side]->type.rank, batch, contracted);
    return position < 0 ? ALL_OF_IT : free.items[position];
}

static int64_t through_gather(const Op *op, int operand, int d) {
    Dims starts = dims_except(op->results[0].type.rank, op_ints(op, ATTR_OFFSET_DIMS), (Ints){0});
    int position = ints_find(dims_view(&starts), d);
    if (position < 0 || op_ints(op, ATTR_OPERAND_BATCHING_DIMS).count)
        return NO_WAY;
    return operand == 0 ? ALL_OF_IT : position + (position >= op_int(op, ATTR_INDEX_VECTOR_DIM));
}

static int64_t through_convolution(const Op *op, int operand, int d) {
    if (op_ints(op, ATTR_OUTPUT_LAYOUT).items[0] != d || op_int(op, ATTR_BATCH_GROUP_COUNT) > 1)
        return NO_WAY;
    return operand == 0 ? op_ints(op, ATTR_INPUT_LAYOUT).items[0] : ALL_OF_IT;
}

static int64_t operand_dimension(const Op *op, int operand, int d) {
    Type from = op->operands[operand]->type, to = op->results[0].type;
    if (from.rank == 0 && op->opcode != OP_BITCAST_CONVERT)
        return ALL_OF_IT;
    switch (op->opcode) {
    case OP_BROADCAST_IN_DIM: {
        int position = ints_find(op_ints(op, ATTR_BROADCAST_DIMENSIONS), d);
        return position < 0 || from.dims[position] == 1 ? ALL_OF_IT : position;
    }
    case OP_TRANSPOSE: return op_ints(op, ATTR_PERMUTATION).items[d];
    case OP_RESHAPE: {
        int outer = outer_dimension(from);
        return d == outer_dimension(to) && from.dims[outer] == to.dims[d] ? outer : NO_WAY;
    }
    case OP_REDUCE: {
        Dims kept = dims_except(from.rank, op_ints(op, ATTR_DIMENSIONS), (Ints){0});
        return kept.items[d];
    }
    case OP_DOT_GENERAL: return through_dot(op, operand, d);
    case OP_GATHER: return through_gather(op, operand, d);
    case OP_CONVOLUTION: return through_convolution(op, operand, d);
    case OP_CUMULATIVE:
    case OP_SORT: return d == (op_int(op, ATTR_DIMENSION) + to.rank) % to.rank ? NO_WAY : d;
    case OP_TOP_K: return d == to.rank - 1 ? NO_WAY : d;
    default: return op_info(op)->class == CLASS_ELEMENTWISE && from.rank == to.rank ? d : NO_WAY;
    }
}

static bool passes_rows(const Op *op, int d) {
    for (int i = 0; i < op->operand_count; i++)
        if (operand_dimension(op, i, d) == NO_WAY)
            return false;
    return op->operand_count > 0;
}

// Building a part

static bool is_made_inside(const Cluster *cluster, const Value *value) {
    for (int i = 0; i < cluster->inputs.count; i++)
        if (cluster->inputs.items[i] == value)
            return false;
    return !value_is_splat(value);
}

static const Value *whole_of(Part *part, const Value *value) {
    if (is_made_inside(part->cluster, value) && rewriter_get(&part->wholes, value) == value) {
        for (int i = 0; i < value->op->operand_count; i++)
            whole_of(part, value->op->operands[i]);
        rewrite_op(&part->wholes, value->op);
    }
    return rewriter_get(&part->wholes, value);
}

static const Value *rows_of(Part *part, const Value *value, int d);

static void build_rows(Part *part, const Op *op, int d) {
    Builder *b = part->wholes.builder;
    OpSpec spec = op_spec(b, op);
    const Value **operands = ARENA_ARRAY(b->scratch, const Value *, op->operand_count);
    for (int i = 0; i < op->operand_count; i++) {
        int64_t along = operand_dimension(op, i, d);
        operands[i] = along == ALL_OF_IT ? whole_of(part, op->operands[i])
                                         : rows_of(part, op->operands[i], (int)along);
    }
    const Region **regions = ARENA_ARRAY(b->scratch, const Region *, op->region_count);
    for (int i = 0; i < op->region_count; i++)
        regions[i] = build_region_copy(b, op->regions[i]);
    Type *types = ARENA_ARRAY(b->scratch, Type, op->result_count);
    for (int i = 0; i < op->result_count; i++) {
        Dims dims = dims_copy(type_dims(op->results[i].type));
        dims.items[d] = part->end - part->first;
        types[i] = type_tensor(b->arena, op->results[i].type.element, dims.count, dims.items);
    }
    spec.operands = operands;
    spec.regions = regions;
    spec.types = types;
    const Value **results = ARENA_ARRAY(b->scratch, const Value *, op->result_count);
    build_op(b, spec, results);
    for (int i = 0; i < op->result_count; i++)
        map_store(b->scratch, &part->rows, &(Sliced){&op->results[i], d}, sizeof(Sliced),
                  (void *)results[i]);
}

static const Value *rows_of(Part *part, const Value *value, int d) {
    if (!is_made_inside(part->cluster, value) || !passes_rows(value->op, d))
        return build_slice_along(part->wholes.builder, whole_of(part, value), d, part->first,
                                 part->end);
    Sliced key = {value, d};
    if (!map_find(&part->rows, &key, sizeof key))
        build_rows(part, value->op, d);
    return map_find(&part->rows, &key, sizeof key);
}

// The new graphs have no parameters. They use the values of the old one, whose ids theirs follow.
static void begin_graph(const Divider *divider, const Cluster *cluster, Builder *b) {
    builder_begin(b, divider->arena);
    b->value_count = divider->value_count;
    b->location = cluster->anchor->location;
}

static ClusterList finish_graph(Divider *divider, Builder *b, const Value *const *results,
                                int count) {
    const Function *function;
    if (builder_finish(b, NULL, results, count, &function))
        UNREACHABLE();
    divider->value_count = function->value_count;
    ClusterList clusters = cluster_function(divider->arena, function, divider->tiers).body;
    for (int i = 0; i < clusters.count; i++)
        clusters.items[i]->id = divider->cluster_count++;
    return clusters;
}

// `pieces` receives the part's rows of each output.
static ClusterList build_part(Divider *divider, Part part, const Value **pieces) {
    const Cluster *cluster = part.cluster;
    Builder b;
    begin_graph(divider, cluster, &b);
    part.wholes.builder = &b;
    for (int i = 0; i < cluster->outputs.count; i++) {
        const Value *output = cluster->outputs.items[i];
        pieces[i] = rows_of(&part, output, outer_dimension(output->type));
    }
    ClusterList clusters = finish_graph(divider, &b, pieces, cluster->outputs.count);
    for (int i = 0; i < clusters.count; i++)
        clusters.items[i]->name = arena_printf(
            divider->arena, "%s.%d[%" PRId64 ":%" PRId64 "]", clusters.items[i]->label,
            (i == clusters.count - 1 ? cluster : clusters.items[i])->id, part.first, part.end);
    return clusters;
}

static Cluster *build_join(Divider *divider, const Cluster *cluster, int output,
                           const Value **const *pieces, int part_count) {
    const Value *old = cluster->outputs.items[output];
    Builder b;
    begin_graph(divider, cluster, &b);
    const Value **own = ARENA_ARRAY(b.scratch, const Value *, part_count);
    for (int p = 0; p < part_count; p++)
        own[p] = pieces[p][output];
    const Value *joined = build_concatenate(&b, own, part_count, outer_dimension(old->type));
    Cluster *join = finish_graph(divider, &b, &joined, 1).items[0];
    ((Value *)joined)->id = old->id;
    join->label = "join";
    join->name = arena_printf(divider->arena, "join.%d", join->id);
    return join;
}

const ClusterList *divide_cluster(Divider *divider, const Cluster *cluster, const int64_t *bounds,
                                  int part_count) {
    Arena *arena = divider->arena;
    ClusterList *lists = ARENA_ARRAY(arena, ClusterList, part_count + 1);
    const Value ***pieces = ARENA_ARRAY(arena, const Value **, part_count);
    for (int p = 0; p < part_count; p++) {
        pieces[p] = ARENA_ARRAY(arena, const Value *, cluster->outputs.count);
        lists[p] = build_part(divider, (Part){cluster, bounds[p], bounds[p + 1]}, pieces[p]);
    }
    for (int i = 0; i < cluster->outputs.count; i++) {
        Cluster *join = build_join(divider, cluster, i, pieces, part_count);
        LIST_PUSH(arena, &lists[part_count], join);
    }
    return lists;
}
