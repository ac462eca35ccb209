// Decides which ops share a kernel. It goes through the ops last to first, so that it knows every
// use of an op when it meets it, and then takes the first of these that is allowed and pays:
//
// 1. each user computes the op for itself;
// 2. a cluster that runs before all other users computes it, as one more output;
// 3. it starts a cluster of its own.
#include <math.h>

#include "passes/cluster/attention.h"
#include "passes/cluster/batch.h"
#include "passes/cluster/chains.h"
#include "passes/cluster/dft.h"
#include "passes/cluster/draft.h"
#include "passes/cluster/operand.h"
#include "passes/cluster/ownership.h"
#include "passes/cluster/stacks.h"
#include "passes/cluster/straddle.h"
#include "passes/cluster/window.h"
#include "passes/schedule/layout.h"

// Costs are in scalar instructions for each element.
enum {
    ROUND_TRIP_COST = 32, // of writing a value to memory for another kernel
    ROW_TRIP_COST = 96,   // the same, when that would also split one kernel in two
    STAGING_COST = 24,    // of keeping a row of a value, and reading it back
};

// In reads of a matmul's operand. A map interleaves and prefetches its vectors, while packing takes
// one at a time; so a close call, such as computing a softmax's exponentials again, goes to the
// map.
static const double PACKING_MARGIN = 1.0 / 3;

// Weights in panels are always decoded in the matmul, scales and all: anything that went through
// memory would be larger, and no longer in panels. So they count as hardly read.
static const double PANEL_READS = 1.0 / 4096;

// These bound the time to compile a kernel, the depth of lowering, and a launch's arguments.
enum { MAX_SIZE = 2000, MAX_OPS = 400, MAX_INPUTS = 48, MAX_OUTPUTS = 16, MAX_COPIES = 6 };

// With fewer rows than this, a long row is better shared among cores than kept in one's cache.
enum { FEW_ROWS = 8, LONG_ROW = 1 << 15 };

typedef struct {
    ReadList reads;
    bool is_result;     // of its region
    const Draft *taker; // the next cluster that would overwrite it
} Demand;

typedef struct {
    Arena *arena;
    Tiers tiers;
    const Map *launch_costs;
    const Chain *chains; // by value id
    Demand *demands;     // the same
    int drafts_made;
} Fuser;

// The clusters of one region.
typedef struct {
    const Region *region;
    LaunchCost launch;
    DraftList drafts;
    Map newest_map; // by shape
    Map batches;    // by op
} Level;

bool draft_stays_in_row(const Draft *draft, const Read *read) {
    const Cluster *cluster = &draft->cluster;
    Access row = read->access;
    row.rank = cluster->row_rank;
    return row.rank != NO_ROWS && !read->in_memory &&
           type_same_shape(read->value->type, cluster->shape) && access_equal(row, draft->identity);
}

// Ops that do no more than turn one index into another.
static bool is_free(const Op *op) {
    return op_info(op)->class == CLASS_SOURCE ||
           (op_info(op)->class == CLASS_MOVEMENT && op->opcode != OP_CONCATENATE);
}

// Reads

static Read *add_read(Fuser *f, Draft *user, const Value *value, Access access, bool in_memory) {
    if (value_is_splat(value) && !in_memory)
        return NULL;
    ReadList *reads = &f->demands[value->id].reads;
    bool is_new = true;
    // A cluster's reads of a value are nearly always its newest, and a repeat only costs a copy.
    for (int i = reads->count; i-- > max_i64(reads->count - 4 * MAX_COPIES, 0);) {
        Read *read = reads->items[i];
        is_new &= read->user != user;
        if (read->user == user && !in_memory && !read->in_memory &&
            access_equal(read->access, access))
            return read;
    }
    Read *read = ARENA_NEW(f->arena, Read);
    *read = (Read){user, value, access, in_memory};
    LIST_PUSH(f->arena, reads, read);
    LIST_PUSH(f->arena, &user->reads, read);
    user->open_inputs += is_new;
    return read;
}

static void read_memory(Fuser *f, Draft *user, const Value *value) {
    add_read(f, user, value, (Access){0}, true);
}

static void read_anywhere(Fuser *f, Draft *user, const Value *value, double times) {
    add_read(f, user, value, access_anywhere(f->arena, value, times), false);
}

// Puts the op in the cluster, with the scalars that its regions capture.
static void add_op(Fuser *f, Draft *draft, const Op *op) {
    OpList *ops = &draft->cluster.ops;
    if (ops->count && ops->items[ops->count - 1] == op)
        return;
    LIST_PUSH(f->arena, ops, op);
    if (op->region_count && draft->cluster.kind != CLUSTER_CONTROL) {
        ValueList captures = op_captures(f->arena, op);
        for (int i = 0; i < captures.count; i++)
            if (!value_is_splat(captures.items[i]))
                read_memory(f, draft, captures.items[i]);
    }
}

// Reductions

static bool is_anchor(const Op *op) {
    return op->opcode == OP_CUMULATIVE || op->opcode == OP_DFT || contraction_is_tiled(op);
}

// The number of leading dimensions that a reduction at this access would have to treat as picking a
// row, or NO_ROWS if each lane would run it for itself.
static int rows_for_reduction(const Draft *draft, const Op *op, Access access) {
    const Loop *loop = access_loop(access);
    Type shape = draft->cluster.shape;
    int rank = loop ? loop->dimension + 1 : 0;
    while (rank < shape.rank && shape.dims[rank] == 1)
        rank++;
    return rank < shape.rank || reduction_is_contiguous(op) ? rank : NO_ROWS;
}

static bool reduction_fits(const Draft *draft, const Op *op, Access access) {
    const Cluster *cluster = &draft->cluster;
    if (cluster->kind != CLUSTER_MAP || access.guarded)
        return false;
    for (int d = 0; d < access.rank; d++)
        if (access.at[d].name && !access.at[d].plain)
            return false;
    int rank = rows_for_reduction(draft, op, access);
    if (rank == NO_ROWS)
        return cluster->row_rank == NO_ROWS;
    int64_t rows = volume_between(cluster->shape, 0, rank).typical;
    int64_t length = volume_between(cluster->shape, rank, cluster->shape.rank).typical;
    // Short rows go side by side, one in each lane.
    bool is_short = length <= SHORT_REDUCTION && reduction_volume(op).typical <= SHORT_REDUCTION;
    bool shares_well =
        reduction_is_contiguous(op) ||
        (op->opcode == OP_REDUCE && (is_short || typical_count(cluster->shape) <= LONG_ROW));
    return shares_well && (rows >= FEW_ROWS || length <= LONG_ROW) &&
           !cluster->has_lane_reductions &&
           (cluster->row_rank == NO_ROWS || cluster->row_rank == rank);
}

static bool anchor_fits(const Draft *draft, const Op *op, Access access) {
    const Cluster *cluster = &draft->cluster;
    return cluster->kind == CLUSTER_MAP && cluster->row_rank == NO_ROWS &&
           !cluster->has_lane_reductions && type_same_shape(cluster->shape, op->results[0].type) &&
           access_equal(access, draft->identity);
}

// Clusters are formed before they are placed, and must be the same on every machine. So fusion asks
// how a typical core and a typical GPU would tile a matmul, and takes the geometric mean.
static void count_operand_reads(const Cluster *matmul, double reads[2]) {
    static const Target TYPICAL[] = {
        {LOOPS_SIMD, .cores = 1, .vector_bytes = 32, .vector_registers = 16, .max_lanes = 64,
         .local_bytes = 1 << 20, .cache_bytes = 1 << 20},
        {LOOPS_GRID, .cores = 1, .max_lanes = 16, .max_group_size = 256, .local_bytes = 32 << 10},
    };
    for (int t = 0; t < COUNT_OF(TYPICAL); t++) {
        Schedule schedule = schedule_default(matmul, &TYPICAL[t]);
        for (int side = 0; side < 2; side++)
            reads[side] *= sqrt(layout_operand_reads(matmul->anchor, &schedule, side));
    }
}

static void add_anchor(Fuser *f, Draft *draft, const Op *op) {
    bool scans = op->opcode == OP_CUMULATIVE;
    draft->cluster.anchor = op;
    draft->cluster.kind = scans ? CLUSTER_SCAN : CLUSTER_CONTRACTION;
    double reads[2] = {1, 1};
    if (!scans)
        count_operand_reads(&draft->cluster, reads);
    for (int i = 0; i < op->operand_count; i++) {
        double times = scans ? 1 : reads[i] + PACKING_MARGIN;
        read_anywhere(f, draft, op->operands[i], operand_is_packed(op, i) ? PANEL_READS : times);
    }
}

static void add_dft(Fuser *f, Draft *draft, const Op *op) {
    draft->cluster.anchor = op;
    draft->cluster.kind = CLUSTER_DFT;
    draft->cluster.work += dft_work(op);
    const Value *x = op->operands[0];
    if (dft_could_overwrite(op) && f->chains[x->id].users == 1 && !f->demands[x->id].is_result)
        draft->overwritable = x;
    read_anywhere(f, draft, x, 1);
    read_memory(f, draft, op->operands[1]);
}

// Has the cluster compute the op at an access.
static void compute(Fuser *f, Draft *draft, const Op *op, Access access) {
    Cluster *cluster = &draft->cluster;
    add_op(f, draft, op);
    draft->size += chain_op_cost(op);
    cluster->work += access_count(access) * chain_op_cost(op) *
                     (op_reduces(op) ? (double)reduction_volume(op).typical / LOAD_COST : 1);
    if (is_anchor(op)) {
        (op->opcode == OP_DFT ? add_dft : add_anchor)(f, draft, op);
        return;
    }
    if (op_reduces(op)) {
        cluster->row_rank = rows_for_reduction(draft, op, access);
        cluster->has_lane_reductions = cluster->row_rank == NO_ROWS;
    }
    // These ops look at a coordinate even when no load depends on it.
    if (op->opcode == OP_IOTA)
        draft->separate |= access.at[op_int(op, ATTR_IOTA_DIMENSION)].dimensions;
    else if (op->opcode == OP_PAD || op->opcode == OP_CONCATENATE)
        draft->separate |= access_dimensions(access);
    for (int i = 0; i < op->operand_count; i++)
        add_read(f, draft, op->operands[i], access_operand(f->arena, op, i, access), false);
}

// The three choices

static bool has_body(const Op *op) {
    OpClass class = op_info(op)->class;
    return class != CLASS_ORDERING && class != CLASS_CONTROL && class != CLASS_LIBRARY &&
           class != CLASS_ATTENTION && class != CLASS_STRUCTURE && op->opcode != OP_SCATTER &&
           op->opcode != OP_DYNAMIC_UPDATE_SLICE;
}

static bool has_room(const Fuser *f, const Draft *draft, const Op *op) {
    int slack = is_free(op) ? 2 : 1; // a broadcast is the worst place to cut
    return op_tier(op) & f->tiers && op_tier(draft->cluster.anchor) & f->tiers &&
           draft->size <= MAX_SIZE * slack && draft->cluster.ops.count < MAX_OPS * slack &&
           draft->open_inputs + op->operand_count - 1 <= MAX_INPUTS;
}

// A cluster that would overwrite a value gets a copy, if it or a later one reads that. It is
// cheaper to take a little of the value beforehand.
static bool would_force_copy(const Fuser *f, const Draft *user, const Op *op) {
    for (int i = 0; i < op->operand_count; i++) {
        const Draft *taker = f->demands[value_before_reshapes(op->operands[i])->id].taker;
        if (taker && user->age <= taker->age && op_reads_little_of(op, op->operands[i]))
            return true;
    }
    return false;
}

static bool can_compute(const Fuser *f, const Level *level, const Read *read, const Op *op) {
    if (read->in_memory || !has_room(f, read->user, op) || would_force_copy(f, read->user, op) ||
        window_needs_stored(&read->user->cluster, op, access_count(read->access)) ||
        straddle_needs_stored(&read->user->cluster, op, access_count(read->access),
                              read->access.gathered))
        return false;
    if (read->user->region != level->region) // a loop would compute it on every trip
        return is_free(op);
    if (is_anchor(op))
        return anchor_fits(read->user, op, read->access);
    return !op_reduces(op) || reduction_fits(read->user, op, read->access);
}

// Whether the first `count` reads hold one that computes the op just as `read` does.
static bool repeats(ReadList reads, int count, const Read *read) {
    for (int i = 0; i < count; i++)
        if (reads.items[i]->user == read->user &&
            access_equal(reads.items[i]->access, read->access))
            return true;
    return false;
}

// A matmul's result goes through memory anyway, so the ops after it are best done on its way there,
// and only once. A quantised copy is even worth storing beside it.
static bool belongs_in_epilogue(const Fuser *f, const Op *op, ReadList reads) {
    Epilogue epilogue = f->chains[op->results->id].epilogue;
    if (!epilogue || op_info(op)->class != CLASS_ELEMENTWISE)
        return false;
    bool quantizes = op->opcode == OP_CONVERT && element_bytes(op->results->type.element) == 1 &&
                     element_bytes(op->operands[0]->type.element) >= 4;
    if (epilogue == SHARED_EPILOGUE && !quantizes)
        return false;
    double count = 0;
    bool is_one_pass = true;
    for (int i = 0; i < reads.count; i++) {
        const Read *read = reads.items[i];
        count += access_count(read->access);
        is_one_pass &= read->user == reads.items[0]->user &&
                       ((type_same_shape(op->results->type, read->user->cluster.shape) &&
                         access_equal(read->access, read->user->identity)) ||
                        draft_stays_in_row(read->user, read));
    }
    return !is_one_pass && count >= (double)typical_count(op->results->type);
}

static bool recomputing_pays(const Fuser *f, const Level *level, const Op *op, ReadList reads) {
    if (is_free(op) || (chain_widens_bytes(op) && op->operands[0]->op &&
                        op->operands[0]->op->opcode == OP_CONVERT))
        return true;
    if (reads.count > MAX_COPIES * op->result_count || belongs_in_epilogue(f, op, reads))
        return false;
    double elements = (double)typical_count(op->results[0].type), extra = -elements;
    int copies = 0;
    bool one_user = true;
    for (int i = 0; i < reads.count; i++) {
        one_user &= reads.items[i]->user == reads.items[0]->user;
        if (!repeats(reads, i, reads.items[i])) {
            extra += access_count(reads.items[i]->access);
            copies++;
        }
    }
    if (op_reduces(op) || is_anchor(op))
        return copies == 1 && extra <= 0;
    // The lanes of a vector share an index, and the little that it takes to wrap or to clamp it.
    if (copies == 1 && reads.items[0]->access.addresses &&
        f->chains[op->results[0].id].cost <= ROUND_TRIP_COST)
        return true;
    bool keeps_rows = one_user && reads.items[0]->user->cluster.row_rank != NO_ROWS;
    double saved = elements * (keeps_rows ? ROW_TRIP_COST : ROUND_TRIP_COST) + level->launch;
    return extra * f->chains[op->results[0].id].cost <= saved;
}

static bool staging_pays(const Fuser *f, const Value *value, ReadList reads) {
    const Chain *chain = &f->chains[value->id];
    const Draft *user = reads.items[0]->user;
    bool twice = false;
    for (int i = 0; i < reads.count; i++) {
        if (reads.items[i]->user != user || !draft_stays_in_row(user, reads.items[i]))
            return false;
        twice |= !access_equal(reads.items[i]->access, reads.items[0]->access);
    }
    return twice && chain->users + f->demands[value->id].is_result > 1 &&
           chain->cost >= STAGING_COST && op_info(value->op)->class == CLASS_ELEMENTWISE;
}

// Computes the op for each of the reads, if that is allowed and pays.
static bool try_fusing(Fuser *f, const Level *level, const Op *op, ReadList reads) {
    for (int i = 0; i < reads.count; i++)
        if (!can_compute(f, level, reads.items[i], op))
            return false;
    if (!recomputing_pays(f, level, op, reads))
        return false;
    if (staging_pays(f, op->results, reads))
        LIST_PUSH(f->arena, &reads.items[0]->user->cluster.row_cached, op->results);
    for (int i = 0; i < reads.count; i++) {
        Read *read = reads.items[i];
        const OpList *ops = &read->user->cluster.ops;
        read->user->open_inputs -= !ops->count || ops->items[ops->count - 1] != op;
        read->fused = true;
        if (op->result_count == 1 || !repeats(reads, i, read))
            compute(f, read->user, op, read->access);
    }
    return true;
}

static bool is_wanted_outside(const Fuser *f, const Value *value, const Draft *draft) {
    const Demand *demand = &f->demands[value->id];
    for (int i = 0; i < demand->reads.count; i++)
        if (demand->reads.items[i]->user != draft)
            return true;
    return demand->is_result;
}

static void add_outputs(Fuser *f, Draft *draft, const Op *op) {
    for (int i = op->result_count; i-- > 0;)
        if (is_wanted_outside(f, &op->results[i], draft))
            LIST_PUSH(f->arena, &draft->cluster.outputs, &op->results[i]);
}

// Shapes that are equal only in this plan do not share a kernel, or it would be one more to
// compile.
static bool varies_alike(Type a, Type b) {
    for (int d = 0; d < a.rank; d++)
        if (dimension_symbol(a, d) != dimension_symbol(b, d))
            return false;
    return true;
}

// Whether the cluster has a place in its loops to write a value of this type, and which.
static bool output_access(Fuser *f, const Level *level, const Draft *host, Type type,
                          Access *access) {
    const Cluster *cluster = &host->cluster;
    if (cluster->outputs.count >= MAX_OUTPUTS)
        return false;
    if (cluster->kind == CLUSTER_UPDATE && level->launch == LAUNCH_IN_GPU_LOOP) {
        Type shape = cluster->shape;
        return !volume_between(shape, 0, shape.rank).varies &&
               !volume_between(type, 0, type.rank).varies &&
               (access_leading(f->arena, host->identity, shape, shape.rank, type, access) ||
                access_leading(f->arena, host->identity, shape, 0, type, access));
    }
    if (cluster->kind > CLUSTER_SCAN)
        return false;
    *access = host->identity;
    return (type_same_shape(cluster->shape, type) && varies_alike(cluster->shape, type)) ||
           (cluster->row_rank != NO_ROWS && access_leading(f->arena, host->identity, cluster->shape,
                                                           cluster->row_rank, type, access));
}

static bool try_hosting(Fuser *f, const Level *level, const Op *op, ReadList reads, Draft *host) {
    Read output = {host, &op->results[0]};
    if (!host || host->region != level->region ||
        !output_access(f, level, host, op->results[0].type, &output.access))
        return false;
    ReadList inside = {0};
    for (int i = 0; i < reads.count; i++) {
        if (reads.items[i]->user->age > host->age)
            return false;
        if (reads.items[i]->user == host)
            LIST_PUSH(f->arena, &inside, reads.items[i]);
    }
    if (!repeats(inside, inside.count, &output))
        LIST_PUSH(f->arena, &inside, &output);
    if (!try_fusing(f, level, op, inside))
        return false;
    host->open_inputs += output.fused; // it was never an input
    add_outputs(f, host, op);
    return true;
}

static Draft *first_user(ReadList reads) {
    Draft *first = NULL;
    for (int i = 0; i < reads.count; i++)
        if (!first || reads.items[i]->user->age > first->age)
            first = reads.items[i]->user;
    return first;
}

static void note_taker(Fuser *f, const Value *value, const Draft *taker) {
    f->demands[value_before_reshapes(value)->id].taker = taker;
}

static Draft *new_draft(Fuser *f, Level *level, ClusterKind kind, const Op *op, Type shape) {
    Draft *draft = ARENA_NEW(f->arena, Draft);
    *draft = (Draft){
        .cluster = {.kind = kind, .anchor = op, .shape = shape, .row_rank = NO_ROWS},
        .region = level->region,
        .age = f->drafts_made++,
        .identity = access_identity(f->arena, shape),
    };
    LIST_PUSH(f->arena, &level->drafts, draft);
    add_op(f, draft, op);
    add_outputs(f, draft, op);
    for (int i = 0; i < op_destination_count(op); i++)
        note_taker(f, op->operands[i], draft);
    return draft;
}

// An in-place op's first operands are its destinations, and the rest are computed in its loops.
static void start_in_place(Fuser *f, Level *level, const Op *op) {
    bool scatters = op->opcode == OP_SCATTER;
    const Value *update = op->operands[scatters ? op->operand_count - 1 : 1];
    Draft *draft =
        new_draft(f, level, scatters ? CLUSTER_SCATTER : CLUSTER_UPDATE, op, update->type);

    draft->cluster.work = (double)typical_count(update->type) * LOAD_COST;
    draft->separate = UINT32_MAX;
    for (int i = 0; i < op->result_count; i++)
        add_read(f, draft, op->operands[i], (Access){0}, true)->fused = true; // not an input
    for (int i = op->result_count; i < op->operand_count; i++) {
        if (!scatters && i == 1)
            add_read(f, draft, update, draft->identity, false);
        else
            read_anywhere(f, draft, op->operands[i], 1);
    }
}

static void start_attention(Fuser *f, Level *level, const Op *op) {
    Type scores = attention_scores(f->arena, op);
    Draft *draft = new_draft(f, level, CLUSTER_ATTENTION, op, scores);
    draft->cluster.work = (double)typical_count(scores) * (double)attention_shape(op).work_each;
    for (int i = 0; i < op->operand_count; i++)
        read_anywhere(f, draft, op->operands[i], attention_operand_reads(op, i) + PACKING_MARGIN);
}

static DraftList fuse_region(Fuser *f, const Region *region);

// A cluster whose operands are all in memory.
static void start_opaque(Fuser *f, Level *level, ClusterKind kind, const Op *op) {
    DraftList *regions = ARENA_ARRAY(f->arena, DraftList, op->region_count);
    for (int r = op->region_count; kind == CLUSTER_CONTROL && r-- > 0;)
        regions[r] = fuse_region(f, op->regions[r]);
    Draft *draft = new_draft(f, level, kind, op, type_rank0(ELEMENT_I1));
    draft->regions = regions;
    draft->cluster.unseen_fills = op->opcode == OP_WHILE ? find_unseen_fills(f->arena, op) : NULL;
    for (int i = 0; i < op->operand_count; i++) // a custom call's may be empty
        if (type_count(op->operands[i]->type) && !cluster_ignores_operand(&draft->cluster, i))
            read_memory(f, draft, op->operands[i]);
    // A region may return a value from outside, which must then be ready before this op.
    for (int r = 0; kind == CLUSTER_CONTROL && r < op->region_count; r++) {
        for (int i = 0; i < op->regions[r]->result_count; i++) {
            read_memory(f, draft, op->regions[r]->results[i]);
            note_taker(f, op->regions[r]->results[i], draft);
        }
    }
}

// A reduction of rows whose terms are wanted elsewhere too takes their shape, so that it can write
// them as it goes.
static Draft *start_map(Fuser *f, Level *level, const Op *op) {
    Type shape = op->results[0].type;
    if (op->opcode == OP_REDUCE && reduction_is_contiguous(op) &&
        f->chains[op->operands[0]->id].users > 1) {
        Type terms = op->operands[0]->type;
        Dims trailing = dims_range(shape.rank, terms.rank);
        if (typical_count(shape) >= FEW_ROWS &&
            ints_equal(op_ints(op, ATTR_DIMENSIONS), dims_view(&trailing)))
            shape = terms;
    }
    Draft *draft = new_draft(f, level, CLUSTER_MAP, op, shape);
    Access access = draft->identity;
    access.rank = op->results[0].type.rank;
    access.whole = access.rank == shape.rank;
    compute(f, draft, op, access);
    return draft;
}

// As x[3] does. A view of the slice would keep it from sharing a launch with others like it.
static bool picks_a_scalar(const Fuser *f, const Op *op) {
    return op->opcode == OP_RESHAPE && !op->results[0].type.rank && op_tier(op) & f->tiers &&
           value_from(op->operands[0], OP_SLICE) && f->chains[op->operands[0]->id].users == 1;
}

static Draft *start_cluster(Fuser *f, Level *level, const Op *op) {
    if ((op->opcode == OP_RESHAPE && !picks_a_scalar(f, op)) ||
        op->opcode == OP_OPTIMIZATION_BARRIER) {
        start_opaque(f, level, CLUSTER_VIEW, op);
    } else if (op_info(op)->class == CLASS_CONTROL) {
        start_opaque(f, level, CLUSTER_CONTROL, op);
    } else if (op_info(op)->class == CLASS_ORDERING) {
        start_opaque(f, level, CLUSTER_SORT, op);
    } else if (op_info(op)->class == CLASS_LIBRARY) {
        start_opaque(f, level, CLUSTER_LIBRARY, op);
    } else if (op->opcode == OP_ATTENTION) {
        start_attention(f, level, op);
    } else if (!has_body(op)) {
        start_in_place(f, level, op);
    } else {
        return start_map(f, level, op);
    }
    return NULL;
}

// batch.c has chosen these clusters' ops. What they read from outside may still be fused.
static void place_in_batch(Fuser *f, Level *level, const Op *op, Batch *batch) {
    if (batch->draft) {
        add_op(f, batch->draft, op);
        add_outputs(f, batch->draft, op);
    } else {
        batch->draft = new_draft(f, level, CLUSTER_BATCH, op, batch->shape);
        batch->draft->cluster.anchor = batch->anchor;
    }
    batch->draft->cluster.work +=
        (double)typical_count(op->results[0].type) * batch_element_work(op);
    for (int i = 0; i < op->operand_count; i++) {
        const Value *x = op->operands[i];
        bool repeats = op_reduces(op) || op->opcode == OP_SMALL_SOLVE;
        double times = (double)typical_count(op->results[0].type) / (double)typical_count(x->type) *
                       (repeats ? batch_element_work(op) : 1);
        if (!x->op || map_get(&level->batches, x->op) != batch)
            read_anywhere(f, batch->draft, x,
                          batch_reads_own_item(op, i, batch->shape.rank) ? 1 : fmax(times, 1));
    }
}

static void place_op(Fuser *f, Level *level, const Op *op) {
    Batch *batch = map_get(&level->batches, op);
    if (batch) {
        place_in_batch(f, level, op, batch);
        return;
    }
    if (!has_body(op) && op_has_effect(op)) { // clusters run in their anchors' order
        start_cluster(f, level, op);
        return;
    }
    ReadList reads = {0};
    bool is_result = false;
    for (int i = 0; i < op->result_count; i++) {
        const Demand *demand = &f->demands[op->results[i].id];
        is_result |= demand->is_result;
        for (int r = 0; r < demand->reads.count; r++)
            LIST_PUSH(f->arena, &reads, demand->reads.items[r]);
    }
    if ((!reads.count && !is_result) || value_is_stored(&op->results[0]))
        return;
    if (has_body(op) && !is_result && try_fusing(f, level, op, reads))
        return;
    Type type = op->results[0].type;
    Dims key = dims_copy(type_dims(type));
    size_t key_bytes = (size_t)key.count * sizeof *key.items;
    if (has_body(op) && op->opcode != OP_RESHAPE &&
        try_hosting(f, level, op, reads, first_user(reads)))
        return;
    // Unrelated maps of one shape share a launch.
    bool is_light = op_info(op)->class == CLASS_ELEMENTWISE || picks_a_scalar(f, op);
    if (is_light &&
        try_hosting(f, level, op, reads, map_find(&level->newest_map, key.items, key_bytes)))
        return;
    Draft *map = start_cluster(f, level, op);
    if (is_light)
        map_store(f->arena, &level->newest_map, key.items, key_bytes, map);
}

// Such as the next value of a loop's counter, which any cluster of the body could compute.
static bool is_loose_scalar(const Fuser *f, const Op *op) {
    if (op_info(op)->class != CLASS_ELEMENTWISE || op->results[0].type.rank)
        return false;
    const Demand *demand = &f->demands[op->results[0].id];
    bool is_loose = demand->is_result && !demand->reads.count;
    for (int i = 0; i < op->operand_count; i++)
        is_loose &= !op->operands[i]->op || value_is_splat(op->operands[i]);
    return is_loose;
}

static void place_loose_scalar(Fuser *f, Level *level, const Op *op) {
    for (int i = 0; i < level->drafts.count; i++) {
        Draft *host = level->drafts.items[i];
        if (host->cluster.kind == CLUSTER_UPDATE && try_hosting(f, level, op, (ReadList){0}, host))
            return;
    }
    place_op(f, level, op);
}

static DraftList fuse_region(Fuser *f, const Region *region) {
    Level level = {region, launch_cost_in(f->launch_costs, region),
                   .batches = find_batches(f->arena, region, f->tiers)};
    for (int i = 0; i < region->result_count; i++)
        f->demands[region->results[i]->id].is_result = true;
    OpList loose = {0};
    for (int i = region->ops.count; i-- > 0;) {
        const Op *op = region->ops.items[i];
        if (level.launch == LAUNCH_IN_GPU_LOOP && is_loose_scalar(f, op) &&
            !map_get(&level.batches, op))
            LIST_PUSH(f->arena, &loose, op);
        else
            place_op(f, &level, op);
    }
    for (int i = 0; i < loose.count; i++)
        place_loose_scalar(f, &level, loose.items[i]);
    return level.drafts;
}

DraftList fuse_function(Arena *scratch, const Function *function, Tiers tiers,
                        const Map *launch_costs) {
    Fuser f = {scratch, tiers, launch_costs, find_chains(scratch, function, MAX_SIZE),
               ARENA_ARRAY(scratch, Demand, function->value_count)};
    return fuse_region(&f, function->body);
}
