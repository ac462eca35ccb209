// Reductions: whole, windowed and cumulative.
#include <math.h>

#include "tests/fuzz/generator.h"

// One input of a reduction, whose body is associative but for rounding.
typedef struct {
    Opcode opcode;
    Node x, init;
} Reduced;

static Opcode choose_combiner(Generator *g, ElementKind *kinds) {
    static const Opcode OPCODES[] = {OP_ADD,      OP_ADD,     OP_ADD,     OP_ADD,
                                     OP_ADD,      OP_MAXIMUM, OP_MAXIMUM, OP_MINIMUM,
                                     OP_MULTIPLY, OP_AND,     OP_OR,      OP_XOR};
    Opcode opcode = ONE_OF(g, OPCODES);
    *kinds = opcode == OP_MULTIPLY ? KINDS_BITS : opcode_info(opcode)->kinds;
    *kinds &= opcode == OP_ADD ? KINDS_ANY : ~KIND_COMPLEX;
    return opcode;
}

static Node identity_of(Generator *g, Opcode opcode, Element element) {
    Type type = type_rank0(element);
    if (opcode == OP_MULTIPLY || opcode == OP_ADD || opcode == OP_OR || opcode == OP_XOR)
        return (Node){build_splat(g->b, type, opcode == OP_MULTIPLY),
                      facts_rounded(element, (Facts){0})};
    if (element_is(element, KIND_FLOAT))
        return (Node){build_splat(g->b, type, opcode == OP_MAXIMUM ? -INFINITY : INFINITY),
                      facts_unbounded(element)};
    uint64_t lowest =
        element_is(element, KIND_SIGNED) ? (uint64_t)1 << (element_bits(element) - 1) : 0;
    uint64_t bits = opcode == OP_AND ? UINT64_MAX : opcode == OP_MAXIMUM ? lowest : ~lowest;
    return (Node){build_splat_bits(g->b, type, bits), facts_unbounded(element)};
}

// With the shape of `like`, if there is one.
static Reduced choose_reduced(Generator *g, const Value *like) {
    ElementKind kinds;
    Reduced r = {choose_combiner(g, &kinds)};
    Need need = r.opcode == OP_ADD && !one_in(g, 3) ? NEED_SMALL : NEED_NOTHING;
    r.x = like ? operand(g, type_with_element(like->type, choose_element(g, kinds)), need)
               : pick(g, kinds, 1, need);
    Element element = r.x.value->type.element;
    r.init =
        one_in(g, 4) ? operand(g, type_rank0(element), need) : identity_of(g, r.opcode, element);
    return r;
}

// `in_order` says that a short sum is rounded just as the oracle rounds it.
static Facts reduced_facts(const Reduced *r, int64_t terms, bool in_order) {
    Element element = r->x.value->type.element;
    Facts term = facts_join(r->x.facts, r->init.facts);
    if (element_is(element, KINDS_BITS))
        return facts_unbounded(element);
    if (r->opcode != OP_ADD) {
        term.loose_nan |= isinf(term.magnitude);
        return term;
    }
    if (terms > IN_ORDER_TERMS)
        return facts_sum(element, accumulator_of(element), term, terms + 1);
    if (!in_order || !facts_exact(term))
        return facts_sum(element, element, term, terms + 1);
    Facts sum = term;
    for (int64_t i = 0; i < terms; i++)
        sum = facts_rounded(element, facts_add(sum, term));
    return sum;
}

enum { MAX_INPUTS = 3 };

static const Region *build_body(Builder *b, const Reduced *inputs, int count) {
    const Value *parameters[2 * MAX_INPUTS], *results[MAX_INPUTS];
    begin_region(b);
    for (int i = 0; i < 2 * count; i++)
        parameters[i] = build_parameter(b, inputs[i % count].init.value->type);
    for (int i = 0; i < count; i++)
        results[i] = build_binary(b, inputs[i].opcode, parameters[i], parameters[count + i]);
    return end_region(b, results, count);
}

// Completes a spec that has its opcode and attributes, at times with more inputs than the first.
static void add_reduction(Generator *g, OpSpec spec, Reduced first, int64_t terms, bool in_order) {
    Reduced inputs[MAX_INPUTS] = {first};
    int count = one_in(g, 6) ? (int)between(g, 2, MAX_INPUTS) : 1;
    const Value *operands[2 * MAX_INPUTS], *results[MAX_INPUTS];
    for (int i = 0; i < count; i++) {
        if (i > 0)
            inputs[i] = choose_reduced(g, first.x.value);
        operands[i] = inputs[i].x.value;
        operands[count + i] = inputs[i].init.value;
    }
    const Region *body = build_body(g->b, inputs, count);
    build_op(g->b,
             (OpSpec){spec.opcode, operands, 2 * count, spec.attributes, spec.attribute_count,
                      REGIONS(body), .result_count = count},
             results);
    for (int i = 0; i < count; i++)
        offer(g, results[i], reduced_facts(&inputs[i], terms, in_order));
}

static Dims choose_axes(Generator *g, Type type, int64_t *terms) {
    Dims axes = choose_dimensions(g, type.rank, one_in(g, 2) ? 1 : between(g, 0, type.rank));
    *terms = 1;
    for (int i = 0; i < axes.count; i++)
        *terms *= type.dims[axes.items[i]];
    return axes;
}

void step_reduce(Generator *g) {
    Reduced r = choose_reduced(g, NULL);
    int64_t terms;
    Dims axes = choose_axes(g, r.x.value->type, &terms);
    add_reduction(g, (OpSpec){OP_REDUCE, ATTRIBUTES({ATTR_DIMENSIONS, .ints = dims_view(&axes)})},
                  r, terms, true);
}

// As JAX writes it: a NaN wins, and the lower index wins a tie.
static const Region *build_argmax_body(Builder *b, Direction direction, Element element) {
    begin_region(b);
    const Value *x = build_parameter(b, type_rank0(element));
    const Value *i = build_parameter(b, type_rank0(ELEMENT_I32));
    const Value *y = build_parameter(b, type_rank0(element));
    const Value *j = build_parameter(b, type_rank0(ELEMENT_I32));
    const Value *better = build_compare(b, direction, x, y);
    const Value *wins = build_binary(b, OP_OR, better, build_compare(b, COMPARE_NE, x, x));
    const Value *ties = build_compare(b, COMPARE_EQ, x, y);
    const Value *first = build_binary(b, OP_AND, ties, build_compare(b, COMPARE_LT, i, j));
    const Value *results[2] = {build_select(b, wins, x, y)};
    results[1] = build_select(b, build_binary(b, OP_OR, wins, first), i, j);
    return end_region(b, results, 2);
}

void step_argmax(Generator *g) {
    Node x = pick(g, KINDS_BITS | KIND_FLOAT, 1, NEED_EXACT);
    Type type = x.value->type;
    int64_t axis = between(g, 0, type.rank - 1);
    bool is_max = one_in(g, 2);
    Node init = identity_of(g, is_max ? OP_MAXIMUM : OP_MINIMUM, type.element);
    const Value *iota = build_iota(g->b, type_with_element(type, ELEMENT_I32), axis);
    const Value *zero = build_splat(g->b, type_rank0(ELEMENT_I32), 0), *results[2];
    const Region *body = build_argmax_body(g->b, is_max ? COMPARE_GT : COMPARE_LT, type.element);
    build_op(g->b,
             (OpSpec){OP_REDUCE, OPERANDS(x.value, iota, init.value, zero),
                      ATTRIBUTES({ATTR_DIMENSIONS, .ints = INTS(axis)}), REGIONS(body),
                      .result_count = 2},
             results);
    Facts best = facts_join(x.facts, init.facts);
    best.loose_zero = true;
    if (one_in(g, 2))
        offer(g, results[0], best);
    offer(g, results[1], (Facts){(double)type.dims[axis]});
}

static const Value *reduce_and_spread(Generator *g, Opcode opcode, const Value *x,
                                      const Dims *axes) {
    Dims kept = dims_except(x->type.rank, dims_view(axes), (Ints){0});
    const Value *init = identity_of(g, opcode, x->type.element).value;
    const Value *reduced = build_reduce(g->b, opcode, x, init, dims_view(axes));
    return build_broadcast(g->b, reduced, type_dims(x->type), dims_view(&kept));
}

// Reductions that are broadcast back over their operand: a softmax, or an exact likeness of one.
void step_softmax(Generator *g) {
    Node x = pick(g, KIND_FLOAT, 1, one_in(g, 2) ? NEED_SMALL : NEED_EXACT);
    Element element = x.value->type.element;
    if (x.facts.magnitude > 30 || element_info(element)->format.specials != SPECIALS_IEEE)
        return;
    int64_t terms;
    Dims axes = choose_axes(g, x.value->type, &terms);
    Element accumulator = terms > IN_ORDER_TERMS ? accumulator_of(element) : element;
    const Value *peak = reduce_and_spread(g, OP_MAXIMUM, x.value, &axes);
    Node y = {build_binary(g->b, OP_SUBTRACT, x.value, peak),
              facts_rounded(element, facts_add(x.facts, x.facts))};
    if (!y.facts.fractional && one_in(g, 2)) {
        const Value *sum = reduce_and_spread(g, OP_ADD, y.value, &axes);
        Facts facts = facts_add(x.facts, facts_sum(element, accumulator, y.facts, terms));
        offer(g, build_binary(g->b, OP_SUBTRACT, x.value, sum), facts_rounded(element, facts));
        return;
    }
    // The terms are positive and one of them is 1, so the sum's error is relative: that of one
    // term.
    Facts term = facts_approximated(element, (Facts){1});
    Facts sum = facts_sum(element, accumulator, term, terms);
    Facts quotient = term;
    quotient.relative += sum.relative + sum.absolute / (double)max_i64(terms, 1);
    const Value *exp = build_unary(g->b, OP_EXPONENTIAL, y.value);
    if (isfinite(sum.magnitude))
        offer(g, build_binary(g->b, OP_DIVIDE, exp, reduce_and_spread(g, OP_ADD, exp, &axes)),
              facts_rounded(element, quotient));
}

// Windows

typedef struct {
    Dims sizes, strides, padding, base_dilations, dilations;
    Dims stops; // the shape of the result
} Window;

static void add_window_dimension(Window *w, int64_t size, int64_t low, int64_t high) {
    dims_push(&w->sizes, size);
    dims_push(&w->strides, 1);
    dims_push(&w->base_dilations, 1);
    dims_push(&w->dilations, 1);
    dims_push(&w->padding, low);
    dims_push(&w->padding, high);
}

static Window choose_window(Generator *g, Type type, bool dilates) {
    Window w = {0};
    for (int d = 0; d < type.rank; d++) {
        int64_t size = type.dims[d];
        if (one_in(g, 3)) {
            add_window_dimension(&w, 1, 0, 0);
            dims_push(&w.stops, size);
            continue;
        }
        int64_t taps = one_in(g, 6) ? between(g, 1, min_i64(size, 40) + 1) : between(g, 1, 3);
        int64_t low = between(g, dilates && size > 1 ? -1 : 0, 2), high = between(g, 0, 2);
        add_window_dimension(&w, taps, low, high);
        w.strides.items[d] = between(g, 1, 3);
        w.base_dilations.items[d] += dilates && one_in(g, 6);
        w.dilations.items[d] += dilates && one_in(g, 6);
        int64_t padded = low + high + (size ? (size - 1) * w.base_dilations.items[d] + 1 : 0);
        int64_t reach = (taps - 1) * w.dilations.items[d] + 1;
        dims_push(&w.stops, padded < reach ? 0 : (padded - reach) / w.strides.items[d] + 1);
    }
    return w;
}

static bool is_affordable(const Generator *g, const Window *w) {
    return shape_size(&w->stops) <= 4 * g->room &&
           shape_size(&w->stops) * shape_size(&w->sizes) <= MAX_WORK;
}

#define WINDOW_ATTRIBUTES(w)                                       \
    {ATTR_WINDOW_DIMENSIONS, .ints = dims_view(&(w)->sizes)},      \
        {ATTR_WINDOW_STRIDES, .ints = dims_view(&(w)->strides)}, { \
        ATTR_PADDING, .ints = dims_view(&(w)->padding)             \
    }

static void add_reduce_window(Generator *g, Reduced r, const Window *w, bool in_order) {
    OpSpec spec = {OP_REDUCE_WINDOW,
                   ATTRIBUTES(WINDOW_ATTRIBUTES(w),
                              {ATTR_BASE_DILATIONS, .ints = dims_view(&w->base_dilations)},
                              {ATTR_WINDOW_DILATIONS, .ints = dims_view(&w->dilations)})};
    add_reduction(g, spec, r, shape_size(&w->sizes), in_order);
}

void step_reduce_window(Generator *g) {
    Reduced r = choose_reduced(g, NULL);
    Window w = choose_window(g, r.x.value->type, true);
    if (is_affordable(g, &w))
        add_reduce_window(g, r, &w, true);
}

// As JAX's padded full-length window, or directly where the oracle would be slow on that.
void step_cumulative(Generator *g) {
    Reduced r = choose_reduced(g, NULL);
    Type type = r.x.value->type;
    int64_t axis = between(g, 0, type.rank - 1), length = type.dims[axis];
    bool is_reverse = one_in(g, 3);
    Window w = {.stops = dims_copy(type_dims(type))};
    for (int d = 0; d < type.rank; d++) {
        int64_t padding = d == axis ? length - 1 : 0;
        add_window_dimension(&w, padding + 1, is_reverse ? 0 : padding, is_reverse ? padding : 0);
    }
    if (length > 0 && is_affordable(g, &w) && !one_in(g, 4))
        add_reduce_window(g, r, &w, false);
    else
        add_reduction(g,
                      (OpSpec){OP_CUMULATIVE, ATTRIBUTES({ATTR_DIMENSION, .integer = axis},
                                                         {ATTR_IS_REVERSE, .integer = is_reverse})},
                      r, length, false);
}

void step_select_and_scatter(Generator *g) {
    Builder *b = g->b;
    Node x = pick(g, KINDS_INTEGER | KIND_FLOAT, 1, NEED_EXACT);
    Type scalar = type_rank0(x.value->type.element);
    Window w = choose_window(g, x.value->type, false);
    if (!is_affordable(g, &w))
        return;
    Node source = operand(g, tensor_of(g, scalar.element, &w.stops), NEED_SMALL);
    Node init = operand(g, scalar, NEED_SMALL);
    begin_region(b);
    const Value *kept = build_parameter(b, scalar), *next = build_parameter(b, scalar);
    const Value *keeps = build_compare(b, between(g, COMPARE_GE, COMPARE_LT), kept, next);
    const Region *select = end_region(b, &keeps, 1);
    OpSpec spec = {OP_SELECT_AND_SCATTER, OPERANDS(x.value, source.value, init.value),
                   ATTRIBUTES(WINDOW_ATTRIBUTES(&w)),
                   REGIONS(select, build_combiner(b, OP_ADD, scalar.element))};
    offer(g, build_value(b, spec),
          facts_sum(scalar.element, scalar.element, facts_join(source.facts, init.facts),
                    shape_size(&w.sizes) + 1));
}
