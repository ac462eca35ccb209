// The scatter skeleton, which updates its outputs in place.
//
// Updates to one element must be applied in order, for the result to repeat. So work is divided by
// destination: an item owns some batches, some window positions that no start index moves, and a
// range of one indexed dimension. It goes through all the start indices, and applies those that it
// owns. A SIMD core first works out the destinations of a chunk of updates in vectors, and lists
// its own.
#include "passes/lower/scatter.h"

#include "passes/lower/simd/simd.h"

enum {
    WIDE_WINDOW = 8,       // elements: enough to pay for every owner reading every index
    SHARED_WORK = 1 << 16, // updated elements
    CHUNK = 256,           // start indices
    NO_DIMENSION = -1,
};

typedef struct {
    Scatter scatter;
    Dims looped;
    int ranged; // the destination's dimension that is cut into ranges, or NO_DIMENSION
    int64_t ranges;
} Owners;

static void choose_ranges(Owners *o) {
    const Scatter *s = &o->scatter;
    const Target *target = s->l->target;
    Ints indexed = op_ints(s->op, ATTR_START_INDEX_MAP);
    for (int i = 0; i < indexed.count; i++) {
        int d = (int)indexed.items[i];
        if (window_size(s, d)->facts.max == 1 &&
            (o->ranged == NO_DIMENSION ||
             typical_size(s->shape, d) > typical_size(s->shape, o->ranged)))
            o->ranged = d;
    }

    int64_t owners = update_count(s, &s->batches).typical,
            each = update_count(s, &o->looped).typical;
    if (o->ranged == NO_DIMENSION || each < WIDE_WINDOW || typical_count(s->updates) < SHARED_WORK)
        return;
    int64_t wanted = target->cores;
    o->ranges = min_i64(ceil_div(wanted, owners), typical_size(s->shape, o->ranged));
}

static void apply_window(const Owners *o, const Inst *corner, Index update) {
    const Scatter *s = &o->scatter;
    Lowering *l = s->l;
    Dims outer = o->looped;
    while (outer.count && s->updates.dims[outer.items[outer.count - 1]] == 1)
        outer.count--;
    if (!outer.count) {
        apply_update(s, corner, &update);
        return;
    }
    int64_t last = outer.items[--outer.count], extent = typical_size(s->updates, (int)last);
    split_position(l, begin_counting(l, update_count(s, &outer).value), s->updates,
                   dims_view(&outer), &update);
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
static const Inst *find_corner(const Owners *o, const Inst *range, const Inst *at, Index *update,
                               const Inst **applies) {
    const Scatter *s = &o->scatter;
    Lowering *l = s->l;
    KernelBuilder *k = l->k;
    split_position(l, at, s->updates, dims_view(&s->starts), update);
    Index corner = window_corner(s, update, applies);
    if (o->ranges > 1) {
        const Inst *length = index_ceil_div(l, extent_of(l, s->shape, o->ranged), o->ranges);
        *applies = k_and(
            k, *applies,
            k_binary(k, K_ULT, k_sub(k, corner.at[o->ranged], k_mul(k, range, length)), length));
    }
    return index_offset(l, &corner, s->shape);
}

static void apply_one_by_one(const Owners *o, const Inst *range, Index update) {
    const Scatter *s = &o->scatter;
    const Inst *applies;
    const Inst *corner = find_corner(
        o, range, begin_counting(s->l, update_count(s, &s->starts).value), &update, &applies);
    k_if(s->l->k, applies);
    apply_window(o, corner, update);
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

static void apply_by_chunks(const Owners *o, const Inst *range, Index update) {
    const Scatter *s = &o->scatter;
    Lowering *l = s->l;
    KernelBuilder *k = l->k;
    const Array *corners = k_array(k, SPACE_PRIVATE, l->index, CHUNK);
    const Inst *all = update_count(s, &s->starts).value, *chunk = index_constant(l, CHUNK),
               *zero = index_constant(l, 0);
    const Inst *first = k_for(k, zero, all, chunk), *count = k_min(k, k_sub(k, all, first), chunk);
    for (Strip strip = {zero, k_max(k, count, zero), natural_lanes(l), 1}; strip_next(l, &strip);) {
        Index lanes = update;
        lanes.mask = strip.mask;
        const Inst *applies,
            *corner = find_corner(o, range, k_add(k, strip.at, first), &lanes, &applies);
        k_store(k, corners, strip.at, NULL, k_select(k, applies, corner, index_constant(l, -1)));
    }
    const Array *list = o->ranges > 1 ? k_array(k, SPACE_PRIVATE, l->index, CHUNK) : NULL;
    const Inst *i = begin_counting(l, list ? list_applied(l, corners, count, list) : count);
    i = list ? k_binary(k, K_UMIN, k_load(k, list, i, NULL), chunk)
             : i; // the minimum tells the builder its range
    const Inst *corner = k_load(k, corners, i, NULL);
    k_if(k, k_le(k, zero, corner));
    split_position(l, k_add(k, first, i), s->updates, dims_view(&s->starts), &update);
    apply_window(o, corner, update);
    k_end(k);
    k_end(k);
    k_end(k);
}

static void scatter_by_owners(Owners *o) {
    const Scatter *s = &o->scatter;
    Lowering *l = s->l;
    KernelBuilder *k = l->k;

    choose_ranges(o);
    Size owners = update_count(s, &s->batches), items = owners;
    items.actual *= o->ranges;
    items.typical *= o->ranges;
    items.value = k_mul(k, owners.value, index_constant(l, o->ranges));
    // Each range gets a task to itself, since there are only as many as cores.
    double work = o->ranges > 1 ? INT32_MAX : l->cluster->work / (double)owners.typical;
    const Inst *item = begin_tasks(l, items, work);
    Index update = index_origin(l, s->updates.rank, NULL);
    split_position(l, k_rem(k, item, owners.value), s->updates, dims_view(&s->batches), &update);
    const Inst *range = k_div(k, item, owners.value);
    if (natural_lanes(l) > 1 && update_count(s, &s->starts).typical >= CHUNK)
        apply_by_chunks(o, range, update);
    else
        apply_one_by_one(o, range, update);
    k_end(k);
}

void simd_scatter(Lowering *l) {
    Owners o = {scatter_of(l), .ranged = NO_DIMENSION, .ranges = 1};
    o.looped = dims_except(o.scatter.updates.rank, dims_view(&o.scatter.batches),
                           dims_view(&o.scatter.starts));
    scatter_by_owners(&o);
}
