// chains_test.c has the data movement, the reduce and the dot at random.
#include "tests/unit/passes/outline.h"

#define BECOMES(parameters, result, body, wanted) \
    CHECK_PASSES("remove-empty", main_text(parameters, result, body), wanted)

#define ADD_REGION                                        \
    "({\n^bb0(%a: <f32>, %b: <f32>):\n%c = add %a, %b : " \
    "<f32>\nstablehlo.return %c : <f32>\n})"

static void an_empty_result_is_a_constant(void) {
    BECOMES("%r: <0x2xf32>", "<0x2xf32>", "", "0");
    BECOMES("%x: <3xf32>", "<0xf32>", "%r = slice %x [1:1] : (<3xf32>) -> <0xf32>", "0");
    BECOMES("%x: <3xf32>", "<1xf32>", "%r = slice %x [1:2] : (<3xf32>) -> <1xf32>", "slice(%0)");
}

static void padding_nothing_is_all_padding(void) {
    BECOMES("%x: <0x2xf32>, %v: <f32>", "<3x3xf32>",
            "%r = pad %x, %v, low = [1, 1], high = [2, 0], interior = [0, 0] : "
            "(<0x2xf32>, <f32>) -> <3x3xf32>",
            "broadcast_in_dim(%1)");
}

static void windows_over_padding(void) {
    BECOMES("%x: <0xf32>, %v: <f32>", "<3xf32>",
            "%r = \"stablehlo.reduce_window\"(%x, %v) " ADD_REGION
            " {window_dimensions = array<i64: 2>, padding = dense<2> : <1x2xi64>} : "
            "(<0xf32>, <f32>) -> <3xf32>",
            "reduce_window(broadcast_in_dim(%1), %1){add($0, $1)}");
    BECOMES("%x: <1x0x4xf32>, %k: <2x4x9xf32>", "<1x3x9xf32>",
            "%r = convolution(%x, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], "
            "window = {pad = [[2, 2]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}"
            " : (<1x0x4xf32>, <2x4x9xf32>) -> <1x3x9xf32>",
            "convolution(broadcast_in_dim(0), %1)");
}

static void gathers(void) {
    BECOMES("%x: <4xf32>, %i: <2x0xi32>", "<2x3xf32>",
            "%r = \"stablehlo.gather\"(%x, %i) {dimension_numbers = #stablehlo.gather<offset_dims "
            "= [1], index_vector_dim = 1>, slice_sizes = array<i64: 3>} : "
            "(<4xf32>, <2x0xi32>) -> <2x3xf32>",
            "gather(reshape(%0), 0)");
    BECOMES("%x: <0xf32>, %i: <2x1xi32>", "<2xf32>",
            "%r = \"stablehlo.gather\"(%x, %i) {dimension_numbers = #stablehlo.gather<"
            "collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, "
            "slice_sizes = array<i64: 0>} : (<0xf32>, <2x1xi32>) -> <2xf32>",
            "0");
}

static void scatters(void) {
    BECOMES("%x: <4xf32>, %i: <2x0xi32>, %u: <2x3xf32>", "<4xf32>",
            "%r = \"stablehlo.scatter\"(%x, %i, %u) " ADD_REGION
            " {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], "
            "index_vector_dim = 1>} : (<4xf32>, <2x0xi32>, <2x3xf32>) -> <4xf32>",
            "reshape(scatter(reshape(%0), 0, %2){add($0, $1)})");
    BECOMES("%x: <4xf32>, %i: <0x1xi32>, %u: <0xf32>", "<4xf32>",
            "%r = \"stablehlo.scatter\"(%x, %i, %u) " ADD_REGION
            " {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], "
            "scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : "
            "(<4xf32>, <0x1xi32>, <0xf32>) -> <4xf32>",
            "%0");
}

static void loops_drop_their_empty_state(void) {
    BECOMES(
        "%x: <0xi32>, %n: <i32>", "<i32>",
        "%s, %r = while(%e = %x, %i = %n) : <0xi32>, <i32>\ncond {\n"
        "%zero = constant dense<0> : <i32>\n%p = compare LT, %i, %zero : (<i32>, <i32>) -> <i1>\n"
        "stablehlo.return %p : <i1>\n} do {\n%m = not %i : <i32>\n"
        "%t = reduce(%e init: %m) applies stablehlo.add across dimensions = [0] : "
        "(<0xi32>, <i32>) -> <i32>\nstablehlo.return %e, %t : <0xi32>, <i32>\n}",
        "while(%1){compare($0, 0)}{not($0)}");
}

TEST_MAIN(TEST(an_empty_result_is_a_constant), TEST(padding_nothing_is_all_padding),
          TEST(windows_over_padding), TEST(gathers), TEST(scatters),
          TEST(loops_drop_their_empty_state))
