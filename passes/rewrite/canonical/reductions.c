// Reductions that need no loop.
//
//   reduce(%x: 4x1 init: %i) applies add across [1]    =>   add (broadcast %i), (reshape %x)
//   reduce(%ones: 4x9 init: %zero) applies add across [1]    =>   constant dense<9>
#include <math.h>

#include "passes/rewrite/canonical/rules.h"
#include "passes/rewrite/fold/arithmetic.h"
#include "passes/rewrite/fold/fold.h"
#include "passes/rewrite/widen.h"

// How many elements go into each one of the result. Zero if either tensor is empty.
static int64_t reduced_count(const Op *op) {
    int64_t count = type_count(op->results[0].type);
    return count ? type_count(op->operands[0]->type) / count : 0;
}

bool reduce_single_elements(Builder *b, const Op *op, const Value **results) {
    const Region *body = op->regions[0];
    if (reduced_count(op) != 1 || !region_is_elementwise(body))
        return false;
    int n = op->result_count;
    Type type = op->results[0].type;
    const Value **arguments = ARENA_ARRAY(b->scratch, const Value *, 2 * n);
    for (int i = 0; i < n; i++) {
        Element element = body->parameters[i]->type.element;
        arguments[i] = build_convert(b, op->operands[n + i], element);
        arguments[n + i] =
            build_convert(b, build_reshape(b, op->operands[i], type_dims(type)), element);
    }
    build_widened(b, body, arguments, type, results);
    return true;
}

// Whether every partial sum of `count` copies of a float is exact, in whatever order.
static bool sums_exactly(const Literal *splat, int64_t count) {
    Element element = splat->type.element;
    double x = literal_number(splat, 0, 0);
    return element_bits(element) >= 16 && x == floor(x) &&
           fabs(x) * (double)count < ldexp(2, element_info(element)->format.mantissa_bits);
}

// Combines `count` copies of the splat's element into one that has the same effect on `init`.
static bool combine_copies(Opcode opcode, const Literal *splat, int64_t count, const Value *init,
                           uint64_t *total) {
    Element element = splat->type.element;
    uint64_t bits = literal_bits(splat, 0, 0);
    bool is_float = element_is(element, KIND_FLOAT);
    if (opcode == OP_ADD && element_is(element, KINDS_INTEGER)) {
        *total = bits * (uint64_t)count;
        return true;
    }
    if (opcode == OP_ADD && is_float && sums_exactly(splat, count) && value_literal(init) &&
        literal_number(value_literal(init), 0, 0) == 0) {
        *total = float_encode(element, literal_number(splat, 0, 0) * (double)count);
        return true;
    }
    // What is left is an element that further copies of itself do not change.
    return evaluate_arithmetic(opcode, element, bits, bits, total) && *total == bits;
}

const Value *reduce_splat(Builder *b, const Op *op) {
    const Literal *splat = value_splat(op->operands[0]);
    const Op *combine = region_combiner(op->regions[0]);
    const Value *init = op->operands[1];
    Type type = op->results[0].type;
    uint64_t total;
    if (!splat || !combine || reduced_count(op) == 0 || splat->type.element != type.element ||
        element_is(type.element, KIND_COMPLEX) ||
        !combine_copies(combine->opcode, splat, reduced_count(op), init, &total))
        return NULL;
    const Value *rest = build_splat_bits(b, type_rank0(type.element), total);
    const Value *result = build_binary(b, combine->opcode, init, rest);
    return build_broadcast(b, result, type_dims(type), (Ints){0});
}
