// Arithmetic on integers and booleans.
#include "backends/reference/arithmetic/scalar.h"

// Holds every operand by its value, whatever its signedness, and every quotient.
typedef __int128 Integer;
typedef unsigned __int128 Bits;

static Bits power(Integer base, Integer exponent) {
    if (exponent < 0 && base != 1 && base != -1)
        return 0;
    uint64_t result = 1, square = (uint64_t)base;
    for (uint64_t rest = (uint64_t)exponent; rest; rest >>= 1, square *= square)
        if (rest & 1)
            result *= square;
    return result;
}

static int significant_bits(uint64_t bits) {
    return bits ? 64 - __builtin_clzll(bits) : 0;
}

static Bits unwrapped(Opcode opcode, int width, Integer x, Integer y) {
    uint64_t bits = low_bits((uint64_t)x, width);
    int shift = y < 0 || y > width ? width : (int)y;
    switch (opcode) {
    case OP_ABS: return x < 0 ? -x : x;
    case OP_NEGATE: return -x;
    case OP_SIGN: return (x > 0) - (x < 0);
    case OP_NOT: return ~x;
    case OP_POPCNT: return __builtin_popcountll(bits);
    case OP_COUNT_LEADING_ZEROS: return width - significant_bits(bits);
    case OP_SQUARE: return (Bits)x * x;
    case OP_ADD: return x + y;
    case OP_SUBTRACT: return x - y;
    case OP_MULTIPLY: return (Bits)x * y;
    case OP_MULHI: return (Bits)x * y >> width;
    case OP_DIVIDE: return y ? x / y : -1;
    case OP_REMAINDER: return y ? x % y : x;
    case OP_POWER: return power(x, y);
    case OP_AND: return x & y;
    case OP_OR: return x | y;
    case OP_XOR: return x ^ y;
    case OP_SHIFT_LEFT: return (Bits)bits << shift;
    case OP_SHIFT_RIGHT_LOGICAL: return (Bits)bits >> shift;
    case OP_SHIFT_RIGHT_ARITHMETIC: return (Bits)sign_extend(bits, width) >> shift;
    default: UNREACHABLE();
    }
}

uint64_t integer_arithmetic(Opcode opcode, Element element, uint64_t x, uint64_t y) {
    int width = element_bits(element);
    if (element == ELEMENT_I1 && opcode == OP_ADD)
        return x | y;
    Bits result = element_is(element, KIND_SIGNED)
                      ? unwrapped(opcode, width, sign_extend(x, width), sign_extend(y, width))
                      : unwrapped(opcode, width, x, y);
    return low_bits((uint64_t)result, width);
}
