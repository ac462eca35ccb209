// Follows a map from its outputs back to its inputs, as lowering will, and notes how the lanes of a
// vector lie in each value. Side by side they take one load; a row apart, a few shuffles; and
// anywhere else, a load each.
#include "passes/schedule/simd_cost.h"

#include <math.h>
#include <stdlib.h>

#include "ir/kernel/builder.h"
#include "passes/cluster/op_cost.h"
#include "passes/schedule/layout.h"
#include "support/map.h"

enum {
    TRIP_COST = 2,
    ROW_COST = 6,      // of starting an inner loop
    DIVISION_COST = 8, // for the coordinates of a vector that crosses the end of a dimension
    GUARD_COST = 4,    // of a mask and a select
    LATENCY = 8,       // of adding a term to a reduction, in which other instructions could run
    STALL = 24,        // in a small loop, of handing a value on through memory
    FAR_APART = 256,   // bytes
    MOST_USES = 64,    // of one value; any more are counted with the last
};

// One way in which a value's elements are asked for. The masks have a bit for each dimension.
typedef struct {
    // Uses that agree in both are one computation. The first tells where the loops' counters have
    // led, and the second which constants the `fixed` dimensions have.
    uint64_t name, picks;
    uint32_t varying; // the lanes have different coordinates
    uint32_t fixed;   // the coordinate is a constant
    uint32_t looped;  // a loop inside the vector loop steps through it
    // From lane to lane, in the row-major position among the varying dimensions; 0 if irregular.
    int64_t step;
    int64_t origin; // if `has_origin`, that position is this plus `step` times the loop's counter
    bool has_origin;
    int64_t width;   // of the fixed dimensions that a reshape has joined to the varying ones
    bool is_aligned; // the first lane's position is a multiple of the lanes
    bool is_masked;
    bool is_indexed;      // a gather has worked out the lanes' positions
    bool is_periodic;     // though irregular, the lanes lie the same way in every vector
    double times, copies; // how often it is computed, and how often it stands in the code
} Use;

typedef LIST(Use) UseList;

typedef struct {
    Arena *arena;
    const Cluster *cluster;
    const Schedule *schedule;
    int vector_bytes, permuted_bytes;
    Map uses; // a UseList for each op
    MapCost cost;
    Segments segments;
} Walk;

static uint32_t dims_between(int first, int end) {
    return (uint32_t)(((uint64_t)1 << end) - ((uint64_t)1 << first));
}

static int first_of(uint32_t dims) {
    return __builtin_ctz(dims);
}

static int end_of(uint32_t dims) {
    return 32 - __builtin_clz(dims);
}

static uint32_t long_dims(Type type) {
    uint32_t dims = 0;
    for (int d = 0; d < type.rank; d++)
        dims |= (uint32_t)(type.dims[d] > 1) << d;
    return dims;
}

static int64_t volume_in(Type type, uint32_t dims) {
    Dims chosen = {0};
    for (int d = 0; d < type.rank; d++)
        if (dims >> d & 1)
            dims_push(&chosen, d);
    return volume_of(type, dims_view(&chosen)).typical;
}

static void charge(Walk *w, const Use *use, double instructions) {
    w->cost.run += use->times * instructions;
    w->cost.code += use->copies * instructions;
}

// That a vector of such elements takes.
static double registers_for(const Walk *w, const Use *use, Element element) {
    int64_t bytes = element_is_narrow_float(element) ? 4 : element_bytes(element_part(element));
    return use->varying ? (double)ceil_div(w->schedule->lanes * bytes, w->vector_bytes) : 1;
}

static void make_irregular(Use *use) {
    use->step = use->width = 0;
    use->has_origin = false;
}

static void scatter_lanes(Use *use) {
    make_irregular(use);
    use->is_periodic = false;
}

static void scale(Use *use, double factor, bool is_unrolled) {
    use->times *= factor;
    if (is_unrolled)
        use->copies = fmax(use->copies * factor, 1);
}

// Memory

static int64_t fixed_width(const Use *use, Type type) {
    int d = type.rank;
    while (d > 0 && (use->fixed >> (d - 1) & 1 || type.dims[d - 1] == 1) &&
           !dimension_symbol(type, d - 1))
        d--;
    return volume_between(type, d, type.rank).typical;
}

// Of reading irregular lanes by shuffles, if that can be done.
static double shuffled_cost(const Walk *w, const Use *use, Type type) {
    int bytes = element_bytes(type.element), lanes = w->schedule->lanes;
    double registers = registers_for(w, use, type.element);
    Volume row = volume_between(type, first_of(use->varying), type.rank);
    if (use->step || element_is(type.element, KIND_COMPLEX))
        return INFINITY;
    if (use->is_periodic && !use->is_masked && lanes >= FEWEST_STRIDED_LANES &&
        volume_between(type, end_of(use->varying), type.rank).typical <= SHORT_STRIDE)
        return 3 * registers;
    int table = w->permuted_bytes && !row.varies && lanes >= FEWEST_LOOKED_UP
                    ? k_table_registers(w->permuted_bytes, scalar_integer(8 * bytes), row.actual)
                    : 0;
    return table ? registers_for(w, use, bytes > 4 ? ELEMENT_I64 : ELEMENT_I32) *
                       (3 * table + (use->is_indexed ? 0 : DIVISION_COST))
                 : INFINITY;
}

static double access_cost(Walk *w, const Use *use, Type type, bool is_read) {
    if (!use->varying)
        return 1;
    int lanes = w->schedule->lanes, parts = element_is(type.element, KIND_COMPLEX) ? 2 : 1;
    int bytes = (int)max_i64(element_bytes(type.element) / parts, 1);
    double stride =
        (double)use->step * (double)volume_between(type, end_of(use->varying), type.rank).typical;
    double registers = registers_for(w, use, type.element);
    w->cost.has_waste |= stride != 1 || use->is_masked;
    if (stride == 1)
        return registers * parts * parts + (!use->is_masked ? 0 : bytes < 4 ? lanes : GUARD_COST);
    double shuffled = is_read ? shuffled_cost(w, use, type) : INFINITY;
    if (use->is_masked)
        return fmin(shuffled, 4.0 * lanes * parts);
    int64_t width = fixed_width(use, type) * max_i64(use->width, 1);
    int side = k_tile_side(scalar_integer(8 * bytes), lanes, width * parts);
    double by_lanes = (use->step ? 2.0 : 3.0) * lanes;
    double cost = side > 1 ? by_lanes / side + log2(side) : by_lanes;
    if (use->step && fabs(stride) * parts <= SHORT_STRIDE && lanes >= FEWEST_STRIDED_LANES)
        cost = fmin(cost, registers * (1 + fabs(stride) * parts));
    int shuffles =
        k_column_shuffles(w->vector_bytes, scalar_integer(8 * bytes), lanes, width * parts);
    if (shuffles && fabs(stride) == (double)width)
        cost = registers * (1 + shuffles);
    if (fabs(stride) * bytes > FAR_APART)
        cost += (double)lanes / side; // each lane is a stream of its own
    if (!use->step)
        cost += DIVISION_COST * (__builtin_popcount(use->varying) - 1);
    return fmin(shuffled, cost * parts);
}

// Drops the dimensions that a vector turns out to stay within.
static void settle(const Walk *w, Use *use, Type type) {
    use->varying &= long_dims(type);
    if (!use->varying)
        return;
    uint32_t run = dims_between(first_of(use->varying), end_of(use->varying)) & long_dims(type);
    if (run != use->varying)
        scatter_lanes(use);
    int64_t inner = 1;
    for (int d = type.rank; use->step == 1 && use->is_aligned && --d > first_of(run);) {
        inner *= run >> d & 1 && !dimension_symbol(type, d) ? type.dims[d] : 1;
        if (inner % w->schedule->lanes == 0) {
            use->varying &= ~dims_between(0, d);
            use->has_origin = false;
            break;
        }
    }
    if (use->step == 1)
        use->is_periodic =
            use->is_aligned &&
            w->schedule->lanes % volume_in(type, use->varying & (use->varying - 1)) == 0;
}

static bool is_in_memory(const Walk *w, const Value *value) {
    return cluster_input_number(w->cluster, value) != NO_BUFFER ||
           (value_from(value, OP_RESHAPE) && is_in_memory(w, value->op->operands[0]));
}

static void add_use(Walk *w, const Value *value, Use use) {
    if (value_is_splat(value))
        return;
    settle(w, &use, value->type);
    use.picks = use.fixed & long_dims(value->type) ? use.picks : 0;
    const void *key = is_in_memory(w, value) ? (const void *)value : value->op;
    UseList *uses = map_get(&w->uses, key);
    if (!uses)
        map_put(w->arena, &w->uses, key, uses = ARENA_NEW(w->arena, UseList));
    for (int i = 0; i < uses->count; i++)
        if (uses->items[i].name == use.name && uses->items[i].picks == use.picks)
            return;
    if (key == value)
        charge(w, &use, access_cost(w, &use, value->type, true));
    if (uses->count < MOST_USES) {
        LIST_PUSH(w->arena, uses, use);
    } else {
        uses->items[MOST_USES - 1].times += use.times;
        uses->items[MOST_USES - 1].copies += use.copies;
    }
}

// From a result to an operand

// `from` has, for each dimension of the operand, the result's that it follows, or a negative
// number. What the operand lacks, it is computed once for.
static Use follow(Use old, Type result, Type operand, Ints from) {
    Use use = old;
    uint32_t kept = 0;
    int last = -1;
    use.varying = use.fixed = use.looped = 0;
    for (int d = 0; d < operand.rank; d++) {
        int source = (int)from.items[d];
        if (source < 0 || operand.dims[d] == 1)
            continue;
        kept |= 1u << source;
        use.varying |= (old.varying >> source & 1) << d;
        use.fixed |= (old.fixed >> source & 1) << d;
        use.looped |= (old.looped >> source & 1) << d;
        if (old.varying >> source & 1 && source < last)
            scatter_lanes(&use);
        last = old.varying >> source & 1 ? source : last;
    }
    if (old.varying & ~kept)
        make_irregular(&use);
    scale(&use, 1.0 / (double)volume_in(result, old.fixed & ~kept), true);
    if (!use.looped)
        scale(&use, 1.0 / (double)volume_in(result, old.looped), false);
    if (old.varying && !use.varying && !use.looped) // it is lifted out of the vector loop
        use.times = fmin(use.times, (double)typical_count(operand) * use.copies);
    return use;
}

static Use through_reduction(Walk *w, const Op *op, int operand, Use old) {
    Type type = op->operands[operand]->type;
    Dims from = {0};
    if (op->opcode == OP_DOT_GENERAL)
        from = dot_sources(op, operand);
    for (int d = 0, kept = 0; op->opcode == OP_REDUCE && d < type.rank; d++)
        dims_push(&from, ints_contain(op_ints(op, ATTR_DIMENSIONS), d) ? -1 : kept++);
    bool unrolls = layout_unrolls_terms(w->schedule, op);
    if (!unrolls) // each element has a loop of its own, which shares nothing with the others'
        old.fixed = old.looped = 0;
    Use use = follow(old, op->results[0].type, type, dims_view(&from));
    for (int d = 0; d < type.rank; d++)
        *(unrolls ? &use.fixed : &use.looped) |= (uint32_t)(from.items[d] < 0) << d;
    scale(&use, (double)reduction_volume(op).typical, unrolls);
    return use;
}

static uint32_t mask_of(const Dims *dims) {
    uint32_t mask = 0;
    for (int i = 0; i < dims->count; i++)
        mask |= 1u << dims->items[i];
    return mask;
}

// The lanes move through the run of dimensions `from`, which the reshape makes into `to`.
static void reshape_lanes(const Use *old, Type result, uint32_t from, Type operand, uint32_t to,
                          Use *use) {
    int64_t step = old->step * volume_in(result, from & ~dims_between(0, end_of(old->varying)));
    use->has_origin &= !(from & ~old->varying);
    use->is_aligned &=
        !(from & ~old->varying) || volume_in(result, old->varying) % SHORT_REDUCTION == 0;
    // A last dimension that divides the step stays the same in all lanes.
    for (int d; step && (d = end_of(to) - 1) > first_of(to) && step % operand.dims[d] == 0;) {
        step /= operand.dims[d];
        to &= ~(1u << d);
        use->fixed |= (uint32_t)!(from & ~dims_between(0, end_of(old->varying)) & ~old->fixed) << d;
    }
    use->varying |= to;
    if (old->step && step > old->step &&
        !(from & ~dims_between(0, end_of(old->varying)) & ~old->fixed))
        use->width = step / old->step;
    use->step = step;
}

static Use through_reshape(const Op *op, Use old) {
    Type result = op->results[0].type, operand = op->operands[0]->type;
    Use use = old;
    use.varying = use.fixed = use.looped = 0;
    for (Runs runs = {{result, operand}}; runs_next(&runs);) {
        uint32_t from = mask_of(&runs.dims[0]), to = mask_of(&runs.dims[1]);
        use.fixed |= from & ~old.fixed ? 0 : to;
        use.looped |= from & old.looped ? to : 0;
        if (!(from & old.varying))
            continue;
        if (!(old.varying & ~from)) {
            reshape_lanes(&old, result, from, operand, to, &use);
            continue;
        }
        use.varying |= to;
        use.has_origin &= !(from & ~old.varying);
        if (from & ~old.varying & ~dims_between(0, first_of(old.varying)))
            make_irregular(&use);
    }
    return use;
}

// The operand's coordinate is the result's times `stride`, plus `shift`.
static void move_along(const Walk *w, Use *use, Type result, int d, int64_t stride, int64_t shift) {
    if (!(use->varying >> d & 1))
        return;
    bool is_alone = use->varying == 1u << d;
    if (d != first_of(use->varying) || (stride != 1 && !is_alone)) {
        make_irregular(use);
        return;
    }
    shift *= volume_in(result, use->varying & ~(1u << d));
    use->origin = stride == -1 ? result.dims[d] - 1 - use->origin : use->origin + shift;
    use->step *= stride;
    use->has_origin &= stride == 1 || stride == -1;
    use->is_aligned &= stride == 1 && shift % w->schedule->lanes == 0;
}

static Use through_slice(const Walk *w, const Op *op, Use use) {
    Type result = op->results[0].type, operand = op->operands[0]->type;
    for (int d = 0; d < result.rank; d++) {
        bool reverses = op->opcode == OP_REVERSE && ints_contain(op_ints(op, ATTR_DIMENSIONS), d);
        if (result.dims[d] == operand.dims[d] && !reverses)
            continue;
        use.fixed |= (uint32_t)(result.dims[d] == 1) << d;
        if (op->opcode == OP_DYNAMIC_SLICE) {
            use.fixed &= ~(1u << d);
            use.has_origin &= !(use.varying >> d & 1);
        }
        move_along(w, &use, result, d, reverses ? -1 : ints_at(op_ints(op, ATTR_STRIDES), d, 1),
                   ints_at(op_ints(op, ATTR_START_INDICES), d, 1));
    }
    return use;
}

static void add_cut(Segments *s, int64_t position) {
    int i = s->count;
    while (i > 0 && s->starts[i] > position)
        i--;
    if (position <= s->starts[i] || i == s->count)
        return;
    s->is_complete &= s->count < MAX_SEGMENTS;
    if (!s->is_complete)
        return;
    for (int j = s->count++; j > i; j--)
        s->starts[j + 1] = s->starts[j];
    s->starts[i + 1] = position;
}

// For an operand that fills `size` places of the result's dimension `d`, from `start` on.
static void enter_part(Walk *w, Use *use, Type result, int d, int64_t start, int64_t size) {
    double extent = (double)result.dims[d];
    if (use->fixed >> d & 1) {
        scale(use, fmin((double)size / extent, 1), true);
        return;
    }
    if (!(use->varying >> d & 1)) {
        charge(w, use, TRIP_COST * (double)size / extent);
        scale(use, fmin((double)size / extent, 1), false);
        return;
    }
    int64_t inner = volume_in(result, use->varying & ~dims_between(0, d + 1));
    bool can_cut = use->has_origin && d == first_of(use->varying) && !dimension_symbol(result, d);
    for (int end = 0; can_cut && end < 2; end++) {
        int64_t distance = (start + end * size) * inner - use->origin;
        add_cut(&w->segments, use->step < 0 ? 1 - distance : distance);
    }
    double reach = (double)size;
    if (can_cut && w->schedule->segments) {
        use->copies = fmax(use->copies * reach / extent, 1);
    } else {
        charge(w, use, GUARD_COST * fmin((reach + w->schedule->lanes) / extent, 1));
        w->cost.has_waste = use->is_masked = true;
        reach += (double)(w->schedule->lanes - 1) / (double)inner;
    }
    scale(use, fmin(reach / extent, 1), false);
    move_along(w, use, result, d, 1, -start);
}

static Use through_pad(Walk *w, const Op *op, Use use) {
    Type result = op->results[0].type, operand = op->operands[0]->type;
    for (int d = 0; d < result.rank; d++) {
        int64_t low = op_ints(op, ATTR_EDGE_PADDING_LOW).items[d];
        int64_t high = op_ints(op, ATTR_EDGE_PADDING_HIGH).items[d];
        if (result.dims[d] - low - high != operand.dims[d] && use.varying >> d & 1) {
            scatter_lanes(&use);
            use.is_masked = true;
        }
        if (low || result.dims[d] != operand.dims[d])
            enter_part(w, &use, result, d, low, max_i64(result.dims[d] - low - high, 1));
    }
    return use;
}

static void through_concatenate(Walk *w, const Op *op, const Use *old) {
    int d = (int)op_int(op, ATTR_DIMENSION);
    if (!(old->fixed >> d & 1) && !(w->schedule->segments && old->has_origin))
        charge(w, old, TRIP_COST * log2(op->operand_count));
    int64_t start = 0;
    for (int i = 0; i < op->operand_count; start += op->operands[i++]->type.dims[d]) {
        Use use = *old;
        uint64_t *moved = old->fixed >> d & 1 ? &use.picks : &use.name;
        *moved = hash_mix(*moved, (uint64_t)i);
        enter_part(w, &use, op->results[0].type, d, start, op->operands[i]->type.dims[d]);
        add_use(w, op->operands[i], use);
    }
}

static void through_gather(Walk *w, const Op *op, const Use *old) {
    Type result = op->results[0].type, table = op->operands[0]->type;
    Ints offsets = op_ints(op, ATTR_OFFSET_DIMS), starts = op_ints(op, ATTR_START_INDEX_MAP);
    Dims batch = dims_except(result.rank, offsets, (Ints){0}), from = {0};
    int vector_dim = (int)op_int(op, ATTR_INDEX_VECTOR_DIM);
    for (int d = 0, next = 0; d < op->operands[1]->type.rank; d++)
        dims_push(&from, d == vector_dim ? -1 : batch.items[next++]);
    Use index = follow(*old, result, op->operands[1]->type, dims_view(&from));
    index.fixed |= dims_between(vector_dim, vector_dim + 1);
    scale(&index, (double)max_i64(starts.count, 1), true);
    charge(w, &index, GUARD_COST);
    add_use(w, op->operands[1], index);

    Dims window = dims_except(table.rank, op_ints(op, ATTR_COLLAPSED_SLICE_DIMS),
                              op_ints(op, ATTR_OPERAND_BATCHING_DIMS));
    from = dims_filled(table.rank, -1);
    for (int i = 0; i < window.count; i++)
        from.items[window.items[i]] = offsets.items[i];
    Use use = follow(*old, result, table, dims_view(&from));
    use.times = old->times, use.copies = old->copies, use.has_origin = false;
    Ints batching = op_ints(op, ATTR_OPERAND_BATCHING_DIMS);
    for (int i = 0; i < batching.count; i++)
        use.varying |= (index.varying >> op_ints(op, ATTR_START_INDICES_BATCHING_DIMS).items[i] & 1)
                       << batching.items[i];
    if (index.varying) {
        Dims indexed = dims_copy(starts);
        use.varying |= mask_of(&indexed);
        use.is_indexed = true;
        scatter_lanes(&use);
    }
    add_use(w, op->operands[0], use);
}

static Use operand_use(Walk *w, const Op *op, int operand, Use use) {
    Type result = op->results[0].type, type = op->operands[operand]->type;
    switch (op->opcode) {
    case OP_BROADCAST_IN_DIM:
        return follow(use, result, type, op_ints(op, ATTR_BROADCAST_DIMENSIONS));
    case OP_TRANSPOSE: {
        Dims from = dims_inverse(op_ints(op, ATTR_PERMUTATION));
        return follow(use, result, type, dims_view(&from));
    }
    case OP_RESHAPE: return through_reshape(op, use);
    case OP_REVERSE:
    case OP_SLICE:
    case OP_DYNAMIC_SLICE: return through_slice(w, op, use);
    case OP_PAD: return through_pad(w, op, use);
    case OP_REDUCE:
    case OP_DOT_GENERAL: return through_reduction(w, op, operand, use);
    default: return use;
    }
}

static double region_cost(const Region *region) {
    double cost = 0;
    for (int i = 0; i < region->ops.count; i++)
        if (op_info(region->ops.items[i])->class == CLASS_ELEMENTWISE)
            cost += elementwise_cost(region->ops.items[i]);
    return cost;
}

// What the op itself does, for each element.
static void charge_op(Walk *w, const Op *op, Use use) {
    double registers = registers_for(w, &use, op->results[0].type.element);
    if (op->operand_count)
        registers = fmax(registers, registers_for(w, &use, op->operands[0]->type.element));
    if (op_info(op)->class == CLASS_ELEMENTWISE) {
        charge(w, &use, registers * elementwise_cost(op));
    } else if (op->opcode == OP_IOTA && __builtin_popcount(use.varying) > 1) {
        w->cost.has_waste = true;
        charge(w, &use, registers * DIVISION_COST);
    } else if (op_reduces(op)) {
        bool unrolls = layout_unrolls_terms(w->schedule, op);
        int64_t terms = reduction_volume(op).typical;
        double combining = op->region_count ? region_cost(op->regions[0]) : 1;
        double each = registers * combining + (unrolls ? 0 : TRIP_COST);
        scale(&use, (double)terms, unrolls);
        charge(w, &use, each);
        if (terms > SHORT_REDUCTION) // too long for the core to start on the next one
            w->cost.run += use.times * fmax(LATENCY + 2 * combining - each, 0);
    }
}

// Whether the op reads at the result's own coordinates in all the dimensions that are not fixed, as
// when it takes a column of a matrix, or stacks some.
static bool moves_only_fixed(const Op *op, uint32_t fixed) {
    Type result = op->results[0].type;
    uint32_t loose = long_dims(result) & ~fixed;
    switch (op->opcode) {
    case OP_CONCATENATE: return fixed >> op_int(op, ATTR_DIMENSION) & 1;
    case OP_SLICE: return volume_in(op->operands[0]->type, loose) == volume_in(result, loose);
    case OP_TRANSPOSE: return __builtin_popcount(loose) <= 1;
    case OP_RESHAPE:
        for (Runs runs = {{result, op->operands[0]->type}}; runs_next(&runs);)
            if (mask_of(&runs.dims[0]) & loose && runs.dims[0].count + runs.dims[1].count > 2)
                return false;
        return true;
    default: return false;
    }
}

static void visit(Walk *w, const Op *op, Use use) {
    charge_op(w, op, use);
    if (op_info(op)->class != CLASS_ELEMENTWISE) {
        uint64_t *moved = moves_only_fixed(op, use.fixed) ? &use.picks : &use.name;
        *moved = hash_mix(*moved, (uintptr_t)op);
    }
    if (op->opcode == OP_CONCATENATE)
        through_concatenate(w, op, &use);
    else if (op->opcode == OP_GATHER)
        through_gather(w, op, &use);
    else
        for (int i = 0; i < op->operand_count; i++)
            if (op->operands[i]->type.rank)
                add_use(w, op->operands[i], operand_use(w, op, i, use));
}

// The loops

// The trips of the vector loop, and the copies of its body.
static void count_trips(const Schedule *s, const Segments *segments, Use *use) {
    use->copies = segments->count;
    for (int i = 0; i < segments->count; i++) {
        int64_t length = segments->starts[i + 1] - segments->starts[i];
        int64_t lanes = min_i64(s->lanes, floor_power_of_two(length)), rest = length % lanes;
        int64_t trips = length / lanes + (s->tail == TAIL_SCALAR ? rest : rest > 0);
        use->times += (double)trips;
        if (rest && s->tail != TAIL_OVERLAPPED)
            use->copies++;
        if (rest && s->tail == TAIL_MASKED)
            use->times++; // masked accesses take about twice as long
    }
}

static Use output_use(Walk *w, const Segments *segments) {
    const Schedule *s = w->schedule;
    Type shape = w->cluster->shape;
    int end = layout_vectors_end(s, shape.rank), unrolled = shape.rank - s->unrolled_dims;
    Use use = {
        .varying = s->lanes > 1 ? dims_between(s->inner_dim, end) : 0,
        .fixed = dims_between(unrolled, shape.rank),
        .looped = dims_between(end, unrolled) & long_dims(shape),
        .step = 1,
        .has_origin = !volume_between(shape, s->inner_dim, end).varies,
        .is_aligned = !s->segments && s->tail != TAIL_OVERLAPPED,
    };
    if (s->lanes == 1 && !layout_has_rows(s))
        use.looped = dims_between(s->inner_dim, end);
    double rows = (double)volume_between(shape, 0, s->inner_dim).typical;
    count_trips(s, segments, &use);
    use.times *= rows;
    w->cost.run += rows * ROW_COST * segments->count;
    if (layout_has_rows(s))
        scale(&use, (double)volume_in(shape, use.looped), false);
    int splits = __builtin_popcount(dims_between((int)min_i64(s->inner_dim + 1, end), end) &
                                    long_dims(shape) & ~w->cluster->joined);
    charge(w, &use, TRIP_COST + (s->lanes == 1 ? GUARD_COST * splits : 0));
    scale(&use, (double)volume_in(shape, use.fixed), true);
    return use;
}

static void add_output(Walk *w, const Value *output, Use use) {
    Type shape = w->cluster->shape;
    if (cluster_output_is_per_row(w->cluster, output)) {
        Dims from = dims_filled(output->type.rank, -1);
        uint32_t rest = long_dims(shape);
        for (int d = 0; d < output->type.rank; d++)
            if (output->type.dims[d] > 1)
                from.items[d] = first_of(rest), rest &= rest - 1;
        use = follow(use, shape, output->type, dims_view(&from));
    }
    settle(w, &use, output->type);
    charge(w, &use, access_cost(w, &use, output->type, false));
    add_use(w, output, use);
}

static Segments whole_loop(const Cluster *cluster, const Schedule *s) {
    int end = layout_vectors_end(s, cluster->shape.rank);
    return (Segments){1, {0, volume_between(cluster->shape, s->inner_dim, end).typical}, true};
}

static void walk(Walk *w, const Segments *segments) {
    const Cluster *cluster = w->cluster;
    w->arena = arena_new();
    w->segments = whole_loop(cluster, w->schedule);
    Use use = output_use(w, segments);
    for (int i = 0; i < cluster->outputs.count; i++)
        add_output(w, cluster->outputs.items[i], use);
    for (int i = cluster->ops.count; i-- > 0;) {
        const UseList *uses = map_get(&w->uses, cluster->ops.items[i]);
        for (int u = 0; uses && u < uses->count; u++)
            visit(w, cluster->ops.items[i], uses->items[u]);
    }
    arena_free(w->arena);
}

Segments layout_segments(const Cluster *cluster, const Schedule *schedule) {
    Segments whole = whole_loop(cluster, schedule);
    if (!schedule->segments)
        return whole;
    Walk w = {.cluster = cluster, .schedule = schedule, .vector_bytes = 1};
    walk(&w, &whole);
    return w.segments.is_complete ? w.segments : whole;
}

// A tiny value stays in registers only if all accesses to it are whole, and at constant places.
static bool forces_memory(const Cluster *cluster, const Schedule *s, int64_t length) {
    return s->lanes > 1 ? length % s->lanes != 0 : s->unrolled_dims < cluster->shape.rank;
}

MapCost simd_map_cost(const Chooser *c, const Schedule *schedule) {
    Segments segments = layout_segments(c->cluster, schedule);
    if (schedule->segments && segments.count == 1)
        return (MapCost){INFINITY, INFINITY};
    Walk w = {.cluster = c->cluster,
              .schedule = schedule,
              .vector_bytes = c->target->vector_bytes,
              .permuted_bytes = target_permuted_bytes(c->target)};
    walk(&w, &segments);
    if (c->in_loop && forces_memory(c->cluster, schedule, segments.starts[segments.count]))
        w.cost.run += STALL;
    return w.cost;
}
