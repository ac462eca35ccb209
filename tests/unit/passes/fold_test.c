#include "ir/graph/build.h"
#include "passes/passes.h"
#include "tests/unit/oracle.h"
#include "tests/unit/passes/outline.h"

#define FOLDS_TO(result, body, wanted) \
    CHECK_PASSES("canonicalize,dead-code", main_text("", result, body), wanted)

static void integers_at_the_edges(void) {
    static const struct {
        const char *op, *x, *y, *wanted;
    } CASES[] = {
        {"divide", "7", "0", "-1"},       {"remainder", "7", "0", "7"},
        {"divide", "-128", "-1", "-128"}, {"remainder", "-128", "-1", "0"},
        {"shift_left", "1", "8", "0"},    {"shift_right_logical", "-1", "-1", "0"},
        {"power", "-1", "-3", "-1"},      {"shift_right_arithmetic", "-5", "100", "-1"},
    };
    for (int i = 0; i < COUNT_OF(CASES); i++)
        FOLDS_TO("<i8>",
                 FORMAT("%%x = constant dense<%s> : <i8>\n%%y = constant dense<%s> : <i8>\n"
                        "%%r = %s %%x, %%y : <i8>",
                        CASES[i].x, CASES[i].y, CASES[i].op),
                 CASES[i].wanted);
}

static void conversions_saturate_and_round_once(void) {
    FOLDS_TO("<ui8>", "%x = constant dense<300.0> : <f32>\n%r = convert %x : (<f32>) -> <ui8>",
             "255");
    FOLDS_TO("<i32>", "%x = constant dense<0x7FC00000> : <f32>\n%r = convert %x : (<f32>) -> <i32>",
             "0");
    // 2^60 + 2^36 + 1, which a double would round to a tie between two floats.
    const Function *folded = FOLDS_TO("<f32>",
                                      "%x = constant dense<1152921573326323713> : <i64>\n"
                                      "%r = convert %x : (<i64>) -> <f32>",
                                      "1.15292e+18");
    CU_ASSERT(literal_number(value_literal(folded->body->results[0]), 0, 0) == 0x1p60 + 0x1p37);
}

static void shape_arithmetic_folds_completely(void) {
    const char *text = main_text(
        "%x: <?x5xf32>", "<i32>",
        "%n = get_dimension_size %x, dim = 1 : (<?x5xf32>) -> <i32>\n"
        "%0 = reshape %n : (<i32>) -> <1xi32>\n%1 = iota dim = 0 : <4xi32>\n"
        "%2 = slice %1 [2:4] : (<4xi32>) -> <2xi32>\n"
        "%3 = concatenate %0, %2, dim = 0 : (<1xi32>, <2xi32>) -> <3xi32>\n"
        "%one = constant dense<1> : <i32>\n%r = reduce(%3 init: %one) applies stablehlo.multiply "
        "across dimensions = [0] : (<3xi32>, <i32>) -> <i32>");
    CU_ASSERT_STRING_EQUAL(outline(after_passes("canonicalize", text)), "30");
}

static void nothing_large_is_written_out(void) {
    FOLDS_TO("<2x999xf32>",
             "%x = constant dense<2.0> : <f32>\n"
             "%0 = broadcast_in_dim %x, dims = [] : (<f32>) -> <2x999xf32>\n"
             "%r = multiply %0, %0 : <2x999xf32>",
             "4");
    FOLDS_TO("<2x999xf32>",
             "%x = constant dense<[1.0, 2.0]> : <2xf32>\n"
             "%r = broadcast_in_dim %x, dims = [0] : (<2xf32>) -> <2x999xf32>",
             "broadcast_in_dim([...])");
    FOLDS_TO("<999xi32>", "%x = iota dim = 0 : <999xi32>\n%r = negate %x : <999xi32>",
             "negate(iota())");
}

static void approximate_ops_and_nans_are_left_to_the_device(void) {
    FOLDS_TO("<f32>", "%x = constant dense<2.0> : <f32>\n%r = exponential %x : <f32>",
             "exponential(2)");
    FOLDS_TO("<f32>", "%x = constant dense<-2.0> : <f32>\n%r = sqrt %x : <f32>", "sqrt(-2)");
}

// Builds the op on many sets of single constants. NULL if it does not take the element type.
static const Function *apply_to_samples(Opcode opcode, Element element, Random *random) {
    enum { SAMPLES = 32 };
    Builder b;
    builder_begin(&b, test_arena());
    const Value *results[SAMPLES], *operands[3];
    for (int i = 0; i < SAMPLES; i++) {
        for (int j = 0; j < opcode_info(opcode)->operands; j++) {
            const Literal *sample;
            Type type = type_rank0(opcode == OP_SELECT && j == 0 ? ELEMENT_I1 : element);
            ASSERT_OK(sample_literal(test_arena(), random, type, SAMPLE_SPECIAL | i % 2, &sample));
            operands[j] = build_constant(&b, sample);
        }
        bool total = element_is(element, KIND_FLOAT) && i % 4 == 0;
        Type target = type_rank0((Element)(i % ELEMENT_C64));
        OpSpec spec = {opcode, operands, opcode_info(opcode)->operands,
                       ATTRIBUTES({ATTR_COMPARISON_DIRECTION, .integer = random_below(random, 6)},
                                  {ATTR_COMPARE_TYPE, .integer = ORDER_TOTALORDER})};
        spec.attribute_count = opcode == OP_COMPARE ? 1 + total : 0;
        spec.types = opcode == OP_CONVERT && target.element != ELEMENT_INDEX ? &target : NULL;
        Error *error = try_build_op(&b, spec, &results[i]);
        if (error && i == 0) {
            error_free(error);
            builder_abandon(&b);
            return NULL;
        }
        results[i] = error ? results[0] : results[i];
        error_free(error);
    }
    const Function *function;
    ASSERT_OK(builder_finish(&b, NULL, results, SAMPLES, &function));
    return function;
}

static void every_op_at_every_type_agrees_with_the_oracle(void) {
    Random random = {1};
    int folded = 0;
    for (Opcode opcode = 0; opcode < OP_ACOS; opcode++) {
        for (Element element = 0; element < ELEMENT_C64; element++) {
            const Function *before = opcode_info(opcode)->class == CLASS_ELEMENTWISE
                                         ? apply_to_samples(opcode, element, &random)
                                         : NULL;
            if (!before)
                continue;
            const Function *after;
            ASSERT_OK(pass_canonicalize(test_arena(), NULL, before, &after));
            folded += test_count_ops(before, opcode) - test_count_ops(after, opcode);
            if (!CHECK_SAME_RESULTS(before, after, .trials = 1))
                CHECK(false, "%s of %s", opcode_info(opcode)->name, element_name(element));
        }
    }
    CHECK(folded > 10000, "only %d ops were folded", folded);
}

TEST_MAIN(TEST(integers_at_the_edges), TEST(conversions_saturate_and_round_once),
          TEST(shape_arithmetic_folds_completely), TEST(nothing_large_is_written_out),
          TEST(approximate_ops_and_nans_are_left_to_the_device),
          TEST(every_op_at_every_type_agrees_with_the_oracle))
