#include "passes/rewrite/sort/positions.h"

static bool holds_positions(Element element, int64_t length) {
    return element_is(element, KINDS_INTEGER) && length - 1 <= element_largest_index(element);
}

static bool literal_counts(const Literal *literal, int axis, bool down) {
    int64_t length = literal->type.dims[axis], inner = 1;
    for (int d = axis + 1; d < literal->type.rank; d++)
        inner *= literal->type.dims[d];
    if (literal->splat)
        return length == 1 && literal_int(literal, 0) == 0;
    for (int64_t i = 0; i < type_count(literal->type); i++) {
        int64_t position = i / inner % length;
        if (literal_int(literal, i) != (down ? length - 1 - position : position))
            return false;
    }
    return true;
}

Positions positions_along(const Value *value, int axis) {
    int64_t length = value->type.dims[axis];
    bool down = false;
    for (; value->op; value = value->op->operands[0]) {
        const Op *op = value->op;
        if (axis < 0 || !type_is_static(value->type) || value->type.dims[axis] != length ||
            !holds_positions(value->type.element, length))
            return POSITIONS_NONE;
        switch (op->opcode) {
        case OP_CONVERT: break;
        case OP_REVERSE: down ^= ints_contain(op_ints(op, ATTR_DIMENSIONS), axis); break;
        case OP_TRANSPOSE: axis = (int)op_ints(op, ATTR_PERMUTATION).items[axis]; break;
        case OP_BROADCAST_IN_DIM:
            axis = ints_find(op_ints(op, ATTR_BROADCAST_DIMENSIONS), axis);
            break;
        case OP_IOTA:
            return op_int(op, ATTR_IOTA_DIMENSION) != axis ? POSITIONS_NONE
                   : down                                  ? POSITIONS_DOWN
                                                           : POSITIONS_UP;
        case OP_CONSTANT:
            return literal_counts(value_literal(value), axis, down)    ? POSITIONS_UP
                   : literal_counts(value_literal(value), axis, !down) ? POSITIONS_DOWN
                                                                       : POSITIONS_NONE;
        default: return POSITIONS_NONE;
        }
    }
    return POSITIONS_NONE;
}
