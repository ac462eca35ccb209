// Schedules for maps, transposes and scans on SIMD cores.
#include <math.h>

#include "passes/schedule/chooser.h"
#include "passes/schedule/layout.h"
#include "passes/schedule/simd_convolution.h"
#include "support/host.h"

enum {
    TASK_WORK = 1 << 18, // enough to hide the cost of handing out a task
    TINY_WORK = 1024,    // not worth compiling a masked tail or a second loop for
    SHORT_LOOP = 8,      // elements: too few for vectors, unless the loops before it join in
    SHORT_ROW = 256,     // elements: so few that a division for each row would show
    LOOKAHEAD = 256,     // elements: far enough to cover the latency of memory

    MOST_VECTORS = 4, // at a time, which covers the latency of an addition
};

void choose_task_work(Chooser *c) {
    choose_power(c, &c->s.task_work, TASK_WORK, TASK_WORK >> 12, TASK_WORK << 4);
}

void choose_prefetch_over(Chooser *c, int preferred_bytes) {
    choose_power(c, &c->s.prefetch_over, preferred_bytes, 4, (int64_t)16 * CACHED_BYTES);
}

// Loops

// The indices to go through. The fields are those of a Cluster.
typedef struct {
    Type shape;
    uint32_t joined;
    int row_rank;
    double work;
} Nest;

static void choose_middle_loop(Chooser *c, const Nest *nest) {
    int inner = c->s.inner_dim, middle = inner - 1;
    while (middle > 0 && (nest->joined >> middle & 1 || nest->shape.dims[middle] == 1))
        middle--;
    bool pays = middle > 0 && nest->work >= TINY_WORK &&
                volume_between(nest->shape, 0, middle).actual > 1 &&
                volume_between(nest->shape, inner, nest->shape.rank).typical <= SHORT_ROW;
    choose_stepped(c, &c->s.middle_dim, pays ? middle : 0, 0, inner - 1, 1);
}

// The vectors run along the last dimension, and those before it that are joined or short.
static int usual_inner_dim(const Nest *nest) {
    int rank = nest->shape.rank, first = (int)max_i64(nest->row_rank, 0);
    int inner = (int)max_i64(rank - 1, first);
    while (inner > first && (nest->joined >> inner & 1 ||
                             (nest->work >= TINY_WORK &&
                              volume_between(nest->shape, inner, rank).typical < SHORT_LOOP)))
        inner--;
    return inner;
}

static int usual_lanes(const Nest *nest, int inner, int lanes) {
    int64_t length = volume_between(nest->shape, inner, nest->shape.rank).typical;
    lanes = (int)min_i64(lanes, floor_power_of_two(length));
    return nest->work < TINY_WORK && length % lanes ? 1 : lanes;
}

static void choose_loops(Chooser *c, const Nest *nest, int lanes, int most_lanes) {
    int rank = nest->shape.rank;
    int inner = choose_stepped(c, &c->s.inner_dim, usual_inner_dim(nest), 0, rank - 1, 1);
    choose_power(c, &c->s.lanes, usual_lanes(nest, inner, lanes), 1,
                 min_i64(most_lanes, volume_between(nest->shape, inner, rank).typical));
    choose_middle_loop(c, nest);
    choose_task_work(c);
}

void choose_simd_loops(Chooser *c, Type shape, double work, int lanes) {
    choose_loops(c, &(Nest){shape, 0, NO_ROWS, work}, lanes, lanes);
}

// Reductions

// Each further vector is another copy of the terms' formula to compile. The more work there is, the
// more code it repays.
static int affordable_vectors(const Cluster *cluster) {
    enum { FEWEST_OPS = 64, MOST_OPS = 256, WORK_PER_OP = 1 << 15 };
    double ops = fmin(fmax(cluster->work / WORK_PER_OP, FEWEST_OPS), MOST_OPS);
    return (int)floor_power_of_two(clamp_i64((int64_t)ops / cluster->ops.count, 1, MOST_VECTORS));
}

static void choose_reductions(Chooser *c, int natural) {
    const Cluster *cluster = c->cluster;
    bool is_any_contiguous = false;
    for (int i = 0; i < cluster->ops.count; i++)
        is_any_contiguous |= reduction_is_contiguous(cluster->ops.items[i]);
    if (!is_any_contiguous || choose_power(c, &c->s.reduce_lanes, natural, 1, natural) == 1)
        return;
    choose_power(c, &c->s.accumulators, affordable_vectors(cluster), 1,
                 min_i64(MOST_VECTORS, MAX_LANES / c->s.reduce_lanes));
}

// One schedule serves all of a cluster's reductions, so each takes what its own length can fill.
ReductionLoop layout_reduction_loop(const Schedule *schedule, const Op *op) {
    // A last dimension this long fills the vectors by itself, and spares them a division.
    enum { LONG_DIMENSION = 64 };
    Shape terms = reduction_shape(op);
    Type extents = shape_view(&terms);
    ReductionLoop loop = {(int)max_i64(shape_minor_dimension(extents), 0), 1};
    if (!reduction_is_contiguous(op))
        return loop;
    if (typical_size(extents, loop.first_dim) < LONG_DIMENSION)
        loop.first_dim = 0;
    int64_t length = volume_between(extents, loop.first_dim, extents.rank).typical;
    int64_t lanes = max_i64(schedule->reduce_lanes, 1);
    if (schedule->accumulators && length >= 2 * lanes * schedule->accumulators)
        lanes *= schedule->accumulators;
    loop.lanes = (int)min_i64(lanes, floor_power_of_two(length));
    return loop;
}

// Maps

// A core starts on the next vector while it is still adding up a few terms.
static bool waits_on_terms(const Cluster *cluster) {
    enum { FEW_TERMS = 4 };
    for (int i = 0; i < cluster->ops.count; i++) {
        const Op *op = cluster->ops.items[i];
        if (op_reduces(op) && (op->opcode != OP_REDUCE || reduction_volume(op).typical > FEW_TERMS))
            return true;
    }
    return false;
}

// A lane's own reduction waits on its last term, and a long formula on its last instruction.
// Several vectors side by side fill those waits. A short formula takes a cache line at a time,
// which it prefetches once.
static int vectors_at_a_time(const Chooser *c, int lanes) {
    enum {
        LEAST_WORK = 1 << 21, // less is over before the longer code has been compiled
        LEAST_COST = 16,      // for each element: below this, the core overlaps trips by itself
        MOST_COST = 1024,     // of all the vectors together: more is slow to compile
    };
    const Cluster *cluster = c->cluster;
    if (cluster->has_lane_reductions && waits_on_terms(cluster))
        return affordable_vectors(cluster);
    int first = cluster->shape.rank - 1;
    double cost = cluster->work / (double)typical_count(cluster->shape);
    if (cluster->work < LEAST_WORK || first < 0)
        return 1;
    if (volume_between(cluster->shape, 0, first + 1).varies) // one kernel serves short and long
        return 1;
    while (first > 0 && cluster->joined >> first & 1)
        first--;
    // A masked tail costs as much as a whole step.
    int64_t line = volume_between(cluster->shape, first, cluster->shape.rank).typical;
    int vectors = cost < LEAST_COST ? CACHE_LINE_BYTES / c->target->vector_bytes : MOST_VECTORS;
    while (vectors > 1 &&
           (vectors * cost > MOST_COST || (line % (vectors * lanes) && line < 8 * vectors * lanes)))
        vectors /= 2;
    return vectors;
}

static void choose_row_cache(Chooser *c) {
    enum { LONGEST_ROW = 1 << 14 }; // elements, of which a few rows stay in the cache
    const Cluster *cluster = c->cluster;
    Volume row = volume_between(cluster->shape, cluster->row_rank, cluster->shape.rank);
    if (!choose_whether(c, &c->s.row_capacity, true, row.actual <= LONGEST_ROW))
        return;
    c->s.row_capacity = row.varies ? LONGEST_ROW : (int)row.actual;
    int64_t room = c->in_loop ? 0 : c->target->local_bytes;
    int fitting = 0;
    for (int i = cluster->row_cached.count; i-- > 0 && room >= 0; fitting += room >= 0)
        room -= c->s.row_capacity * element_bytes(cluster->row_cached.items[i]->type.element);
    choose_stepped(c, &c->s.cached_values, fitting, 0, fitting, 1);
}

static void choose_map(Chooser *c, int natural) {
    const Cluster *cluster = c->cluster;
    c->s.skeleton = SKELETON_SIMD_MAP;
    int most = natural > 1 ? (int)min_i64((int64_t)natural * MOST_VECTORS, MAX_LANES) : 1;
    Nest nest = {cluster->shape, cluster->joined, cluster->row_rank, cluster->work};
    Schedule usual = {.inner_dim = usual_inner_dim(&nest)};
    usual.lanes = usual_lanes(&nest, usual.inner_dim,
                              (int)min_i64((int64_t)natural * vectors_at_a_time(c, natural), most));
    choose_map_loops(c, &usual, most);
    choose_task_work(c);
    if (layout_has_rows(&c->s) || cluster->row_rank == NO_ROWS)
        choose_middle_loop(c, &nest);
    if (layout_has_rows(&c->s))
        return;
    // A gather may want any element of a row at once.
    int64_t row =
        cluster->gathers_in_rows ? typical_size(cluster->shape, cluster->shape.rank - 1) : 1;
    choose_power(c, &c->s.prefetch_ahead, max_i64(ceil_power_of_two(row), LOOKAHEAD),
                 LOOKAHEAD / 16, (int64_t)LOOKAHEAD * 16);
    if (cluster->row_rank != NO_ROWS)
        choose_row_cache(c);
}

// Two transposes may cancel. And rows that would end in a ragged tile or two are better written by
// lanes that run across them.
static bool tiles_pay(const Chooser *c, int natural) {
    Type shape = c->cluster->shape;
    int minor = shape_minor_dimension(shape);
    int64_t row = typical_size(shape, minor);
    return (row >= (int64_t)4 * natural || row % natural == 0) &&
           !map_reads_whole_vectors(c, &(Schedule){.lanes = natural, .inner_dim = minor});
}

// The tiles are square, a vector on each side, and a task takes a square block of them.
static void choose_transpose(Chooser *c, int natural) {
    enum { TILES_PER_SIDE = 4 }; // so that a block reads and writes whole cache lines
    int lanes = choose_power(c, &c->s.lanes, natural, 2, natural);
    c->s.block_n = choose_stepped(c, &c->s.block_m, (int64_t)TILES_PER_SIDE * lanes, lanes,
                                  (int64_t)4 * TILES_PER_SIDE * lanes, lanes);
    choose_task_work(c);
}

// Vectors run along a line that lies along memory, if its terms may be regrouped; and otherwise
// across neighbouring lines.
static void choose_scan(Chooser *c, int natural) {
    const Op *op = c->cluster->anchor;
    int d = (int)op_int(op, ATTR_DIMENSION);
    bool is_contiguous = d >= shape_minor_dimension(op->operands[0]->type);
    c->s.skeleton = SKELETON_SIMD_SCAN;
    if (is_contiguous && scan_reassociates(op, &(Opcode){0}))
        choose_power(c, &c->s.reduce_lanes, natural, 1, natural);
    Shape lines = shape_collapsed(c->cluster->shape, d);
    choose_loops(c, &(Nest){shape_view(&lines), 0, NO_ROWS, c->cluster->work},
                 is_contiguous ? 1 : natural, c->s.reduce_lanes > 1 ? 1 : natural);
}

void choose_simd(Chooser *c) {
    const Cluster *cluster = c->cluster;
    int natural = schedule_natural_lanes(cluster, c->target);
    bool is_transposed = cluster->transposed && natural > 1;
    switch (cluster->kind) {
    case CLUSTER_CONTRACTION:
        if (choose_simd_convolution(c))
            break;
        if (convolution_groups(cluster->anchor) > 1)
            choose_map(c, natural);
        else
            choose_simd_matmul(c);
        break;
    case CLUSTER_SCATTER: choose_simd_scatter(c); break;
    case CLUSTER_SCAN: choose_scan(c, natural); break;
    case CLUSTER_UPDATE:
        c->s.skeleton = SKELETON_SIMD_MAP;
        choose_loops(c, &(Nest){cluster->shape, cluster->joined, NO_ROWS, cluster->work}, natural,
                     natural);
        break;
    default:
        if (choose_simd_matvec(c))
            break;
        if (choose_skeleton(c, SKELETON_SIMD_TRANSPOSE, is_transposed && tiles_pay(c, natural),
                            is_transposed))
            choose_transpose(c, natural);
        else
            choose_map(c, natural);
        choose_reductions(c, natural);
        choose_prefetch_over(c, CACHED_BYTES);
    }
}
