#include <math.h>

#include "ir/compare.h"
#include "ir/sample.h"
#include "tests/unit/harness.h"

// A 2x2 tensor of ones, but for the element at [1, 0].
static const Literal *ones_but(Element element, double value) {
    Literal *x;
    ASSERT_OK(
        literal_new(test_arena(), type_tensor(test_arena(), element, 2, (int64_t[]){2, 2}), &x));
    for (int i = 0; i < 4; i++)
        literal_set_number(x, i, 0, i == 2 ? value : 1);
    return x;
}

static bool matches(Element element, double got, double wanted, Tolerance tolerance) {
    int64_t position = first_mismatch(ones_but(element, got), ones_but(element, wanted), tolerance);
    CU_ASSERT(position == -1 || position == 2);
    return position < 0;
}

static void each_tolerance_has_a_sharp_edge(void) {
    CU_ASSERT(matches(ELEMENT_F32, NAN, -NAN, (Tolerance){0}));
    CU_ASSERT(!matches(ELEMENT_F32, 0.0, -0.0, (Tolerance){0}));
    CU_ASSERT(matches(ELEMENT_F32, 0.0, -0.0, (Tolerance){.zeros_equal = true}));
    CU_ASSERT(matches(ELEMENT_F16, 0x1p-24, -0x1p-24, (Tolerance){.ulps = 2}));
    CU_ASSERT(!matches(ELEMENT_F16, 0x1p-24, -0x1p-24, (Tolerance){.ulps = 1}));
    CU_ASSERT(matches(ELEMENT_C64, 5, 4, (Tolerance){.absolute = 0.5, .relative = 0.125}));
    CU_ASSERT(!matches(ELEMENT_C64, 5.25, 4, (Tolerance){.absolute = 0.5, .relative = 0.125}));
}

static void no_tolerance_excuses_an_infinity_or_an_integer(void) {
    Tolerance any = {true, UINT64_MAX, INFINITY, INFINITY};
    CU_ASSERT(!matches(ELEMENT_F16, INFINITY, 65504, any));
    CU_ASSERT(!matches(ELEMENT_F64, 1, NAN, any));
    CU_ASSERT(!matches(ELEMENT_I32, 1, 2, any));
}

static void a_mismatch_says_where_and_how_far(void) {
    Text text = {0};
    print_mismatch(&text, ones_but(ELEMENT_BF16, 2), ones_but(ELEMENT_BF16, 1.5), 2);
    CU_ASSERT_STRING_EQUAL(text.chars, "at [1, 0]: got 2, wanted 1.5 (64 ULP)");
    text_free(&text);
}

static const Literal *sample(Element element, uint64_t seed, SampleKind kind) {
    const Literal *x;
    Type type = type_tensor(test_arena(), element, 1, (int64_t[]){500});
    ASSERT_OK(sample_literal(test_arena(), &(Random){seed}, type, kind, &x));
    return x;
}

static void samples_repeat_and_keep_to_their_kind(void) {
    for (Element e = 0; e < ELEMENT_COUNT; e++) {
        const Literal *small = sample(e, 1, SAMPLE_SMALL);
        CU_ASSERT(literal_equal(small, sample(e, 1, SAMPLE_SMALL)));
        CU_ASSERT(!literal_equal(small, sample(e, 2, SAMPLE_SMALL)));
        for (int i = 0; i < 500; i++) {
            double x = literal_number(small, i, 0);
            CU_ASSERT(fabs(x) <= SMALL_SAMPLE && x == floor(x));
        }
    }
    const Literal *salted = sample(ELEMENT_F32, 1, SAMPLE_ORDINARY | SAMPLE_SPECIAL);
    int nans = 0;
    for (int i = 0; i < 500; i++)
        nans += isnan(literal_number(salted, i, 0)) != 0;
    CU_ASSERT(nans > 0 && nans < 50);
}

TEST_MAIN(TEST(each_tolerance_has_a_sharp_edge),
          TEST(no_tolerance_excuses_an_infinity_or_an_integer),
          TEST(a_mismatch_says_where_and_how_far), TEST(samples_repeat_and_keep_to_their_kind))
