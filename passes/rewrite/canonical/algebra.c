// Identities of elementwise ops that hold for every input, infinities and signed zeros included. So
// for floats x * 1 and x + -0 are x, but x + 0 and x * 0 stay; and complex numbers have none.
#include <math.h>

#include "passes/rewrite/canonical/rules.h"
#include "passes/rewrite/fold/fold.h"

// What a splat may be, as bits.
enum { ZERO = 1, NEGATIVE_ZERO = 2, ONE = 4, ALL_ONES = 8, LOWEST = 16, HIGHEST = 32 };

static unsigned classify(const Value *value) {
    const Literal *splat = value_splat(value);
    Element element = value->type.element;
    if (!splat || element_is(element, KIND_COMPLEX))
        return 0;
    uint64_t bits = literal_bits(splat, 0, 0), ones = low_bits(UINT64_MAX, element_bits(element));
    double x = literal_number(splat, 0, 0);
    unsigned classes = (x == 0 ? signbit(x) ? NEGATIVE_ZERO : ZERO : 0) | (x == 1 ? ONE : 0);
    if (element_is(element, KIND_FLOAT))
        return classes | (x == -INFINITY ? LOWEST : 0) | (x == INFINITY ? HIGHEST : 0);
    uint64_t highest = element_is(element, KIND_SIGNED) ? ones >> 1 : ones;
    return classes | (bits == ones ? ALL_ONES : 0) | (bits == highest ? HIGHEST : 0) |
           (bits == (ones ^ highest) ? LOWEST : 0);
}

typedef enum { ITSELF_OTHER, ITSELF_SAME, ITSELF_ZERO } WithItself;

typedef struct {
    unsigned neutral;   // op(x, c) is x
    unsigned absorbing; // op(x, c) is c
    WithItself itself;  // what op(x, x) is
} Laws;

static const Laws INTEGER_LAWS[OPCODE_COUNT] = {
    [OP_ADD] = {ZERO},
    [OP_SUBTRACT] = {ZERO, 0, ITSELF_ZERO},
    [OP_MULTIPLY] = {ONE, ZERO},
    [OP_DIVIDE] = {ONE},
    [OP_POWER] = {ONE},
    [OP_MAXIMUM] = {LOWEST, HIGHEST, ITSELF_SAME},
    [OP_MINIMUM] = {HIGHEST, LOWEST, ITSELF_SAME},
    [OP_AND] = {ALL_ONES, ZERO, ITSELF_SAME},
    [OP_OR] = {ZERO, ALL_ONES, ITSELF_SAME},
    [OP_XOR] = {ZERO, 0, ITSELF_ZERO},
    [OP_SHIFT_LEFT] = {ZERO},
    [OP_SHIFT_RIGHT_ARITHMETIC] = {ZERO},
    [OP_SHIFT_RIGHT_LOGICAL] = {ZERO},
};

static const Laws FLOAT_LAWS[OPCODE_COUNT] = {
    [OP_ADD] = {NEGATIVE_ZERO},
    [OP_SUBTRACT] = {ZERO},
    [OP_MULTIPLY] = {ONE},
    [OP_DIVIDE] = {ONE},
    [OP_POWER] = {ONE},
    [OP_MAXIMUM] = {LOWEST, 0, ITSELF_SAME},
    [OP_MINIMUM] = {HIGHEST, 0, ITSELF_SAME},
};

static const Value *apply_laws(Builder *b, const Op *op) {
    Type type = op->results[0].type;
    Laws laws = (element_is(type.element, KIND_FLOAT) ? FLOAT_LAWS : INTEGER_LAWS)[op->opcode];
    if (op->operands[0] == op->operands[1] && laws.itself != ITSELF_OTHER)
        return laws.itself == ITSELF_SAME ? op->operands[0] : build_splat(b, type, 0);
    for (int side = op_info(op)->flags & OP_COMMUTATIVE ? 0 : 1; side < 2; side++) {
        unsigned classes = classify(op->operands[side]);
        if (classes & (laws.neutral | laws.absorbing))
            return op->operands[classes & laws.neutral ? !side : side];
    }
    return NULL;
}

static const Value *divide_by_power_of_two(Builder *b, const Op *op, const Literal *divisor) {
    const Value *x = op->operands[0];
    Element element = x->type.element;
    uint64_t bits = literal_bits(divisor, 0, 0);
    if (element_is(element, KIND_UNSIGNED) && __builtin_popcountll(bits) == 1)
        return op->opcode == OP_REMAINDER
                   ? build_binary(b, OP_AND, x, build_splat_bits(b, x->type, bits - 1))
                   : build_binary(b, OP_SHIFT_RIGHT_LOGICAL, x,
                                  build_splat(b, x->type, __builtin_ctzll(bits)));
    if (!element_is(element, KIND_FLOAT) || op->opcode != OP_DIVIDE)
        return NULL;
    // The reciprocal must be normal, since some devices flush subnormals.
    int exponent;
    double number = literal_number(divisor, 0, 0), reciprocal = 1 / number;
    if (fabs(frexp(number, &exponent)) != 0.5 || !isfinite(reciprocal) ||
        fabs(reciprocal) < ldexp(1, 1 - element_info(element)->format.bias) ||
        float_decode(element, float_encode(element, reciprocal)) != reciprocal)
        return NULL;
    return build_binary(b, OP_MULTIPLY, x, build_splat(b, x->type, reciprocal));
}

static const Value *simplify_binary(Builder *b, const Op *op) {
    const Value *x = op->operands[0], *simpler = apply_laws(b, op);
    const Literal *y = value_splat(op->operands[1]);
    if (simpler || !y)
        return simpler;
    if (op->opcode == OP_DIVIDE || op->opcode == OP_REMAINDER)
        return divide_by_power_of_two(b, op, y);
    if (op->opcode == OP_POWER && literal_number(y, 0, 0) == 2)
        return build_binary(b, OP_MULTIPLY, x, x);
    return NULL;
}

static const Value *simplify_select(Builder *b, const Op *op) {
    const Value *condition = op->operands[0], *yes = op->operands[1], *no = op->operands[2];
    if (yes == no || classify(condition) & ONE)
        return yes;
    if (classify(condition) & ZERO)
        return no;
    if (value_from(condition, OP_NOT))
        return build_select(b, condition->op->operands[0], no, yes);
    if (type_equal(condition->type, yes->type) && classify(yes) & ONE && classify(no) & ZERO)
        return condition;
    return NULL;
}

// Whether every value of one real type is a value of another.
static bool holds_exactly(Element from, Element to) {
    if (element_is(to, KINDS_INTEGER)) {
        int digits = element_bits(from) - element_is(from, KIND_SIGNED);
        return element_is(from, element_is(to, KIND_SIGNED) ? KINDS_BITS : ~KINDS_SIGNED_NUMBER) &&
               digits <= element_bits(to) - element_is(to, KIND_SIGNED);
    }
    if (!element_is(to, KIND_FLOAT) || element_bits(to) < 16 || element_is(from, KIND_COMPLEX))
        return false;
    FloatFormat narrow = element_info(from)->format, wide = element_info(to)->format;
    if (!element_is(from, KIND_FLOAT))
        return element_bits(from) <= wide.mantissa_bits + 1;
    return narrow.mantissa_bits <= wide.mantissa_bits && narrow.exponent_bits <= wide.exponent_bits;
}

static const Value *simplify_convert(Builder *b, const Op *op) {
    const Op *inner = value_from(op->operands[0], OP_CONVERT);
    if (!inner || !type_is_static(inner->operands[0]->type))
        return NULL;
    Element from = inner->operands[0]->type.element, via = op->operands[0]->type.element,
            to = op->results[0].type.element;
    // An integer that is out of range wraps, but saturates if it has been a float on the way.
    bool saturates = element_is(from, KINDS_INTEGER) && element_is(via, KIND_FLOAT) &&
                     element_is(to, KINDS_INTEGER) && !holds_exactly(from, to);
    return holds_exactly(from, via) && !saturates ? build_convert(b, inner->operands[0], to) : NULL;
}

static const Value *if_typed_like(const Op *op, const Value *value) {
    return type_equal(value->type, op->results[0].type) ? value : NULL;
}

const Value *simplify_algebra(Builder *b, const Op *op) {
    const Value *x = op->operands[0];
    const Op *repeated = value_from(x, op->opcode);
    switch (op->opcode) {
    case OP_NEGATE:
    case OP_NOT:
        // A format without a sign negates every number to NaN.
        return repeated && x->type.element != ELEMENT_F8E8M0FNU
                   ? if_typed_like(op, repeated->operands[0])
                   : NULL;
    case OP_ABS: return repeated ? x : NULL;
    case OP_BITCAST_CONVERT: return if_typed_like(op, repeated ? repeated->operands[0] : x);
    case OP_CONVERT: return simplify_convert(b, op);
    case OP_SELECT: return simplify_select(b, op);
    default:
        return op->operand_count == 2 && !element_is(x->type.element, KIND_COMPLEX)
                   ? simplify_binary(b, op)
                   : NULL;
    }
}
