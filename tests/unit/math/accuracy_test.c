// Holds each function to its bound in docs/accuracy.md. With YOKE_ACCURACY_SAMPLES set, the first
// three tests take that many samples and print what they measure.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/math/measure.h"

static long double one_if_negative(long double complex exact, double x, double y) {
    (void)exact, (void)y;
    return x < 0;
}

static long double digamma_floor(long double complex exact, double x, double y) {
    (void)exact, (void)y;
    return x < 0 ? 4 + logl(1 - x) : 0.125;
}

// The size of the terms that cancel at the negative half-integers.
static long double polygamma_floor(long double complex exact, double n, double x) {
    (void)exact;
    return x < 0 ? tgammal(n + 1) * exp2l(n + 1) : 0;
}

static long double larger_part(long double complex exact, double x, double y) {
    (void)x, (void)y;
    return fmaxl(fabsl(creall(exact)), fabsl(cimagl(exact)));
}

static long double larger_part_or_one(long double complex exact, double x, double y) {
    return fmaxl(larger_part(exact, x, y), 1);
}

static const Row REAL_ROWS[] = {
    {OP_RSQRT, 1.5, {{0, 4}}},
    {OP_CBRT, 1, {{-8, 8}}},
    {OP_EXPONENTIAL, 1, {{-750, 750}}},
    {OP_EXPONENTIAL_MINUS_ONE, 1, {{-100, 750}}},
    {OP_EXP2, 1.5, {{-1100, 1100}}},
    {OP_LOG, 1.5, {{0, 4}}},
    {OP_LOG_PLUS_ONE, 1.5, {{-1, 4}}},
    {OP_LOG2, 2, {{0, 4}}},
    {OP_LOGISTIC, 2, {{-750, 40}}},
    {OP_POWER, 1, {{-4, 4}, {-40, 40}}},
    {OP_POWER, 1, {{-4, 4}, {-40, 40, WHOLE}}, NULL, ", whole exponents"},
    {OP_POWER, 1, {{0, 4}, {-750, 750, FINITE_POWER}}, NULL, ", large results"},
    {OP_SINE, 1, {{-1e6, 1e6}}},
    {OP_COSINE, 1, {{-1e6, 1e6}}},
    {OP_TAN, 1, {{-1e6, 1e6}}},
    {OP_ASIN, 1, {{-1, 1}}},
    {OP_ACOS, 1, {{-1, 1}}},
    {OP_ATAN, 1, {{-8, 8}}},
    {OP_ATAN2, 1.5, {{-4, 4}, {-4, 4}}},
    {OP_SINH, 1, {{-750, 750}}},
    {OP_COSH, 1, {{-750, 750}}},
    {OP_TANH, 2, {{-20, 20}}},
    {OP_ASINH, 1, {{-8, 8}}},
    {OP_ACOSH, 1, {{1, 8}}},
    {OP_ATANH, 1, {{-1, 1}}},
    {OP_ERF, 2, {{-6, 6}}},
    {OP_ERFC, 2, {{-6, 28}}},
    {OP_ERF_INV, 1.5, {{-1, 1}}},
    {OP_BESSEL_I1E, 1, {{-40, 40}}},
    {OP_LGAMMA, 1, {{-20, 20}}, one_if_negative},
    {OP_DIGAMMA, 1, {{-20, 20}}, digamma_floor},
    {OP_POLYGAMMA, 1, {{1, 20, WHOLE}, {-20, 20}}, polygamma_floor},
    {OP_ZETA, 1, {{1, 40, CONFINED}, {0, 40}}},
};

static const Row COMPLEX_ROWS[] = {
    {OP_ABS, 1, {{-4, 4}}},
    {OP_SIGN, 1, {{-4, 4}}},
    {OP_SQUARE, 2, {{-4, 4}}},
    {OP_DIVIDE, 1, {{-4, 4}, {-4, 4}}, larger_part},
    {OP_SQRT, 1, {{-4, 4}}},
    {OP_RSQRT, 1, {{-4, 4}}},
    {OP_CBRT, 1, {{-4, 4}}, larger_part},
    {OP_EXPONENTIAL, 1, {{-1500, 1500}}},
    {OP_EXPONENTIAL_MINUS_ONE, 1.5, {{-100, 100}}, larger_part},
    {OP_EXP2, 1.5, {{-100, 100, CONFINED}}, larger_part},
    {OP_LOG, 1.5, {{-2, 2}}},
    {OP_LOG_PLUS_ONE, 1.5, {{-2, 2}}},
    {OP_LOG2, 3, {{-2, 2}}},
    {OP_LOGISTIC, 3, {{-100, 100}}, larger_part},
    {OP_POWER, 1.5, {{-8, 8, CONFINED}, {-4, 4, CONFINED}}, larger_part},
    {OP_SINE, 1, {{-1500, 1500}}},
    {OP_COSINE, 1, {{-1500, 1500}}},
    {OP_TAN, 1.5, {{-100, 100}}},
    {OP_ASIN, 1.5, {{-4, 4}}},
    {OP_ACOS, 1.5, {{-4, 4}}},
    {OP_ATAN, 1.5, {{-4, 4}}},
    {OP_ATAN2, 2, {{-4, 4, CONFINED}, {-4, 4, CONFINED}}, larger_part_or_one},
    {OP_SINH, 1, {{-1500, 1500}}},
    {OP_COSH, 1, {{-1500, 1500}}},
    {OP_TANH, 1.5, {{-100, 100}}},
    {OP_ASINH, 1.5, {{-4, 4}}},
    {OP_ACOSH, 1.5, {{-4, 4}}},
    {OP_ATANH, 1.5, {{-4, 4}}},
};

static int64_t samples_or(int64_t usual) {
    const char *asked = getenv("YOKE_ACCURACY_SAMPLES");
    return asked ? max_i64(strtoll(asked, NULL, 10), 1) : usual;
}

static void check_rows(const Row *rows, int count, Element narrow, Element wide, int64_t samples) {
    CaseList cases = {0};
    for (int i = 0; i < count; i++) {
        add_case(&cases, sampled_case(&rows[i], narrow, samples));
        add_case(&cases, sampled_case(&rows[i], wide, samples));
    }
    run_cases(CPU_VECTOR, cases);
    for (int i = 0; i < count; i++) {
        const Row *row = &rows[i];
        double first = checked_error(CPU_VECTOR, row, &cases.items[2 * i]);
        double second = checked_error(CPU_VECTOR, row, &cases.items[2 * i + 1]);
        if (getenv("YOKE_ACCURACY_SAMPLES"))
            printf("\n| `%s`%s | %.2f | %.2f | %g |", opcode_info(row->opcode)->name,
                   row->note ? row->note : "", first, second, row->bound);
    }
}

static void real_functions(void) {
    check_rows(REAL_ROWS, COUNT_OF(REAL_ROWS), ELEMENT_F32, ELEMENT_F64, samples_or(4000));
}

static void complex_functions(void) {
    check_rows(COMPLEX_ROWS, COUNT_OF(COMPLEX_ROWS), ELEMENT_C64, ELEMENT_C128, samples_or(2000));
}

static void check_rows_without_fma(const Row *rows, int count, Element element, int64_t samples) {
    CaseList cases = {0};
    for (int i = 0; i < count; i++)
        add_case(&cases, sampled_case(&rows[i], element, samples));
    run_cases(CPU_WITHOUT_FMA, cases);
    for (int i = 0; i < count; i++) {
        double error = checked_error(CPU_WITHOUT_FMA, &rows[i], &cases.items[i]);
        if (getenv("YOKE_ACCURACY_SAMPLES"))
            printf("\n| `%s`%s | %.2f | %g |", opcode_info(rows[i].opcode)->name,
                   rows[i].note ? rows[i].note : "", error, rows[i].bound);
    }
}

static void functions_without_fma(void) {
    check_rows_without_fma(REAL_ROWS, COUNT_OF(REAL_ROWS), ELEMENT_F32, samples_or(4000));
    check_rows_without_fma(COMPLEX_ROWS, COUNT_OF(COMPLEX_ROWS), ELEMENT_C64, samples_or(2000));
}

static const Row *real_row(Opcode opcode) {
    const Row *row = REAL_ROWS;
    while (row->opcode != opcode)
        row++;
    return row;
}

// These are the functions with a path that only some lanes take.
static void a_lane_gives_what_a_scalar_gives(void) {
    static const Opcode OPCODES[] = {OP_SINE,    OP_TAN,       OP_ERF_INV, OP_LGAMMA,
                                     OP_DIGAMMA, OP_POLYGAMMA, OP_ZETA};
    CaseList scalars = {0}, vectors = {0};
    for (int i = 0; i < COUNT_OF(OPCODES); i++) {
        Case c = sampled_case(real_row(OPCODES[i]), ELEMENT_F32, 4000);
        add_case(&scalars, c);
        add_case(&vectors, c);
    }
    run_cases(CPU_SCALAR, scalars);
    run_cases(CPU_VECTOR, vectors);
    for (int i = 0; i < COUNT_OF(OPCODES); i++)
        CHECK(first_mismatch(vectors.items[i].result, scalars.items[i].result, (Tolerance){0}) < 0,
              "%s depends on other lanes", opcode_info(OPCODES[i])->name);
}

// A constant stays a scalar beside a vector, so the two meet inside every loop and detour.
static void either_operand_may_be_a_constant(void) {
    static const Opcode OPCODES[] = {OP_POWER, OP_ATAN2, OP_POLYGAMMA, OP_ZETA};
    CaseList cases = {0};
    for (int i = 0; i < 2 * COUNT_OF(OPCODES); i++) {
        Case c = sampled_case(real_row(OPCODES[i / 2]), ELEMENT_F32, 1000);
        Literal *constant = splat_of(c.operands[0], 0);
        literal_set_number(constant, 0, 0, 3);
        c.operands[i % 2] = constant;
        add_case(&cases, c);
    }
    run_cases(CPU_VECTOR, cases);
    for (int i = 0; i < cases.count; i++)
        checked_error(CPU_VECTOR, real_row(cases.items[i].opcode), &cases.items[i]);
}

// A small multiple of a half has a formula of its own.
static void constant_exponents(void) {
    enum { MOST_HALVES = 17 };
    const Row *row = real_row(OP_POWER);
    CaseList samples = {0}, edges = {0};
    for (Element element = ELEMENT_F32; element <= ELEMENT_F64; element++) {
        for (int halves = -MOST_HALVES; halves <= MOST_HALVES; halves++) {
            Case c = sampled_case(row, element, samples_or(2000));
            Case edge = {OP_POWER, {edge_values(element)}, .tolerance = {.ulps = 1}};
            Literal *exponents[] = {splat_of(c.operands[0], 0), splat_of(edge.operands[0], 0)};
            for (int i = 0; i < COUNT_OF(exponents); i++)
                literal_set_number(exponents[i], 0, 0, halves / 2.0);
            c.operands[1] = exponents[0];
            edge.operands[1] = exponents[1];
            add_case(&samples, c);
            add_case(&edges, edge);
        }
    }
    check_cases(CPU_VECTOR, edges);
    const Setting settings[] = {CPU_VECTOR, CPU_WITHOUT_FMA};
    for (int s = 0; s < COUNT_OF(settings); s++) {
        run_cases(settings[s], samples);
        for (int i = 0; i < samples.count; i++)
            checked_error(settings[s], row, &samples.items[i]);
    }
}

// Floats that come very close to a multiple of pi / 2, where reduction cancels the most.
static void angles_that_almost_vanish(void) {
    static const double ANGLES[][4] = {
        {16367173 * 0x1p72, 0x1.f9cbe2p7, 0x1.47d0fep34, 0x1.2d97c8p2},
        {6381956970095103 * 0x1p797, 0x1.6c6cbc45dc8dep5, 0x1.b951f1572eba5p23, M_PI},
    };
    static const Opcode OPCODES[] = {OP_SINE, OP_COSINE, OP_TAN};
    CaseList cases = {0};
    for (int wide = 0; wide < 2; wide++) {
        Literal *x = new_column(wide ? ELEMENT_F64 : ELEMENT_F32, 8);
        for (int i = 0; i < 8; i++)
            literal_set_number(x, i, 0, ANGLES[wide][i / 2] * (i % 2 ? -2 : 1));
        for (int i = 0; i < COUNT_OF(OPCODES); i++)
            add_case(&cases, (Case){OPCODES[i], {x}, .tolerance = {.ulps = 1}});
    }
    check_cases(CPU_VECTOR, cases);
}

// The orders that are not whole or not positive, and negative arguments of zeta.
static void zeta_and_polygamma_at_their_edges(void) {
    static const double VALUES[] = {0,   1,    2,     3,     4,  -1,       -2, 0.5,
                                    1.5, 0.25, -0.25, -7.75, 50, INFINITY, NAN};
    Literal *x = new_column(ELEMENT_F64, COUNT_OF(VALUES));
    for (int i = 0; i < COUNT_OF(VALUES); i++)
        literal_set_number(x, i, 0, VALUES[i]);
    const Literal *pairs[2];
    every_pair(x, pairs);
    CaseList cases = {0};
    add_case(&cases, (Case){OP_ZETA, {pairs[0], pairs[1]}, .tolerance = {.ulps = 2}});
    add_case(&cases, (Case){OP_POLYGAMMA, {pairs[0], pairs[1]}, .tolerance = {.ulps = 2}});
    check_cases(CPU_VECTOR, cases);
}

static void on_opencl(void) {
    static const Opcode OPCODES[] = {OP_EXPONENTIAL, OP_LOG, OP_TANH, OP_ERFC, OP_SINE, OP_POWER};
    CaseList cases = {0};
    for (int i = 0; i < COUNT_OF(OPCODES); i++)
        for (Element element = ELEMENT_F32; element <= ELEMENT_F64; element++)
            add_case(&cases, sampled_case(real_row(OPCODES[i]), element, 2000));
    run_cases(OPENCL_VECTOR, cases);
    for (int i = 0; i < cases.count; i++)
        checked_error(OPENCL_VECTOR, real_row(cases.items[i].opcode), &cases.items[i]);
}

// Small steps through the region where each function reaches its limit.
static void squashing_functions_stay_in_range(void) {
    static const Opcode OPCODES[] = {OP_TANH, OP_ERF, OP_LOGISTIC};
    CaseList cases = {0};
    for (Element element = ELEMENT_F32; element <= ELEMENT_F64; element++) {
        Literal *x = new_column(element, 100000);
        for (int i = 0; i < type_count(x->type); i++)
            literal_set_number(x, i, 0, (i - 50000) * 0.001);
        for (int i = 0; i < COUNT_OF(OPCODES); i++)
            add_case(&cases, (Case){OPCODES[i], {x}});
    }
    run_cases(CPU_VECTOR, cases);
    for (const Case *c = cases.items; c < cases.items + cases.count; c++) {
        double low = INFINITY, high = -INFINITY;
        for (int i = 0; i < type_count(c->result->type); i++) {
            low = fmin(low, literal_number(c->result, i, 0));
            high = fmax(high, literal_number(c->result, i, 0));
        }
        CHECK(high == 1 && (c->opcode == OP_LOGISTIC ? low >= 0 : low == -1),
              "%s goes from %.17g to %.17g", opcode_info(c->opcode)->name, low, high);
    }
}

// Infinities, NaNs, and the side of a branch cut that a zero picks, where C's annex G and
// StableHLO's tests agree.
static void complex_special_values(void) {
    static const Opcode OPCODES[] = {OP_ABS,   OP_SQRT,  OP_RSQRT, OP_LOG,  OP_LOG_PLUS_ONE,
                                     OP_TAN,   OP_TANH,  OP_ASIN,  OP_ACOS, OP_ATAN,
                                     OP_ASINH, OP_ACOSH, OP_ATANH};
    CaseList cases = {0};
    for (int i = 0; i < COUNT_OF(OPCODES); i++)
        add_case(&cases, (Case){OPCODES[i], {edge_values(ELEMENT_C64)}, .tolerance = {.ulps = 2}});
    check_cases(CPU_VECTOR, cases);
}

TEST_MAIN(TEST(real_functions), TEST(complex_functions), TEST(functions_without_fma),
          TEST(a_lane_gives_what_a_scalar_gives), TEST(either_operand_may_be_a_constant),
          TEST(constant_exponents), TEST(zeta_and_polygamma_at_their_edges),
          TEST(angles_that_almost_vanish), TEST(on_opencl), TEST(squashing_functions_stay_in_range),
          TEST(complex_special_values))
