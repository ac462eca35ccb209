#include "ir/graph/build.h"

const Value *build_constant(Builder *b, const Literal *literal) {
    return build_value(b, (OpSpec){OP_CONSTANT, ATTRIBUTES({ATTR_VALUE, .literal = literal})});
}

const Value *build_splat(Builder *b, Type type, double number) {
    Literal *literal = literal_new_splat(b->arena, type);
    literal_set_number(literal, 0, 0, number);
    return build_constant(b, literal);
}

const Value *build_splat_bits(Builder *b, Type type, uint64_t bits) {
    Literal *literal = literal_new_splat(b->arena, type);
    literal_set_bits(literal, 0, 0, bits);
    return build_constant(b, literal);
}

const Value *build_iota(Builder *b, Type type, int64_t dimension) {
    return build_value(b, (OpSpec){OP_IOTA, ATTRIBUTES({ATTR_IOTA_DIMENSION, .integer = dimension}),
                                   .types = &type});
}

const Value *build_unary(Builder *b, Opcode opcode, const Value *x) {
    return build_value(b, (OpSpec){opcode, OPERANDS(x)});
}

const Value *build_binary(Builder *b, Opcode opcode, const Value *x, const Value *y) {
    return build_value(b, (OpSpec){opcode, OPERANDS(x, y)});
}

const Value *build_compare(Builder *b, Direction direction, const Value *x, const Value *y) {
    return build_value(b, (OpSpec){OP_COMPARE, OPERANDS(x, y),
                                   ATTRIBUTES({ATTR_COMPARISON_DIRECTION, .integer = direction})});
}

const Value *build_select(Builder *b, const Value *condition, const Value *yes, const Value *no) {
    return build_value(b, (OpSpec){OP_SELECT, OPERANDS(condition, yes, no)});
}

const Value *build_convert(Builder *b, const Value *x, Element element) {
    if (x->type.element == element)
        return x;
    Type type = type_with_element(x->type, element);
    return build_value(b, (OpSpec){OP_CONVERT, OPERANDS(x), .types = &type});
}

const Value *build_reshape(Builder *b, const Value *x, Ints shape) {
    if (ints_equal(type_dims(x->type), shape))
        return x;
    Type type = type_tensor(b->arena, x->type.element, shape.count, shape.items);
    return build_value(b, (OpSpec){OP_RESHAPE, OPERANDS(x), .types = &type});
}

static bool is_identity(Ints dimensions) {
    for (int d = 0; d < dimensions.count; d++)
        if (dimensions.items[d] != d)
            return false;
    return true;
}

const Value *build_transpose(Builder *b, const Value *x, Ints permutation) {
    if (is_identity(permutation))
        return x;
    return build_value(b, (OpSpec){OP_TRANSPOSE, OPERANDS(x),
                                   ATTRIBUTES({ATTR_PERMUTATION, .ints = permutation})});
}

const Value *build_broadcast(Builder *b, const Value *x, Ints shape, Ints dimensions) {
    if (ints_equal(type_dims(x->type), shape) && is_identity(dimensions))
        return x;
    Type type = type_tensor(b->arena, x->type.element, shape.count, shape.items);
    return build_value(b, (OpSpec){OP_BROADCAST_IN_DIM, OPERANDS(x),
                                   ATTRIBUTES({ATTR_BROADCAST_DIMENSIONS, .ints = dimensions}),
                                   .types = &type});
}

const Value *build_reverse(Builder *b, const Value *x, Ints dimensions) {
    if (!dimensions.count)
        return x;
    return build_value(
        b, (OpSpec){OP_REVERSE, OPERANDS(x), ATTRIBUTES({ATTR_DIMENSIONS, .ints = dimensions})});
}

const Value *build_slice(Builder *b, const Value *x, Ints starts, Ints limits, Ints strides) {
    bool whole = true;
    for (int d = 0; d < starts.count; d++)
        whole &=
            starts.items[d] == 0 && limits.items[d] == x->type.dims[d] && strides.items[d] == 1;
    if (whole)
        return x;
    return build_value(b, (OpSpec){OP_SLICE, OPERANDS(x),
                                   ATTRIBUTES({ATTR_START_INDICES, .ints = starts},
                                              {ATTR_LIMIT_INDICES, .ints = limits},
                                              {ATTR_STRIDES, .ints = strides})});
}

const Value *build_slice_along(Builder *b, const Value *x, int dimension, int64_t start,
                               int64_t limit) {
    Dims starts = dims_filled(x->type.rank, 0), strides = dims_filled(x->type.rank, 1);
    Dims limits = dims_copy(type_dims(x->type));
    starts.items[dimension] = start;
    limits.items[dimension] = limit;
    return build_slice(b, x, dims_view(&starts), dims_view(&limits), dims_view(&strides));
}

const Value *build_pad_along(Builder *b, const Value *x, const Value *padding, int dimension,
                             int64_t low, int64_t high) {
    if (!low && !high)
        return x;
    Dims zeros = dims_filled(x->type.rank, 0), lows = zeros, highs = zeros;
    lows.items[dimension] = low;
    highs.items[dimension] = high;
    return build_value(b, (OpSpec){OP_PAD, OPERANDS(x, padding),
                                   ATTRIBUTES({ATTR_EDGE_PADDING_LOW, .ints = dims_view(&lows)},
                                              {ATTR_EDGE_PADDING_HIGH, .ints = dims_view(&highs)},
                                              {ATTR_INTERIOR_PADDING, .ints = dims_view(&zeros)})});
}

const Value *build_concatenate(Builder *b, const Value *const *parts, int count, int dimension) {
    if (count == 1)
        return parts[0];
    return build_value(b, (OpSpec){OP_CONCATENATE, parts, count,
                                   ATTRIBUTES({ATTR_DIMENSION, .integer = dimension})});
}

const Region *build_combiner(Builder *b, Opcode opcode, Element element) {
    begin_region(b);
    const Value *x = build_parameter(b, type_rank0(element));
    const Value *y = build_parameter(b, type_rank0(element));
    const Value *result = build_binary(b, opcode, x, y);
    return end_region(b, &result, 1);
}

const Op *region_combiner(const Region *region) {
    if (region->parameter_count != 2 || region->result_count != 1 ||
        region->parameters[0]->type.rank != 0)
        return NULL;
    const Op *op = region->results[0]->op;
    if (!op || !(op_info(op)->flags & OP_COMMUTATIVE))
        return NULL;
    const Value *const *given = region->parameters, *const *used = op->operands;
    bool swapped = used[0] == given[1];
    return used[swapped] == given[0] && used[!swapped] == given[1] ? op : NULL;
}

const Value *build_reduce(Builder *b, Opcode opcode, const Value *x, const Value *init,
                          Ints dimensions) {
    return build_value(b, (OpSpec){OP_REDUCE, OPERANDS(x, init),
                                   ATTRIBUTES({ATTR_DIMENSIONS, .ints = dimensions}),
                                   REGIONS(build_combiner(b, opcode, x->type.element))});
}
