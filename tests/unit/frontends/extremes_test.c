// The edge cases that a file of expectations cannot hold: repeatability, and sizes past 32 bits.
#include <string.h>

#include "support/random.h"
#include "tests/unit/harness.h"
#include "yoke.h"

static yoke_context *open_context(const char *device, const char *option, const char *value) {
    yoke_options *options = yoke_options_new();
    ASSERT_OK(yoke_options_set(options, "device", device));
    ASSERT_OK(yoke_options_set(options, option, value));
    yoke_context *context;
    ASSERT_OK(yoke_context_new(options, &context));
    yoke_options_free(options);
    return context;
}

static yoke_program *program_of(yoke_context *context, const char *text) {
    yoke_program *program;
    ASSERT_OK(yoke_program_read(context, "test.mlir", text, strlen(text), NULL, &program));
    return program;
}

enum { ROWS = 20000, COLUMNS = 32, SUMS = 3 };

// A scatter with repeated indices, a long sum and a dot, each large enough to be shared out.
static const char SUMS_PROGRAM[] =
    "func.func @main(%x: tensor<20000x32xf32>, %ids: tensor<20000xi32>)\n"
    "    -> (tensor<32x32xf32>, tensor<f32>, tensor<32x32xf32>) {\n"
    "  %zeros = stablehlo.constant dense<0.0> : tensor<32x32xf32>\n"
    "  %zero = stablehlo.constant dense<0.0> : tensor<f32>\n"
    "  %0 = \"stablehlo.scatter\"(%zeros, %ids, %x) <{scatter_dimension_numbers =\n"
    "      #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0],\n"
    "      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({\n"
    "  ^bb0(%a: tensor<f32>, %b: tensor<f32>):\n"
    "    %sum = stablehlo.add %a, %b : tensor<f32>\n"
    "    stablehlo.return %sum : tensor<f32>\n"
    "  }) : (tensor<32x32xf32>, tensor<20000xi32>, tensor<20000x32xf32>) -> tensor<32x32xf32>\n"
    "  %1 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0, 1]\n"
    "    : (tensor<20000x32xf32>, tensor<f32>) -> tensor<f32>\n"
    "  %2 = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0]\n"
    "    : (tensor<20000x32xf32>, tensor<20000x32xf32>) -> tensor<32x32xf32>\n"
    "  return %0, %1, %2 : tensor<32x32xf32>, tensor<f32>, tensor<32x32xf32>\n"
    "}";

typedef struct {
    float results[SUMS][COLUMNS * COLUMNS];
} Sums;

// Frees the context.
static void check_sums_repeat(yoke_context *context, Sums *first, bool is_first) {
    yoke_program *program = program_of(context, SUMS_PROGRAM);
    yoke_tensor *inputs[2], *results[SUMS];
    void *x, *ids;
    ASSERT_OK(yoke_tensor_new(context, yoke_program_input_type(program, 0), &inputs[0], &x));
    ASSERT_OK(yoke_tensor_new(context, yoke_program_input_type(program, 1), &inputs[1], &ids));
    Random random = {1};
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        ((float *)x)[i] = (float)(random_fraction(&random) - 0.5);
        ((int32_t *)ids)[i / COLUMNS] = (int32_t)random_below(&random, COLUMNS);
    }
    for (int run = 0; run < 3; run++) {
        ASSERT_OK(yoke_program_run(program, inputs, 2, results, SUMS));
        for (int i = 0; i < SUMS; i++) {
            const void *data;
            size_t bytes =
                yoke_tensor_type(results[i]).rank ? sizeof first->results[i] : sizeof(float);
            ASSERT_OK(yoke_tensor_data(results[i], &data));
            if (is_first && run == 0)
                memcpy(first->results[i], data, bytes);
            CHECK(first->results[i][0] != 0 &&
                      memcmp((const void *)first->results[i], data, bytes) == 0,
                  "result %d, run %d", i, run);
            yoke_tensor_free(results[i]);
        }
    }
    yoke_tensor_free(inputs[0]);
    yoke_tensor_free(inputs[1]);
    yoke_program_free(program);
    yoke_context_free(context);
}

static void float_sums_repeat_whatever_the_threads(void) {
    Sums first;
    check_sums_repeat(open_context("cpu", "threads", "1"), &first, true);
    check_sums_repeat(open_context("cpu", "threads", "2"), &first, false);
    check_sums_repeat(open_context("cpu", "threads", "7"), &first, false);
    check_sums_repeat(open_context("opencl", "opencl-loops", "simd"), &first, true);
    check_sums_repeat(open_context("opencl", "opencl-loops", "grid"), &first, true);
}

// Element (i, j) is i / 512 + j, cut to 8 bits.
static const char HUGE_PROGRAM[] =
    "func.func @main() -> tensor<65537x65536xui8> {\n"
    "  %i = stablehlo.iota dim = 0 : tensor<65537x65536xui32>\n"
    "  %j = stablehlo.iota dim = 1 : tensor<65537x65536xui32>\n"
    "  %shift = stablehlo.constant dense<9> : tensor<65537x65536xui32>\n"
    "  %high = stablehlo.shift_right_logical %i, %shift : tensor<65537x65536xui32>\n"
    "  %sum = stablehlo.add %high, %j : tensor<65537x65536xui32>\n"
    "  %x = stablehlo.convert %sum : (tensor<65537x65536xui32>) -> tensor<65537x65536xui8>\n"
    "  return %x : tensor<65537x65536xui8>\n"
    "}";

static void check_huge(yoke_context *context) {
    yoke_program *program = program_of(context, HUGE_PROGRAM);
    yoke_tensor *result;
    const void *data;
    ASSERT_OK(yoke_program_run(program, NULL, 0, &result, 1));
    ASSERT_OK(yoke_tensor_data(result, &data));
    // An offset that wrapped would put the last row on the first.
    for (int64_t i = 0; i <= 65536; i += 4096)
        for (int64_t j = 0; j < 65536; j += 4369)
            CU_ASSERT_EQUAL(((const uint8_t *)data)[i * 65536 + j], (uint8_t)(i / 512 + j));
    yoke_tensor_free(result);
    yoke_program_free(program);
    yoke_context_free(context);
}

static void a_tensor_may_have_more_than_2_to_the_32_elements(void) {
    check_huge(open_context("cpu", "threads", "0"));
    check_huge(open_context("opencl", "opencl-loops", "grid"));
}

TEST_MAIN(TEST(float_sums_repeat_whatever_the_threads),
          TEST(a_tensor_may_have_more_than_2_to_the_32_elements))
