#include "ir/graph/verify.h"
#include "passes/passes.h"
#include "tests/unit/graphs.h"
#include "tests/unit/one_op.h"
#include "tests/unit/oracle.h"

#define WINDOW(sizes, padding) \
    "window_dimensions = array<i64: " sizes ">, padding = dense<" padding "> : tensor<2x2xi64>"

// Over a 3x5 matrix.
static const char *const RUNNING[] = {
    WINDOW("1, 5", "[[0, 0], [4, 0]]"), WINDOW("3, 1", "[[2, 0], [0, 0]]"),
    WINDOW("1, 8", "[[0, 0], [7, 0]]"), WINDOW("1, 5", "[[0, 0], [0, 4]]"),
    WINDOW("3, 1", "[[0, 2], [0, 0]]"),
};
enum { FORWARD, BACKWARD = 3 };

static const char LOGADDEXP[] =
    "{^bb0(%a: tensor<f32>, %b: tensor<f32>):"
    "  %max = stablehlo.maximum %a, %b : tensor<f32>"
    "  %gap = stablehlo.subtract %a, %b : tensor<f32>"
    "  %nan = stablehlo.compare NE, %gap, %gap, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>"
    "  %sum = stablehlo.add %a, %b : tensor<f32>"
    "  %0 = stablehlo.abs %gap : tensor<f32>"
    "  %1 = stablehlo.negate %0 : tensor<f32>"
    "  %2 = stablehlo.exponential %1 : tensor<f32>"
    "  %3 = stablehlo.log_plus_one %2 : tensor<f32>"
    "  %4 = stablehlo.add %max, %3 : tensor<f32>"
    "  %5 = stablehlo.select %nan, %sum, %4 : tensor<i1>, tensor<f32>"
    "  stablehlo.return %5 : tensor<f32> }";

static const char LATEST[] =
    "{^bb0(%a: tensor<i32>, %b: tensor<i32>): stablehlo.return %b : tensor<i32> }";

static const Function *scanned(const Function *before) {
    const Function *after;
    ASSERT_OK(pass_scan(test_arena(), NULL, before, &after));
    ASSERT_OK(verify_function(NULL, after));
    return after;
}

static void check_fires(const Function *before) {
    const Function *after = scanned(before);
    CHECK(test_count_ops(after, OP_CUMULATIVE) == 1 && !test_count_ops(after, OP_REDUCE_WINDOW),
          "the window stayed in %s", test_print(after));
    CHECK_SAME_RESULTS(before, after, .sample = SAMPLE_ORDINARY | SAMPLE_SPECIAL);
}

static void check_declines(const Function *before) {
    CU_ASSERT_STRING_EQUAL(test_print(scanned(before)), test_print(before));
}

// `init` is "=NUMBER", or empty for a parameter.
static const Function *window_function(const char *body, const char *window, const char *element,
                                       const char *init) {
    return one_op("stablehlo.reduce_window", FORMAT("(%s) {%s}", body, window),
                  "3x5x%s %s%s -> 3x5x%s", element, element, init, element);
}

static void running_windows_become_cumulative(void) {
    static const char *const CASES[][3] = {
        {"add", "f32", "=0.0"},      {"add", "bf16", "=0.0"},
        {"add", "ui8", "=0"},        {"add", "complex<f64>", "=(0.0,0.0)"},
        {"multiply", "f16", "=1.0"}, {"maximum", "f32", "=0xFF800000"},
        {"multiply", "i64", "=1"},   {"minimum", "i32", ""},
        {"or", "i1", "=false"},
    };
    for (int w = 0; w < COUNT_OF(RUNNING); w++) {
        for (int i = 0; i < COUNT_OF(CASES); i++)
            check_fires(window_function(combiner_text(CASES[i][0], CASES[i][1]), RUNNING[w],
                                        CASES[i][1], CASES[i][2]));
        check_fires(window_function(LOGADDEXP, RUNNING[w], "f32", "=0xFF800000"));
    }
    check_fires(window_function(LATEST, RUNNING[FORWARD], "i32", ""));
}

static void jax_cumsum_with_an_unknown_batch(void) {
    const Function *after = scanned(test_function(FORMAT(
        "func.func @main(%%x: tensor<?x5xf32>) -> tensor<?x5xf32> {"
        "  %%zero = stablehlo.constant dense<0.0> : tensor<f32>"
        "  %%init = stablehlo.broadcast_in_dim %%zero, dims = [] : (tensor<f32>) -> tensor<f32>"
        "  %%r = \"stablehlo.reduce_window\"(%%x, %%init) (%s) {%s}"
        "    : (tensor<?x5xf32>, tensor<f32>) -> tensor<?x5xf32>"
        "  return %%r : tensor<?x5xf32> }",
        combiner_text("add", "f32"), RUNNING[BACKWARD])));
    const Op *cumulative = value_from(after->body->results[0], OP_CUMULATIVE);
    CU_ASSERT_FATAL(cumulative != NULL);
    CU_ASSERT_EQUAL(op_int(cumulative, ATTR_DIMENSION), 1);
    CU_ASSERT_TRUE(op_int(cumulative, ATTR_IS_REVERSE));
}

static void padding_that_changes_the_answer_stays(void) {
    static const char *const CASES[][3] = {
        {"add", "f32", "=1.0"},    {"add", "f32", ""},   {"add", "complex<f32>", "=(0.0,1.0)"},
        {"multiply", "i32", "=2"}, {"xor", "i32", "=5"},
    };
    for (int i = 0; i < COUNT_OF(CASES); i++)
        check_declines(window_function(combiner_text(CASES[i][0], CASES[i][1]), RUNNING[FORWARD],
                                       CASES[i][1], CASES[i][2]));
    check_declines(window_function(LOGADDEXP, RUNNING[FORWARD], "f32", "=0.0"));
    check_declines(window_function(LATEST, RUNNING[BACKWARD], "i32", "=0"));
}

static void other_windows_stay(void) {
    static const char *const CASES[][3] = {
        {WINDOW("1, 4", "[[0, 0], [3, 0]]"), "3x5", "3x5"},
        {WINDOW("1, 5", "[[0, 0], [2, 2]]"), "3x5", "3x5"},
        {WINDOW("1, 5", "[[0, 0], [4, 4]]"), "3x5", "3x9"},
        {WINDOW("1, 5", "[[1, -1], [4, 0]]"), "3x5", "3x5"},
        {WINDOW("3, 5", "[[2, 0], [4, 0]]"), "3x5", "3x5"},
        {WINDOW("1, 5", "[[0, 0], [4, 0]]"), "3x?", "3x?"},
        {WINDOW("1, 5", "[[0, 0], [4, 0]]") ", window_strides = array<i64: 1, 2>", "3x5", "3x3"},
        {WINDOW("1, 5", "[[0, 0], [4, 0]]") ", base_dilations = array<i64: 2, 1>", "3x5", "5x5"},
        {WINDOW("1, 5", "[[0, 0], [4, 0]]") ", window_dilations = array<i64: 1, 2>", "3x5", "3x1"},
    };
    for (int i = 0; i < COUNT_OF(CASES); i++)
        check_declines(one_op("stablehlo.reduce_window",
                              FORMAT("(%s) {%s}", combiner_text("add", "i32"), CASES[i][0]),
                              "%sxi32 i32=0 -> %sxi32", CASES[i][1], CASES[i][2]));
}

TEST_MAIN(TEST(running_windows_become_cumulative), TEST(jax_cumsum_with_an_unknown_batch),
          TEST(padding_that_changes_the_answer_stays), TEST(other_windows_stay))
