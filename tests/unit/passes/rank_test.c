#include <string.h>

#include "ir/graph/verify.h"
#include "passes/passes.h"
#include "passes/rank/rank.h"
#include "passes/rewrite/shapes/variables.h"
#include "tests/unit/oracle.h"
#include "tests/unit/passes/outline.h"

#define BINARY(name, op, x, y) \
    name " = chlo.broadcast_" op " " x ", " y " : (<*xi32>, <*xi32>) -> <*xi32>\n"
#define GATHER(name, x, indices) \
    name " = \"tf.Gather\"(" x ", " indices ") : (<*xi32>, <*xi32>) -> <*xi32>\n"
#define SHAPE(...) \
    type_tensor(test_arena(), ELEMENT_I32, INTS(__VA_ARGS__).count, INTS(__VA_ARGS__).items)

static const char *program(const char *body) {
    return main_text("%x: <*xi32>, %y: <*xi32>, %z: <*xi32>, %s: <i32>", "<*xi32>", body);
}

static const Op *last_cluster(const Function *function) {
    return value_from(function->body->results[0], OP_RANK_CLUSTER);
}

// Returns the variants that the shapes choose, having compared their results with the oracle's.
static const char *specialize(const char *text, int max_rank, Type x, Type y, Type z) {
    const Function *before = test_function(text), *clustered, *after;
    ASSERT_OK(form_rank_clusters(test_arena(), before, max_rank, &clustered));
    ASSERT_OK(verify_function(NULL, clustered));
    ASSERT_OK(
        refine_shapes(test_arena(), clustered, (Type[]){x, y, z, type_rank0(ELEMENT_I32)}, &after));
    ASSERT_OK(verify_function(NULL, after));
    const Literal **inputs = oracle_inputs(after, &(Random){1}, SAMPLE_SMALL);
    CHECK_SAME_RESULTS(before, test_function(test_print(clustered)), .inputs = inputs);
    CHECK_SAME_RESULTS(before, after, .inputs = inputs);
    const char *names = "";
    for (int i = 0; i < after->rank_variants.count; i++)
        names = FORMAT("%s%s%s", names, i ? "; " : "", after->rank_variants.items[i].name);
    return names;
}

#define CHECK_TEXT(got, wanted) CHECK(strcmp(got, wanted) == 0, "got %s", got)

static const Function *check_clusters(const char *body, const char *wanted) {
    const Function *after = after_passes("rank-specialize", program(body));
    CHECK_TEXT(outline(after), wanted);
    CHECK_TEXT(outline(after_passes("rank-specialize", test_print(after))), wanted);
    specialize(program(body), 0, SHAPE(3), SHAPE(3), SHAPE(3));
    return after;
}

static void connected_ops_form_one_cluster(void) {
    check_clusters(BINARY("%a", "add", "%x", "%y") "%b = negate %a : <*xi32>\n" BINARY(
                       "%c", "multiply", "%z", "%x") BINARY("%r", "subtract", "%b", "%c"),
                   "rank_cluster(%0, %1, %2){broadcast_subtract(negate(broadcast_add($0, $1)), "
                   "broadcast_multiply($2, $0))}");
}

static void merged_clusters_share_their_operands(void) {
    const char *callee =
        test_print(after_passes("rank-specialize", program(BINARY("%r", "add", "%x", "%y"))));
    const char *text =
        FORMAT("func.func @twice(%%x: !t, %%y: !t, %%s: tensor<i32>) -> !t {\n"
               "  %%a = call @main(%%x, %%y, %%y, %%s) : (!t, !t, !t, tensor<i32>) -> !t\n"
               "  %%b = call @main(%%a, %%x, %%y, %%s) : (!t, !t, !t, tensor<i32>) -> !t\n"
               "  return %%b : !t\n}\n%s",
               callee);
    CHECK_TEXT(
        outline(after_passes("inline,rank-specialize", FORMAT("!t = tensor<*xi32>\n%s", text))),
        "rank_cluster(%0, %1){broadcast_add(broadcast_add($0, $1), $0)}");
}

static void no_path_leaves_a_cluster_and_comes_back(void) {
    const char *text = program("%a = negate %x : <*xi32>\n%b = abs %z : <*xi32>\n" GATHER(
        "%g", "%a", "%y") BINARY("%c", "add", "%a", "%g") BINARY("%r", "add", "%c", "%b"));
    const Function *after = after_passes("rank-specialize", text);
    CU_ASSERT_EQUAL(test_count_ops(after, OP_RANK_CLUSTER), 3);
    CU_ASSERT_EQUAL(last_cluster(after)->regions[0]->ops.count, 3); // the abs waits for its user
    CHECK_TEXT(specialize(text, 0, SHAPE(4), SHAPE(2, 4), SHAPE(1)), "flat; ranks 1, 2; rank 2");
}

static void ranked_ops_stay_outside(void) {
    check_clusters("%t = negate %s : <i32>\n"
                   "%r = chlo.broadcast_add %x, %t : (<*xi32>, <i32>) -> <*xi32>",
                   "rank_cluster(%0, negate(%3)){broadcast_add($0, $1)}");
}

static void check_classes(const char *body, Ints wanted, const char *variants) {
    const Op *cluster = last_cluster(after_passes("rank-specialize", program(body)));
    const Literal *classes = op_attribute(cluster, ATTR_SHAPE_CLASSES)->literal;
    CHECK(ints_equal((Ints){classes->data, cluster->operand_count}, wanted), "the classes of %s",
          body);
    CHECK_TEXT(op_string(cluster, ATTR_VARIANTS), variants);
}

#define SELECT "%p = compare LT, %x, %y : (<*xi32>, <*xi32>) -> <*xi1>\n"

static void operands_fall_into_classes(void) {
    check_classes("%a = chlo.broadcast_add %x, %s : (<*xi32>, <i32>) -> <*xi32>\n"
                  "%r = add %a, %y : <*xi32>",
                  INTS(0, SCALAR_CLASS, 0), "flat");
    check_classes("%a = add %x, %y : <*xi32>\n" BINARY("%r", "add", "%a", "%z"), INTS(0, 0, 1),
                  "flat, single 0, single 1, rank 1 to 5, strided");
    check_classes(BINARY("%a", "add", "%x", "%y") BINARY("%r", "add", "%a", "%z"), INTS(0, 1, 2),
                  "flat, rank 1 to 5, strided");
    // The predicate may turn out to be a scalar.
    check_classes(SELECT "%r = select %p, %z, %z : (<*xi1>, <*xi32>, <*xi32>) -> <*xi32>",
                  INTS(0, 0, 1), "flat, single 0, single 1, rank 1 to 8, strided");
}

static void shapes_choose_the_variant(void) {
    const char *text =
        program(BINARY("%a", "subtract", "%x",
                       "%y") "%r = chlo.broadcast_add %a, %s : (<*xi32>, <i32>) -> <*xi32>");
    Type scalar = type_rank0(ELEMENT_I32), odd = SHAPE(2, 1, 2, 1, 2, 1),
         even = SHAPE(3, 1, 2, 1, 2);
    const struct {
        Type x, y;
        int max_rank;
        const char *variant;
    } cases[] = {
        {SHAPE(2, 3, 4), SHAPE(2, 3, 4), 0, "flat"},
        {scalar, scalar, 0, "flat"},
        {SHAPE(0, 1), SHAPE(3), 0, "flat"},
        {SHAPE(1, 1, 1), SHAPE(2, 3), 0, "single 0"},
        {SHAPE(2, 3), scalar, 0, "single 1"},
        {SHAPE(2, 3, 1, 4, 5), SHAPE(4, 5), 0, "rank 2"},
        {SHAPE(2, 3, 4), SHAPE(3, 1), 0, "rank 3"},
        {SHAPE(2, 3, 4), SHAPE(3, 1), 2, "strided"},
        {odd, even, 0, "strided"},
        {odd, even, 6, "rank 6"},
        {SHAPE(2, 1, 2, 1, 2, 1, 2, 1, 2), SHAPE(2, 1, 2, 1, 2, 1, 2, 1), 0, "strided"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *got = specialize(text, cases[i].max_rank, cases[i].x, cases[i].y, scalar);
        CHECK_TEXT(got, cases[i].variant);
    }
}

static void results_keep_their_own_shapes(void) {
    const char *text =
        "!t = tensor<*xi32>\n"
        "func.func @main(%x: !t, %y: !t, %z: !t, %s: tensor<i32>) -> (!t, !t, !t) {\n"
        "  %a = stablehlo.negate %x : !t\n"
        "  %b = chlo.broadcast_add %a, %y : (!t, !t) -> !t\n"
        "  %c = chlo.broadcast_add %a, %z : (!t, !t) -> !t\n"
        "  return %a, %b, %c : !t, !t, !t\n}";
    CU_ASSERT_EQUAL(test_count_ops(after_passes("rank-specialize", text), OP_RANK_CLUSTER), 1);
    CHECK_TEXT(specialize(text, 0, SHAPE(2, 1), SHAPE(3), SHAPE(2, 4)), "flat; rank 2; rank 2");
}

static void clusters_form_inside_loops(void) {
    const char *text =
        program("%zero = constant dense<0> : <i32>\n%one = constant dense<1> : <i32>\n"
                "%r, %n = while(%a = %x, %i = %zero) : <*xi32>, <i32> cond {\n"
                "%more = compare LE, %i, %one : (<i32>, <i32>) -> <i1>\nstablehlo.return %more : "
                "<i1>\n} do {\n" BINARY(
                    "%b", "add", "%a",
                    "%y") "%j = add %i, %one : <i32>\nstablehlo.return %b, %j : <*xi32>, <i32>\n}");
    CHECK_TEXT(specialize(text, 0, SHAPE(2, 3), SHAPE(3), SHAPE(1)), "rank 2");
}

static void gather_and_scatter_go_by_rank(void) {
    const char *text = program(
        "%g = \"stablehlo.gather\"(%x, %y) {slice_sizes = array<i64: 1>, dimension_numbers ="
        " #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = "
        "1>}"
        " : (<*xi32>, <*xi32>) -> <*xi32>\n"
        "%t = negate %s : <i32>\n"
        "%r = \"stablehlo.scatter\"(%z, %y, %g) ({ ^bb0(%old: <i32>, %new: <i32>):\n"
        "%sum = add %t, %new : <i32>\nstablehlo.return %sum : <i32>\n}) {scatter_dimension_numbers "
        "="
        " #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0],"
        " index_vector_dim = 1>} : (<*xi32>, <*xi32>, <*xi32>) -> <*xi32>");
    CHECK_TEXT(specialize(text, 0, SHAPE(5), SHAPE(9, 1), SHAPE(4)), "ranks 1, 2; ranks 1, 2, 1");
}

// A plan for each position would defeat the cache of plans.
static void the_start_of_a_slice_is_no_dimension_variable(void) {
    const Function *f = test_function(main_text(
        "%n: <i32>, %at: <i32>, %x: <?xi32>", "<?xi32>",
        "%size = reshape %n : (<i32>) -> <1xi32>\n%start = reshape %at : (<i32>) -> <1xi32>\n"
        "%limit = add %start, %size : <1xi32>\n%one = constant dense<1> : <1xi32>\n"
        "%r = real_dynamic_slice %x, %start, %limit, %one : (<?xi32>, <1xi32>, <1xi32>, <1xi32>) "
        "-> <?xi32>"));
    const bool *is_variable = find_dimension_variables(test_arena(), f);
    CU_ASSERT(is_variable && is_variable[0] && !is_variable[1] && !is_variable[2]);
}

TEST_MAIN(TEST(connected_ops_form_one_cluster), TEST(merged_clusters_share_their_operands),
          TEST(no_path_leaves_a_cluster_and_comes_back), TEST(ranked_ops_stay_outside),
          TEST(operands_fall_into_classes), TEST(shapes_choose_the_variant),
          TEST(results_keep_their_own_shapes), TEST(clusters_form_inside_loops),
          TEST(gather_and_scatter_go_by_rank), TEST(the_start_of_a_slice_is_no_dimension_variable))
