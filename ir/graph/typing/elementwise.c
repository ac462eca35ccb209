// Typing rules of constants and elementwise ops.
#include "ir/graph/typing/typing.h"

Error *infer_constant(const Typing *t) {
    Type type = op_attribute(t->op, ATTR_VALUE)->literal->type;
    if (type.rank == 0)
        type.kind = t->results[0].kind == TYPE_SCALAR ? TYPE_SCALAR : TYPE_TENSOR;
    return give_type(t, 0, type);
}

Error *infer_constant_like(const Typing *t) {
    Type value = op_attribute(t->op, ATTR_VALUE)->literal->type;
    REQUIRE(value.rank == 0, "the value must be one number, but is %s", show_type(t, value));
    return give_type(t, 0, type_with_element(operand_type(t, 0), value.element));
}

// The one type of the operands from `first` on.
static Error *common_type(const Typing *t, int first, Type *type) {
    for (int i = first + 1; i < t->op->operand_count; i++)
        TRY(check_same_element(t, first, i));
    return common_shape(t, first, t->op->operand_count - first, type);
}

Error *infer_same(const Typing *t) {
    Type type;
    TRY(common_type(t, 0, &type));
    return give_type(t, 0, type);
}

Error *infer_part(const Typing *t) {
    Type x = operand_type(t, 0);
    return give_type(t, 0, type_with_element(x, element_part(x.element)));
}

Error *infer_predicate(const Typing *t) {
    return give_type(t, 0, type_with_element(operand_type(t, 0), ELEMENT_I1));
}

Error *infer_convert(const Typing *t) {
    Type result;
    TRY(declared_tensor(t, 0, &result));
    return give_type(t, 0, type_with_element(operand_type(t, 0), result.element));
}

Error *infer_reduce_precision(const Typing *t) {
    int64_t exponent = op_int(t->op, ATTR_EXPONENT_BITS);
    int64_t mantissa = op_int(t->op, ATTR_MANTISSA_BITS);
    REQUIRE(exponent >= 1 && exponent <= INT32_MAX,
            "exponent_bits must be a positive i32, but is %" PRId64, exponent);
    REQUIRE(mantissa >= 0 && mantissa <= INT32_MAX,
            "mantissa_bits must be a non-negative i32, but is %" PRId64, mantissa);
    return infer_same(t);
}

// Gives the result this shape, and the complex type whose parts have its element type.
static Error *give_complex(const Typing *t, Type parts) {
    REQUIRE(parts.element == ELEMENT_F32 || parts.element == ELEMENT_F64,
            "the parts must be f32 or f64, but are %s", element_name(parts.element));
    Element element = parts.element == ELEMENT_F32 ? ELEMENT_C64 : ELEMENT_C128;
    return give_type(t, 0, type_with_element(parts, element));
}

Error *infer_complex(const Typing *t) {
    Type parts;
    TRY(common_type(t, 0, &parts));
    return give_complex(t, parts);
}

static Error *give_comparison(const Typing *t, Type compared) {
    static const ElementKind ORDERED_KINDS[] = {
        [ORDER_NOTYPE] = KINDS_ANY,
        [ORDER_FLOAT] = KINDS_INEXACT,
        [ORDER_TOTALORDER] = KIND_FLOAT,
        [ORDER_SIGNED] = KIND_SIGNED,
        [ORDER_UNSIGNED] = KIND_UNSIGNED | KIND_BOOL,
    };
    REQUIRE(element_is(compared.element, ORDERED_KINDS[op_int(t->op, ATTR_COMPARE_TYPE)]),
            "compare_type does not suit %s", element_name(compared.element));
    return give_type(t, 0, type_with_element(compared, ELEMENT_I1));
}

Error *infer_compare(const Typing *t) {
    Type compared;
    TRY(common_type(t, 0, &compared));
    return give_comparison(t, compared);
}

// An operand that has rank 0, or else the shape of `type`.
static Error *merge_unless_scalar(const Typing *t, int i, const char *role, Type *type) {
    Type operand = operand_type(t, i);
    REQUIRE(operand.rank == 0 || merge_shape(t, type, operand),
            "the %s must have rank 0 or the shape of %s, but is %s", role, show_type(t, *type),
            show_type(t, operand));
    return NULL;
}

static Error *check_predicate(const Typing *t) {
    REQUIRE(operand_type(t, 0).element == ELEMENT_I1, "the predicate must hold i1, but is %s",
            show_type(t, operand_type(t, 0)));
    return NULL;
}

Error *infer_select(const Typing *t) {
    Type type;
    TRY(check_predicate(t));
    TRY(common_type(t, 1, &type));
    TRY(merge_unless_scalar(t, 0, "predicate", &type));
    return give_type(t, 0, type);
}

Error *infer_clamp(const Typing *t) {
    Type type = operand_type(t, 1);
    TRY(check_same_element(t, 0, 1));
    TRY(check_same_element(t, 1, 2));
    TRY(merge_unless_scalar(t, 0, "minimum", &type));
    TRY(merge_unless_scalar(t, 2, "maximum", &type));
    return give_type(t, 0, type);
}

Error *infer_bitcast_convert(const Typing *t) {
    Type x = operand_type(t, 0), result;
    TRY(declared_tensor(t, 0, &result));
    int from = element_bits(x.element), to = element_bits(result.element);
    REQUIRE(element_is(x.element, KIND_COMPLEX) == element_is(result.element, KIND_COMPLEX) &&
                (from % to == 0 || to % from == 0),
            "cannot reinterpret %s as %s", element_name(x.element), element_name(result.element));
    if (!is_ranked(x))
        return NULL;
    Dims shape = dims_copy(type_dims(x));
    if (from > to)
        TRY(append_sizes(&shape, INTS(from / to)));
    if (from < to) {
        REQUIRE(shape.count && dims_agree(shape.items[shape.count - 1], to / from),
                "the last dimension of %s must have size %d to make one %s", show_type(t, x),
                to / from, element_name(result.element));
        shape.count--;
    }
    return give_shape(t, 0, result.element, &shape);
}

// Stretches `shape` and the operand against each other. The operand's dimensions are the last ones,
// unless broadcast_dimensions places them.
static Error *stretch(const Typing *t, Type operand, Dims *shape) {
    Dims places = dims_range(shape->count - operand.rank, shape->count);
    if (operand.rank < shape->count && op_ints(t->op, ATTR_BROADCAST_DIMENSIONS).count) {
        TRY(check_length(t, ATTR_BROADCAST_DIMENSIONS, operand.rank));
        places = dims_copy(op_ints(t->op, ATTR_BROADCAST_DIMENSIONS));
    }
    Dims before = *shape;
    for (int d = 0; d < operand.rank; d++) {
        int64_t *size = &shape->items[places.items[d]];
        if (*size == 1)
            *size = operand.dims[d];
        REQUIRE(operand.dims[d] == 1 || merge_dim(size, operand.dims[d]),
                "cannot broadcast %s against the shape %s", show_type(t, operand),
                show_shape(t, dims_view(&before)));
    }
    return NULL;
}

static Error *broadcast_operands(const Typing *t, Type *type) {
    Dims shape = {0};
    *type = unranked(operand_type(t, 1).element);
    for (int i = 0; i < t->op->operand_count; i++) {
        if (!is_ranked(operand_type(t, i)))
            return NULL;
        while (shape.count < operand_type(t, i).rank)
            dims_push(&shape, 1);
    }
    TRY(check_dimensions(t, ATTR_BROADCAST_DIMENSIONS, ATTR_NONE, shape.count));
    for (int i = 0; i < t->op->operand_count; i++)
        TRY(stretch(t, operand_type(t, i), &shape));
    *type = type_tensor(t->arena, type->element, shape.count, shape.items);
    return NULL;
}

Error *infer_broadcasting(const Typing *t) {
    Type type;
    TRY(check_same_element(t, t->op->operand_count - 2, t->op->operand_count - 1));
    TRY(broadcast_operands(t, &type));
    if (t->op->opcode == OP_BROADCAST_COMPLEX)
        return give_complex(t, type);
    if (t->op->opcode == OP_BROADCAST_COMPARE)
        return give_comparison(t, type);
    if (t->op->opcode == OP_BROADCAST_SELECT)
        TRY(check_predicate(t));
    return give_type(t, 0, type);
}

Error *infer_map(const Typing *t) {
    const Region *body = t->op->regions[0];
    int count = t->op->operand_count;
    REQUIRE(count, "needs at least one operand");
    TRY(check_signature(body, "computation", count, 1));
    for (int i = 0; i < count; i++) {
        Type wanted = type_rank0(operand_type(t, i).element);
        REQUIRE(type_equal(body->parameters[i]->type, wanted),
                "parameter %d of the computation must be %s, but is %s", i, show_type(t, wanted),
                show_type(t, body->parameters[i]->type));
    }
    Type result = body->results[0]->type, type;
    REQUIRE(types_agree(t, result, type_rank0(result.element)),
            "the computation must return a tensor of rank 0, but returns %s", show_type(t, result));
    TRY(common_shape(t, 0, count, &type));
    Ints dimensions = op_ints(t->op, ATTR_DIMENSIONS);
    Dims all = dims_range(0, is_ranked(type) ? type.rank : dimensions.count);
    REQUIRE(ints_equal(dimensions, dims_view(&all)), "dimensions must be %s, but is %s",
            show_ints(t, dims_view(&all)), show_ints(t, dimensions));
    return give_type(t, 0, type_with_element(type, result.element));
}

Error *infer_expect(const Typing *t) {
    Type type;
    return common_type(t, 0, &type);
}
