// Implicit broadcasts become broadcast_in_dim.
#include "passes/expand/expand.h"

// Lines `x` up with the last dimensions of `shape`, as NumPy does.
static const Value *broadcast_trailing(Builder *b, const Value *x, Ints shape) {
    Dims dimensions = dims_range(shape.count - x->type.rank, shape.count);
    return build_broadcast(b, x, shape, dims_view(&dimensions));
}

static const Value **broadcast_operands(Builder *b, const Op *op) {
    Ints shape = shape_of(op->results), named = op_ints(op, ATTR_BROADCAST_DIMENSIONS);
    const Value **operands = ARENA_ARRAY(b->scratch, const Value *, op->operand_count);
    for (int i = 0; i < op->operand_count; i++) {
        const Value *x = op->operands[i];
        operands[i] = x->type.rank == named.count && x->type.rank < shape.count
                          ? build_broadcast(b, x, shape, named)
                          : broadcast_trailing(b, x, shape);
    }
    return operands;
}

bool expand_broadcasting(Builder *b, const Op *op, const Value **results) {
    Attribute attributes[MAX_ATTRIBUTES];
    int count = 0;
    for (int i = 0; i < op->attribute_count; i++)
        if (op->attributes[i].key != ATTR_BROADCAST_DIMENSIONS)
            attributes[count++] = op->attributes[i];
    results[0] =
        build_value(b, (OpSpec){opcode_without_broadcasting(op->opcode), broadcast_operands(b, op),
                                op->operand_count, attributes, count});
    return true;
}

// The predicate of a select and the bounds of a clamp, which are the first and the last operands.
bool expand_scalar_operands(Builder *b, const Op *op, const Value **results) {
    int rank = op->results[0].type.rank;
    if (op->operands[0]->type.rank == rank && op->operands[2]->type.rank == rank)
        return false;
    results[0] = build_value(b, (OpSpec){op->opcode, broadcast_operands(b, op), 3});
    return true;
}

bool expand_broadcast(Builder *b, const Op *op, const Value **results) {
    results[0] = broadcast_trailing(b, op->operands[0], shape_of(op->results));
    return true;
}

bool expand_constant_like(Builder *b, const Op *op, const Value **results) {
    Literal *splat = ARENA_NEW(b->arena, Literal);
    *splat = (Literal){op->results[0].type, true, op_attribute(op, ATTR_VALUE)->literal->data};
    results[0] = build_constant(b, splat);
    return true;
}
