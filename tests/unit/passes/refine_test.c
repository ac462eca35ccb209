#include <inttypes.h>
#include <string.h>

#include "ir/graph/verify.h"
#include "passes/passes.h"
#include "tests/unit/one_op.h"
#include "tests/unit/oracle.h"
#include "tests/unit/passes/outline.h"

// A program of %x, a matrix whose number of rows is %n, or %ns as a vector, and of a scalar %i.
static const Function *program(const char *result, const char *body) {
    return test_function(
        main_text("%x: <?x4xi32>, %i: <i32>", result,
                  FORMAT("%%n = get_dimension_size %%x, dim = 0 : (<?x4xi32>) -> <i32>\n"
                         "%%ns = reshape %%n : (<i32>) -> <1xi32>\n"
                         "%%is = reshape %%i : (<i32>) -> <1xi32>\n"
                         "%%zero = constant dense<0> : <i32>\n"
                         "%%two = constant dense<2> : <i32>\n"
                         "%%twos = constant dense<2> : <1xi32>\n"
                         "%%zeros = constant dense<0> : <2xi32>\n%s",
                         body)));
}

static Error *refine(const Function *before, int64_t rows, const Function **after) {
    Type types[] = {type_tensor(test_arena(), ELEMENT_I32, 2, (int64_t[]){rows, 4}),
                    type_rank0(ELEMENT_I32)};
    return refine_shapes(test_arena(), before, types, after);
}

static void check_static(void *context, const Op *op) {
    (void)context;
    CHECK(op_info(op)->class != CLASS_DYNAMIC, "%s is left", op_info(op)->name);
    for (int i = 0; i < op->result_count; i++)
        CHECK(type_is_static(op->results[i].type), "%s is not static", op_info(op)->name);
}

// At seeded sizes and inputs the refined program is static, has this outline, and agrees with the
// oracle's run of the original.
static void check_refines(const char *result, const char *body, const char *wanted) {
    const Function *before = program(result, body), *after;
    Random random = {1};
    for (int trial = 0; trial < 20; trial++) {
        int64_t rows = 3 + random_below(&random, 6);
        ASSERT_OK(refine(before, rows, &after));
        ASSERT_OK(verify_function(NULL, after));
        region_walk(after->body, check_static, NULL);
        CHECK(strcmp(outline(after), wanted) == 0, "%" PRId64 " rows gave %s", rows,
              outline(after));
        CHECK_SAME_RESULTS(before, after, .inputs = oracle_inputs(after, &random, SAMPLE_SMALL));
    }
}

#define CHECK_REFUSED(result, body, rows, fragment) \
    ASSERT_ERROR(refine(program(result, body), rows, &(const Function *){NULL}), fragment)

#define PAIR(name, first, second) \
    name " = concatenate " first ", " second ", dim = 0 : (<1xi32>, <1xi32>) -> <2xi32>\n"

static void shapes_as_values_become_types(void) {
    check_refines(
        "<?x?xi32>",
        "%m = multiply %ns, %twos : <1xi32>\n" PAIR(
            "%s", "%m", "%twos") "%r = dynamic_reshape %x, %s : (<?x4xi32>, <2xi32>) -> <?x?xi32>",
        "reshape(%0)");
    check_refines("<?xf32>", "%r = dynamic_iota %ns, dim = 0 : (<1xi32>) -> <?xf32>", "iota()");
    check_refines("<?xi32>",
                  "%r = dynamic_broadcast_in_dim %is, %ns, dims = [0] {known_expanding_dimensions "
                  "= array<i64: 0>}"
                  " : (<1xi32>, <1xi32>) -> <?xi32>",
                  "broadcast_in_dim(reshape(%1))");
    check_refines("<?x4xi32>",
                  "%r = set_dimension_size %x, %two, dim = 0 : (<?x4xi32>, <i32>) -> <?x4xi32>",
                  "slice(%0)");
}

static void lists_as_values_become_attributes(void) {
    check_refines(
        "<?x?xi32>",
        PAIR("%s", "%ns", "%twos") "%r = dynamic_pad %x, %i, %s, %zeros, %s : (<?x4xi32>, <i32>, "
                                   "<2xi32>, <2xi32>, <2xi32>) -> <?x?xi32>",
        "pad(%0, %1)");
    check_refines("<?x?xi32>",
                  PAIR("%s", "%ns",
                       "%twos") "%r = \"stablehlo.dynamic_gather\"(%x, %is, %s) {dimension_numbers "
                                "= #stablehlo.gather<offset_dims = [0, 1], start_index_map = [1]>}"
                                " : (<?x4xi32>, <1xi32>, <2xi32>) -> <?x?xi32>",
                  "gather(%0, reshape(%1))");
    check_refines(
        "<?x1x?xi32>",
        "%y = broadcast %x, sizes = [1] : (<?x4xi32>) -> <1x?x4xi32>\n"
        "%k = constant dense<3> : <1x2x4xi32>\n" PAIR(
            "%s", "%ns", "%twos") "%p = reshape %s : (<2xi32>) -> <1x2xi32>\n"
                                  "%r = \"stablehlo.dynamic_conv\"(%y, %k, %p) {dimension_numbers "
                                  "= #stablehlo.conv<[b, 0, f]x[o, 0, i]->[b, f, 0]>,"
                                  " batch_group_count = 1 : i64, feature_group_count = 1 : i64} : "
                                  "(<1x?x4xi32>, <1x2x4xi32>, <1x2xi32>) -> <?x1x?xi32>",
        "convolution(broadcast(%0), 3)");
}

#define SLICE(starts, limits)                         \
    "%strides = constant dense<[1, 2]> : <2xi32>\n"   \
    "%r = real_dynamic_slice %x, " starts ", " limits \
    ", %strides : (<?x4xi32>, <2xi32>, <2xi32>, <2xi32>) -> <?x?xi32>"

static void slices_need_only_their_extents_known(void) {
    check_refines("<?x?xi32>", PAIR("%l", "%ns", "%twos") SLICE("%zeros", "%l"),
                  "slice(slice(%0))");
    check_refines("<?x?xi32>",
                  PAIR("%s", "%is", "%twos") "%e = constant dense<2> : <2xi32>\n"
                                             "%l = add %s, %e : <2xi32>\n" SLICE("%s", "%l"),
                  "slice(dynamic_slice(%0, %1, 2))");
    check_refines("<?x?xi32>",
                  "%a = subtract %is, %twos : <1xi32>\n" PAIR(
                      "%s", "%a", "%is") "%b = add %twos, %is : <1xi32>\n" PAIR("%l", "%is", "%b")
                      SLICE("%s", "%l"),
                  "slice(dynamic_slice(%0, reshape(subtract(reshape(%1), 2)), %1))");
    CHECK_REFUSED("<?x?xi32>", PAIR("%l", "%is", "%twos") SLICE("%zeros", "%l"), 3,
                  "depends on tensor data");
    CHECK_REFUSED("<?x?xi32>",
                  PAIR("%s", "%is", "%is") "%l = multiply %s, %s : <2xi32>\n" SLICE("%s", "%l"), 3,
                  "depends on tensor data");
    CHECK_REFUSED("<?x?xi32>",
                  PAIR("%s", "%is", "%is") "%e = constant dense<4> : <2xi32>\n"
                                           "%l = add %s, %e : <2xi32>\n" SLICE("%s", "%l"),
                  3, "a range of length 4");
}

#define LOOP(body)                                                                               \
    "%count, %r, %size = while(%k = %zero, %y = %x, %m = %ns) : <i32>, <?x4xi32>, <1xi32>\n"     \
    "cond { %go = compare LT, %k, %i : (<i32>, <i32>) -> <i1>\n stablehlo.return %go : <i1> }\n" \
    "do { %next = add %k, %two : <i32>\n" body                                                   \
    "\n stablehlo.return %next, %z, %m : <i32>, <?x4xi32>, <1xi32> }"
#define DOUBLED "%z = concatenate %x, %x, dim = 0 : (<?x4xi32>, <?x4xi32>) -> <?x4xi32>\n"
#define CASE(index)                                                                      \
    "%r = \"stablehlo.case\"(" index ") ({ stablehlo.return %x : <?x4xi32> }, {" DOUBLED \
    "stablehlo.return %z : <?x4xi32> }) : (<i32>) -> <?x4xi32>"

static void regions_are_refined(void) {
    const Function *after;
    const Function *loop =
        program("<?x4xi32>",
                LOOP("%four = add %twos, %twos : <1xi32>\n" PAIR(
                    "%s", "%m", "%four") "%t = dynamic_iota %s, dim = 0 : (<2xi32>) -> <?x4xi32>\n"
                                         "%z = add %y, %t : <?x4xi32>"));
    for (uint64_t seed = 0; seed < 10; seed++) {
        ASSERT_OK(refine(loop, (int64_t)seed, &after));
        region_walk(after->body, check_static, NULL);
        CHECK_SAME_RESULTS(loop, after,
                           .inputs = oracle_inputs(after, &(Random){seed}, SAMPLE_SMALL));
    }
    check_refines("<?x4xi32>", CASE("%zero"), "%0");
    check_refines("<?x4xi32>", CASE("%n"), "concatenate(%0, %0)");
    const Function *scan =
        program("<4x?xi32>", "%t = transpose %x, dims = [1, 0] : (<?x4xi32>) -> <4x?xi32>\n"
                             "%r, %c = \"chlo.scan\"(%t, %i) ({^bb0(%row: <?xi32>, %s: <i32>):\n"
                             "stablehlo.return %row, %s : <?xi32>, <i32>})"
                             " {dimension = 0 : i64} : (<4x?xi32>, <i32>) -> (<4x?xi32>, <i32>)");
    ASSERT_OK(refine(scan, 7, &after));
    CU_ASSERT_STRING_EQUAL(type_string(test_arena(), after->result_types[0]), "tensor<4x7xi32>");
}

static void shapes_that_depend_on_data_are_refused(void) {
    CHECK_REFUSED("<?xf32>", "%r = dynamic_iota %is, dim = 0 : (<1xi32>) -> <?xf32>", 3,
                  "stablehlo.dynamic_iota: the result's shape depends on tensor data");
    CHECK_REFUSED("<?x4xi32>",
                  "%r = set_dimension_size %x, %i, dim = 0 : (<?x4xi32>, <i32>) -> <?x4xi32>", 3,
                  "the size depends");
    CHECK_REFUSED("<?xi32>",
                  "%r = dynamic_pad %is, %i, %is, %ns, %ns : (<1xi32>, <i32>, <1xi32>, <1xi32>, "
                  "<1xi32>) -> <?xi32>",
                  3, "edge_padding_low depends");
    CHECK_REFUSED("<?x4xi32>", CASE("%i"), 3,
                  "whether result 0 is tensor<3x4xi32> or tensor<6x4xi32>");
    CHECK_REFUSED("<?x4xi32>", LOOP(DOUBLED), 3, "whether result 1 is");
}

static void shapes_that_the_program_rules_out_are_refused(void) {
    CHECK_REFUSED("<?xi32>", "%r = dynamic_reshape %x, %ns : (<?x4xi32>, <1xi32>) -> <?xi32>", 3,
                  "cannot reshape tensor<3x4xi32> to tensor<3xi32>");
    CHECK_REFUSED("<i32>", "%r = add %n, %i : <i32>", (int64_t)1 << 31, "does not fit in i32");
    CHECK_REFUSED("<i32>", "%r = add %n, %i : <i32>", (int64_t)1 << 62, "too large");
}

static void an_assertion_goes_or_gives_its_message(void) {
    static const char BODY[] =
        "%ok = compare GT, %n, %two : (<i32>, <i32>) -> <i1>\n"
        "stablehlo.custom_call @shape_assertion(%ok, %n, %two) {has_side_effect = true,"
        " error_message = \"{0} rows are not over {1} {2} {x\"} : (<i1>, <i32>, <i32>) -> ()\n"
        "%r = negate %x : <?x4xi32>";
    check_refines("<?x4xi32>", BODY, "negate(%0)");
    CHECK_REFUSED("<?x4xi32>", BODY, 1, ": 1 rows are not over 2 {2} {x");
}

TEST_MAIN(TEST(shapes_as_values_become_types), TEST(lists_as_values_become_attributes),
          TEST(slices_need_only_their_extents_known), TEST(regions_are_refined),
          TEST(shapes_that_depend_on_data_are_refused),
          TEST(shapes_that_the_program_rules_out_are_refused),
          TEST(an_assertion_goes_or_gives_its_message))
