#include "tests/unit/math/exact.h"

#include "backends/reference/arithmetic/scalar.h"

static WideComplex value_at(const Literal *x, int64_t position) {
    return x ? scalar_value(x->type.element, scalar_load(x, position)) : 0;
}

WideComplex exact_result(Opcode opcode, const Literal *x, const Literal *y, int64_t position) {
    WideComplex a = value_at(x, position), b = value_at(y, position);
    if (element_is(x->type.element, KIND_COMPLEX))
        return complex_arithmetic(opcode, a, b);
    return real_function(opcode, (double)a, (double)b);
}
