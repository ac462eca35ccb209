// Random chains of the ops that `canonicalize` and `remove-empty` rewrite, against the oracle.
#include "ir/graph/build.h"
#include "ir/graph/verify.h"
#include "passes/passes.h"
#include "tests/unit/graphs.h"
#include "tests/unit/oracle.h"

typedef struct {
    Builder b;
    Random random;
    int smallest; // dimension
} Chain;

static int64_t below(Chain *c, int64_t bound) {
    return random_below(&c->random, bound);
}

static int64_t any_size(Chain *c) {
    return c->smallest + below(c, 4 - c->smallest);
}

static Dims shuffled(Chain *c, Dims dims) {
    for (int i = dims.count; i-- > 1;) {
        int64_t j = below(c, i + 1), item = dims.items[i];
        dims.items[i] = dims.items[j];
        dims.items[j] = item;
    }
    return dims;
}

static Dims some_dims(Chain *c, int rank) {
    Dims dims = shuffled(c, dims_range(0, rank));
    dims.count = (int)below(c, rank + 1);
    return dims;
}

static const Value *source(Chain *c, Ints shape) {
    Type type = type_tensor(test_arena(), ELEMENT_I32, shape.count, shape.items);
    const Literal *literal;
    Dims places = some_dims(c, shape.count), sizes = places;
    switch (below(c, 8)) {
    case 0: return build_splat(&c->b, type, (double)below(c, 3));
    case 1:
        ASSERT_OK(sample_literal(test_arena(), &c->random, type, SAMPLE_ORDINARY, &literal));
        return build_constant(&c->b, literal);
    case 2:
        if (shape.count)
            return build_iota(&c->b, type, below(c, shape.count));
        return build_splat(&c->b, type, 2);
    case 3:
    case 4:
        for (int d = 0; d < places.count; d++)
            sizes.items[d] = below(c, 4) ? shape.items[places.items[d]] : 1;
        return build_broadcast(&c->b, source(c, dims_view(&sizes)), shape, dims_view(&places));
    default: return build_parameter(&c->b, type);
    }
}

static const Value *transpose(Chain *c, const Value *x) {
    Dims permutation = shuffled(c, dims_range(0, x->type.rank));
    return build_transpose(&c->b, x, dims_view(&permutation));
}

static const Value *reverse(Chain *c, const Value *x) {
    Dims dims = some_dims(c, x->type.rank);
    return build_reverse(&c->b, x, dims_view(&dims));
}

static const Value *reshape(Chain *c, const Value *x) {
    Dims shape = {0};
    for (int d = 0; d <= x->type.rank; d++) {
        if (below(c, 5) == 0)
            dims_push(&shape, 1);
        if (d < x->type.rank && shape.count && below(c, 3) == 0)
            shape.items[shape.count - 1] *= x->type.dims[d];
        else if (d < x->type.rank)
            dims_push(&shape, x->type.dims[d]);
    }
    shape = below(c, 4) ? shape : shuffled(c, shape);
    return build_reshape(&c->b, x, dims_view(&shape));
}

static const Value *broadcast(Chain *c, const Value *x) {
    Dims places = dims_range(0, x->type.rank + below(c, 2)), shape = places;
    places = below(c, 2) ? places : shuffled(c, places);
    for (int d = 0; d < shape.count; d++)
        shape.items[places.items[d]] =
            d < x->type.rank && x->type.dims[d] != 1 ? x->type.dims[d] : any_size(c);
    places.count = x->type.rank;
    return build_broadcast(&c->b, x, dims_view(&shape), dims_view(&places));
}

static const Value *slice(Chain *c, const Value *x) {
    Dims starts = {0}, limits = {0}, strides = {0};
    for (int d = 0; d < x->type.rank; d++) {
        int64_t size = x->type.dims[d], start = size ? below(c, size) * below(c, 2) : 0;
        dims_push(&starts, start);
        dims_push(&limits, size ? size - below(c, size - start) * below(c, 2) : 0);
        dims_push(&strides, 1 + below(c, 2));
    }
    return build_slice(&c->b, x, dims_view(&starts), dims_view(&limits), dims_view(&strides));
}

static const Value *window(Chain *c, const Value *x) {
    const Value *operands[2 + MAX_RANK] = {x, x};
    Dims sizes = {0};
    for (int d = 0; d < x->type.rank; d++) {
        dims_push(&sizes, min_i64(any_size(c), x->type.dims[d]));
        operands[2 + d] = build_splat(&c->b, type_rank0(ELEMENT_I32), (double)below(c, 5) - 1);
    }
    if (below(c, 2))
        return build_value(&c->b,
                           (OpSpec){OP_DYNAMIC_SLICE, operands + 1, 1 + sizes.count,
                                    ATTRIBUTES({ATTR_SLICE_SIZES, .ints = dims_view(&sizes)})});
    operands[1] = source(c, dims_view(&sizes));
    return build_value(&c->b, (OpSpec){OP_DYNAMIC_UPDATE_SLICE, operands, 2 + sizes.count});
}

static const Value *pad(Chain *c, const Value *x) {
    Dims low = {0}, high = {0}, interior = {0};
    for (int d = 0; d < x->type.rank; d++) {
        dims_push(&low, below(c, 3) - (x->type.dims[d] > 1));
        dims_push(&high, below(c, 2) - (x->type.dims[d] > 2));
        dims_push(&interior, below(c, 2));
    }
    return build_value(&c->b,
                       (OpSpec){OP_PAD, OPERANDS(x, source(c, (Ints){0})),
                                ATTRIBUTES({ATTR_EDGE_PADDING_LOW, .ints = dims_view(&low)},
                                           {ATTR_EDGE_PADDING_HIGH, .ints = dims_view(&high)},
                                           {ATTR_INTERIOR_PADDING, .ints = dims_view(&interior)})});
}

static const Value *concatenate(Chain *c, const Value *x) {
    if (x->type.rank == 0)
        return x;
    int along = (int)below(c, x->type.rank);
    Dims shape = dims_copy(type_dims(x->type));
    shape.items[along] = any_size(c);
    const Value *parts[] = {x, source(c, dims_view(&shape)), x};
    return build_concatenate(&c->b, parts + below(c, 2), 2, along);
}

static const Value *elementwise(Chain *c, const Value *x) {
    static const Opcode OPCODES[] = {OP_ADD, OP_SUBTRACT, OP_MULTIPLY, OP_DIVIDE, OP_XOR};
    const Value *y = source(c, type_dims(x->type));
    if (below(c, 4) == 0)
        return build_select(&c->b, build_compare(&c->b, COMPARE_LT, x, y), x, y);
    return build_binary(&c->b, OPCODES[below(c, COUNT_OF(OPCODES))], x, y);
}

static const Value *reduce(Chain *c, const Value *x) {
    Dims dims = some_dims(c, x->type.rank);
    dims.count = (int)min_i64(dims.count, 1 + below(c, 2));
    return build_reduce(&c->b, below(c, 2) ? OP_ADD : OP_MAXIMUM, x, source(c, (Ints){0}),
                        dims_view(&dims));
}

static const Value *dot(Chain *c, const Value *x) {
    Dims lhs = some_dims(c, x->type.rank), rhs = shuffled(c, dims_range(0, lhs.count + 1));
    Dims shape = rhs;
    for (int d = 0; d < shape.count; d++)
        shape.items[rhs.items[d]] = d < lhs.count ? x->type.dims[lhs.items[d]] : any_size(c);
    int batch = (int)below(c, lhs.count + 1), rest = lhs.count - batch;
    return build_value(
        &c->b,
        (OpSpec){OP_DOT_GENERAL, OPERANDS(x, source(c, dims_view(&shape))),
                 ATTRIBUTES({ATTR_LHS_BATCHING_DIMENSIONS, .ints = {lhs.items, batch}},
                            {ATTR_RHS_BATCHING_DIMENSIONS, .ints = {rhs.items, batch}},
                            {ATTR_LHS_CONTRACTING_DIMENSIONS, .ints = {lhs.items + batch, rest}},
                            {ATTR_RHS_CONTRACTING_DIMENSIONS, .ints = {rhs.items + batch, rest}}),
                 .types = &(Type){TYPE_TENSOR, ELEMENT_I32, UNKNOWN_RANK}});
}

static const Function *random_chain(uint64_t seed, int smallest) {
    static const Value *(*const STEPS[])(Chain *, const Value *) = {
        transpose, transpose, reverse, reshape,     reshape,     broadcast,   broadcast, slice,
        slice,     window,    pad,     concatenate, elementwise, elementwise, reduce,    dot,
    };
    Chain c = {.random = {seed}, .smallest = smallest};
    builder_begin(&c.b, test_arena());
    Dims shape = dims_range(0, below(&c, 4));
    for (int d = 0; d < shape.count; d++)
        shape.items[d] = any_size(&c) + below(&c, 2);
    const Value *x = source(&c, dims_view(&shape));
    for (int64_t n = 2 + below(&c, 5); n > 0 && type_count(x->type) < 400; n--)
        x = STEPS[below(&c, COUNT_OF(STEPS))](&c, x);
    const Function *function;
    ASSERT_OK(builder_finish(&c.b, NULL, &x, 1, &function));
    return function;
}

static const Function *checked(Pass *pass, const Function *before) {
    const Function *after;
    ASSERT_OK(pass(test_arena(), NULL, before, &after));
    ASSERT_OK(verify_function(NULL, after));
    if (!CHECK_SAME_RESULTS(before, after, .sample = SAMPLE_ORDINARY, .trials = 1))
        CHECK(false, "%s\nbecame\n%s", test_print(before), test_print(after));
    return after;
}

static void canonicalize_keeps_the_results_and_removes_ops(void) {
    int before = 0, after = 0;
    for (int seed = 0; seed < 6000; seed++) {
        const Function *chain = random_chain((uint64_t)seed, seed % 8 != 0);
        before += chain->body->ops.count;
        after += checked(pass_dead_code, checked(pass_canonicalize, chain))->body->ops.count;
    }
    CHECK(after < before * 3 / 4, "%d ops became %d", before, after);
}

static void check_nothing_is_empty(void *context, const Op *op) {
    (void)context;
    for (int i = 0; i < op->operand_count; i++)
        CHECK(type_count(op->operands[i]->type) > 0, "%s reads nothing", op_info(op)->name);
    CU_ASSERT(op->opcode == OP_CONSTANT || type_count(op->results[0].type) > 0);
}

static void remove_empty_keeps_the_results_and_canonicalize_keeps_its_promise(void) {
    for (int seed = 0; seed < 1500; seed++) {
        const Function *function = checked(pass_remove_empty, random_chain((uint64_t)seed, 0));
        region_walk(function->body, check_nothing_is_empty, NULL);
        region_walk(checked(pass_canonicalize, function)->body, check_nothing_is_empty, NULL);
    }
}

TEST_MAIN(TEST(canonicalize_keeps_the_results_and_removes_ops),
          TEST(remove_empty_keeps_the_results_and_canonicalize_keeps_its_promise))
