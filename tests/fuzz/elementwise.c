// Steps that work element by element.
#include <math.h>

#include "tests/fuzz/generator.h"

// How an op on floats passes on what is known of its operands.
typedef enum {
    EFFECT_BITS,  // it is not on floats
    EFFECT_SIGN,  // changes signs at most
    EFFECT_ROUND, // gives whole numbers
    EFFECT_ADD,
    EFFECT_MULTIPLY,
    EFFECT_CHOOSE, // gives one of its operands
    EFFECT_EXACT,  // is correctly rounded, but not continuous or not bounded
} Effect;

static const struct {
    Opcode opcode;
    Effect effect;
} ARITHMETIC[] = {
    {OP_ADD, EFFECT_ADD},
    {OP_ADD, EFFECT_ADD},
    {OP_ADD, EFFECT_ADD},
    {OP_SUBTRACT, EFFECT_ADD},
    {OP_SUBTRACT, EFFECT_ADD},
    {OP_MULTIPLY, EFFECT_MULTIPLY},
    {OP_MULTIPLY, EFFECT_MULTIPLY},
    {OP_MULTIPLY, EFFECT_MULTIPLY},
    {OP_SQUARE, EFFECT_MULTIPLY},
    {OP_MAXIMUM, EFFECT_CHOOSE},
    {OP_MINIMUM, EFFECT_CHOOSE},
    {OP_CLAMP, EFFECT_CHOOSE},
    {OP_NEGATE, EFFECT_SIGN},
    {OP_ABS, EFFECT_SIGN},
    {OP_SIGN, EFFECT_ROUND},
    {OP_CEIL, EFFECT_ROUND},
    {OP_FLOOR, EFFECT_ROUND},
    {OP_ROUND_NEAREST_AFZ, EFFECT_ROUND},
    {OP_ROUND_NEAREST_EVEN, EFFECT_ROUND},
    {OP_DIVIDE, EFFECT_EXACT},
    {OP_DIVIDE, EFFECT_EXACT},
    {OP_REMAINDER, EFFECT_EXACT},
    {OP_SQRT, EFFECT_EXACT},
    {OP_NEXT_AFTER, EFFECT_EXACT},
    {OP_POWER, EFFECT_BITS},
    {OP_NOT, EFFECT_BITS},
    {OP_AND, EFFECT_BITS},
    {OP_OR, EFFECT_BITS},
    {OP_XOR, EFFECT_BITS},
    {OP_POPCNT, EFFECT_BITS},
    {OP_COUNT_LEADING_ZEROS, EFFECT_BITS},
    {OP_SHIFT_LEFT, EFFECT_BITS},
    {OP_SHIFT_RIGHT_ARITHMETIC, EFFECT_BITS},
    {OP_SHIFT_RIGHT_LOGICAL, EFFECT_BITS},
    {OP_MULHI, EFFECT_BITS},
};

static Facts arithmetic_facts(Effect effect, Element element, Facts x, Facts y) {
    Facts either = facts_join(x, y);
    either.loose_nan |= isinf(either.magnitude);
    if (element_is(element, KINDS_BITS) || effect == EFFECT_EXACT)
        return facts_unbounded(element);
    switch (effect) {
    case EFFECT_ROUND:
        return facts_rounded(element, (Facts){ceil(x.magnitude), .loose_zero = x.loose_zero});
    case EFFECT_ADD: return facts_rounded(element, facts_add(x, y));
    case EFFECT_MULTIPLY: return facts_rounded(element, facts_multiply(element, x, y));
    default: return element == ELEMENT_F8E8M0FNU ? facts_rounded(element, either) : either;
    }
}

// The first operand, and the others of the same type. Returns what is known of those others.
static Facts more_operands(Generator *g, Node x, int count, Need need, const Value **operands) {
    Facts facts = count > 1 ? (Facts){0} : x.facts;
    operands[0] = x.value;
    for (int i = 1; i < count; i++) {
        Node y = operand(g, x.value->type, need);
        operands[i] = y.value;
        facts = facts_join(facts, y.facts);
    }
    return facts;
}

void step_arithmetic(Generator *g) {
    int row = (int)between(g, 0, COUNT_OF(ARITHMETIC) - 1);
    Opcode opcode = ARITHMETIC[row].opcode;
    Effect effect = ARITHMETIC[row].effect;
    ElementKind kinds = opcode_info(opcode)->kinds;
    if (effect == EFFECT_BITS)
        kinds &= KINDS_BITS;
    if (effect != EFFECT_ADD && effect != EFFECT_MULTIPLY && opcode != OP_NEGATE)
        kinds &= ~KIND_COMPLEX;
    Need need = effect == EFFECT_EXACT   ? NEED_SIGN
                : effect == EFFECT_ROUND ? NEED_EXACT
                                         : NEED_NOTHING;
    Node x = pick(g, kinds, 0, need);
    const Value *operands[3];
    int count = opcode_info(opcode)->operands;
    Facts y = more_operands(g, x, count, need, operands);
    if (count == 2 && one_in(g, 2)) {
        operands[0] = operands[1];
        operands[1] = x.value;
    }
    offer(g, build_value(g->b, (OpSpec){opcode, operands, count}),
          arithmetic_facts(effect, x.value->type.element, x.facts, y));
}

void step_function(Generator *g) {
    // These stay below 2 and have no slope above 1.2, so they can take an inexact operand.
    static const Opcode GENTLE[] = {OP_TANH, OP_LOGISTIC, OP_SINE, OP_COSINE, OP_ERF, OP_ATAN};
    static const Opcode STEEP[] = {
        OP_EXPONENTIAL, OP_EXPONENTIAL, OP_LOG,  OP_LOG_PLUS_ONE, OP_EXPONENTIAL_MINUS_ONE,
        OP_RSQRT,       OP_CBRT,        OP_TAN,  OP_POWER,        OP_ATAN2,
        OP_SINH,        OP_COSH,        OP_ASIN, OP_ACOS,         OP_ASINH,
        OP_ACOSH,       OP_ATANH,       OP_ERFC,
    };
    bool is_gentle = one_in(g, 2);
    Opcode opcode = is_gentle ? ONE_OF(g, GENTLE) : ONE_OF(g, STEEP);
    Node x = pick(g, KIND_FLOAT, 0, is_gentle ? NEED_NOTHING : NEED_SIGN);
    const Value *operands[2];
    int count = opcode_info(opcode)->operands;
    more_operands(g, x, count, NEED_SIGN, operands);
    Facts facts = {.magnitude = INFINITY, .absolute = 1.2 * facts_error(x.facts)};
    if (is_gentle && isfinite(x.facts.magnitude))
        facts.magnitude = 2;
    else if (opcode == OP_EXPONENTIAL)
        facts.magnitude = exp(x.facts.magnitude);
    offer(g, build_value(g->b, (OpSpec){opcode, operands, count}),
          facts_approximated(x.value->type.element, facts));
}

static const Value *comparison(Generator *g, Node x) {
    Element element = x.value->type.element;
    if (element_is(element, KIND_FLOAT) && one_in(g, 10))
        return build_unary(g->b, one_in(g, 2) ? OP_IS_FINITE : OP_IS_INF, x.value);
    bool is_total = element_is(element, KIND_FLOAT) && one_in(g, 4);
    Need need = is_total ? NEED_BITS : NEED_EXACT;
    x = satisfy(g, x, need);
    Node y = operand(g, x.value->type, need);
    Direction direction = between(g, COMPARE_EQ, COMPARE_LT);
    if (!is_total)
        return build_compare(g->b, direction, x.value, y.value);
    return build_value(g->b,
                       (OpSpec){OP_COMPARE, OPERANDS(x.value, y.value),
                                ATTRIBUTES({ATTR_COMPARISON_DIRECTION, .integer = direction},
                                           {ATTR_COMPARE_TYPE, .integer = ORDER_TOTALORDER})});
}

void step_compare(Generator *g) {
    offer(g, comparison(g, pick(g, KINDS_ANY, 0, NEED_EXACT)), (Facts){1});
}

void step_select(Generator *g) {
    Node x = pick(g, KINDS_ANY, 0, NEED_NOTHING);
    Type type = x.value->type;
    Node y = operand(g, type, NEED_NOTHING);
    Type condition_type =
        one_in(g, 5) ? type_rank0(ELEMENT_I1) : type_with_element(type, ELEMENT_I1);
    const Value *condition = one_in(g, 2) ? comparison(g, operand(g, type, NEED_EXACT))
                                          : operand(g, condition_type, NEED_EXACT).value;
    offer(g, build_select(g->b, condition, x.value, y.value), facts_join(x.facts, y.facts));
}

static void reduce_precision(Generator *g) {
    Node x = pick(g, KIND_FLOAT, 0, NEED_SIGN);
    if (element_info(x.value->type.element)->format.specials != SPECIALS_IEEE)
        return;
    int64_t exponent = between(g, 2, 11), mantissa = between(g, 1, 24);
    OpSpec spec = {OP_REDUCE_PRECISION, OPERANDS(x.value),
                   ATTRIBUTES({ATTR_EXPONENT_BITS, .integer = exponent},
                              {ATTR_MANTISSA_BITS, .integer = mantissa})};
    offer(g, build_value(g->b, spec), facts_unbounded(x.value->type.element));
}

void step_convert(Generator *g) {
    if (one_in(g, 10)) {
        reduce_precision(g);
        return;
    }
    Element element = choose_element(g, KINDS_ANY);
    Node x = pick(g, KINDS_ANY, 0, element_is(element, KINDS_BITS) ? NEED_EXACT : NEED_NOTHING);
    x = converted(g, x, element);
    offer(g, x.value, x.facts);
}

void step_bitcast(Generator *g) {
    Node x = pick(g, KINDS_INTEGER | KIND_FLOAT, 0, NEED_BITS);
    Element element = choose_element(g, KINDS_INTEGER | KIND_FLOAT);
    int from = element_bits(x.value->type.element), to = element_bits(element);
    Dims shape = dims_copy(type_dims(x.value->type));
    if (from > to && from % to == 0 && shape.count < FUZZ_RANK)
        dims_push(&shape, from / to);
    else if (from < to && shape.count && shape.items[shape.count - 1] * from == to)
        shape.count--;
    else if (from != to)
        return;
    Type type = tensor_of(g, element, &shape);
    Facts facts = facts_unbounded(element);
    facts.loose_nan = false;
    offer(g, build_value(g->b, (OpSpec){OP_BITCAST_CONVERT, OPERANDS(x.value), .types = &type}),
          facts);
}

void step_complex(Generator *g) {
    Node x = pick(g, KINDS_INEXACT, 0, NEED_NOTHING);
    Element element = x.value->type.element;
    if (element_is(element, KIND_COMPLEX)) {
        offer(g, build_unary(g->b, one_in(g, 2) ? OP_REAL : OP_IMAG, x.value), x.facts);
    } else if (!element_is_narrow_float(element)) {
        Node y = operand(g, x.value->type, NEED_NOTHING);
        offer(g, build_binary(g->b, OP_COMPLEX, x.value, y.value), facts_join(x.facts, y.facts));
    }
}
