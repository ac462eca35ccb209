// The scatter skeleton, which updates its outputs in place.
//
// Updates to one element must be applied in order, for the result to repeat. So work is divided by
// destination: an item owns some batches, some window positions that no start index moves, and a
// range of one indexed dimension. It goes through all the start indices, and applies those that it
// owns. A SIMD core first works out the destinations of a chunk of updates in vectors, and lists
// its own. On a grid, integer updates whose order cannot matter use atomics instead.
#include "passes/lower/lowering.h"

enum {
    WIDE_WINDOW = 8,       // elements: enough to pay for every owner reading every index
    SHARED_WORK = 1 << 16, // updated elements
    CHUNK = 256,           // start indices
    ITEMS_PER_GRID_CORE = 64,
    NO_DIMENSION = -1,
};

typedef struct {
    Lowering *l;
    const Op *op;
    const Value *indices;
    Type shape, updates; // of a destination, and of an update
    Dims windows;        // for each window dimension of the updates, the destination's
    // Dimensions of the updates.
    Dims owned, starts, looped;
    int ranged; // the destination's dimension that is cut into ranges, or NO_DIMENSION
    int64_t ranges;
} Scatter;

static Ints window_dims(const Scatter *s) {
    return op_ints(s->op, ATTR_OFFSET_DIMS);
}

static const Inst *window_size(const Scatter *s, int64_t destination_dimension) {
    int i = ints_find(dims_view(&s->windows), destination_dimension);
    return i < 0 ? index_constant(s->l, 1) : extent_of(s->l, s->updates, window_dims(s).items[i]);
}

// The position, among the updates' scatter dimensions, of batching dimension `i`.
static int64_t batch_position(const Op *op, int i) {
    int64_t d = op_ints(op, ATTR_START_INDICES_BATCHING_DIMS).items[i];
    return d - (d > op_int(op, ATTR_INDEX_VECTOR_DIM));
}

static void divide_dimensions(Scatter *s, bool owns_windows) {
    const Op *op = s->op;
    Dims scattered = dims_except(s->updates.rank, window_dims(s), (Ints){0});
    Dims batches = {0};
    for (int i = 0; i < op_ints(op, ATTR_OPERAND_BATCHING_DIMS).count; i++)
        dims_push(&batches, scattered.items[batch_position(op, i)]);
    for (int d = 0; d < s->updates.rank; d++) {
        int window = ints_find(window_dims(s), d);
        if (window < 0) {
            dims_push(ints_contain(dims_view(&batches), d) ? &s->owned : &s->starts, d);
        } else {
            bool moves = ints_contain(op_ints(op, ATTR_START_INDEX_MAP), s->windows.items[window]);
            dims_push(owns_windows && !moves ? &s->owned : &s->looped, d);
        }
    }
}

static Size count_of(const Scatter *s, const Dims *dims) {
    return size_of(s->l, s->updates, dims_view(dims));
}

static void choose_ranges(Scatter *s) {
    const Target *target = s->l->target;
    Ints indexed = op_ints(s->op, ATTR_START_INDEX_MAP);
    for (int i = 0; i < indexed.count; i++) {
        int d = (int)indexed.items[i];
        if (window_size(s, d)->facts.max == 1 &&
            (s->ranged == NO_DIMENSION ||
             typical_size(s->shape, d) > typical_size(s->shape, s->ranged)))
            s->ranged = d;
    }
    bool on_grid = target->loops == LOOPS_GRID;
    int64_t owners = count_of(s, &s->owned).typical, each = count_of(s, &s->looped).typical;
    if (s->ranged == NO_DIMENSION || (!on_grid && each < WIDE_WINDOW) ||
        typical_count(s->updates) < SHARED_WORK)
        return;
    int64_t wanted = (int64_t)target->cores * (on_grid ? ITEMS_PER_GRID_CORE : 1);
    s->ranges = min_i64(ceil_div(wanted, owners), typical_size(s->shape, s->ranged));
}

// The corner of the window that the update at this index belongs to, and whether the window fits.
static Index window_corner(const Scatter *s, const Index *update, const Inst **fits) {
    Lowering *l = s->l;
    Index batch = {.mask = update->mask}, corner = index_origin(l, s->shape.rank, NULL);
    for (int d = 0; d < update->rank; d++)
        if (!ints_contain(window_dims(s), d))
            batch.at[batch.rank++] = update->at[d];
    Ints batching = op_ints(s->op, ATTR_OPERAND_BATCHING_DIMS),
         indexed = op_ints(s->op, ATTR_START_INDEX_MAP);
    for (int i = 0; i < batching.count; i++)
        corner.at[batching.items[i]] = batch.at[batch_position(s->op, i)];
    *fits = k_int(l->k, K_BOOL, true);
    for (int i = 0; i < indexed.count; i++) {
        int64_t d = indexed.items[i];
        corner.at[d] = clamp_start(l, start_index_at(l, s->op, s->indices, &batch, i),
                                   k_sub(l->k, extent_of(l, s->shape, d), window_size(s, d)), fits);
    }
    return corner;
}

// The offset of the update's element, given that of its window's corner.
static const Inst *destination_offset(const Scatter *s, const Inst *corner, const Index *update) {
    Index within = index_origin(s->l, s->shape.rank, NULL);
    for (int i = 0; i < s->windows.count; i++)
        within.at[s->windows.items[i]] = update->at[window_dims(s).items[i]];
    return k_add(s->l->k, corner, index_offset(s->l, &within, s->shape));
}

static void apply_update(const Scatter *s, const Inst *corner, const Index *update) {
    Lowering *l = s->l;
    const Op *op = s->op;
    int count = op->result_count;
    const Inst *offset = destination_offset(s, corner, update);
    Number *old = ARENA_ARRAY(l->arena, Number, 2 * count), *given = old + count;
    for (int i = 0; i < count; i++) {
        old[i] = number_load(l->k, op->results[i].type.element, output_array(l, &op->results[i]),
                             offset, update->mask);
        given[i] = element_at(l, op->operands[count + 1 + i], update);
    }
    Number *new = combine(l, op->regions[0], old, given, update->mask);
    for (int i = 0; i < count; i++)
        number_store(l->k, output_array(l, &op->results[i]), offset, update->mask, new[i]);
}

static void apply_window(const Scatter *s, const Inst *corner, Index update) {
    Lowering *l = s->l;
    Dims outer = s->looped;
    while (outer.count && s->updates.dims[outer.items[outer.count - 1]] == 1)
        outer.count--;
    if (!outer.count) {
        apply_update(s, corner, &update);
        return;
    }
    int64_t last = outer.items[--outer.count], extent = typical_size(s->updates, (int)last);
    split_position(l, begin_counting(l, count_of(s, &outer).value), s->updates, dims_view(&outer),
                   &update);
    int lanes =
        extent < WIDE_WINDOW ? 1 : (int)min_i64(natural_lanes(l), floor_power_of_two(extent));
    for (Strip strip = {index_constant(l, 0), extent_of(l, s->updates, last), lanes, 1};
         strip_next(l, &strip);) {
        update.at[last] = strip.at;
        update.mask = strip.mask;
        apply_update(s, corner, &update);
    }
    k_end(l->k);
}

// The offset of the corner for start index number `at`, and whether the window is this range's to
// apply.
static const Inst *find_corner(const Scatter *s, const Inst *range, const Inst *at, Index *update,
                               const Inst **applies) {
    Lowering *l = s->l;
    KernelBuilder *k = l->k;
    split_position(l, at, s->updates, dims_view(&s->starts), update);
    Index corner = window_corner(s, update, applies);
    if (s->ranges > 1) {
        const Inst *length = index_ceil_div(l, extent_of(l, s->shape, s->ranged), s->ranges);
        *applies = k_and(
            k, *applies,
            k_binary(k, K_ULT, k_sub(k, corner.at[s->ranged], k_mul(k, range, length)), length));
    }
    return index_offset(l, &corner, s->shape);
}

static void apply_one_by_one(const Scatter *s, const Inst *range, Index update) {
    const Inst *applies;
    const Inst *corner = find_corner(s, range, begin_counting(s->l, count_of(s, &s->starts).value),
                                     &update, &applies);
    k_if(s->l->k, applies);
    apply_window(s, corner, update);
    k_end(s->l->k);
    k_end(s->l->k);
}

// Lists the places in the chunk that have a corner, without a branch to guess. Returns their
// number.
static const Inst *list_applied(Lowering *l, const Array *corners, const Inst *count,
                                const Array *list) {
    KernelBuilder *k = l->k;
    const Inst *listed = k_variable(k, index_constant(l, 0));
    const Inst *i = begin_counting(l, count), *next = k_get(k, listed);
    k_store(k, list, next, NULL, i);
    const Inst *applies = k_le(k, index_constant(l, 0), k_load(k, corners, i, NULL));
    k_set(k, listed, k_add(k, next, k_convert(k, K_ZEXT, applies, l->index)));
    k_end(k);
    return k_get(k, listed);
}

static void apply_by_chunks(const Scatter *s, const Inst *range, Index update) {
    Lowering *l = s->l;
    KernelBuilder *k = l->k;
    const Array *corners = k_array(k, SPACE_PRIVATE, l->index, CHUNK);
    const Inst *all = count_of(s, &s->starts).value, *chunk = index_constant(l, CHUNK),
               *zero = index_constant(l, 0);
    const Inst *first = k_for(k, zero, all, chunk), *count = k_min(k, k_sub(k, all, first), chunk);
    for (Strip strip = {zero, k_max(k, count, zero), natural_lanes(l), 1}; strip_next(l, &strip);) {
        Index lanes = update;
        lanes.mask = strip.mask;
        const Inst *applies,
            *corner = find_corner(s, range, k_add(k, strip.at, first), &lanes, &applies);
        k_store(k, corners, strip.at, NULL, k_select(k, applies, corner, index_constant(l, -1)));
    }
    const Array *list = s->ranges > 1 ? k_array(k, SPACE_PRIVATE, l->index, CHUNK) : NULL;
    const Inst *i = begin_counting(l, list ? list_applied(l, corners, count, list) : count);
    i = list ? k_binary(k, K_UMIN, k_load(k, list, i, NULL), chunk)
             : i; // the minimum tells the builder its range
    const Inst *corner = k_load(k, corners, i, NULL);
    k_if(k, k_le(k, zero, corner));
    split_position(l, k_add(k, first, i), s->updates, dims_view(&s->starts), &update);
    apply_window(s, corner, update);
    k_end(k);
    k_end(k);
    k_end(k);
}

static void scatter_by_owners(Scatter *s) {
    Lowering *l = s->l;
    KernelBuilder *k = l->k;
    divide_dimensions(s, l->target->loops == LOOPS_GRID);
    choose_ranges(s);
    Size owners = count_of(s, &s->owned), items = owners;
    items.actual *= s->ranges;
    items.typical *= s->ranges;
    items.value = k_mul(k, owners.value, index_constant(l, s->ranges));
    // Each range gets a task to itself, since there are only as many as cores.
    double work = s->ranges > 1 ? INT32_MAX : l->cluster->work / (double)owners.typical;
    const Inst *item = begin_items(l, items, work);
    Index update = index_origin(l, s->updates.rank, NULL);
    split_position(l, k_rem(k, item, owners.value), s->updates, dims_view(&s->owned), &update);
    const Inst *range = k_div(k, item, owners.value);
    if (natural_lanes(l) > 1 && count_of(s, &s->starts).typical >= CHUNK)
        apply_by_chunks(s, range, update);
    else
        apply_one_by_one(s, range, update);
    k_end(k);
}

static bool atomic_for(const Op *op, InstOp *atomic) {
    Element element = op->results[0].type.element;
    Opcode opcode;
    if ((element != ELEMENT_I32 && element != ELEMENT_UI32) ||
        !region_is_monoid(op->regions[0], &opcode))
        return false;
    switch (opcode) {
    case OP_ADD: *atomic = K_ADD; return true;
    case OP_MINIMUM: *atomic = element == ELEMENT_I32 ? K_SMIN : K_UMIN; return true;
    case OP_MAXIMUM: *atomic = element == ELEMENT_I32 ? K_SMAX : K_UMAX; return true;
    case OP_AND: *atomic = K_AND; return true;
    case OP_OR: *atomic = K_OR; return true;
    case OP_XOR: *atomic = K_XOR; return true;
    default: return false;
    }
}

static void scatter_by_atomics(const Scatter *s, InstOp atomic) {
    Lowering *l = s->l;
    Dims all = dims_range(0, s->updates.rank);
    Index update = index_origin(l, all.count, NULL);
    split_position(l, begin_items(l, count_of(s, &all), 1), s->updates, dims_view(&all), &update);
    const Inst *fits;
    Index corner = window_corner(s, &update, &fits);
    k_if(l->k, fits);
    k_atomic(l->k, atomic, output_array(l, &s->op->results[0]),
             destination_offset(s, index_offset(l, &corner, s->shape), &update),
             element_at(l, s->op->operands[2], &update).parts[0]);
    k_end(l->k);
    k_end(l->k);
}

void lower_scatter(Lowering *l) {
    const Op *op = l->cluster->anchor;
    Type type = op->results[0].type;
    Scatter s = {
        .l = l,
        .op = op,
        .indices = op->operands[op->result_count],
        .shape = type,
        .updates = l->cluster->shape,
        .windows = dims_except(type.rank, op_ints(op, ATTR_COLLAPSED_SLICE_DIMS),
                               op_ints(op, ATTR_OPERAND_BATCHING_DIMS)),
        .ranged = NO_DIMENSION,
        .ranges = 1,
    };
    InstOp atomic;
    if (l->target->loops == LOOPS_GRID && atomic_for(op, &atomic))
        scatter_by_atomics(&s, atomic);
    else
        scatter_by_owners(&s);
}
