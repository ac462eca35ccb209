// The batch_norm ops become sums and elementwise arithmetic, in the specification's order of
// operations. Narrow floats are computed in f32 and rounded once.
#include "passes/expand/expand.h"

typedef struct {
    Builder *b;
    const Op *op;
    int64_t feature;
    double count; // elements for each feature
} Norm;

static Norm norm_of(Builder *b, const Op *op) {
    Norm norm = {b, op, op_int(op, ATTR_FEATURE_INDEX), 1};
    Type type = op->operands[0]->type;
    for (int d = 0; d < type.rank; d++)
        norm.count *= d == norm.feature ? 1 : (double)type.dims[d];
    return norm;
}

static const Value *operand(Norm n, int index) {
    const Value *x = n.op->operands[index];
    return build_convert(n.b, x, working_element(x->type.element));
}

static bool finish(Norm n, const Value *const *values, const Value **results) {
    for (int i = 0; i < n.op->result_count; i++)
        results[i] = build_convert(n.b, values[i], n.op->results[i].type.element);
    return true;
}

static const Value *spread(Norm n, const Value *per_feature) {
    return build_broadcast(n.b, per_feature, shape_of(n.op->operands[0]), INTS(n.feature));
}

// opcode(x, per_feature)
static const Value *apply(Norm n, Opcode opcode, const Value *x, const Value *per_feature) {
    return build_binary(n.b, opcode, x, spread(n, per_feature));
}

static const Value *sum(Norm n, const Value *x) {
    Dims others = dims_except(x->type.rank, INTS(n.feature), (Ints){0});
    const Value *zero = build_splat(n.b, type_rank0(x->type.element), 0);
    return build_reduce(n.b, OP_ADD, x, zero, dims_view(&others));
}

static const Value *average(Norm n, const Value *x) {
    return build_with_number(n.b, OP_DIVIDE, sum(n, x), n.count);
}

static const Value *plus_epsilon(Norm n, const Value *variance) {
    return build_with_number(n.b, OP_ADD, variance, op_real(n.op, ATTR_EPSILON));
}

static const Value *normalize(Norm n, const Value *centred, const Value *variance) {
    const Value *deviation = build_unary(n.b, OP_SQRT, plus_epsilon(n, variance));
    const Value *x = apply(n, OP_DIVIDE, centred, deviation);
    x = apply(n, OP_MULTIPLY, x, operand(n, 1));
    return apply(n, OP_ADD, x, operand(n, 2));
}

// (x, scale, offset, mean, variance)
bool expand_batch_norm_inference(Builder *b, const Op *op, const Value **results) {
    Norm n = norm_of(b, op);
    const Value *centred = apply(n, OP_SUBTRACT, operand(n, 0), operand(n, 3));
    return finish(n, (const Value *[]){normalize(n, centred, operand(n, 4))}, results);
}

// (x, scale, offset)
bool expand_batch_norm_training(Builder *b, const Op *op, const Value **results) {
    Norm n = norm_of(b, op);
    const Value *x = operand(n, 0), *mean = average(n, x);
    const Value *centred = apply(n, OP_SUBTRACT, x, mean);
    const Value *variance = average(n, build_binary(b, OP_MULTIPLY, centred, centred));
    return finish(n, (const Value *[]){normalize(n, centred, variance), mean, variance}, results);
}

// (x, scale, mean, variance, gradient)
bool expand_batch_norm_grad(Builder *b, const Op *op, const Value **results) {
    Norm n = norm_of(b, op);
    const Value *gradient = operand(n, 4), *variance = plus_epsilon(n, operand(n, 3));
    const Value *deviation = build_unary(b, OP_SQRT, variance);
    const Value *centred = apply(n, OP_SUBTRACT, operand(n, 0), operand(n, 2));
    const Value *total = sum(n, gradient);
    const Value *moment = sum(n, build_binary(b, OP_MULTIPLY, gradient, centred));

    const Value *x = build_with_number(b, OP_MULTIPLY, gradient, n.count);
    x = apply(n, OP_SUBTRACT, x, total);
    x = build_binary(b, OP_SUBTRACT, x,
                     apply(n, OP_DIVIDE, apply(n, OP_MULTIPLY, centred, moment), variance));
    const Value *gain = build_binary(b, OP_DIVIDE, operand(n, 1), deviation);
    x = apply(n, OP_MULTIPLY, x, build_with_number(b, OP_DIVIDE, gain, n.count));

    const Value *normalized = apply(n, OP_DIVIDE, centred, deviation);
    const Value *scale = sum(n, build_binary(b, OP_MULTIPLY, gradient, normalized));
    return finish(n, (const Value *[]){x, scale, total}, results);
}
