// Gathers and scatters, with every kind of dimension.
#include "tests/fuzz/generator.h"

typedef struct {
    Dims slice_sizes, collapsed, operand_batching, indices_batching, start_index_map, offset_dims;
    int64_t index_vector_dim;
    Dims slices_shape; // of a gather's result, and of a scatter's updates
    const Value *indices;
} Indexing;

// Gives each dimension of the operand its role, and returns the sizes of the window.
static Dims choose_roles(Generator *g, Type type, Indexing *x) {
    Dims window = {0}, order = choose_permutation(g, type.rank);
    for (int d = 0; d < type.rank; d++) {
        int64_t size = type.dims[d];
        if (x->operand_batching.count < min_i64(type.rank - 1, 2) && one_in(g, 5)) {
            dims_push(&x->operand_batching, d);
            size = min_i64(size, 1);
        } else if (size > 0 && one_in(g, 2)) {
            dims_push(&x->collapsed, d);
            size = 1;
        } else {
            size = one_in(g, 2) ? size : min_i64(choose_size(g, size), size);
            dims_push(&window, size);
        }
        dims_push(&x->slice_sizes, size);
    }
    for (int i = 0; i < type.rank; i++) {
        int64_t d = order.items[i];
        bool is_whole = x->slice_sizes.items[d] == type.dims[d];
        if (!ints_contain(dims_view(&x->operand_batching), d) && one_in(g, 5) == is_whole)
            dims_push(&x->start_index_map, d);
    }
    return window;
}

// The dimensions of the indices but for their vector, some of which pair with the operand's.
static Dims choose_batch(Generator *g, Type type, const Dims *window, Indexing *x) {
    Dims sizes = {0};
    for (int i = 0; i < x->operand_batching.count; i++)
        dims_push(&sizes, type.dims[x->operand_batching.items[i]]);
    int64_t spare = max_i64(FUZZ_RANK - window->count - sizes.count, 0);
    Dims own = choose_shape(g, min_i64(one_in(g, 2) ? 1 : between(g, 0, 2), spare),
                            room_after(g, shape_size(window) * shape_size(&sizes)));
    for (int i = 0; i < own.count; i++)
        dims_push(&sizes, own.items[i]);
    Dims batch = sizes, places = choose_permutation(g, sizes.count);
    x->index_vector_dim = one_in(g, 3) ? between(g, 0, batch.count) : batch.count;
    for (int i = 0; i < sizes.count; i++) {
        int64_t place = places.items[i];
        batch.items[place] = sizes.items[i];
        if (i < x->operand_batching.count)
            dims_push(&x->indices_batching, place + (place >= x->index_vector_dim));
    }
    return batch;
}

static const Value *choose_indices(Generator *g, Type type, const Dims *batch, const Indexing *x) {
    int vector = x->start_index_map.count;
    bool is_implicit = vector == 1 && x->index_vector_dim == batch->count && one_in(g, 2);
    Dims shape = {0};
    for (int d = 0; d <= batch->count; d++) {
        if (d == x->index_vector_dim && !is_implicit)
            dims_push(&shape, vector);
        if (d < batch->count)
            dims_push(&shape, batch->items[d]);
    }
    Element element = one_in(g, 3) ? choose_element(g, KINDS_INTEGER) : ELEMENT_I32;
    if (one_in(g, 4))
        return operand(g, tensor_of(g, element, &shape), NEED_EXACT).value;
    int64_t d = vector ? x->start_index_map.items[between(g, 0, vector - 1)] : 0;
    return new_indices(g, tensor_of(g, element, &shape), type.dims[d] - x->slice_sizes.items[d]);
}

static Indexing choose_indexing(Generator *g, Type type) {
    Indexing x = {0};
    Dims window = choose_roles(g, type, &x), batch = choose_batch(g, type, &window, &x);
    int rank = window.count + batch.count;
    x.offset_dims =
        one_in(g, 2) ? dims_range(batch.count, rank) : choose_dimensions(g, rank, window.count);
    for (int d = 0, next = 0; d < rank; d++) {
        int i = ints_find(dims_view(&x.offset_dims), d);
        dims_push(&x.slices_shape, i >= 0 ? window.items[i] : batch.items[next++]);
    }
    x.indices = choose_indices(g, type, &batch, &x);
    return x;
}

#define DIMENSION_NUMBERS(x)                                                          \
    {ATTR_OFFSET_DIMS, .ints = dims_view(&(x).offset_dims)},                          \
        {ATTR_COLLAPSED_SLICE_DIMS, .ints = dims_view(&(x).collapsed)},               \
        {ATTR_OPERAND_BATCHING_DIMS, .ints = dims_view(&(x).operand_batching)},       \
        {ATTR_START_INDICES_BATCHING_DIMS, .ints = dims_view(&(x).indices_batching)}, \
        {ATTR_START_INDEX_MAP, .ints = dims_view(&(x).start_index_map)}, {            \
        ATTR_INDEX_VECTOR_DIM, .integer = (x).index_vector_dim                        \
    }

void step_gather(Generator *g) {
    Node table = pick(g, KINDS_ANY, 1, NEED_NOTHING);
    Indexing x = choose_indexing(g, table.value->type);
    OpSpec spec = {
        OP_GATHER, OPERANDS(table.value, x.indices),
        ATTRIBUTES(DIMENSION_NUMBERS(x), {ATTR_SLICE_SIZES, .ints = dims_view(&x.slice_sizes)})};
    offer(g, build_value(g->b, spec), table.facts);
}

enum { REPLACE = OPCODE_COUNT }; // in place of the opcode that combines

static const Region *build_update(Builder *b, Opcode opcode, const Node *targets, int count) {
    const Value *parameters[4], *results[2];
    begin_region(b);
    for (int i = 0; i < 2 * count; i++)
        parameters[i] = build_parameter(b, type_rank0(targets[i % count].value->type.element));
    for (int i = 0; i < count; i++)
        results[i] = (int)opcode == REPLACE
                         ? parameters[count + i]
                         : build_binary(b, opcode, parameters[count + i], parameters[i]);
    return end_region(b, results, count);
}

// Updates apply in order, so their sums are exact, and so is `update - old`, which does not
// commute.
void step_scatter(Generator *g) {
    static const Opcode OPCODES[] = {
        (Opcode)REPLACE, (Opcode)REPLACE, OP_ADD,      OP_ADD, OP_ADD,
        OP_MAXIMUM,      OP_MINIMUM,      OP_MULTIPLY, OP_XOR, OP_SUBTRACT,
    };
    Opcode opcode = ONE_OF(g, OPCODES);
    bool replaces = (int)opcode == REPLACE;
    ElementKind kinds = replaces ? KINDS_ANY : opcode_info(opcode)->kinds;
    kinds &= replaces || opcode == OP_ADD ? KINDS_ANY : ~KIND_COMPLEX;
    Need need = replaces ? NEED_NOTHING : NEED_SIGN;
    int count = one_in(g, 6) ? 2 : 1;
    Node targets[2] = {pick(g, kinds, 1, need)};
    Type type = targets[0].value->type;
    if (count == 2)
        targets[1] = operand(g, type_with_element(type, choose_element(g, kinds)), need);
    Indexing x = choose_indexing(g, type);
    const Value *operands[5], *results[2];
    operands[count] = x.indices;
    for (int i = 0; i < count; i++) {
        Element element = targets[i].value->type.element;
        Node updates = operand(g, tensor_of(g, element, &x.slices_shape), need);
        operands[i] = targets[i].value;
        operands[count + 1 + i] = updates.value;
        targets[i].facts =
            replaces ? facts_join(targets[i].facts, updates.facts) : facts_unbounded(element);
    }
    build_op(g->b,
             (OpSpec){OP_SCATTER, operands, 2 * count + 1, ATTRIBUTES(DIMENSION_NUMBERS(x)),
                      REGIONS(build_update(g->b, opcode, targets, count)), .result_count = count},
             results);
    for (int i = 0; i < count; i++)
        offer(g, results[i], targets[i].facts);
}
