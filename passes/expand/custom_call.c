// Leaves a custom call with row-major tensors, and with no operand that only gives a shape.
//
//   %r = custom_call @f(%x) {operand_layouts = [[0, 1]], result_layouts = [[0, 1]]}
// becomes
//   %r = transpose(custom_call @f(transpose %x))
//
// The factorisations that XLA names for itself become those of programs exported for the CPU.
#include "passes/expand/expand.h"

#include <math.h>
#include <string.h>

// Takes the next layout off the list, and gives its dimensions from the major to the minor.
static bool take_layout(Ints *layouts, int rank, Dims *order) {
    *order = dims_range(0, rank);
    if (!layouts->items)
        return true;
    if (layouts->count < rank)
        return false;
    for (int d = 0; d < rank; d++)
        order->items[d] = layouts->items[rank - 1 - d];
    *layouts = (Ints){layouts->items + rank, layouts->count - rank};
    return !dims_except(rank, dims_view(order), (Ints){0}).count;
}

static Ints layouts_of(const Op *op, AttributeKey key) {
    return op_ints(op, key).count ? op_ints(op, key) : (Ints){0};
}

static Type permuted(Builder *b, Type type, const Dims *order) {
    Dims shape = dims_compose(type_dims(type), dims_view(order));
    return type_tensor(b->arena, type.element, shape.count, shape.items);
}

static const Value *unpermuted(Builder *b, const Value *x, const Dims *order) {
    Dims inverse = dims_inverse(dims_view(order));
    return build_transpose(b, x, dims_view(&inverse));
}

static bool make_plain(Builder *b, const Op *op, const Value **results) {
    static const char BAD_LAYOUT[] = "a layout is not a permutation of its tensor's dimensions";
    int count = op->operand_count - op_ints(op, ATTR_INDICES_OF_SHAPE_OPERANDS).count;
    const Value **operands = ARENA_ARRAY(b->scratch, const Value *, count);
    Ints layouts = layouts_of(op, ATTR_OPERAND_LAYOUTS);
    for (int i = 0; i < count; i++) {
        Dims order;
        if (!take_layout(&layouts, op->operands[i]->type.rank, &order))
            return refuse_op(b, op, BAD_LAYOUT);
        operands[i] = build_transpose(b, op->operands[i], dims_view(&order));
    }
    Type *types = ARENA_ARRAY(b->scratch, Type, op->result_count);
    Dims *orders = ARENA_ARRAY(b->scratch, Dims, op->result_count);
    layouts = layouts_of(op, ATTR_RESULT_LAYOUTS);
    for (int i = 0; i < op->result_count; i++) {
        if (!take_layout(&layouts, op->results[i].type.rank, &orders[i]))
            return refuse_op(b, op, BAD_LAYOUT);
        types[i] = permuted(b, op->results[i].type, &orders[i]);
    }
    Attribute kept[MAX_ATTRIBUTES];
    OpSpec spec = {OP_CUSTOM_CALL, operands,       count,
                   kept,           .types = types, .result_count = op->result_count};
    for (int i = 0; i < op->attribute_count; i++)
        if (attribute_kind(op->attributes[i].key) != ATTRIBUTE_INTS)
            kept[spec.attribute_count++] = op->attributes[i];
    build_op(b, spec, results);
    for (int i = 0; i < op->result_count; i++)
        results[i] = unpermuted(b, results[i], &orders[i]);
    return true;
}

// Factorisations. The first operand and the first result are matrices, and any second is a vector.

typedef struct {
    const char *target, *real_routine, *complex_routine;
    int operands, results;
    bool may_fail; // it then gives one more result, which is 0 for success
} Factorisation;

static const Factorisation FACTORISATIONS[] = {
    {"Qr", "geqrf", "geqrf", 1, 2},
    {"ProductOfElementaryHouseholderReflectors", "orgqr", "ungqr", 2, 1},
    {"Eigh", "syevd", "heevd", 1, 2, .may_fail = true},
};

static const char *target_for(Builder *b, const Factorisation *how, Element element) {
    bool is_complex = element_is(element, KIND_COMPLEX);
    bool is_double = element_part(element) == ELEMENT_F64;
    return arena_printf(b->scratch, "lapack_%c%s_ffi", (is_complex ? "cz" : "sd")[is_double],
                        is_complex ? how->complex_routine : how->real_routine);
}

// Eigh's backend_config starts with whether it reads the lower triangle.
static const char *config_for(Builder *b, const Op *op) {
    const char *config = op_string(op, ATTR_BACKEND_CONFIG);
    return arena_printf(b->scratch, "{mode = %d, uplo = %d}", 'V',
                        config && config[0] == '0' ? 'U' : 'L');
}

static const Value *nan_unless_zero(Builder *b, const Value *x, const Value *status) {
    Dims batch = dims_range(0, status->type.rank);
    const Value *ok = build_compare(b, COMPARE_EQ, status, build_splat(b, status->type, 0));
    return build_select(b, build_broadcast(b, ok, shape_of(x), dims_view(&batch)), x,
                        build_splat(b, x->type, NAN));
}

// Enough to build the new call, whose library checks the rest.
static bool is_well_formed(const Op *op, const Factorisation *how) {
    if (op->operand_count != how->operands || op->result_count != how->results)
        return false;
    Type matrix = op->operands[0]->type, last = op->results[how->results - 1].type;
    int batch = matrix.rank - 2;
    return batch >= 0 && type_equal(matrix, op->results[0].type) && last.rank > batch &&
           ints_equal((Ints){last.dims, batch}, (Ints){matrix.dims, batch}) &&
           element_is(matrix.element, KINDS_INEXACT) && element_is(last.element, KINDS_INEXACT);
}

static bool factorise(Builder *b, const Op *op, const Factorisation *how, const Value **results) {
    if (!is_well_formed(op, how))
        return builder_fail(
            b, error_new(ERROR_INVALID, "@%s: its operands or results are wrong", how->target));
    Type matrix = op->operands[0]->type;
    Dims swap = dims_range(0, matrix.rank - 2);
    dims_push(&swap, matrix.rank - 1);
    dims_push(&swap, matrix.rank - 2);

    const Value *operands[2], *made[3];
    Type types[3];
    for (int i = 0; i < how->operands; i++)
        operands[i] =
            build_convert(b, op->operands[i], working_element(op->operands[i]->type.element));
    operands[0] = build_transpose(b, operands[0], dims_view(&swap));
    for (int i = 0; i < how->results; i++)
        types[i] =
            type_with_element(op->results[i].type, working_element(op->results[i].type.element));
    types[0] = operands[0]->type;
    types[how->results] = type_tensor(b->arena, ELEMENT_I32, matrix.rank - 2, matrix.dims);
    const Attribute attributes[] = {
        {ATTR_CALL_TARGET_NAME, .string = target_for(b, how, types[0].element)},
        {ATTR_BACKEND_CONFIG, .string = config_for(b, op)},
    };
    build_op(b,
             (OpSpec){OP_CUSTOM_CALL, operands, how->operands, attributes, 1 + how->may_fail,
                      .types = types, .result_count = how->results + how->may_fail},
             made);
    made[0] = build_transpose(b, made[0], dims_view(&swap));
    for (int i = 0; i < how->results; i++) {
        const Value *x = how->may_fail ? nan_unless_zero(b, made[i], made[how->results]) : made[i];
        results[i] = build_convert(b, x, op->results[i].type.element);
    }
    return true;
}

bool expand_custom_call(Builder *b, const Op *op, const Value **results) {
    for (int i = 0; i < op->attribute_count; i++)
        if (attribute_kind(op->attributes[i].key) == ATTRIBUTE_INTS)
            return make_plain(b, op, results);
    for (int i = 0; i < COUNT_OF(FACTORISATIONS); i++)
        if (strcmp(op_string(op, ATTR_CALL_TARGET_NAME), FACTORISATIONS[i].target) == 0)
            return factorise(b, op, &FACTORISATIONS[i], results);
    return false;
}
