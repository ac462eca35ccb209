// Chooses which way the vectors of a map run. Along the last dimension is best, unless that is
// short, is reduced, or is made of several parts. So for 20000x3 the choices include:
//
//   along the rows     for i < 20000:          y[i, 0:2], y[i, 1:3]
//   flat               for p < 60000 by 8:     y[p / 3, p % 3]
//   across the rows    for i < 20000 by 8:     y[i:i + 8, 0], y[i:i + 8, 1], y[i:i + 8, 2]
//
// A tiny shape may have no loop at all, so that its elements share what they have in common.
// simd_cost.c prices each, and the cheapest is taken.
#include <math.h>

#include "passes/schedule/layout.h"
#include "passes/schedule/simd_cost.h"

enum {
    LONGEST_ROW = 1024,      // elements, of which one for each lane stay in the first-level cache
    MOST_UNROLLED = 128,     // elements
    TINY_SHAPE = 16,         // elements, which may all be written out with no loop around them
    MOST_CODE = 3000,        // instructions: LLVM takes more than linear time over a longer block
    CODE_COST = 8,           // an instruction in the code counts as this many that are executed
    LOOP_TRIPS = 64,         // that a small loop is taken to make
    LEAST_WIDENED = 1 << 19, // of work: less is over before longer code has been compiled
    FEW_TERMS = 4,           // which are best written out, whatever the loops
    ANY_UNROLLED = 128,      // ops: so few that any schedule may unroll them
};

// The estimates are rough, so the usual loops stay unless others are clearly better.
static const double MARGIN = 0.85;

typedef struct {
    const Chooser *c;
    int natural, most_lanes;
    int longest_terms; // among the reductions that can be unrolled
    bool has_parts;    // there is a concatenation or a pad
    Schedule best;
    double least;
} Search;

bool layout_unrolls_terms(const Schedule *schedule, const Op *op) {
    Volume terms = reduction_volume(op);
    return !terms.varies && terms.actual <= schedule->unrolled_terms;
}

// False if the cluster has loops of its own that the estimates know nothing of.
static bool survey(Search *s) {
    const Cluster *cluster = s->c->cluster;
    for (int i = 0; i < cluster->ops.count; i++) {
        const Op *op = cluster->ops.items[i];
        if (op->opcode == OP_REDUCE_WINDOW || op->opcode == OP_CONVOLUTION ||
            reduction_is_contiguous(op))
            return false;
        s->has_parts |= op->opcode == OP_CONCATENATE || op->opcode == OP_PAD;
        if (op_reduces(op) &&
            layout_unrolls_terms(&(Schedule){.unrolled_terms = SHORT_REDUCTION}, op))
            s->longest_terms = (int)max_i64(s->longest_terms, reduction_volume(op).actual);
    }
    return true;
}

static Volume vector_loop(const Cluster *cluster, const Schedule *s) {
    return volume_between(cluster->shape, s->inner_dim, layout_vectors_end(s, cluster->shape.rank));
}

// Stores that overlap would keep a small loop's values out of registers.
static bool may_overlap(const Chooser *c, const Schedule *s) {
    return !c->in_loop && !vector_loop(c->cluster, s).varies;
}

// Rows with reductions have a traversal of their own, unless the vectors run across them.
static bool may_segment(const Search *s, const Schedule *loops) {
    return s->has_parts && loops->lanes > 1 && may_overlap(s->c, loops) &&
           (loops->row_dim || s->c->cluster->row_rank == NO_ROWS);
}

static int lowest_row_dim(const Cluster *cluster) {
    int d = cluster->shape.rank;
    for (; d > 1; d--) {
        Volume row = volume_between(cluster->shape, d - 1, cluster->shape.rank);
        if (row.varies || row.actual > LONGEST_ROW)
            break;
    }
    return d;
}

static int highest_row_dim(const Cluster *cluster) {
    int minor = shape_minor_dimension(cluster->shape);
    return cluster->row_rank == NO_ROWS ? minor : (int)min_i64(cluster->row_rank, minor);
}

static int most_unrolled_dims(const Cluster *cluster, int row_dim, int64_t most_elements) {
    int rank = cluster->shape.rank, d = (int)max_i64(row_dim, cluster->row_rank);
    while (d < rank && volume_between(cluster->shape, d, rank).actual > most_elements)
        d++;
    return rank - d;
}

static bool may_unroll_whole(const Cluster *cluster) {
    Volume all = volume_between(cluster->shape, 0, cluster->shape.rank);
    return cluster->row_rank <= 0 && !all.varies && all.actual > 1 && all.actual <= TINY_SHAPE;
}

// The search

static double price(const Search *s, MapCost cost) {
    return (s->c->in_loop ? LOOP_TRIPS : 1) * cost.run + CODE_COST * cost.code;
}

static void offer(Search *s, const Schedule *loops) {
    MapCost cost = simd_map_cost(s->c, loops);
    if (cost.code <= MOST_CODE && price(s, cost) < s->least) {
        s->best = *loops;
        s->least = price(s, cost);
    }
}

// With and without unrolled reductions, and each way to end the vector loop.
static void offer_variants(Search *s, Schedule loops) {
    Volume length = vector_loop(s->c->cluster, &loops);
    loops.lanes = (int)min_i64(loops.lanes, floor_power_of_two(length.typical));
    bool is_ragged = loops.lanes > 1 && (length.varies || length.actual % loops.lanes);
    Tail tail = may_overlap(s->c, &loops) ? TAIL_OVERLAPPED
                : layout_has_rows(&loops) ? TAIL_SCALAR
                                          : TAIL_MASKED;
    for (int unrolls = 0; unrolls <= (s->longest_terms > 0); unrolls++) {
        loops.unrolled_terms = unrolls ? s->longest_terms : 0;
        loops.segments = false;
        loops.tail = is_ragged ? (int)tail : layout_has_rows(&loops) ? TAIL_SCALAR : TAIL_MASKED;
        offer(s, &loops);
        loops.segments = true;
        loops.tail = TAIL_OVERLAPPED;
        if (may_segment(s, &loops))
            offer(s, &loops);
    }
}

// The vectors end before `row_dim`, or at the last dimension if that is 0. They start at any of the
// nearest dimensions, up to the first that makes their loop long.
static void offer_starts(Search *s, Schedule loops, int lowest) {
    enum { LONG_LOOP = 256 };
    const Cluster *cluster = s->c->cluster;
    int end = loops.row_dim ? loops.row_dim : cluster->shape.rank;
    for (loops.inner_dim = end - 1; loops.inner_dim >= lowest; loops.inner_dim--) {
        if (loops.inner_dim > lowest && cluster->joined >> loops.inner_dim & 1)
            continue;
        offer_variants(s, loops);
        if (vector_loop(cluster, &loops).typical >= LONG_LOOP)
            return;
    }
}

static void search(Search *s) {
    const Cluster *cluster = s->c->cluster;
    Type shape = cluster->shape;
    offer_starts(s, (Schedule){.lanes = s->natural}, (int)max_i64(cluster->row_rank, 0));
    if (may_unroll_whole(cluster))
        offer_variants(s, (Schedule){.lanes = 1, .unrolled_dims = shape.rank});
    for (int d = lowest_row_dim(cluster); d <= highest_row_dim(cluster); d++) {
        if (shape.dims[d] == 1 && d != cluster->row_rank)
            continue;
        for (int n = most_unrolled_dims(cluster, d, MOST_UNROLLED); n >= 0; n--) {
            if (n && shape.dims[shape.rank - n] == 1)
                continue;
            offer_starts(s, (Schedule){.lanes = s->natural, .row_dim = d, .unrolled_dims = n}, 0);
            if (s->natural > 1)
                offer_starts(s, (Schedule){.lanes = 1, .row_dim = d, .unrolled_dims = n}, 0);
        }
    }
}

// Several vectors at a time fill registers with narrow elements, and hide latency.
static void widen(Search *s) {
    Schedule loops = s->best;
    for (loops.lanes *= 2; loops.lanes >= 2 * s->natural && loops.lanes <= s->most_lanes;
         loops.lanes *= 2) {
        s->least *= MARGIN;
        offer_variants(s, loops);
    }
}

static void find_best(Search *s, const Schedule *usual) {
    MapCost cost = simd_map_cost(s->c, usual);
    s->least = price(s, cost);
    Volume length = vector_loop(s->c->cluster, usual);
    Schedule overlapped = *usual;
    overlapped.tail = TAIL_OVERLAPPED;
    if (length.actual % usual->lanes && may_overlap(s->c, usual))
        offer(s, &overlapped);
    Schedule unrolled = s->best;
    unrolled.unrolled_terms = s->longest_terms;
    if (s->longest_terms && s->longest_terms <= FEW_TERMS)
        offer(s, &unrolled);
    bool is_short =
        usual->lanes < s->natural || (usual->inner_dim && length.typical < 4 * s->natural);
    if (!cost.has_waste && !is_short && !s->has_parts)
        return;
    Schedule kept = s->best;
    double to_beat = s->least * MARGIN;
    s->least = INFINITY;
    search(s);
    if (s->c->cluster->work >= LEAST_WIDENED)
        widen(s);
    if (price(s, simd_map_cost(s->c, &s->best)) >= to_beat)
        s->best = kept;
}

bool map_reads_whole_vectors(const Chooser *c, const Schedule *loops) {
    return c->cluster->shape.rank && survey(&(Search){c}) && !simd_map_cost(c, loops).has_waste;
}

// The choices

static void choose_whole_unrolling(Chooser *c, const Search *s) {
    const Cluster *cluster = c->cluster;
    bool is_best = s->best.unrolled_dims && !s->best.row_dim;
    bool is_legal = may_unroll_whole(cluster) &&
                    (is_best || type_count(cluster->shape) * cluster->ops.count <= ANY_UNROLLED);
    if (choose_whether(c, &c->s.unrolled_dims, is_best, is_legal))
        c->s.unrolled_dims = cluster->shape.rank;
}

static void choose_rows(Chooser *c, const Search *s) {
    const Cluster *cluster = c->cluster;
    int low = lowest_row_dim(cluster), high = highest_row_dim(cluster);
    if (!choose_whether(c, &c->s.row_dim, s->best.row_dim, low <= high)) {
        choose_whole_unrolling(c, s);
        return;
    }
    choose_stepped(c, &c->s.row_dim, s->best.row_dim, low, high, 1);
    int most = most_unrolled_dims(cluster, c->s.row_dim, ANY_UNROLLED / cluster->ops.count);
    if (c->s.row_dim == s->best.row_dim)
        most = (int)max_i64(most, s->best.unrolled_dims);
    choose_stepped(c, &c->s.unrolled_dims, s->best.unrolled_dims, 0, most, 1);
}

// A small loop's state stays in registers only if every index into it is a constant.
static void choose_unrolled_terms(Chooser *c, const Search *s) {
    Type shape = c->cluster->shape;
    int64_t copies = volume_between(shape, shape.rank - c->s.unrolled_dims, shape.rank).actual;
    bool is_small = copies * s->longest_terms * c->cluster->ops.count <= ANY_UNROLLED;
    bool was_priced = s->best.unrolled_terms && c->s.unrolled_dims <= s->best.unrolled_dims;
    if (choose_whether(c, &c->s.unrolled_terms, s->best.unrolled_terms || c->in_loop,
                       s->longest_terms && (is_small || was_priced)))
        c->s.unrolled_terms = s->longest_terms;
}

// Vectors that run across rows take no mask, since a masked access would go lane by lane.
static void choose_tail(Chooser *c, const Search *s) {
    bool is_light = c->cluster->ops.count <= ANY_UNROLLED / 8;
    if (choose_whether(c, &c->s.segments, s->best.segments,
                       may_segment(s, &c->s) && (is_light || s->best.segments)))
        c->s.tail = TAIL_OVERLAPPED;
    else
        choose_stepped(c, &c->s.tail, s->best.tail,
                       layout_has_rows(&c->s) ? TAIL_SCALAR : TAIL_MASKED,
                       may_overlap(c, &c->s) ? TAIL_OVERLAPPED : TAIL_SCALAR, 1);
}

void choose_map_loops(Chooser *c, const Schedule *usual, int most_lanes) {
    const Cluster *cluster = c->cluster;
    Search s = {c, schedule_natural_lanes(cluster, c->target), most_lanes, .best = *usual};
    bool is_known = survey(&s), is_open = is_known && cluster->shape.rank;
    if (is_open) {
        find_best(&s, usual);
        choose_rows(c, &s);
    }
    if (is_known)
        choose_unrolled_terms(c, &s);
    int first = layout_has_rows(&c->s) ? 0 : (int)max_i64(cluster->row_rank, 0);
    int end = layout_vectors_end(&c->s, cluster->shape.rank);
    choose_stepped(c, &c->s.inner_dim, s.best.inner_dim, first, end - 1, 1);
    choose_power(c, &c->s.lanes, s.best.lanes, 1,
                 min_i64(most_lanes, vector_loop(cluster, &c->s).typical));
    if (is_open)
        choose_tail(c, &s);
}
