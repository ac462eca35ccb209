// Arithmetic on complex numbers. The range of a Wide keeps the textbook formulas from overflowing.
#include <complex.h>
#include <math.h>

#include "backends/reference/arithmetic/scalar.h"

static WideComplex make(Wide real, Wide imaginary) {
    return __builtin_complex(real, imaginary);
}

static WideComplex square(WideComplex z) {
    Wide x = creall(z), y = cimagl(z);
    return make((x - y) * (x + y), 2 * x * y);
}

static WideComplex sign(WideComplex z) {
    return z == 0 ? 0 : z / cabsl(z);
}

static WideComplex reciprocal_root(WideComplex z) {
    if (z == 0)
        return make(INFINITY, NAN);
    WideComplex root = csqrtl(z);
    Wide size = cabsl(z);
    if (isinf(size))
        return make(0, copysignl(0, -cimagl(z)));
    return conjl(root) / size;
}

static WideComplex cube_root(WideComplex z) {
    return cbrtl(cabsl(z)) * cexpl(make(0, cargl(z) / 3));
}

// An infinite angle has no direction, even at a radius for which C makes one up.
static WideComplex exponential(WideComplex z) {
    return isfinite(cimagl(z)) ? cexpl(z) : make(NAN, NAN);
}

static WideComplex exp_base_two(WideComplex z) {
    return exponential(make(creall(z) * M_LN2l, cimagl(z) * M_LN2l));
}

static WideComplex log_base_two(WideComplex z) {
    WideComplex w = clogl(z);
    return make(creall(w) / M_LN2l, cimagl(w) / M_LN2l);
}

static WideComplex exp_minus_one(WideComplex z) {
    WideComplex exp = exponential(z);
    Wide x = creall(z), y = cimagl(z), half = sinl(y / 2);
    return fabsl(x) < 1 ? make(expm1l(x) * cosl(y) - 2 * half * half, cimagl(exp)) : exp - 1;
}

static WideComplex log_plus_one(WideComplex z) {
    Wide x = creall(z), y = cimagl(z);
    if (!(cabsl(z) < 0.5L))
        return clogl(z + 1);
    // |1 + z|^2 - 1, whose terms cancel on the circle around -1; there they add exactly.
    Wide xx = x * x, yy = y * y, lost = fmal(x, x, -xx) + fmal(y, y, -yy);
    return make(log1pl(2 * x + yy + xx + lost) / 2, atan2l(y, 1 + x));
}

static WideComplex logistic(WideComplex z) {
    // Near the poles, at odd multiples of i pi, the real part of the sum cancels.
    WideComplex sum = 1 + cexpl(-z);
    Wide x = creall(z), y = cimagl(z), half = cosl(y / 2);
    return 1 / (fabsl(x) < 1 ? make(expm1l(-x) * cosl(y) + 2 * half * half, cimagl(sum)) : sum);
}

static WideComplex power(WideComplex x, WideComplex y) {
    if (y == 0 || x == 1)
        return 1;
    return x == 0 && creall(y) > 0 ? 0 : cpowl(x, y);
}

// StableHLO leaves it open: here both parts of the quotient are truncated.
static WideComplex remainder_of(WideComplex x, WideComplex y) {
    return x - make(truncl(creall(x / y)), truncl(cimagl(x / y))) * y;
}

// -i log((x + iy) / sqrt(x^2 + y^2))
static WideComplex angle(WideComplex y, WideComplex x) {
    WideComplex sum = make(creall(x) - cimagl(y), cimagl(x) + creall(y));
    WideComplex log = clogl(sum / csqrtl(square(x) + square(y)));
    return make(cimagl(log), -creall(log));
}

static WideComplex (*const UNARY[OPCODE_COUNT])(WideComplex) = {
    [OP_SIGN] = sign,
    [OP_CONJ] = conjl,
    [OP_SQUARE] = square,
    [OP_SQRT] = csqrtl,
    [OP_RSQRT] = reciprocal_root,
    [OP_CBRT] = cube_root,
    [OP_EXPONENTIAL] = exponential,
    [OP_EXPONENTIAL_MINUS_ONE] = exp_minus_one,
    [OP_EXP2] = exp_base_two,
    [OP_LOG] = clogl,
    [OP_LOG_PLUS_ONE] = log_plus_one,
    [OP_LOG2] = log_base_two,
    [OP_LOGISTIC] = logistic,
    [OP_SINE] = csinl,
    [OP_COSINE] = ccosl,
    [OP_TAN] = ctanl,
    [OP_TANH] = ctanhl,
    [OP_ACOS] = cacosl,
    [OP_ACOSH] = cacoshl,
    [OP_ASIN] = casinl,
    [OP_ASINH] = casinhl,
    [OP_ATAN] = catanl,
    [OP_ATANH] = catanhl,
    [OP_COSH] = ccoshl,
    [OP_SINH] = csinhl,
};

WideComplex complex_arithmetic(Opcode opcode, WideComplex x, WideComplex y) {
    switch (opcode) {
    case OP_ABS: return cabsl(x);
    case OP_DIVIDE: return x / y;
    case OP_REMAINDER: return remainder_of(x, y);
    case OP_POWER: return power(x, y);
    case OP_ATAN2: return angle(x, y);
    default: return UNARY[opcode](x);
    }
}
