// Which values are known to have the same shape, whatever that is.
#include "passes/rank/rank.h"

bool is_pointwise(const Op *op) {
    if (op->opcode == OP_BITCAST_CONVERT)
        return element_bits(op->operands[0]->type.element) ==
               element_bits(op->results[0].type.element);
    if (op_info(op)->class == CLASS_BROADCASTING)
        return !op_ints(op, ATTR_BROADCAST_DIMENSIONS).count;
    return op_info(op)->class == CLASS_ELEMENTWISE || op->opcode == OP_CONSTANT_LIKE;
}

static const Value *leader(ShapeClasses *classes, const Value *value) {
    for (const Value *parent; (parent = map_get(&classes->parents, value)); value = parent) {
        void *above = map_get(&classes->parents, parent);
        if (above)
            map_put(classes->arena, &classes->parents, value, above);
    }
    return value;
}

static bool same_class(ShapeClasses *classes, const Value *a, const Value *b) {
    return leader(classes, a) == leader(classes, b) ||
           (type_is_static(a->type) && type_same_shape(a->type, b->type));
}

static void unite(ShapeClasses *classes, const Value *a, const Value *b) {
    a = leader(classes, a);
    b = leader(classes, b);
    if (a != b)
        map_put(classes->arena, &classes->parents, b, (void *)a);
}

// A predicate or a bound of unknown rank may turn out to be a scalar.
static void unite_same_shape(ShapeClasses *classes, const Op *op) {
    for (int i = 0; i < op->operand_count; i++) {
        bool may_be_scalar =
            (op->opcode == OP_SELECT && i == 0) || (op->opcode == OP_CLAMP && i != 1);
        if (!may_be_scalar || op->operands[i]->type.rank > 0)
            unite(classes, op->operands[i], op->results);
    }
}

// Broadcasting among scalars and one class gives that class.
static void unite_broadcast(ShapeClasses *classes, const Op *op) {
    const Value *only = NULL;
    for (int i = 0; i < op->operand_count; i++) {
        if (op->operands[i]->type.rank == 0)
            continue;
        if (only && !same_class(classes, only, op->operands[i]))
            return;
        only = op->operands[i];
    }
    if (only)
        unite(classes, only, op->results);
}

ShapeClasses find_shape_classes(Arena *arena, const Region *region) {
    ShapeClasses classes = {arena};
    OpList broadcasts = {0};
    for (int i = 0; i < region->ops.count; i++) {
        const Op *op = region->ops.items[i];
        if (is_pointwise(op) && op_info(op)->class == CLASS_BROADCASTING)
            LIST_PUSH(arena, &broadcasts, op);
        else if (is_pointwise(op))
            unite_same_shape(&classes, op);
    }
    for (int i = 0; i < broadcasts.count; i++)
        unite_broadcast(&classes, broadcasts.items[i]);
    return classes;
}

const Literal *number_shape_classes(Arena *arena, ShapeClasses *classes, ValueList values) {
    int64_t *numbers = ARENA_ARRAY(arena, int64_t, values.count);
    ValueList firsts = {0}; // of each class
    for (int i = 0; i < values.count; i++) {
        const Value *value = values.items[i];
        int class = value->type.rank == 0 ? SCALAR_CLASS : 0;
        while (class != SCALAR_CLASS && class < firsts.count &&
               !same_class(classes, firsts.items[class], value))
            class ++;
        if (class == firsts.count)
            LIST_PUSH(classes->arena, &firsts, value);
        numbers[i] = class;
    }
    Literal *literal = ARENA_NEW(arena, Literal);
    *literal =
        (Literal){type_tensor(arena, ELEMENT_I64, 1, INTS(values.count).items), false, numbers};
    return literal;
}
