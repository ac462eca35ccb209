// A dot reads its operands in any order, so it needs no transposes around it.
//
//   dot_general %x, (transpose %y), [1] x [0]     =>   dot_general %x, %y, [1] x [1]
//   transpose (dot_general %x, %y, [1] x [0])     =>   dot_general %y, %x, [0] x [1]
//
// A transpose is also found behind the few ops that turn stored weights into numbers.
#include "ir/graph/build.h"
#include "passes/rewrite/canonical/rules.h"
#include "passes/rewrite/fold/fold.h"

enum { MOST_DECODING_OPS = 4 };

typedef struct {
    const Value *value;
    Dims batch, contracting;
    int64_t precision;
} Side;

static Side side_of(const Op *dot, int i) {
    return (Side){
        dot->operands[i],
        dims_copy(op_ints(dot, i ? ATTR_RHS_BATCHING_DIMENSIONS : ATTR_LHS_BATCHING_DIMENSIONS)),
        dims_copy(
            op_ints(dot, i ? ATTR_RHS_CONTRACTING_DIMENSIONS : ATTR_LHS_CONTRACTING_DIMENSIONS)),
        ints_at(op_ints(dot, ATTR_PRECISION_CONFIG), i, PRECISION_DEFAULT),
    };
}

static Dims free_dims(const Side *side) {
    return dims_except(side->value->type.rank, dims_view(&side->batch),
                       dims_view(&side->contracting));
}

static const Value *dot_of_sides(Builder *b, const Side *lhs, const Side *rhs, Type type) {
    return build_value(
        b,
        (OpSpec){OP_DOT_GENERAL, OPERANDS(lhs->value, rhs->value),
                 ATTRIBUTES({ATTR_LHS_BATCHING_DIMENSIONS, .ints = dims_view(&lhs->batch)},
                            {ATTR_RHS_BATCHING_DIMENSIONS, .ints = dims_view(&rhs->batch)},
                            {ATTR_LHS_CONTRACTING_DIMENSIONS, .ints = dims_view(&lhs->contracting)},
                            {ATTR_RHS_CONTRACTING_DIMENSIONS, .ints = dims_view(&rhs->contracting)},
                            {ATTR_PRECISION_CONFIG, .ints = INTS(lhs->precision, rhs->precision)}),
                 .types = &type});
}

// For a conversion, a scale or an offset, the operand that it applies to; else NULL. They are cheap
// enough to do twice, if the value has another use.
static const Value *decoded_operand(const Value *value) {
    static const Opcode DECODERS[] = {OP_CONVERT, OP_MULTIPLY, OP_ADD, OP_SUBTRACT};
    const Op *op = NULL;
    for (int i = 0; !op && i < COUNT_OF(DECODERS); i++)
        op = static_source(value, DECODERS[i]);
    const Value *decoded = NULL;
    for (int i = 0; op && i < op->operand_count; i++) {
        if (value_splat(op->operands[i]) || static_source(op->operands[i], OP_BROADCAST_IN_DIM))
            continue;
        if (decoded)
            return NULL;
        decoded = op->operands[i];
    }
    return decoded;
}

static const Op *find_transpose(const Value *value) {
    for (int i = 0; value && i <= MOST_DECODING_OPS; i++, value = decoded_operand(value))
        if (static_source(value, OP_TRANSPOSE))
            return value->op;
    return NULL;
}

// The value with its dimensions in the order that they had before its transpose.
static const Value *undo_transpose(Builder *b, const Value *value, Ints inverse) {
    const Value *decoded = decoded_operand(value), *operands[2];
    if (!decoded)
        return value->op->operands[0];
    for (int i = 0; i < value->op->operand_count; i++) {
        const Value *x = value->op->operands[i];
        operands[i] = x == decoded ? undo_transpose(b, x, inverse) : build_transpose(b, x, inverse);
    }
    Type type = type_with_element(operands[0]->type, value->type.element);
    OpSpec spec = op_spec(b, value->op);
    spec.operands = operands;
    spec.types = &type;
    return build_value(b, spec);
}

// A transpose that reorders the free dimensions stays, since the result would need one instead.
static bool absorb_transpose(Builder *b, Side *side) {
    const Op *transpose = find_transpose(side->value);
    if (!transpose)
        return false;
    Ints permutation = op_ints(transpose, ATTR_PERMUTATION);
    Side source = {transpose->operands[0], dims_compose(permutation, dims_view(&side->batch)),
                   dims_compose(permutation, dims_view(&side->contracting)), side->precision};
    Dims before = free_dims(side), after = free_dims(&source);
    before = dims_compose(permutation, dims_view(&before));
    if (!ints_equal(dims_view(&before), dims_view(&after)))
        return false;
    Dims inverse = dims_inverse(permutation);
    source.value = undo_transpose(b, side->value, dims_view(&inverse));
    *side = source;
    return true;
}

// A dot of batches alone is a product, which fuses more widely. Its sum starts from +0.
static const Value *as_product(Builder *b, const Side *lhs, const Side *rhs, Type type) {
    const Value *x = lhs->value, *y = rhs->value;
    if (lhs->batch.count != x->type.rank || rhs->batch.count != y->type.rank ||
        x->type.element != type.element || y->type.element != type.element ||
        element_is_narrow_float(type.element) || !element_is(type.element, KIND_FLOAT))
        return NULL;
    const Value *product =
        build_binary(b, OP_MULTIPLY, build_transpose(b, x, dims_view(&lhs->batch)),
                     build_transpose(b, y, dims_view(&rhs->batch)));
    return build_binary(b, OP_ADD, product, build_splat(b, product->type, 0));
}

const Value *simplify_dot(Builder *b, const Op *op) {
    Side lhs = side_of(op, 0), rhs = side_of(op, 1);
    const Value *product = as_product(b, &lhs, &rhs, op->results[0].type);
    if (product)
        return product;
    bool left = absorb_transpose(b, &lhs), right = absorb_transpose(b, &rhs);
    return left || right ? dot_of_sides(b, &lhs, &rhs, op->results[0].type) : NULL;
}

const Value *swap_dot(Builder *b, const Op *dot, Ints permutation) {
    Side lhs = side_of(dot, 0), rhs = side_of(dot, 1);
    int batch = lhs.batch.count, left = free_dims(&lhs).count, right = free_dims(&rhs).count;
    if (!left || !right)
        return NULL;
    // What remains of the transpose must leave the last dimension alone, and so is a cheap copy.
    if (permutation.items[permutation.count - 1] != batch + left - 1)
        return NULL;
    Dims swapped = {0}, rest = {0};
    for (int d = 0; d < permutation.count; d++)
        dims_push(&swapped, d < batch ? d : d < batch + right ? d + left : d - right);
    for (int d = 0; d < permutation.count; d++)
        dims_push(&rest, ints_find(dims_view(&swapped), permutation.items[d]));
    Type type = dot->results[0].type;
    Dims sizes = dims_compose(type_dims(type), dims_view(&swapped));
    return build_transpose(
        b,
        dot_of_sides(b, &rhs, &lhs, type_tensor(b->arena, type.element, sizes.count, sizes.items)),
        dims_view(&rest));
}
