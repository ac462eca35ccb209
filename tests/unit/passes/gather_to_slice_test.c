#include <inttypes.h>
#include <string.h>

#include "ir/graph/build.h"
#include "ir/graph/verify.h"
#include "passes/passes.h"
#include "tests/unit/one_op.h"
#include "tests/unit/oracle.h"
#include "tests/unit/passes/outline.h"

#define GATHER(numbers, sizes) \
    "{dimension_numbers = #stablehlo.gather<" numbers ">, slice_sizes = array<i64: " sizes ">}"
#define ROW GATHER("offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0]", "1, 9")
#define ROWS                                                                        \
    GATHER("offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], " \
           "index_vector_dim = 1",                                                  \
           "1, 9")
#define SCATTER(numbers) "{scatter_dimension_numbers = #stablehlo.scatter<" numbers ">}"
#define INTO_ROW                                                                                  \
    SCATTER("update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims " \
            "= [0]")
#define INTO_BLOCK SCATTER("update_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1]")
#define REPLACE "({^bb0(%a: tensor<f32>, %b: tensor<f32>): stablehlo.return %b : tensor<f32>}) "

#define CHECK_OP(name, rest, types, wanted) \
    CHECK_PASSES("gather-to-slice", one_op_text("stablehlo." name, rest, types), wanted)

static void one_window_becomes_a_dynamic_slice(void) {
    CHECK_OP("gather", ROW, "8x9xf32 i32 -> 9xf32", "reshape(dynamic_slice(%0, %1, 0))");
    CHECK_OP("gather", ROW, "8x9xf32 1xi32 -> 9xf32", "reshape(dynamic_slice(%0, reshape(%1), 0))");
    CHECK_OP("gather", ROWS, "8x9xf32 1x1xi32 -> 1x9xf32", "dynamic_slice(%0, reshape(%1), 0)");
    CHECK_OP("gather", GATHER("offset_dims = [0, 1], start_index_map = [1, 0]", "2, 3"),
             "8x9xf32 2xi32 -> 2x3xf32",
             "dynamic_slice(%0, reshape(slice(%1)), reshape(slice(%1)))");
}

static void constant_starts_become_a_clamped_slice(void) {
    CHECK_OP("gather", ROW, "8x9xf32 i32=5 -> 9xf32", "reshape(slice(%0))");
    CHECK_OP("gather", ROW, "8x9xf32 i32=-5 -> 9xf32", "reshape(slice(%0))");
    CHECK_OP("gather", ROW, "300x9xf32 ui8=200 -> 9xf32", "reshape(slice(%0))");
    CHECK_OP("gather", ROW, "8x9xf32 ui64=18446744073709551615 -> 9xf32", "reshape(slice(%0))");
}

static void evenly_spaced_rows_become_a_strided_slice(void) {
    CHECK_OP("gather", ROWS, "8x9xf32 3xi32=[1,4,7] -> 3x9xf32", "slice(%0)");
    CHECK_OP("gather", ROWS, "8x9xf32 3x1xi32=[[6],[4],[2]] -> 3x9xf32", "reverse(slice(%0))");
    CHECK_OP("gather",
             GATHER("offset_dims = [1], collapsed_slice_dims = [1], start_index_map = [1], "
                    "index_vector_dim = 1",
                    "8, 1"),
             "8x9xf32 3xi32=[0,2,4] -> 3x8xf32", "transpose(slice(%0))");
}

// x[arange(300) * step + first], as JAX writes it: too long for the constant folder.
static const char *arange_text(const char *element, int step, int first) {
    return main_text(
        "%x: <900x9xf32>", "<300x9xf32>",
        FORMAT("%%i = iota dim = 0 : <300xi32>\n"
               "%%step = constant dense<%d> : <i32>\n"
               "%%steps = broadcast_in_dim %%step, dims = [] : (<i32>) -> <300xi32>\n"
               "%%first = constant dense<%d> : <300xi32>\n"
               "%%zero = constant dense<0> : <300xi32>\n"
               "%%size = constant dense<900> : <300xi32>\n"
               "%%0 = multiply %%steps, %%i : <300xi32>\n"
               "%%1 = add %%first, %%0 : <300xi32>\n"
               "%%2 = compare LT, %%1, %%zero : (<300xi32>, <300xi32>) -> <300xi1>\n"
               "%%3 = add %%1, %%size : <300xi32>\n"
               "%%4 = select %%2, %%3, %%1 : <300xi1>, <300xi32>\n"
               "%%5 = broadcast_in_dim %%4, dims = [0] : (<300xi32>) -> <300x1xi32>\n"
               "%%6 = convert %%5 : (<300x1xi32>) -> <300x1x%s>\n"
               "%%r = \"stablehlo.gather\"(%%x, %%6) %s : (<900x9xf32>, <300x1x%s>) -> <300x9xf32>",
               step, first, element, ROWS, element));
}

static bool fires(const char *text) {
    const Function *after = after_passes("gather-to-slice", text);
    return !test_count_ops(after, OP_GATHER) && !test_count_ops(after, OP_SCATTER);
}

static void computed_progressions_are_seen_through(void) {
    CHECK_PASSES("gather-to-slice", arange_text("i64", 3, 1), "slice(%0)");
    CHECK_PASSES("gather-to-slice", arange_text("i16", -2, -1), "reverse(slice(%0))");
    CU_ASSERT(!fires(arange_text("i32", 1, -5))); // only some wrap around
    CU_ASSERT(!fires(arange_text("ui8", 1, 0)));  // the conversion wraps
    CU_ASSERT(!fires(arange_text("i32", 4, 0)));  // the last ones are clamped
}

static void other_gathers_stay(void) {
    static const char *const TYPES[] = {
        "8x9xf32 193x1xi32=3 -> 193x9xf32",  "8x9xf32 3xi32=[1,2,4] -> 3x9xf32",
        "8x9xf32 3xi32=[-1,0,1] -> 3x9xf32", "8x9xf32 2xi32 -> 2x9xf32",
        "8x9xf32 ?xi32 -> ?x9xf32",          "?x9xf32 2xi32=[0,1] -> 2x9xf32",
    };
    for (int i = 0; i < COUNT_OF(TYPES); i++)
        CHECK(!fires(one_op_text("stablehlo.gather", ROWS, TYPES[i])), "fired on %s", TYPES[i]);
    const char *diagonal = GATHER(
        "collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 1", "1, 1");
    CU_ASSERT(!fires(
        one_op_text("stablehlo.gather", diagonal, "8x9xf32 2x2xi32=[[0,0],[1,1]] -> 2xf32")));
    const char *thick =
        GATHER("offset_dims = [1], start_index_map = [0], index_vector_dim = 1", "3");
    CU_ASSERT(!fires(one_op_text("stablehlo.gather", thick, "8xf32 2xi32=[0,1] -> 2x3xf32")));
    CU_ASSERT(fires(one_op_text("stablehlo.gather", ROW, "?x9xf32 i32=3 -> 9xf32")));
}

static void a_scatter_that_is_known_to_land_is_a_plain_update(void) {
    CHECK_OP("scatter", REPLACE INTO_BLOCK, "8x9xf32 2xi32=[2,1] 6x7xf32 -> 8x9xf32",
             "dynamic_update_slice(%0, %1, 2, 1)");
    CHECK_OP("scatter", FORMAT("(%s) " INTO_BLOCK, combiner_text("subtract", "f32")),
             "8x9xf32 2xi32=1 6x7xf32 -> 8x9xf32",
             "dynamic_update_slice(%0, subtract(slice(%0), %1), 1, 1)");
    CHECK_PASSES("gather-to-slice",
                 main_text("%x: <8x9xf32>, %v: <6x7xf32>", "<8x9xf32>",
                           "%one = constant dense<1> : <i32>\n"
                           "%0 = broadcast_in_dim %one, dims = [] : (<i32>) -> <1xi32>\n"
                           "%1 = concatenate %0, %0, dim = 0 : (<1xi32>, <1xi32>) -> <2xi32>\n"
                           "%r = \"stablehlo.scatter\"(%x, %1, %v) " REPLACE INTO_BLOCK
                           " : (<8x9xf32>, <2xi32>, <6x7xf32>) -> <8x9xf32>"),
                 "dynamic_update_slice(%0, %1, 1, 1)");
}

static void a_window_out_of_range_is_dropped(void) {
    CHECK_OP("scatter", REPLACE INTO_BLOCK, "8x9xf32 2xi32=[3,1] 6x7xf32 -> 8x9xf32", "%0");
    CHECK_OP("scatter", REPLACE INTO_BLOCK, "8x9xf32 2xi32=[0,-1] 6x7xf32 -> 8x9xf32", "%0");
    CHECK_OP("scatter", REPLACE INTO_ROW, "3x9xf32 i32 9xf32 -> 3x9xf32",
             "dynamic_update_slice(%0, select(compare(clamp(0, %1, 2), %1), reshape(%2), "
             "dynamic_slice(%0, %1, 0)), %1, 0)");
}

static void other_scatters_stay(void) {
    const char *rows = REPLACE SCATTER("update_window_dims = [1], inserted_window_dims = [0], "
                                       "scatter_dims_to_operand_dims = [0], index_vector_dim = 1");
    CU_ASSERT(fires(one_op_text("stablehlo.scatter", rows, "8x9xf32 1xi32 1x9xf32 -> 8x9xf32")));
    CU_ASSERT(
        !fires(one_op_text("stablehlo.scatter", rows, "8x9xf32 193xi32=3 193x9xf32 -> 8x9xf32")));
    CU_ASSERT(!fires(one_op_text("stablehlo.scatter", rows, "?x9xf32 1xi32 1x9xf32 -> ?x9xf32")));
    CU_ASSERT(!fires(one_op_text("stablehlo.scatter", rows, "8x9xf16 1xi32 1x9xf16 -> 8x9xf32")));
}

// Random dimension numbers

typedef struct {
    Dims operand, sizes, indices; // shapes
    Dims offsets, collapsed, batching, indices_batching, map;
    int64_t vector_dim;
} Layout;

static void insert_at(Dims *dims, int64_t position, int64_t item) {
    dims_push(dims, item);
    for (int i = dims->count - 1; i > position; i--)
        dims->items[i] = dims->items[i - 1];
    dims->items[position] = item;
}

static Layout random_layout(Random *random, int64_t most_windows) {
    Layout l = {0};
    for (int64_t i = random_below(random, 3); i > 0; i--)
        dims_push(&l.indices, 1 + random_below(random, most_windows));
    int batch = l.indices.count, rank = (int)random_below(random, 4);
    for (int d = 0; d < rank; d++) {
        bool is_batching = batch && !l.batching.count && !random_below(random, 6);
        bool is_collapsed = !is_batching && random_below(random, 2);
        dims_push(&l.operand, is_batching ? l.indices.items[0] : 1 + random_below(random, 8));
        dims_push(&l.sizes,
                  is_batching || is_collapsed ? 1 : 1 + random_below(random, l.operand.items[d]));
        if (is_batching || is_collapsed)
            dims_push(is_batching ? &l.batching : &l.collapsed, d);
        if (!is_batching && random_below(random, 4))
            insert_at(&l.map, random_below(random, l.map.count + 1), d);
    }
    int wanted = rank - l.collapsed.count - l.batching.count, total = wanted + batch;
    for (int d = 0; d < total; d++)
        if (random_below(random, total - d) < wanted - l.offsets.count)
            dims_push(&l.offsets, d);
    l.vector_dim = random_below(random, batch + 1);
    if (l.vector_dim < batch || l.map.count != 1 || random_below(random, 2))
        insert_at(&l.indices, l.vector_dim, l.map.count);
    if (l.batching.count)
        dims_push(&l.indices_batching, l.vector_dim == 0);
    return l;
}

static Type tensor_of(Element element, const Dims *shape) {
    return type_tensor(test_arena(), element, shape->count, shape->items);
}

// A parameter, or a constant in which each start moves along at most one dimension.
static const Value *random_indices(Builder *b, Random *random, const Layout *l, bool is_constant) {
    static const Element ELEMENTS[] = {ELEMENT_I32, ELEMENT_I64, ELEMENT_UI8, ELEMENT_UI64,
                                       ELEMENT_I2};
    Type type = tensor_of(ELEMENTS[random_below(random, COUNT_OF(ELEMENTS))], &l->indices);
    if (!is_constant)
        return build_parameter(b, type);
    Literal *literal;
    ASSERT_OK(literal_new(b->arena, type, &literal));
    uint64_t seed = random_bits(random);
    for (int64_t p = 0; p < type_count(type); p++) {
        int64_t index[MAX_RANK + 1] = {0};
        for (int64_t d = type.rank, rest = p; d-- > 0; rest /= type.dims[d])
            index[d] = rest % type.dims[d];
        Random component = {seed + (uint64_t)index[l->vector_dim]};
        int64_t first = random_below(&component, 5) - 1, step = random_below(&component, 4) - 1;
        literal_set_bits(literal, p, 0,
                         (uint64_t)(first + step * index[random_below(&component, type.rank + 1)]));
    }
    return build_constant(b, literal);
}

#define LAYOUT_ATTRIBUTES(l)                                                           \
    {ATTR_OFFSET_DIMS, .ints = dims_view(&(l)->offsets)},                              \
        {ATTR_COLLAPSED_SLICE_DIMS, .ints = dims_view(&(l)->collapsed)},               \
        {ATTR_OPERAND_BATCHING_DIMS, .ints = dims_view(&(l)->batching)},               \
        {ATTR_START_INDICES_BATCHING_DIMS, .ints = dims_view(&(l)->indices_batching)}, \
        {ATTR_START_INDEX_MAP, .ints = dims_view(&(l)->map)}, {                        \
        ATTR_INDEX_VECTOR_DIM, .integer = (l)->vector_dim                              \
    }

// Two results: the first replaces or subtracts, and the second mixes both inputs.
static const Region *random_body(Builder *b, Random *random) {
    const Value *in[4];
    begin_region(b);
    for (int i = 0; i < 4; i++)
        in[i] = build_parameter(b, type_rank0(ELEMENT_I32));
    const Value *first =
        random_below(random, 2) ? in[2] : build_binary(b, OP_SUBTRACT, in[2], in[0]);
    const Value *second =
        build_binary(b, OP_XOR, build_binary(b, OP_MULTIPLY, in[1], in[3]), first);
    return end_region(b, (const Value *[]){first, second}, 2);
}

// A gather, and a scatter of two inputs through the same indices.
static const Function *random_function(Random *random, int64_t most_windows, bool is_constant) {
    Builder b;
    builder_begin(&b, test_arena());
    Layout l = random_layout(random, most_windows);
    const Value *indices = random_indices(&b, random, &l, is_constant), *results[3];
    const Value *x = build_parameter(&b, tensor_of(ELEMENT_I32, &l.operand));
    results[0] =
        build_value(&b, (OpSpec){OP_GATHER, OPERANDS(x, indices),
                                 ATTRIBUTES(LAYOUT_ATTRIBUTES(&l),
                                            {ATTR_SLICE_SIZES, .ints = dims_view(&l.sizes)})});
    const Value *y = build_parameter(&b, x->type), *update = build_parameter(&b, results[0]->type);
    build_op(&b,
             (OpSpec){OP_SCATTER, OPERANDS(x, y, indices, update, results[0]),
                      ATTRIBUTES(LAYOUT_ATTRIBUTES(&l)), REGIONS(random_body(&b, random)),
                      .result_count = 2},
             results + 1);
    const Function *function;
    ASSERT_OK(builder_finish(&b, NULL, results, 3, &function));
    return function;
}

static const Function *checked_pass(const Function *before, uint64_t seed) {
    const Function *after;
    ASSERT_OK(pass_gather_to_slice(test_arena(), NULL, before, &after));
    ASSERT_OK(verify_function(NULL, after));
    CHECK(CHECK_SAME_RESULTS(before, after, .seed = seed, .trials = 4,
                             .sample = SAMPLE_SMALL | SAMPLE_SPECIAL),
          "seed %" PRIu64 ": %s", seed, test_print(before));
    return after;
}

static void every_single_window_is_rewritten_exactly(void) {
    for (uint64_t seed = 0; seed < 600; seed++) {
        const Function *after = checked_pass(random_function(&(Random){seed}, 1, seed % 2), seed);
        CHECK(!test_count_ops(after, OP_GATHER) && !test_count_ops(after, OP_SCATTER) &&
                  !(seed % 2 &&
                    test_count_ops(after, OP_SELECT) + test_count_ops(after, OP_DYNAMIC_SLICE)),
              "seed %" PRIu64 " left %s", seed, test_print(after));
    }
}

static void constant_indices_are_rewritten_exactly_or_left(void) {
    int strided = 0, left = 0;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        const Function *after = checked_pass(random_function(&(Random){seed}, 3, true), seed);
        left += test_count_ops(after, OP_GATHER);
        strided += !test_count_ops(after, OP_GATHER) && test_count_ops(after, OP_SCATTER);
    }
    CHECK(strided >= 20 && left >= 20, "%d gathers became strided slices, and %d stayed", strided,
          left);
}

TEST_MAIN(TEST(one_window_becomes_a_dynamic_slice), TEST(constant_starts_become_a_clamped_slice),
          TEST(evenly_spaced_rows_become_a_strided_slice),
          TEST(computed_progressions_are_seen_through), TEST(other_gathers_stay),
          TEST(a_scatter_that_is_known_to_land_is_a_plain_update),
          TEST(a_window_out_of_range_is_dropped), TEST(other_scatters_stay),
          TEST(every_single_window_is_rewritten_exactly),
          TEST(constant_indices_are_rewritten_exactly_or_left))
