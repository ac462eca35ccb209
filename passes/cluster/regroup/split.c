// Splits work that one kernel would do badly, by its shapes alone.
//
// Reductions are in reductions.c, and concatenations in concatenations.c.
//
// A long scan is done in blocks, which also keeps a float sum accurate:
//
//   cumulative(x)   ->   cumulative(blocks) + (the cumulative of the totals of the earlier blocks)
//
// A dot with a long K likewise becomes a batch of shorter ones and their sum, which is split-K.
//
// A large matmul of complex matrices becomes four of real ones, which can be tiled.
//
// A convolution with wide groups becomes a loop over them, for the same reason.
#include "passes/cluster/regroup/split.h"

#include "ir/graph/rewriter.h"
#include "passes/expand/shorthand.h"
#include "passes/passes.h"

enum {
    SPLIT_K_BLOCK = 2048,
    MOST_TILED_K = 1 << 16, // tiles block a sum on two levels, which is accurate up to here
    ENOUGH_MATMUL_RESULTS = 1 << 12,

    WIDE_GROUP = 8,                   // output features
    LEAST_GROUP_WORK = 1 << 19,       // multiplications
    LEAST_TILED_GROUP_WORK = 1 << 25, // the same, where a CPU needs no loop and only a GPU gains
    SCAN_BLOCK = 256,
};

// Dimension `d` becomes two: the blocks, and the elements of each. The last is filled with
// `identity`.
static const Value *cut_into_blocks(Builder *b, const Value *x, int d, int64_t length,
                                    const Value *identity) {
    int64_t fill = round_up(x->type.dims[d], length) - x->type.dims[d];
    return split_dimension(b, build_pad_along(b, x, identity, d, 0, fill), d, length);
}

// The dimensions, once `d` has become two and these keep its second part.
static Dims after_cut(Ints dims, int64_t d, Dims first) {
    for (int i = 0; i < dims.count; i++)
        dims_push(&first, dims.items[i] + (dims.items[i] >= d));
    return first;
}

static bool split_dot(Builder *b, const Op *op, const Value **results) {
    if (op->opcode != OP_DOT_GENERAL)
        return false;
    static const AttributeKey BATCHING[] = {ATTR_LHS_BATCHING_DIMENSIONS,
                                            ATTR_RHS_BATCHING_DIMENSIONS},
                              CONTRACTING[] = {ATTR_LHS_CONTRACTING_DIMENSIONS,
                                               ATTR_RHS_CONTRACTING_DIMENSIONS};
    Type type = op->results[0].type;
    int64_t terms = reduction_volume(op).actual, count = type_count(type);
    bool starves = count <= (contraction_is_tiled(op) ? ENOUGH_MATMUL_RESULTS : ENOUGH_ROWS) &&
                   terms >= 8 * SPLIT_K_BLOCK && terms >= LEAST_SHARED_WORK / max_i64(count, 1);
    if (!element_is(type.element, KIND_FLOAT) ||
        !element_is(op->operands[0]->type.element, KIND_FLOAT) ||
        !(starves || (terms > MOST_TILED_K && contraction_is_tiled(op))) ||
        max_i64(type.rank, max_i64(op->operands[0]->type.rank, op->operands[1]->type.rank)) ==
            MAX_RANK)
        return false;
    Ints left = op_ints(op, CONTRACTING[0]);
    int which = ints_find(left, split_longest_dimension(op->operands[0]->type, left));
    int64_t extent = op->operands[0]->type.dims[left.items[which]];
    int64_t block = starves ? SPLIT_K_BLOCK : MOST_TILED_K / 2;
    int64_t length = split_block_length(extent, max_i64(block / (terms / extent), 1));
    Element wide = accumulator_element(type.element);
    const Value *zero = build_splat(b, type_rank0(wide), 0), *operands[2];
    Dims batching[2], contracting[2];
    for (int side = 0; side < 2; side++) {
        int64_t d = op_ints(op, CONTRACTING[side]).items[which];
        operands[side] =
            cut_into_blocks(b, build_convert(b, op->operands[side], wide), (int)d, length, zero);
        batching[side] = after_cut(op_ints(op, BATCHING[side]), d, (Dims){{d}, 1});
        contracting[side] = after_cut(op_ints(op, CONTRACTING[side]), d, (Dims){0});
    }
    const Value *partial = build_dot(b, operands[0], operands[1],
                                     (DotDimensions){.lhs_batching = dims_view(&batching[0]),
                                                     .rhs_batching = dims_view(&batching[1]),
                                                     .lhs_contracting = dims_view(&contracting[0]),
                                                     .rhs_contracting = dims_view(&contracting[1])},
                                     wide);
    results[0] = build_convert(b, build_reduce(b, OP_ADD, partial, zero, INTS(0)), type.element);
    return true;
}

static bool split_complex_matmul(Builder *b, const Op *op, const Value **results) {
    if (op_info(op)->class != CLASS_CONTRACTION ||
        !element_is(op->results[0].type.element, KIND_COMPLEX))
        return false;
    Value real_result = op->results[0];
    real_result.type.element = element_part(real_result.type.element);
    Op real = *op;
    real.results = &real_result;
    if (!contraction_is_tiled(&real))
        return false;
    static const Opcode PARTS[] = {OP_REAL, OP_IMAG};
    const Value *products[4];
    for (int i = 0; i < COUNT_OF(products); i++) {
        OpSpec spec = op_spec(b, &real);
        spec.operands = (const Value *[]){build_unary(b, PARTS[i / 2], op->operands[0]),
                                          build_unary(b, PARTS[i % 2], op->operands[1])};
        products[i] = build_value(b, spec);
    }
    const Value *real_part = build_binary(b, OP_SUBTRACT, products[0], products[3]);
    results[0] =
        build_binary(b, OP_COMPLEX, real_part, build_binary(b, OP_ADD, products[1], products[2]));
    return true;
}

// Part number `group` of `count`, along a dimension.
static const Value *group_of(Builder *b, const Value *x, int64_t d, const Value *group,
                             int64_t count) {
    int64_t size = x->type.dims[d] / count;
    return build_window(b, x, (int)d, build_with_number(b, OP_MULTIPLY, group, (double)size), size);
}

static bool split_groups(Builder *b, const Op *op, const Value **results) {
    bool by_batch = op_int(op, ATTR_BATCH_GROUP_COUNT) > 1;
    AttributeKey key = by_batch ? ATTR_BATCH_GROUP_COUNT : ATTR_FEATURE_GROUP_COUNT;
    int64_t groups = op_int(op, key);
    if (groups <= 1)
        return false;
    Type type = op->results[0].type;
    int feature = (int)op_ints(op, ATTR_OUTPUT_LAYOUT).items[1];
    int64_t width = type.dims[feature] / groups;
    int64_t least_work = contraction_is_tiled(op) ? LEAST_TILED_GROUP_WORK : LEAST_GROUP_WORK;
    if (width < WIDE_GROUP || !element_is(type.element, KIND_FLOAT) ||
        type_count(op->operands[0]->type) > INT32_MAX || type.dims[feature] > INT32_MAX ||
        type_count(type) / groups < least_work / reduction_volume(op).actual)
        return false;
    OpSpec spec = op_spec(b, op);
    Attribute *attributes =
        ARENA_COPY(b->scratch, Attribute, spec.attributes, spec.attribute_count);
    for (int i = 0; i < spec.attribute_count; i++)
        if (attributes[i].key == key)
            attributes[i].integer = 1;
    spec.attributes = attributes;
    spec.types = &(Type){.kind = TYPE_TENSOR, .element = type.element, .rank = UNKNOWN_RANK};

    const Value *blank = build_zeros(b, type.element, type_dims(type));
    Loop loop = begin_loop(b, groups, 1, &blank, 1);
    int64_t input = op_ints(op, ATTR_INPUT_LAYOUT).items[!by_batch];
    int64_t output = op_ints(op, ATTR_KERNEL_LAYOUT).items[0];
    spec.operands = (const Value *[]){group_of(b, op->operands[0], input, loop.counter, groups),
                                      group_of(b, op->operands[1], output, loop.counter, groups)};
    const Value *start = build_with_number(b, OP_MULTIPLY, loop.counter, (double)width);
    loop.state[0] = build_window_update(b, loop.state[0], build_value(b, spec), feature, start);
    end_loop(b, &loop);
    results[0] = loop.state[0];
    return true;
}

static const Value *build_scan(Builder *b, Opcode opcode, const Value *x, const Value *init, int d,
                               bool reverse) {
    return build_value(b, (OpSpec){OP_CUMULATIVE, OPERANDS(x, init),
                                   ATTRIBUTES({ATTR_DIMENSION, .integer = d},
                                              {ATTR_IS_REVERSE, .integer = reverse}),
                                   REGIONS(build_combiner(b, opcode, x->type.element))});
}

// What comes before each block in the direction of the scan, spread over the block.
static const Value *carries(Builder *b, Monoid m, const Value *blocks, int d, bool reverse) {
    const Value *totals = build_reduce(b, m.opcode, blocks, m.identity, INTS(d + 1));
    const Value *running = build_scan(b, m.opcode, totals, m.init, d, reverse);
    const Value *before =
        build_pad_along(b, running, m.init, d, reverse ? -1 : 1, reverse ? 1 : -1);
    Dims kept = dims_except(blocks->type.rank, INTS(d + 1), (Ints){0});
    return build_broadcast(b, before, type_dims(blocks->type), dims_view(&kept));
}

static bool split_scan(Builder *b, const Op *op, const Value **results) {
    Opcode opcode;
    if (op->opcode != OP_CUMULATIVE || !region_is_monoid(op->regions[0], &opcode))
        return false;
    Type type = op->operands[0]->type;
    int d = (int)op_int(op, ATTR_DIMENSION);
    int64_t extent = type.dims[d];
    bool rounds = opcode == OP_ADD && element_is(type.element, KINDS_INEXACT);
    bool starves = type_count(type) >= LEAST_SHARED_WORK && type_count(type) / extent < ENOUGH_ROWS;
    if (extent <= 2 * SCAN_BLOCK || !(rounds || starves) || type.rank == MAX_RANK)
        return false;
    bool reverse = op_int(op, ATTR_IS_REVERSE);
    Monoid m = split_widen(b, op, opcode);
    const Value *blocks =
        cut_into_blocks(b, m.x, d, split_block_length(extent, SCAN_BLOCK), m.identity);
    const Value *carried = carries(b, m, blocks, d, reverse);
    const Value *within = build_scan(b, opcode, blocks, m.identity, d + 1, reverse);
    const Value *sums = build_convert(b, build_binary(b, opcode, carried, within), type.element);
    Dims filled = dims_copy(type_dims(type));
    filled.items[d] = blocks->type.dims[d] * blocks->type.dims[d + 1];
    results[0] = build_slice_along(b, build_reshape(b, sums, dims_view(&filled)), d, 0, extent);
    return true;
}

Error *pass_split(Arena *arena, const Module *module, const Function *old, const Function **new) {
    (void)module;
    static Rule *const RULES[] = {split_reduce, split_dot,  split_complex_matmul,
                                  split_groups, split_scan, split_concatenate,
                                  NULL};
    return rewrite_if_needed(arena, old, (Rewrite){.rules = RULES}, new);
}
