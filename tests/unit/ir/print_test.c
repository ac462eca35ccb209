#include <string.h>

#include "ir/graph/build.h"
#include "ir/sample.h"
#include "ir/text/text.h"
#include "tests/unit/graphs.h"

static void check_prints_as_written(const char *text) {
    Text printed = {0};
    print_module(&printed, test_module(text));
    CHECK(strcmp(printed.chars, text) == 0, "printed as\n%s", printed.chars);
    text_free(&printed);
}

static void pretty_forms(void) {
    check_prints_as_written(
        "func.func @main(%arg0: tensor<4x4xf32> loc(\"a\\22b\")) -> (tensor<2xi32> "
        "{jax.result_info = \"best\"}) {\n"
        "  %0 = stablehlo.constant dense<[0.1, -0.0, 1.0e+20, 0x7FC00000]> : tensor<4xf32>\n"
        "  %1 = stablehlo.broadcast_in_dim %0, dims = [1] : (tensor<4xf32>) -> tensor<4x4xf32>\n"
        "  %2 = stablehlo.add %arg0, %1 : tensor<4x4xf32>\n"
        "  %3 = chlo.erf %2 : tensor<4x4xf32> -> tensor<4x4xf32>\n"
        "  %4 = stablehlo.dot_general %2, %3, batching_dims = [0] x [1], contracting_dims = [1] x "
        "[0], precision = [HIGH, DEFAULT] : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4xf32>\n"
        "  %5 = stablehlo.slice %4 [1:4:2] : (tensor<4xf32>) -> tensor<2xf32>\n"
        "  %6 = stablehlo.compare LT, %5, %5, TOTALORDER : (tensor<2xf32>, tensor<2xf32>) -> "
        "tensor<2xi1>\n"
        "  %7 = func.call @\"a zero\"() : () -> tensor<f32>\n"
        "  %8 = stablehlo.reduce(%5 init: %7) applies stablehlo.maximum across dimensions = [0] : "
        "(tensor<2xf32>, tensor<f32>) -> tensor<f32>\n"
        "  %9:2 = stablehlo.custom_call @TopK(%4) {k = 2 : i64, smallest = true} : (tensor<4xf32>) "
        "-> (tensor<2xf32>, tensor<2xi32>)\n"
        "  return %9#1 : tensor<2xi32>\n"
        "}\n"
        "\n"
        "func.func private @\"a zero\"() -> tensor<f32> {\n"
        "  %0 = arith.constant 0 : index\n"
        "  %1 = stablehlo.iota dim = 0 : tensor<1xf32>\n"
        "  %2 = tensor.extract %1[%0] : tensor<1xf32>\n"
        "  %3 = tensor.from_elements %2 : tensor<f32>\n"
        "  return %3 : tensor<f32>\n"
        "}\n");
}

static void generic_forms(void) {
    check_prints_as_written(
        "func.func @main(%arg0: tensor<4xf32>, %arg1: tensor<1xi32>, %arg2: tensor<f32>) {\n"
        "  %0 = \"stablehlo.scatter\"(%arg0, %arg1, %arg2) ({\n"
        "  ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):\n"
        "    stablehlo.return %arg4 : tensor<f32>\n"
        "  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], "
        "scatter_dims_to_operand_dims = [0], index_vector_dim = 0>, unique_indices = true} : "
        "(tensor<4xf32>, tensor<1xi32>, tensor<f32>) -> tensor<4xf32>\n"
        "  %1 = stablehlo.reshape %0 : (tensor<4xf32>) -> tensor<1x4x1xf32>\n"
        "  %2 = \"stablehlo.convolution\"(%1, %1) {dimension_numbers = #stablehlo.conv<[b, 0, f]x"
        "[i, 0, o]->[f, b, 0]>, window_reversal = array<i1: true>, feature_group_count = 1 : i64, "
        "batch_group_count = 1 : i64, padding = dense<[[1, 0]]> : tensor<1x2xi64>} : "
        "(tensor<1x4x1xf32>, tensor<1x4x1xf32>) -> tensor<1x1x2xf32>\n"
        "  %3 = \"chlo.constant_like\"(%0) {value = #complex.number<:f32 1.0, -2.5> : complex<f32>}"
        " : (tensor<4xf32>) -> tensor<4xcomplex<f32>>\n"
        "  \"check.expect_almost_eq\"(%0, %0) {tolerance = 0.0001 : f64} : (tensor<4xf32>, "
        "tensor<4xf32>) -> ()\n"
        "  return\n"
        "}\n");
}

static void check_reads_back(const Literal *literal) {
    Builder b;
    const Function *f;
    builder_begin(&b, test_arena());
    const Value *constant = build_constant(&b, literal);
    ASSERT_OK(builder_finish(&b, NULL, &constant, 1, &f));
    const char *text = test_print(f);
    CHECK(literal_equal(value_literal(test_function(text)->body->results[0]), literal), "%s", text);
}

// Rows of 100 are printed as numbers, and longer ones as bytes.
static void constants_keep_their_bits(void) {
    static const int64_t LENGTHS[] = {0, 1, 100, 100, 100, 101};
    Random random = {5};
    for (Element element = 0; element < ELEMENT_COUNT; element++) {
        for (int i = 0; i < COUNT_OF(LENGTHS); i++) {
            Type type = type_tensor(test_arena(), element, 2, (int64_t[]){1, LENGTHS[i]});
            const Literal *sample;
            ASSERT_OK(sample_literal(test_arena(), &random, type, SAMPLE_SPECIAL, &sample));
            check_reads_back(sample);

            Literal *noise;
            ASSERT_OK(literal_new(test_arena(), type, &noise));
            for (int64_t j = 0; j < LENGTHS[i]; j++)
                for (int part = 0; part <= element_is(element, KIND_COMPLEX); part++)
                    literal_set_bits(noise, j, part, random_bits(&random));
            check_reads_back(noise);
        }
    }
}

TEST_MAIN(TEST(pretty_forms), TEST(generic_forms), TEST(constants_keep_their_bits))
