#include <string.h>

#include "ir/graph/build.h"
#include "ir/graph/limits.h"
#include "ir/graph/rewriter.h"
#include "ir/graph/verify.h"
#include "ir/text/text.h"
#include "tests/unit/graphs.h"
#include "tests/unit/one_op.h"
#include "tests/unit/passes/outline.h"

#define LIST_OF(name, ...) #name " = array<i64: " #__VA_ARGS__ ">"
#define INT_OF(name, value) #name " = " #value " : i64"
#define BODY(type, result)                                                         \
    "({^bb0(%a: tensor<" type ">, %b: tensor<" type ">): stablehlo.return " result \
    " : tensor<" type ">}) "
#define LESS                                                                        \
    "{^bb0(%a: tensor<f32>, %b: tensor<f32>):"                                      \
    " %c = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>" \
    " stablehlo.return %c : tensor<i1>}"
#define SLICE(start, limit, stride)                                                            \
    "{" LIST_OF(start_indices, start) ", " LIST_OF(limit_indices, limit) ", " LIST_OF(strides, \
                                                                                      stride) "}"
#define PAD(low, high, interior)                                                           \
    "{" LIST_OF(edge_padding_low, low) ", " LIST_OF(edge_padding_high, high) ", " LIST_OF( \
        interior_padding, interior) "}"
#define ROWS                                                                                \
    "dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], " \
    "start_index_map = [0], index_vector_dim = 1>"
#define SCATTER_ROWS                                                             \
    BODY("f32", "%b")                                                            \
    "{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], " \
    "inserted_window_dims = [0], "                                               \
    "scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}"
#define BATCHED_DOT                                                           \
    "{dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [0], " \
    "rhs_batching_dimensions = [0], "                                         \
    "lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [1]>}"
#define RAGGED(dimension, rest)                                                           \
    "{ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], " \
    "lhs_ragged_dimensions = [" #dimension "], " rest ">}"
#define CONV(groups)                                                                 \
    "{dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[f, b, 0]>, " INT_OF( \
        batch_group_count, 1) ", " INT_OF(feature_group_count,                       \
                                          groups) ", " LIST_OF(window_strides, 2) "}"
#define FFT(type, length) \
    "{fft_type = #stablehlo<fft_type " #type ">, " LIST_OF(fft_length, length) "}"
#define SOLVE(left)       \
    "{left_side = " #left \
    ", lower = true, unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>}"
#define NORM "{epsilon = 0.1 : f32, " INT_OF(feature_index, 1) "}"

// As one_op takes them. A name without a dialect is StableHLO's.
typedef struct {
    const char *name, *rest, *types, *wanted;
} Case;

// `wanted` is the type that the last result gets.
static const Case INFERRED[] = {
    {"add", "", "2x?xf32 ?x3xf32 -> *xf32", "2x3xf32"},
    {"add", "", "*xf32 *xf32 -> 4x?xf32", "4x?xf32"},
    {"abs", "", "2xcomplex<f64> -> *xf64", "2xf64"},
    {"select", "", "i1 ?xi8 5xi8 -> *xi8", "5xi8"},
    {"select", "", "*xi1 ?xi8 ?xi8 -> *xi8", "?xi8"},
    {"clamp", "", "f32 ?xf32 7xf32 -> *xf32", "7xf32"},
    {"bitcast_convert", "", "3xf32 -> *xi8", "3x4xi8"},
    {"bitcast_convert", "", "3x?xi8 -> *xf32", "3xf32"},
    {"chlo.broadcast_add", "", "?x1x?x?xf32 3x1x4xf32 -> *xf32", "?x3x?x4xf32"},
    {"chlo.broadcast_add", "{" LIST_OF(broadcast_dimensions, 0) "}", "2xf32 ?x5xf32 -> *xf32",
     "2x5xf32"},
    {"chlo.broadcast_complex", "", "*xf32 2xf32 -> *xcomplex<f32>", "*xcomplex<f32>"},
    {"transpose", "{" LIST_OF(permutation, 2, 0, 1) "}", "2x?x4xf32 -> *xf32", "4x2x?xf32"},
    {"transpose", "{" LIST_OF(permutation, 1, 0) "}", "*xf32 -> *xf32", "?x?xf32"},
    {"slice", SLICE(1, 8, 3), "?xf32 -> *xf32", "3xf32"},
    {"real_dynamic_slice", "", "9xf32 1xi32=1 1xi32=8 1xi32=3 -> *xf32", "3xf32"},
    {"pad", PAD(-1, 2, 3), "4xf32 f32 -> *xf32", "14xf32"},
    {"pad", PAD(1, 2, 3), "0xf32 f32 -> *xf32", "3xf32"},
    {"dynamic_pad", "", "4xf32 f32 1xi32=1 1xi32 1xi32=0 -> *xf32", "?xf32"},
    {"concatenate", "{" INT_OF(dimension, 0) "}", "2x?xf32 3x4xf32 -> *xf32", "5x4xf32"},
    {"concatenate", "{" INT_OF(dimension, 0) "}", "*xf32 3x4xf32 -> *xf32", "?x4xf32"},
    {"dynamic_reshape", "", "?xf32 2xi64=[2,3] -> *xf32", "2x3xf32"},
    {"dynamic_broadcast_in_dim", "{" LIST_OF(broadcast_dimensions, 0, 2) "}",
     "1x5xf32 3xi32 -> *xf32", "?x?x5xf32"},
    {"set_dimension_size", "{" INT_OF(dimension, 1) "}", "2x5xf32 i32=3 -> *xf32", "2x3xf32"},
    {"gather", "{" ROWS ", " LIST_OF(slice_sizes, 1, 3) "}", "*xf32 7x1xi32 -> *xf32", "7x3xf32"},
    {"gather", "{" ROWS ", " LIST_OF(slice_sizes, 1, 3) "}", "4x3xf32 *xi32 -> *xf32", "*xf32"},
    {"dynamic_gather", "{" ROWS "}", "4x9xf32 7xi32 2xi32=[1,5] -> *xf32", "7x5xf32"},
    {"scatter", SCATTER_ROWS, "*xf32 *xi32 7x3xf32 -> *xf32", "?x?xf32"},
    {"reduce", BODY("f32", "%b") "{" LIST_OF(dimensions, 1) "}", "2x?x4xbf16 bf16 -> *xf32",
     "2x4xf32"},
    {"reduce_window",
     BODY("f32", "%b") "{" LIST_OF(window_dimensions, 3, 9) ", " LIST_OF(
         window_strides, 2, 1) ", " LIST_OF(base_dilations, 2, 1) "}",
     "5x4xf32 f32 -> *xf32", "4x0xf32"},
    {"chlo.top_k", "{" INT_OF(k, 2) "}", "3x?xf32 -> *xf32 *xi32", "3x2xi32"},
    {"dot_general", BATCHED_DOT, "?x3x4xi8 2x?x5xi8 -> *xi32", "2x3x5xi32"},
    {"dot", "", "3x4xf32 ?xf32 -> *xf32", "3xf32"},
    {"einsum", "{einsum_config = \"ab,cb->ca\"}", "3x4xf32 5x?xf32 -> *xf32", "5x3xf32"},
    {"chlo.ragged_dot", RAGGED(0, "rhs_contracting_dimensions = [1], rhs_group_dimensions = [0]"),
     "9x4xf32 3x4x5xf32 3xi32 -> *xf32", "9x5xf32"},
    {"chlo.ragged_dot", RAGGED(1, "rhs_contracting_dimensions = [0]"),
     "9x4xf32 4x5xf32 3xi32 -> *xf32", "3x9x5xf32"},
    {"convolution", CONV(2), "1x9x4xf32 3x2x6xf32 -> *xf32", "6x1x4xf32"},
    {"dynamic_conv", CONV(1), "1x9x4xf32 3x4x6xf32 1x2xi32=[[1,1]] -> *xf32", "6x1x5xf32"},
    {"dynamic_conv", CONV(1), "1x9x4xf32 3x4x6xf32 1x2xi32 -> *xf32", "6x1x?xf32"},
    {"fft", FFT(RFFT, 9), "2x?xf32 -> *xcomplex<f32>", "2x5xcomplex<f32>"},
    {"fft", FFT(IRFFT, 9), "2x5xcomplex<f64> -> *xf64", "2x9xf64"},
    {"cholesky", "", "2x?x3xf32 -> *xf32", "2x3x3xf32"},
    {"triangular_solve", SOLVE(false), "2x3x3xf32 ?x7x?xf32 -> *xf32", "2x7x3xf32"},
    {"batch_norm_training", NORM, "2x3xf32 ?xf32 *xf32 -> *xf32 *xf32 *xf32", "3xf32"},
    {"tf.GatherV2", "{" INT_OF(batch_dims, 1) "}", "?x3x4x5xf32 2x7xi32 i32=-2 -> *xf32",
     "2x3x7x5xf32"},
    {"tf.GatherNd", "", "3x4x5xf32 7x2xi32 -> *xf32", "7x5xf32"},
    {"tf.ScatterNd", "", "7x1xi32 7x5xf32 2xi32=[3,5] -> *xf32", "3x5xf32"},
};

// `wanted` is part of the message.
static const Case REFUSED[] = {
    {"add", "", "2xf32 3xf32 -> *xf32",
     "test:2:7: stablehlo.add: operand 1 must have the shape of tensor<2xf32>, but is "
     "tensor<3xf32>"},
    {"add", "", "2xf32 2xf16 -> 2xf32", "must have one element type"},
    {"add", "", "2xf32 ?xf32 -> 3xf32", "declared as tensor<3xf32>, but should be tensor<2xf32>"},
    {"add", "", "2xf32 -> 2xf32", "number of operands must be 2"},
    {"floor", "", "2xi32 -> 2xi32", "not defined on the elements of tensor<2xi32>"},
    {"negate", "", "4611686018427387904xf32 -> *xf32", "too large"},
    {"negate", "", "0x4294967296x4294967296xi8 -> *xi8", "too large"},
    {"bitcast_convert", "", "i8 -> f32", "must have size 4"},
    {"chlo.broadcast_add", "", "2x3xf32 2xf32 -> *xf32", "cannot broadcast"},
    {"transpose", "{" LIST_OF(permutation, 1, 1) "}", "*xf32 -> *xf32", "repeats 1"},
    {"reshape", "", "2x3xf32 -> 7xf32", "numbers of elements differ"},
    {"slice", SLICE(-1, 2, 1), "?xf32 -> *xf32", "-1:2 is not a range"},
    {"slice", SLICE(0, 2, 0), "4xf32 -> *xf32", "must be positive"},
    {"pad", PAD(0, 0, 4611686018427387904), "3xf32 f32 -> *xf32", "overflows"},
    {"pad", PAD(-3, -2, 0), "4xf32 f32 -> *xf32", "the size -1"},
    {"concatenate", "{" INT_OF(dimension, 0) "}",
     "4611686018427387904xi8 4611686018427387904xi8 -> *xi8", "too large"},
    {"dynamic_reshape", "", "?xf32 2xi64=[2,-1] -> *xf32", "negative size"},
    {"dynamic_reshape", "", "?xf32 33xi64 -> *xf32", "rank above 32"},
    {"dynamic_iota", "{" INT_OF(iota_dimension, 0) "}", "1xui64=18446744073709551615 -> *xf32",
     "too large"},
    {"dynamic_update_slice", "", "3xf32 4xf32 i32 -> 3xf32", "does not fit"},
    {"gather", "{" ROWS ", " LIST_OF(slice_sizes, 1, 4) "}", "4x3xf32 7xi32 -> *xf32",
     "does not fit"},
    {"gather", "{" ROWS ", " LIST_OF(slice_sizes, 0, 3) "}", "4x3xf32 7xi32 -> *xf32",
     "empty slices"},
    {"gather", "{" ROWS ", " LIST_OF(slice_sizes, 1, 3) "}", "4x3xf32 7x2xi32 -> *xf32",
     "have length 2"},
    {"scatter", SCATTER_ROWS, "4x3xf32 7xi32 7x4xf32 -> *xf32", "does not fit"},
    {"scatter", SCATTER_ROWS, "4xf32 7xi32 7x4xf32 -> *xf32", "inserted_window_dims"},
    {"reduce", BODY("f16", "%b") "{" LIST_OF(dimensions, 0) "}", "2xf32 f32 -> f16",
     "cannot be promoted"},
    {"reduce_window",
     BODY("f32", "%b") "{" LIST_OF(window_dimensions, 3) ", " LIST_OF(window_dilations,
                                                                      9223372036854775807) "}",
     "5xf32 f32 -> *xf32", "overflows"},
    {"sort", "(" LESS ") {" INT_OF(dimension, -2) "}", "3xf32 -> 3xf32", "dimension -2 is outside"},
    {"chlo.top_k", "{" INT_OF(k, 4) "}", "3xf32 -> *xf32 *xi32", "cannot take 4 elements"},
    {"dot_general", BATCHED_DOT, "2x3x4xf32 2x5x5xf32 -> *xf32", "differ in size"},
    {"einsum", "{einsum_config = \"ab,bc->aa\"}", "3x4xf32 4x5xf32 -> *xf32", "new or repeated"},
    {"einsum", "{einsum_config = \"ab,bc\"}", "3x4xf32 4x5xf32 -> *xf32", "must give the letters"},
    {"chlo.ragged_dot", RAGGED(0, "rhs_contracting_dimensions = [1], rhs_group_dimensions = [0]"),
     "9x4xf32 3x4x5xf32 2xi32 -> *xf32", "does not have 2 groups"},
    {"convolution", CONV(3), "1x9x4xf32 3x2x6xf32 -> *xf32",
     "not a multiple of feature_group_count 3"},
    {"fft", FFT(FFT, 8), "9xcomplex<f32> -> *xcomplex<f32>", "does not match"},
    {"triangular_solve", SOLVE(true), "3x3xf32 7x3xf32 -> *xf32", "must be tensor<3x?xf32>"},
    {"rng_bit_generator", "{rng_algorithm = #stablehlo<rng_algorithm THREE_FRY>}",
     "1xui64 -> 1xui64 4xui32", "the state must be"},
    {"chlo.scan",
     "({^bb0(%a: tensor<f32>): stablehlo.return %a, %a, %a : tensor<f32>, tensor<f32>, "
     "tensor<f32>}) {" INT_OF(dimension, 0) "}",
     "f32 -> 3xf32 4xf32 f32", "should be tensor<3xf32>"},
    {"tf.GatherV2", "", "3x4xf32 7xi32 i32=2 -> *xf32", "axis 2 is out of range"},
    {"tf.GatherNd", "", "3xf32 7x2xi32 -> *xf32", "too long"},
    {"tf.TensorScatterAdd", "", "3x5xf32 7x1xi32 7x4xf32 -> *xf32", "must be tensor<7x5xf32>"},
};

static const char *text_of(const Case *c) {
    const char *name = strchr(c->name, '.') ? c->name : FORMAT("stablehlo.%s", c->name);
    return one_op_text(name, c->rest, c->types);
}

static Error *read_and_verify(const char *text) {
    const Module *module;
    TRY(read_module(test_arena(), text, strlen(text), (Location){"test", 1, 1}, &module));
    TRY(verify_module(module));
    return check_limits(module);
}

static const char *last_result_type(const char *text) {
    const Function *typed;
    ASSERT_OK(rewrite_function(test_arena(), test_function(text), (Rewrite){0}, &typed));
    return type_string(test_arena(), typed->result_types[typed->body->result_count - 1]);
}

static void results_get_all_that_the_operands_imply(void) {
    for (const Case *c = INFERRED; c < INFERRED + COUNT_OF(INFERRED); c++) {
        const char *got = last_result_type(text_of(c));
        CHECK(strcmp(got, FORMAT("tensor<%s>", c->wanted)) == 0, "%s %s gave %s", c->name, c->types,
              got);
    }
}

static void faults_are_refused_with_their_cause(void) {
    for (const Case *c = REFUSED; c < REFUSED + COUNT_OF(REFUSED); c++)
        ASSERT_ERROR(read_and_verify(text_of(c)), c->wanted);
}

static const char *control_flow_type(const char *op) {
    return last_result_type(main_text("%p: <i1>, %a: <2x3xf32>, %b: <2x?xf32>", "<*xf32>", op));
}

static void a_size_is_known_after_control_flow_only_if_every_path_agrees(void) {
    const char *branch = "%r = \"stablehlo.if\"(%p) ({stablehlo.return %a : <2x3xf32>},"
                         " {stablehlo.return %b : <2x?xf32>}) : (<i1>) -> <*xf32>";
    const char *loop = "%r = \"stablehlo.while\"(%a)"
                       " ({^bb0(%x: <*xf32>): stablehlo.return %p : <i1>},"
                       " {^bb0(%x: <*xf32>): stablehlo.return %b : <2x?xf32>})"
                       " : (<2x3xf32>) -> <*xf32>";
    CU_ASSERT_STRING_EQUAL(control_flow_type(branch), "tensor<2x?xf32>");
    CU_ASSERT_STRING_EQUAL(control_flow_type(loop), "tensor<2x?xf32>");
}

static Error *extract_at(int position) {
    return read_and_verify(FORMAT("func.func @f(%%x: tensor<3xi32>) -> i32 {"
                                  "  %%i = arith.constant %d : index"
                                  "  %%r = tensor.extract %%x[%%i] : tensor<3xi32>"
                                  "  return %%r : i32 }",
                                  position));
}

static void a_constant_position_must_be_in_range(void) {
    ASSERT_OK(extract_at(0));
    ASSERT_OK(extract_at(2));
    ASSERT_ERROR(extract_at(3), "position 3 is out of range");
    ASSERT_ERROR(extract_at(-1), "position -1 is out of range");
}

static void calls_and_returns_match_their_functions(void) {
    ASSERT_ERROR(read_and_verify("func.func @f() { call @g() : () -> () return }"),
                 "no function @g");
    ASSERT_ERROR(read_and_verify("func.func @f() { return } func.func @f() { return }"),
                 "defined twice");
    ASSERT_ERROR(
        read_and_verify(
            "func.func @f(%x: tensor<2xf32>) -> tensor<3xf32> { return %x : tensor<2xf32> }"),
        "result 0 of @f is declared as tensor<3xf32>");
    ASSERT_ERROR(
        read_and_verify("func.func @f(%x: tensor<f32>) { call @g(%x) : (tensor<f32>) -> () return }"
                        "func.func @g(%x: tensor<i32>) { return }"),
        "parameter 0 of @g is declared as tensor<i32>");
}

// Each function calls the next one twice, so a search that forgot its work would never end.
static Error *call_chain(int length, bool is_closed) {
    Text text = {0};
    for (int i = 0; i < length; i++)
        text_printf(&text,
                    "func.func @f%d() { call @f%d() : () -> () call @f%d() : () -> () return }\n",
                    i, i + 1, i + 1);
    text_printf(&text, "func.func @f%d() { %s return }", length,
                is_closed ? "call @f7() : () -> ()" : "");
    Error *error = read_and_verify(text.chars);
    text_free(&text);
    return error;
}

static void recursion_is_found_however_deep(void) {
    ASSERT_OK(call_chain(18, false));
    ASSERT_ERROR(call_chain(20000, false), "more than 256 deep");
    ASSERT_ERROR(call_chain(20000, true), "@f7 is recursive");
}

static void a_value_is_not_visible_outside_its_region(void) {
    Builder b;
    const Function *function;
    builder_begin(&b, test_arena());
    const Value *x = build_parameter(&b, type_rank0(ELEMENT_F32));
    const Value *sum = build_reduce(&b, OP_ADD, x, x, (Ints){0});
    const Value *leaked = build_unary(&b, OP_NEGATE, sum->op->regions[0]->results[0]);
    ASSERT_OK(builder_finish(&b, NULL, &leaked, 1, &function));
    ASSERT_ERROR(verify_function(NULL, function), "not visible");
}

static Error *build_compare_with(const Attribute *attributes, int count) {
    Builder b;
    builder_begin(&b, test_arena());
    const Value *x = build_parameter(&b, type_rank0(ELEMENT_F32)), *result;
    Error *error =
        try_build_op(&b, (OpSpec){OP_COMPARE, OPERANDS(x, x), attributes, count}, &result);
    builder_abandon(&b);
    return error;
}

static void attributes_fit_the_row(void) {
    static const Attribute LESS_TWICE[] = {{ATTR_COMPARISON_DIRECTION, .integer = COMPARE_LT},
                                           {ATTR_COMPARISON_DIRECTION, .integer = COMPARE_LT}};
    ASSERT_OK(build_compare_with(LESS_TWICE, 1));
    ASSERT_ERROR(build_compare_with(LESS_TWICE, 2), "repeated");
    ASSERT_ERROR(build_compare_with(&(Attribute){ATTR_K, .integer = 1}, 1), "does not belong");
    ASSERT_ERROR(build_compare_with(&(Attribute){ATTR_COMPARE_TYPE, .integer = 5}, 1),
                 "has no value 5");
    ASSERT_ERROR(build_compare_with(&(Attribute){ATTR_COMPARE_TYPE, .integer = ORDER_SIGNED}, 1),
                 "does not suit f32");
}

static void a_body_on_whole_tensors_verifies_but_cannot_run(void) {
    const char *rest = BODY("4xf32", "%b") "{" LIST_OF(dimensions, 0) "}";
    ASSERT_ERROR(verify_runnable(one_op("stablehlo.reduce", rest, "2x4xf32 4xf32 -> 4xf32")),
                 "unsupported");
    rest = BODY("f32", "%b") "{" LIST_OF(dimensions, 0) "}";
    ASSERT_OK(verify_runnable(one_op("stablehlo.reduce", rest, "2x4xf32 f32 -> 4xf32")));
}

static void the_reader_refuses_what_the_graph_cannot_show(void) {
    ASSERT_ERROR(read_and_verify("module attributes {a = #stablehlo.dot<size = [0]>} {}"),
                 "has no 'size'");
    ASSERT_ERROR(
        read_and_verify("module attributes {a = #stablehlo.conv<[b, b]x[i, o]->[b, f]>} {}"),
        "once each");
    ASSERT_ERROR(read_and_verify("func.func @f(%x: tensor<2xf32>, %i: tensor<f32>) {"
                                 "  %r = stablehlo.reduce(%x init: %i) applies stablehlo.subtract "
                                 "across dimensions = [0]"
                                 "    : (tensor<2xf32>, tensor<f32>) -> tensor<f32> return }"),
                 "commutative");
    ASSERT_ERROR(
        read_and_verify(
            "func.func @f(%x: tensor<f32>) -> tensor<i7> attributes {a} {\n"
            "%r = stablehlo.convert %x : (tensor<f32>) -> tensor<i7> return %r : tensor<i7> }"),
        "test:2:53: stablehlo.convert: unknown type 'i7'");
    ASSERT_ERROR(read_and_verify("func.func @f() -> tensor<i7> { return }"),
                 "test:1:26: func.func: unknown type 'i7'");
    ASSERT_OK(read_and_verify("func.func @f(%x: tensor<2xf32, #sparse_tensor.encoding<{map = (i) "
                              "-> (i : compressed)}>>) { return }"));
}

TEST_MAIN(TEST(results_get_all_that_the_operands_imply), TEST(faults_are_refused_with_their_cause),
          TEST(a_size_is_known_after_control_flow_only_if_every_path_agrees),
          TEST(a_constant_position_must_be_in_range), TEST(calls_and_returns_match_their_functions),
          TEST(recursion_is_found_however_deep), TEST(a_value_is_not_visible_outside_its_region),
          TEST(attributes_fit_the_row), TEST(a_body_on_whole_tensors_verifies_but_cannot_run),
          TEST(the_reader_refuses_what_the_graph_cannot_show))
