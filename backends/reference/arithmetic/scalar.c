#include "backends/reference/arithmetic/scalar.h"

#include <complex.h>
#include <math.h>

Scalar scalar_load(const Literal *literal, int64_t position) {
    Scalar x = {{literal_bits(literal, position, 0)}};
    if (element_is(literal->type.element, KIND_COMPLEX))
        x.part[1] = literal_bits(literal, position, 1);
    return x;
}

void scalar_store(Literal *literal, int64_t position, Scalar x) {
    literal_set_bits(literal, position, 0, x.part[0]);
    if (element_is(literal->type.element, KIND_COMPLEX))
        literal_set_bits(literal, position, 1, x.part[1]);
}

// Conversions

typedef union {
    uint64_t bits;
    float f32;
    double f64;
} Native;

static Wide decode(Element element, uint64_t bits) {
    switch (element) {
    case ELEMENT_F32: return (Native){bits}.f32;
    case ELEMENT_F64: return (Native){bits}.f64;
    default: return float_decode(element, bits);
    }
}

// Leaves the last bit set if anything was lost, so that rounding again is like rounding once.
static double round_to_odd(Wide value) {
    Native near = {.f64 = (double)value};
    if (near.f64 == value || isnan(value) || near.bits & 1)
        return near.f64;
    return nextafter(near.f64, value > near.f64 ? INFINITY : -INFINITY);
}

static uint64_t encode(Element element, Wide value) {
    switch (element) {
    case ELEMENT_F32: return low_bits((Native){.f32 = (float)value}.bits, 32);
    case ELEMENT_F64: return (Native){.f64 = (double)value}.bits;
    default: return float_encode(element, round_to_odd(value));
    }
}

static uint64_t saturate(Element element, Wide value) {
    int width = element_bits(element);
    bool is_signed = element_is(element, KIND_SIGNED);
    uint64_t highest = low_bits(UINT64_MAX, width - is_signed);
    Wide lowest = is_signed ? -(Wide)highest - 1 : 0;
    if (isnan(value))
        return 0;
    if (value >= highest)
        return highest;
    return value < 0 ? low_bits((uint64_t)(int64_t)fmaxl(value, lowest), width) : (uint64_t)value;
}

_Static_assert(__LDBL_MANT_DIG__ >= 64, "a Wide holds every 64-bit integer");

WideComplex scalar_value(Element element, Scalar x) {
    const ElementInfo *info = element_info(element);
    switch (info->kind) {
    case KIND_FLOAT: return decode(element, x.part[0]);
    case KIND_COMPLEX:
        return __builtin_complex(decode(element_part(element), x.part[0]),
                                 decode(element_part(element), x.part[1]));
    case KIND_SIGNED: return (Wide)sign_extend(x.part[0], info->bits);
    default: return (Wide)x.part[0];
    }
}

Scalar scalar_of(Element element, WideComplex value) {
    Element part = element_part(element);
    switch (element_info(element)->kind) {
    case KIND_FLOAT: return (Scalar){{encode(element, creall(value))}};
    case KIND_COMPLEX: return (Scalar){{encode(part, creall(value)), encode(part, cimagl(value))}};
    case KIND_BOOL: return (Scalar){{creall(value) != 0}};
    default: return (Scalar){{saturate(element, creall(value))}};
    }
}

Scalar scalar_convert(Element from, Element to, Scalar x) {
    if (from == to)
        return x;
    if (!element_is(from, KINDS_INTEGER) || !element_is(to, KINDS_INTEGER))
        return scalar_of(to, scalar_value(from, x));
    if (element_is(from, KIND_SIGNED))
        x.part[0] = (uint64_t)sign_extend(x.part[0], element_bits(from));
    return (Scalar){{low_bits(x.part[0], element_bits(to))}};
}

// Comparisons

uint64_t scalar_rank(Element element, Scalar x) {
    const ElementInfo *info = element_info(element);
    uint64_t bits = x.part[0], sign = (uint64_t)1 << (info->bits - 1);
    if (info->kind == KIND_SIGNED)
        return bits ^ sign;
    if (info->kind != KIND_FLOAT || element == ELEMENT_F8E8M0FNU)
        return bits;
    // Where the one NaN has the bits of -0, its sign puts it below everything.
    if (info->format.specials == SPECIALS_NAN_NEGATIVE_ZERO && bits == sign)
        return 0;
    uint64_t rank = bits & sign ? low_bits(~bits, info->bits) : bits | sign;
    return rank + (info->format.specials == SPECIALS_NAN_NEGATIVE_ZERO);
}

static bool holds(Direction direction, Wide x, Wide y) {
    switch (direction) {
    case COMPARE_EQ: return x == y;
    case COMPARE_NE: return x != y;
    case COMPARE_GE: return x >= y;
    case COMPARE_GT: return x > y;
    case COMPARE_LE: return x <= y;
    case COMPARE_LT: return x < y;
    }
    UNREACHABLE();
}

static bool compare(Direction direction, Element element, Scalar x, Scalar y) {
    WideComplex a = scalar_value(element, x), b = scalar_value(element, y);
    return creall(a) == creall(b) ? holds(direction, cimagl(a), cimagl(b))
                                  : holds(direction, creall(a), creall(b));
}

static bool compare_op(const Op *op, Element element, Scalar x, Scalar y) {
    Direction direction = op_int(op, ATTR_COMPARISON_DIRECTION);
    if (op_int(op, ATTR_COMPARE_TYPE) == ORDER_TOTALORDER && element_is(element, KIND_FLOAT))
        return holds(direction, scalar_rank(element, x), scalar_rank(element, y));
    return compare(direction, element, x, y);
}

// A NaN wins, and +0 is above -0.
static Scalar extremum(Direction direction, Element element, Scalar x, Scalar y) {
    if (compare(COMPARE_NE, element, x, x))
        return x;
    if (compare(COMPARE_NE, element, y, y))
        return y;
    if (element_is(element, KIND_COMPLEX))
        return compare(direction, element, x, y) ? x : y;
    return holds(direction, scalar_rank(element, x), scalar_rank(element, y)) ? x : y;
}

// Ops

// The textbook formula with each step rounded, as in XLA.
static Scalar complex_product(Element part, Scalar x, Scalar y) {
    uint64_t products[2][2];
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            products[i][j] = real_arithmetic(OP_MULTIPLY, part, x.part[i], y.part[j]);
    return (Scalar){{real_arithmetic(OP_SUBTRACT, part, products[0][0], products[1][1]),
                     real_arithmetic(OP_ADD, part, products[0][1], products[1][0])}};
}

Scalar scalar_arithmetic(Opcode opcode, Element element, Scalar x, Scalar y) {
    if (opcode == OP_MAXIMUM || opcode == OP_MINIMUM)
        return extremum(opcode == OP_MAXIMUM ? COMPARE_GE : COMPARE_LE, element, x, y);
    if (element_is(element, KINDS_BITS))
        return (Scalar){{integer_arithmetic(opcode, element, x.part[0], y.part[0])}};
    if (element_is(element, KIND_FLOAT))
        return (Scalar){{real_arithmetic(opcode, element, x.part[0], y.part[0])}};
    Element part = element_part(element);
    if (opcode == OP_MULTIPLY)
        return complex_product(part, x, y);
    if (opcode == OP_ADD || opcode == OP_SUBTRACT || opcode == OP_NEGATE)
        return (Scalar){{real_arithmetic(opcode, part, x.part[0], y.part[0]),
                         real_arithmetic(opcode, part, x.part[1], y.part[1])}};
    return scalar_of(
        element, complex_arithmetic(opcode, scalar_value(element, x), scalar_value(element, y)));
}

static bool classify(Opcode opcode, Wide x) {
    switch (opcode) {
    case OP_IS_FINITE: return isfinite(x);
    case OP_IS_INF: return isinf(x);
    case OP_IS_NEG_INF: return x == -INFINITY;
    default: return x == INFINITY;
    }
}

Scalar scalar_apply(const Op *op, const Scalar *operands) {
    Element from = op->operands[0]->type.element, to = op->results[0].type.element;
    Scalar x = operands[0], y = op->operand_count > 1 ? operands[1] : (Scalar){0};
    switch (op->opcode) {
    case OP_SELECT: return x.part[0] ? y : operands[2];
    case OP_CLAMP: return extremum(COMPARE_LE, to, extremum(COMPARE_GE, to, y, x), operands[2]);
    case OP_FMA: return (Scalar){{real_fma(to, x.part[0], y.part[0], operands[2].part[0])}};
    case OP_COMPARE: return (Scalar){{compare_op(op, from, x, y)}};
    case OP_CONVERT: return scalar_convert(from, to, x);
    case OP_BITCAST_CONVERT: return x;
    case OP_COMPLEX: return (Scalar){{x.part[0], y.part[0]}};
    case OP_REAL: return (Scalar){{x.part[0]}};
    case OP_IMAG: return from == to ? scalar_of(to, 0) : (Scalar){{x.part[1]}};
    case OP_REDUCE_PRECISION:
        return (Scalar){{real_reduce_precision(from, x.part[0], op_int(op, ATTR_EXPONENT_BITS),
                                               op_int(op, ATTR_MANTISSA_BITS))}};
    case OP_IS_FINITE:
    case OP_IS_INF:
    case OP_IS_NEG_INF:
    case OP_IS_POS_INF: return (Scalar){{classify(op->opcode, decode(from, x.part[0]))}};
    // The imaginary part of a complex number's magnitude is zero, which leaves a real.
    default: return scalar_arithmetic(op->opcode, from, x, y);
    }
}
