// Finds or makes the operands of a step.
#include <math.h>

#include "tests/fuzz/generator.h"

enum { SMALL = 2 * SMALL_SAMPLE, MAX_CONSTANT = 24 };

Type tensor_of(Generator *g, Element element, const Dims *shape) {
    return type_tensor(g->b->arena, element, shape->count, shape->items);
}

Dims shape_without(Type type, Ints dimensions) {
    Dims shape = {0};
    for (int d = 0; d < type.rank; d++)
        if (!ints_contain(dimensions, d))
            dims_push(&shape, type.dims[d]);
    return shape;
}

// An empty dimension counts as 1, since a later op may drop it or pad it.
int64_t shape_size(const Dims *shape) {
    int64_t size = 1;
    for (int d = 0; d < shape->count; d++)
        size *= max_i64(shape->items[d], 1);
    return size;
}

int64_t room_after(const Generator *g, int64_t size) {
    return g->room / max_i64(size, 1);
}

// Literals

static void must(Error *error) {
    if (error)
        UNREACHABLE();
}

static Facts facts_of_literal(const Literal *literal) {
    Facts facts = {0};
    int parts = element_is(literal->type.element, KIND_COMPLEX) ? 2 : 1;
    for (int64_t i = 0; i < type_count(literal->type) * parts; i++) {
        double x = literal_number(literal, i / parts, (int)(i % parts));
        facts.magnitude = isnan(x) ? INFINITY : fmax(facts.magnitude, fabs(x));
        facts.fractional |= !isfinite(x) || x != floor(x);
    }
    return facts;
}

static const Literal *sample(Generator *g, Type type, SampleKind kind) {
    const Literal *literal;
    must(sample_literal(g->b->arena, &g->random, type, kind, &literal));
    return literal;
}

// Inside a region too, where the input becomes a capture.
static Node as_input(Generator *g, const Literal *literal) {
    struct Scope *inner = g->b->scope;
    g->b->scope = g->entry;
    const Value *parameter = build_parameter(g->b, literal->type);
    g->b->scope = inner;
    LIST_PUSH(g->b->arena, &g->inputs, literal);
    return (Node){parameter, facts_of_literal(literal)};
}

static Node as_constant(Generator *g, const Literal *literal) {
    return (Node){build_constant(g->b, literal), facts_of_literal(literal)};
}

static Node as_input_or_constant(Generator *g, const Literal *literal) {
    bool is_constant = type_count(literal->type) <= MAX_CONSTANT && one_in(g, 4);
    return is_constant ? as_constant(g, literal) : as_input(g, literal);
}

Node new_input(Generator *g, Type type, SampleKind kind) {
    return as_input_or_constant(g, sample(g, type, kind));
}

const Value *new_indices(Generator *g, Type type, int64_t limit) {
    const Literal *wild = sample(g, type, SAMPLE_ORDINARY | SAMPLE_SPECIAL);
    Literal *indices;
    must(literal_new(g->b->arena, type, &indices));
    // Evenly spaced indices may become a slice; others come from a narrow range or the whole.
    bool is_regular = one_in(g, 6), has_strays = !is_regular && one_in(g, 2);
    int64_t step = between(g, 0, 2), highest = one_in(g, 4) ? min_i64(limit, 2) : limit;
    for (int64_t i = 0; i < type_count(type); i++) {
        int64_t index = is_regular ? 1 + i * step : between(g, 0, max_i64(highest, 0));
        if (has_strays && one_in(g, 4))
            index = one_in(g, 2) ? literal_int(wild, i) : one_in(g, 2) ? -1 : limit + 1;
        literal_set_bits(indices, i, 0, (uint64_t)index);
    }
    return as_input_or_constant(g, indices).value;
}

static SampleKind choose_sample(Generator *g, Need need) {
    static const SampleKind KINDS[] = {
        SAMPLE_SMALL,
        SAMPLE_SMALL,
        SAMPLE_ORDINARY,
        SAMPLE_ORDINARY,
        SAMPLE_SMALL | SAMPLE_SPECIAL,
        SAMPLE_ORDINARY | SAMPLE_SPECIAL,
    };
    return need == NEED_SMALL ? SAMPLE_SMALL : ONE_OF(g, KINDS);
}

// Meeting needs

Node converted(Generator *g, Node node, Element element) {
    Element from = node.value->type.element;
    if (from == element)
        return node;
    assert(facts_exact(node.facts) || element_is(element, KINDS_INEXACT));
    // An imaginary part is dropped first, as JAX does it.
    if (element_is(from, KIND_COMPLEX) && !element_is(element, KIND_COMPLEX))
        node.value = build_unary(g->b, OP_REAL, node.value);
    return (Node){build_convert(g->b, node.value, element), facts_rounded(element, node.facts)};
}

static Node make_small(Generator *g, Node node) {
    Type type = node.value->type;
    node = converted(g, node, ELEMENT_I32);
    const Value *modulus = build_splat(g->b, node.value->type, SMALL_SAMPLE + 1);
    node = (Node){build_binary(g->b, OP_REMAINDER, node.value, modulus), {SMALL_SAMPLE}};
    return converted(g, node, type.element);
}

Node satisfy(Generator *g, Node node, Need need) {
    Builder *b = g->b;
    Type type = node.value->type;
    assert(need == NEED_NOTHING || facts_exact(node.facts));
    if (element_is(type.element, KINDS_BITS))
        return node;
    if (need == NEED_SMALL && (node.facts.fractional || node.facts.magnitude > SMALL))
        node = make_small(g, node);
    if (need >= NEED_SIGN && need != NEED_SMALL && node.facts.loose_zero) { // -0 + 0 is +0
        node.value = build_binary(b, OP_ADD, node.value, build_splat(b, type, 0));
        node.facts.loose_zero = false;
        node.facts.loose_nan |= isinf(node.facts.magnitude);
    }
    if (need == NEED_BITS && node.facts.loose_nan) {
        const Value *is_nan = build_compare(b, COMPARE_NE, node.value, node.value);
        node.value = build_select(b, is_nan, build_splat(b, type, NAN), node.value);
        node.facts.loose_nan = false;
    }
    return node;
}

// Earlier values

void offer(Generator *g, const Value *value, Facts facts) {
    Element element = value->type.element;
    if (element_is(element, KINDS_BITS))
        facts = (Facts){fmin(facts.magnitude, facts_unbounded(element).magnitude)};
    if (g->depth ? facts_exact(facts) : facts_useful(element, facts))
        LIST_PUSH(g->b->arena, &g->nodes, (Node){value, facts});
}

static bool can_meet(Node node, Need need) {
    return need == NEED_NOTHING || facts_exact(node.facts);
}

Node pick(Generator *g, ElementKind kinds, int lowest_rank, Need need) {
    for (int i = g->nodes.count; i-- > 0;) {
        Node node = g->nodes.items[i];
        Type type = node.value->type;
        if (element_is(type.element, kinds) && type.rank >= lowest_rank && can_meet(node, need) &&
            !one_in(g, 3))
            return satisfy(g, node, need);
    }
    int64_t rank = one_in(g, 4) ? between(g, 0, FUZZ_RANK) : between(g, 1, 3);
    Dims shape = choose_shape(g, max_i64(rank, lowest_rank), g->room);
    Type type = tensor_of(g, choose_element(g, kinds), &shape);
    Node node = as_input(g, sample(g, type, choose_sample(g, need)));
    offer(g, node.value, node.facts);
    return satisfy(g, node, need);
}

// Whether the dimensions of `from` can be found in `to`, in any order.
static bool find_broadcast(Type from, Type to, Dims *dimensions) {
    *dimensions = (Dims){0};
    for (int i = 0; i < from.rank; i++) {
        int d = 0;
        while (d < to.rank && (ints_contain(dims_view(dimensions), d) ||
                               (from.dims[i] != to.dims[d] && from.dims[i] != 1)))
            d++;
        if (d == to.rank)
            return false;
        dims_push(dimensions, d);
    }
    return true;
}

static Node broadcast(Generator *g, Node node, Type type, const Dims *dimensions) {
    node.value = build_broadcast(g->b, node.value, type_dims(type), dims_view(dimensions));
    return node;
}

static Node new_operand(Generator *g, Type type, Need need) {
    SampleKind kind = choose_sample(g, need);
    if (type.rank && type.element != ELEMENT_I1 && one_in(g, 12)) {
        int64_t dimension = between(g, 0, type.rank - 1);
        return (Node){build_iota(g->b, type, dimension),
                      facts_rounded(type.element, (Facts){(double)type.dims[dimension]})};
    }
    if (!one_in(g, 3))
        return new_input(g, type, kind);
    Dims kept = choose_dimensions(g, type.rank, between(g, 0, type.rank));
    Dims dropped = dims_except(type.rank, dims_view(&kept), (Ints){0});
    Dims shape = shape_without(type, dims_view(&dropped));
    return broadcast(g, new_input(g, tensor_of(g, type.element, &shape), kind), type, &kept);
}

Node operand(Generator *g, Type type, Need need) {
    for (int i = g->nodes.count; i-- > 0;) {
        Node node = g->nodes.items[i];
        bool converts = node.value->type.element != type.element;
        Dims dimensions;
        if (can_meet(node, converts ? NEED_EXACT : need) &&
            find_broadcast(node.value->type, type, &dimensions) && one_in(g, converts ? 5 : 3))
            return satisfy(g, broadcast(g, converted(g, node, type.element), type, &dimensions),
                           need);
    }
    return satisfy(g, new_operand(g, type, need), need);
}
