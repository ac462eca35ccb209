// Steps that move elements, and so keep what is known of them.
#include "tests/fuzz/generator.h"

static Node any(Generator *g, int lowest_rank) {
    return pick(g, KINDS_ANY, lowest_rank, NEED_NOTHING);
}

void step_broadcast(Generator *g) {
    Node x = any(g, 0);
    Type type = x.value->type;
    int rank = (int)between(g, type.rank, max_i64(type.rank, FUZZ_RANK));
    Dims dimensions =
        one_in(g, 4) ? choose_permutation(g, rank) : choose_dimensions(g, rank, type.rank);
    dimensions.count = type.rank;
    Dims shape = dims_copy(type_dims(type));
    int64_t room = room_after(g, shape_size(&shape));
    shape.count = 0;
    for (int d = 0; d < rank; d++) {
        int source = ints_find(dims_view(&dimensions), d);
        bool is_new = source < 0 || type.dims[source] == 1;
        dims_push(&shape, is_new ? choose_size(g, room) : type.dims[source]);
        room /= is_new ? max_i64(shape.items[d], 1) : 1;
    }
    offer(g, build_broadcast(g->b, x.value, dims_view(&shape), dims_view(&dimensions)), x.facts);
}

// Deals the prime factors of the size out to the new dimensions.
void step_reshape(Generator *g) {
    Node x = any(g, 0);
    int64_t rest = type_count(x.value->type);
    Dims shape = {0};
    for (int64_t rank = between(g, rest == 1 ? 0 : 1, FUZZ_RANK); rank > 0; rank--)
        dims_push(&shape, 1);
    if (rest == 0)
        shape.items[between(g, 0, shape.count - 1)] = 0;
    for (int64_t factor = 2; rest > 1; factor++)
        for (; rest % factor == 0; rest /= factor)
            shape.items[between(g, 0, shape.count - 1)] *= factor;
    offer(g, build_reshape(g->b, x.value, dims_view(&shape)), x.facts);
}

// Or a reversal.
void step_transpose(Generator *g) {
    bool reverses = one_in(g, 3);
    Node x = any(g, reverses ? 1 : 2);
    Dims order = choose_permutation(g, x.value->type.rank);
    if (reverses)
        order.count = (int)between(g, 1, order.count);
    offer(g, (reverses ? build_reverse : build_transpose)(g->b, x.value, dims_view(&order)),
          x.facts);
}

// Often nearly all of the size, as in a stencil.
static int64_t choose_part(Generator *g, int64_t size) {
    return one_in(g, 2) ? max_i64(size - between(g, 0, 2), min_i64(size, 1))
                        : min_i64(choose_size(g, size), size);
}

void step_slice(Generator *g) {
    Node x = any(g, 1);
    Dims starts = {0}, limits = {0}, strides = {0};
    for (int d = 0; d < x.value->type.rank; d++) {
        int64_t size = x.value->type.dims[d], part = choose_part(g, size);
        dims_push(&starts, between(g, 0, size - part));
        dims_push(&limits, starts.items[d] + part);
        dims_push(&strides, one_in(g, 4) ? between(g, 2, 3) : 1);
    }
    offer(g,
          build_slice(g->b, x.value, dims_view(&starts), dims_view(&limits), dims_view(&strides)),
          x.facts);
}

void step_pad(Generator *g) {
    Node x = any(g, 1);
    Type type = x.value->type;
    Node padding = operand(g, type_rank0(type.element), NEED_NOTHING);
    Dims low = {0}, high = {0}, interior = {0}, shape = {0};
    for (int d = 0; d < type.rank; d++) {
        bool pads = !one_in(g, 3);
        int64_t size = type.dims[d];
        dims_push(&interior, pads && one_in(g, 4) ? between(g, 1, 2) : 0);
        size += max_i64(size - 1, 0) * interior.items[d];
        dims_push(&low, pads ? between(g, -min_i64(size, 2), 4) : 0);
        size += low.items[d];
        dims_push(&high, pads ? between(g, -min_i64(size, 2), 4) : 0);
        dims_push(&shape, size + high.items[d]);
    }
    if (shape_size(&shape) > 4 * g->room)
        return;
    OpSpec spec = {OP_PAD, OPERANDS(x.value, padding.value),
                   ATTRIBUTES({ATTR_EDGE_PADDING_LOW, .ints = dims_view(&low)},
                              {ATTR_EDGE_PADDING_HIGH, .ints = dims_view(&high)},
                              {ATTR_INTERIOR_PADDING, .ints = dims_view(&interior)})};
    offer(g, build_value(g->b, spec), facts_join(x.facts, padding.facts));
}

void step_concatenate(Generator *g) {
    Node x = any(g, 1);
    Type type = x.value->type;
    int dimension = (int)between(g, 0, type.rank - 1), count = (int)between(g, 2, 4);
    int64_t place = between(g, 0, count - 1);
    Dims shape = dims_copy(type_dims(type));
    if (shape_size(&shape) > g->room)
        return;
    const Value *parts[4];
    Facts facts = x.facts;
    for (int i = 0; i < count; i++) {
        int64_t size = type.dims[dimension];
        shape.items[dimension] = one_in(g, 2) ? size : choose_size(g, size + 2);
        Node part = i == place ? x : operand(g, tensor_of(g, type.element, &shape), NEED_NOTHING);
        parts[i] = part.value;
        facts = facts_join(facts, part.facts);
    }
    offer(g, build_concatenate(g->b, parts, count, dimension), facts);
}

// Chooses the shape of a window, and its starts: new ones, or earlier values such as a loop's
// counter.
static Dims choose_window(Generator *g, Type type, const Value **starts) {
    Type index = type_rank0(one_in(g, 4) ? choose_element(g, KINDS_INTEGER) : ELEMENT_I32);
    Dims shape = {0};
    for (int d = 0; d < type.rank; d++) {
        dims_push(&shape, choose_part(g, type.dims[d]));
        starts[d] = one_in(g, g->depth ? 4 : 1)
                        ? new_indices(g, index, type.dims[d] - shape.items[d])
                        : operand(g, index, NEED_EXACT).value;
    }
    return shape;
}

void step_dynamic_slice(Generator *g) {
    Node x = any(g, 1);
    const Value *operands[1 + MAX_RANK] = {x.value};
    Dims shape = choose_window(g, x.value->type, operands + 1);
    OpSpec spec = {OP_DYNAMIC_SLICE, operands, 1 + shape.count,
                   ATTRIBUTES({ATTR_SLICE_SIZES, .ints = dims_view(&shape)})};
    offer(g, build_value(g->b, spec), x.facts);
}

void step_dynamic_update(Generator *g) {
    Node x = any(g, 1);
    const Value *operands[2 + MAX_RANK] = {x.value};
    Dims shape = choose_window(g, x.value->type, operands + 2);
    Node update = operand(g, tensor_of(g, x.value->type.element, &shape), NEED_NOTHING);
    operands[1] = update.value;
    offer(g, build_value(g->b, (OpSpec){OP_DYNAMIC_UPDATE_SLICE, operands, 2 + shape.count}),
          facts_join(x.facts, update.facts));
}
