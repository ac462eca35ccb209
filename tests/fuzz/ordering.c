// Sorts, some of which are sliced so that they may become a TopK, and TopK itself.
#include <math.h>

#include "tests/fuzz/generator.h"

enum { MAX_OPERANDS = 3, MAX_SORTED = 20000 };

// JAX's key: one zero and one NaN.
static const Value *canonical(Builder *b, const Value *x) {
    const Value *zero = build_splat(b, x->type, 0), *nan = build_splat(b, x->type, NAN);
    const Value *unsigned_zero = build_select(b, build_compare(b, COMPARE_EQ, x, zero), zero, x);
    return build_select(b, build_compare(b, COMPARE_NE, x, x), nan, unsigned_zero);
}

static const Value *compare_keys(Builder *b, Direction direction, const Value *const *pair) {
    if (!element_is(pair[0]->type.element, KIND_FLOAT))
        return build_compare(b, direction, pair[0], pair[1]);
    return build_value(b, (OpSpec){OP_COMPARE, pair, 2,
                                   ATTRIBUTES({ATTR_COMPARISON_DIRECTION, .integer = direction},
                                              {ATTR_COMPARE_TYPE, .integer = ORDER_TOTALORDER})});
}

// Lexicographic on the first `keys` operands.
static const Region *build_comparator(Generator *g, const Node *operands, int count, int keys,
                                      bool is_numeric) {
    Builder *b = g->b;
    const Value *pairs[2 * MAX_OPERANDS], *precedes = NULL;
    begin_region(b);
    for (int i = 0; i < 2 * count; i++)
        pairs[i] = build_parameter(b, type_rank0(operands[i / 2].value->type.element));
    for (int i = 0; i < 2 * keys; i++)
        if (is_numeric && element_is(pairs[i]->type.element, KIND_FLOAT))
            pairs[i] = canonical(b, pairs[i]);
    for (int i = keys; i-- > 0;) {
        const Value *before =
            compare_keys(b, one_in(g, 3) ? COMPARE_GT : COMPARE_LT, pairs + 2 * i);
        if (precedes) {
            const Value *ties = compare_keys(b, COMPARE_EQ, pairs + 2 * i);
            before = build_binary(b, OP_OR, before, build_binary(b, OP_AND, ties, precedes));
        }
        precedes = before;
    }
    return end_region(b, &precedes, 1);
}

static bool is_affordable(Type type) {
    return type_count(type) <= MAX_SORTED;
}

static void offer_sorted(Generator *g, const Node *operands, const Value **sorted, int count,
                         int axis) {
    int64_t length = sorted[0]->type.dims[axis];
    int64_t k = one_in(g, 2) ? length : min_i64(choose_size(g, length), length);
    int64_t start = one_in(g, 2) ? 0 : length - k, kept = between(g, 0, count - 1);
    bool reverses = one_in(g, 5);
    for (int i = 0; i < count; i++) {
        if (i != kept && one_in(g, 2))
            continue;
        const Value *all = reverses ? build_reverse(g->b, sorted[i], INTS(axis)) : sorted[i];
        offer(g, build_slice_along(g->b, all, axis, start, start + k), operands[i].facts);
    }
}

void step_sort(Generator *g) {
    bool is_numeric = !one_in(g, 3);
    Need need = is_numeric ? NEED_EXACT : NEED_BITS;
    Node operands[MAX_OPERANDS] = {pick(g, KINDS_BITS | KIND_FLOAT, 1, need)};
    Type type = operands[0].value->type;
    if (!is_affordable(type))
        return;
    int axis = one_in(g, 2) ? type.rank - 1 : (int)between(g, 0, type.rank - 1);
    int count = (int)between(g, 1, MAX_OPERANDS), keys = count > 1 && one_in(g, 4) ? 2 : 1;
    const Value *values[MAX_OPERANDS] = {operands[0].value}, *sorted[MAX_OPERANDS];
    for (int i = 1; i < count; i++) {
        Element element = choose_element(g, i < keys ? KINDS_BITS | KIND_FLOAT : KINDS_ANY);
        if (one_in(g, 2))
            operands[i] =
                operand(g, type_with_element(type, element), i < keys ? need : NEED_NOTHING);
        else
            operands[i] = (Node){build_iota(g->b, type_with_element(type, ELEMENT_I32), axis),
                                 {(double)type.dims[axis]}};
        values[i] = operands[i].value;
    }
    build_op(g->b,
             (OpSpec){OP_SORT, values, count,
                      ATTRIBUTES({ATTR_DIMENSION, .integer = axis}, {ATTR_IS_STABLE, .integer = 1}),
                      REGIONS(build_comparator(g, operands, count, keys, is_numeric)),
                      .result_count = count},
             sorted);
    offer_sorted(g, operands, sorted, count, axis);
}

void step_top_k(Generator *g) {
    Node x = pick(g, KINDS_INTEGER | KIND_FLOAT, 1, NEED_BITS);
    int64_t length = x.value->type.dims[x.value->type.rank - 1];
    int64_t k = min_i64(choose_size(g, length), length);
    const Value *results[2];
    build_op(g->b, (OpSpec){OP_TOP_K, OPERANDS(x.value), ATTRIBUTES({ATTR_K, .integer = k})},
             results);
    if (!one_in(g, 4))
        offer(g, results[0], x.facts);
    if (!one_in(g, 4))
        offer(g, results[1], (Facts){(double)length});
}
