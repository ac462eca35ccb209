#include "ir/graph/verify.h"
#include "passes/passes.h"
#include "tests/unit/graphs.h"
#include "tests/unit/one_op.h"
#include "tests/unit/oracle.h"

static const Function *rewritten(const Function *before) {
    const Function *after;
    ASSERT_OK(pass_tf_index(test_arena(), NULL, before, &after));
    ASSERT_OK(verify_function(NULL, after));
    return after;
}

// The seeded indices run from -4 to 4 and to the ends of their type, so many are out of range.
static void check_becomes(Opcode wanted, const Function *before) {
    const Function *after = rewritten(before);
    CHECK(test_count_ops(after, wanted) == 1 &&
              !test_count_ops(after, before->body->results[0]->op->opcode),
          "no %s in %s", opcode_info(wanted)->name, test_print(after));
    CHECK_SAME_RESULTS(before, after, .sample = SAMPLE_SMALL | SAMPLE_SPECIAL, .trials = 8);
}

static void gathers(void) {
    static const char *const CASES[][3] = {
        {"tf.Gather", "", "3x2xf32 2x5xi32 -> 2x5x2xf32"},
        {"tf.Gather", "", "300xi1 9xi8 -> 9xi1"},
        {"tf.GatherV2", "", "2x3x4xf16 i64 i32=1 -> 2x4xf16"},
        {"tf.GatherV2", "", "2x3x4xcomplex<f32> 5xui8 i64=-1 -> 2x3x5xcomplex<f32>"},
        {"tf.GatherV2", "{batch_dims = 1}", "2x3x4x2xi32 2x5x3xi32 i32=2 -> 2x3x5x3x2xi32"},
        {"tf.GatherV2", "{batch_dims = -1}", "2x3x4xf64 2x3x5xi32 i32=-1 -> 2x3x5xf64"},
        {"tf.GatherV2", "{batch_dims = 1}", "6x3xf32 6xi32 i32=1 -> 6xf32"},
        {"tf.GatherNd", "", "3x4x2xf32 5x3x2xi32 -> 5x3x2xf32"},
        {"tf.GatherNd", "", "4x3xi8 2xui64 -> i8"},
        {"tf.GatherNd", "", "2x3xf32 4x0xi32 -> 4x2x3xf32"},
    };
    for (int i = 0; i < COUNT_OF(CASES); i++)
        check_becomes(OP_GATHER, one_op(CASES[i][0], CASES[i][1], "%s", CASES[i][2]));
    check_becomes(OP_CONSTANT, one_op("tf.Gather", "", "0x2xf32 3xi32 -> 3x2xf32"));
}

static void scatters(void) {
    static const char *const NAMES[] = {"Add", "Sub", "Min", "Max", "Update"};
    static const char *const TYPES[] = {
        "4xf32 20x1xi32 20xf32 -> 4xf32",
        "3x4x2xi16 5x6x2xi64 5x6x2xi16 -> 3x4x2xi16",
        "4x2xf64 1xui8 2xf64 -> 4x2xf64",
        "3xi32 2x0xi32 2x3xi32 -> 3xi32",
    };
    for (int n = 0; n < COUNT_OF(NAMES); n++)
        for (int i = 0; i < COUNT_OF(TYPES); i++)
            check_becomes(OP_SCATTER,
                          one_op(FORMAT("tf.TensorScatter%s", NAMES[n]), "", "%s", TYPES[i]));
    check_becomes(OP_SCATTER,
                  one_op("tf.ScatterNd", "", "20x1xi32 20x2xf32 2xi32=[3,2] -> 3x2xf32"));
}

static void what_is_out_of_range_reads_zero(void) {
    const Function *after = rewritten(test_function(
        "func.func @main() -> tensor<4xi32> {"
        "  %x = \"tf.Const\"() {value = dense<[10, 20, 30]> : tensor<3xi32>} : () -> tensor<3xi32>"
        "  %i = \"tf.Const\"() {value = dense<[-1, 0, 2, 3]> : tensor<4xi32>} : () -> tensor<4xi32>"
        "  %r = \"tf.Gather\"(%x, %i) : (tensor<3xi32>, tensor<4xi32>) -> tensor<4xi32>"
        "  return %r : tensor<4xi32> }"));
    const Literal *result = oracle_results(NULL, after, NULL)[0];
    for (int i = 0; i < 4; i++)
        CU_ASSERT_EQUAL(literal_int(result, i), INTS(0, 10, 30, 0).items[i]);
}

static void unknown_shapes_and_axes_stay(void) {
    static const char *const CASES[][2] = {
        {"tf.Gather", "?x2xf32 3xi32 -> 3x2xf32"},
        {"tf.GatherV2", "4x4xf32 4xi32 i32 -> 4x4xf32"},
        {"tf.GatherNd", "*xf32 3x1xi32 -> *xf32"},
        {"tf.ScatterNd", "3x1xi32 3xf32 1xi32 -> ?xf32"},
        {"tf.TensorScatterAdd", "4xf32 ?x1xi32 ?xf32 -> 4xf32"},
    };
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        const Function *before = one_op(CASES[i][0], "", "%s", CASES[i][1]);
        CU_ASSERT_STRING_EQUAL(test_print(rewritten(before)), test_print(before));
    }
}

TEST_MAIN(TEST(gathers), TEST(scatters), TEST(what_is_out_of_range_reads_zero),
          TEST(unknown_shapes_and_axes_stay))
