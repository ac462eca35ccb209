// chlo.ragged_dot becomes a loop with an ordinary dot for each group.
//
//   ragged rows:         result = select(in group g, dot(lhs, rhs[g]), result)
//   ragged contraction:  result[g] = dot(lhs where in group g, rhs where in group g)
//   ragged batch:        result = dot(lhs, rhs), since no product depends on the groups
#include "passes/expand/expand.h"

typedef struct {
    const Value *start, *limit; // a pair for each index of the dimensions before the ragged one
} Group;

// Which elements of `shape` are in the group. `dimensions` are those of the group's bounds, whether
// it has them or not, followed by the ragged one.
static const Value *membership(Builder *b, Group group, Ints shape, Dims dimensions) {
    Ints outer = {dimensions.items, group.start->type.rank};
    const Value *index =
        build_indices(b, ELEMENT_I64, shape, (int)dimensions.items[dimensions.count - 1]);
    const Value *after =
        build_compare(b, COMPARE_GE, index, build_broadcast(b, group.start, shape, outer));
    const Value *before =
        build_compare(b, COMPARE_LT, index, build_broadcast(b, group.limit, shape, outer));
    return build_binary(b, OP_AND, after, before);
}

static const Value *keep_group(Builder *b, Group group, const Value *x, Ints batching,
                               Ints contracting, int ragged_position) {
    Dims dimensions = dims_copy(batching);
    for (int i = 0; i <= ragged_position; i++)
        dims_push(&dimensions, contracting.items[i]);
    const Value *inside = membership(b, group, shape_of(x), dimensions);
    return build_select(b, inside, x, build_zeros(b, x->type.element, shape_of(x)));
}

static Dims without_dimension(Ints dimensions, int64_t removed) {
    Dims dims = dims_copy(dimensions);
    for (int i = 0; i < dims.count; i++)
        dims.items[i] -= dims.items[i] > removed;
    return dims;
}

static const Value *update_rows(Builder *b, const Op *op, DotDimensions dot, Group group,
                                const Value *number, const Value *result) {
    const Value *lhs = op->operands[0];
    int64_t ragged = op_ints(op, ATTR_LHS_RAGGED_DIMENSIONS).items[0];
    int64_t groups = op_ints(op, ATTR_RHS_GROUP_DIMENSIONS).items[0];
    Dims batching = without_dimension(dot.rhs_batching, groups);
    Dims contracting = without_dimension(dot.rhs_contracting, groups);
    dot.rhs_batching = dims_view(&batching);
    dot.rhs_contracting = dims_view(&contracting);
    const Value *rhs = build_layer(b, op->operands[1], (int)groups, number);
    const Value *product = build_dot(b, lhs, rhs, dot, result->type.element);

    Dims rows = dims_except(lhs->type.rank, dot.lhs_batching, dot.lhs_contracting);
    Dims dimensions = dims_range(0, batching.count + ints_find(dims_view(&rows), ragged) + 1);
    return build_select(b, membership(b, group, shape_of(result), dimensions), product, result);
}

bool expand_ragged_dot(Builder *b, const Op *op, const Value **results) {
    const Value *lhs = op->operands[0], *rhs = op->operands[1];
    Element element = op->results[0].type.element;
    DotDimensions dot = {
        op_ints(op, ATTR_LHS_BATCHING_DIMENSIONS), op_ints(op, ATTR_RHS_BATCHING_DIMENSIONS),
        op_ints(op, ATTR_LHS_CONTRACTING_DIMENSIONS), op_ints(op, ATTR_RHS_CONTRACTING_DIMENSIONS)};
    int64_t ragged = op_ints(op, ATTR_LHS_RAGGED_DIMENSIONS).items[0];
    if (ints_contain(dot.lhs_batching, ragged)) {
        results[0] = build_dot(b, lhs, rhs, dot, element);
        return true;
    }
    const Value *sizes = op->operands[2];
    int last = sizes->type.rank - 1, position = ints_find(dot.lhs_contracting, ragged);
    results[0] = build_zeros(b, element, shape_of(op->results));
    if (!sizes->type.dims[last])
        return true;

    const Value *state[] = {results[0],
                            build_zeros(b, ELEMENT_I64, (Ints){sizes->type.dims, last})};
    Loop loop = begin_loop(b, sizes->type.dims[last], 1, state, COUNT_OF(state));
    const Value *size = build_convert(b, build_layer(b, sizes, last, loop.counter), ELEMENT_I64);
    size = build_with_number(b, OP_MAXIMUM, size, 0);
    Group group = {loop.state[1], build_binary(b, OP_ADD, loop.state[1], size)};
    if (position < 0) {
        loop.state[0] = update_rows(b, op, dot, group, loop.counter, loop.state[0]);
    } else {
        lhs = keep_group(b, group, lhs, dot.lhs_batching, dot.lhs_contracting, position);
        rhs = keep_group(b, group, rhs, dot.rhs_batching, dot.rhs_contracting, position);
        const Value *product = build_dot(b, lhs, rhs, dot, element);
        loop.state[0] = build_layer_update(b, loop.state[0], product, 0, loop.counter);
    }
    loop.state[1] = group.limit;
    end_loop(b, &loop);
    results[0] = loop.state[0];
    return true;
}
