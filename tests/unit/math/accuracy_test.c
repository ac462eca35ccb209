// Measures the error of each function against long double, and holds it to the bounds of
// docs/accuracy.md. With YOKE_ACCURACY_SAMPLES set, it takes that many samples and prints the
// table.
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/random.h"
#include "tests/unit/math/elementwise.h"
#include "tests/unit/math/exact.h"

typedef struct {
    double low, high; // where the function has its shape
    enum {
        ANYWHERE,     // samples come from the whole range of floats too
        CONFINED,     // they don't
        WHOLE,        // and they are whole numbers
        FINITE_POWER, // the interval is that of the logarithm of x^y
    } kind;
} Domain;

// The error is in last places of the result, or else of this, if it is larger.
typedef long double Floor(long double complex exact, double x, double y);

typedef struct {
    Opcode opcode;
    double bound;
    Domain domains[2];
    Floor *floor;
    const char *note;
} Row;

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
    {OP_SQRT, 0.501, {{0, 4}}},
    {OP_RSQRT, 1.5, {{0, 4}}},
    {OP_CBRT, 0.6, {{-8, 8}}},
    {OP_EXPONENTIAL, 1.2, {{-750, 750}}},
    {OP_EXPONENTIAL_MINUS_ONE, 1, {{-100, 750}}},
    {OP_LOG, 1.2, {{0, 4}}},
    {OP_LOG_PLUS_ONE, 1.2, {{-1, 4}}},
    {OP_LOGISTIC, 2, {{-750, 40}}},
    {OP_POWER, 1.2, {{-4, 4}, {-40, 40}}},
    {OP_POWER, 1.2, {{-4, 4}, {-40, 40, WHOLE}}, NULL, "whole exponents"},
    {OP_POWER, 1.2, {{0, 4}, {-750, 750, FINITE_POWER}}, NULL, "large results"},
    {OP_SINE, 1, {{-1e6, 1e6}}},
    {OP_COSINE, 1, {{-1e6, 1e6}}},
    {OP_TAN, 1.2, {{-1e6, 1e6}}},
    {OP_ASIN, 1, {{-1, 1}}},
    {OP_ACOS, 1, {{-1, 1}}},
    {OP_ATAN, 1, {{-8, 8}}},
    {OP_ATAN2, 1, {{-4, 4}, {-4, 4}}},
    {OP_SINH, 1, {{-750, 750}}},
    {OP_COSH, 1, {{-750, 750}}},
    {OP_TANH, 2, {{-20, 20}}},
    {OP_ASINH, 1, {{-8, 8}}},
    {OP_ACOSH, 1, {{1, 8}}},
    {OP_ATANH, 1, {{-1, 1}}},
    {OP_ERF, 2, {{-6, 6}}},
    {OP_ERFC, 2, {{-6, 28}}},
    {OP_ERF_INV, 2, {{-1, 1}}},
    {OP_BESSEL_I1E, 2, {{-40, 40}}},
    {OP_LGAMMA, 2, {{-20, 20}}, one_if_negative},
    {OP_DIGAMMA, 2, {{-20, 20}}, digamma_floor},
    {OP_POLYGAMMA, 2, {{1, 20, WHOLE}, {-20, 20}}, polygamma_floor},
    {OP_ZETA, 2, {{1, 40, CONFINED}, {0, 40}}},
};

static const Row COMPLEX_ROWS[] = {
    {OP_ABS, 1, {{-4, 4}}},
    {OP_SIGN, 1, {{-4, 4}}},
    {OP_SQUARE, 3, {{-4, 4}}},
    {OP_MULTIPLY, 3, {{-4, 4, CONFINED}, {-4, 4, CONFINED}}, larger_part},
    {OP_DIVIDE, 1, {{-4, 4}, {-4, 4}}, larger_part},
    {OP_SQRT, 2, {{-4, 4}}},
    {OP_RSQRT, 3, {{-4, 4}}},
    {OP_CBRT, 2, {{-4, 4}}, larger_part},
    {OP_EXPONENTIAL, 2, {{-1500, 1500}}},
    {OP_EXPONENTIAL_MINUS_ONE, 2, {{-100, 100}}, larger_part},
    {OP_LOG, 2, {{-2, 2}}},
    {OP_LOG_PLUS_ONE, 2, {{-2, 2}}},
    {OP_LOGISTIC, 3, {{-100, 100}}, larger_part},
    {OP_POWER, 3, {{-8, 8, CONFINED}, {-4, 4, CONFINED}}, larger_part},
    {OP_SINE, 2, {{-1500, 1500}}},
    {OP_COSINE, 2, {{-1500, 1500}}},
    {OP_TAN, 2, {{-100, 100}}},
    {OP_ASIN, 2, {{-4, 4}}},
    {OP_ACOS, 2, {{-4, 4}}},
    {OP_ATAN, 2, {{-4, 4}}},
    {OP_ATAN2, 3, {{-4, 4, CONFINED}, {-4, 4, CONFINED}}, larger_part_or_one},
    {OP_SINH, 2, {{-1500, 1500}}},
    {OP_COSH, 2, {{-1500, 1500}}},
    {OP_TANH, 2, {{-100, 100}}},
    {OP_ASINH, 2, {{-4, 4}}},
    {OP_ACOSH, 2, {{-4, 4}}},
    {OP_ATANH, 2, {{-4, 4}}},
};

// Samples

static double between(Random *random, double low, double high) {
    return low + (high - low) * random_fraction(random);
}

static double any_finite(Random *random, Element part) {
    double x = float_decode(part, random_bits(random));
    return isfinite(x) ? x : 1;
}

// Of either sign, and with any exponent down to the square of the precision.
static double small_offset(Random *random, Element part) {
    int digits = element_info(part)->format.mantissa_bits;
    return ldexp(between(random, -1, 1), -(int)random_below(random, 2 * digits));
}

static double sample(Random *random, Element part, Domain d) {
    double x = between(random, d.low, d.high);
    if (d.kind != ANYWHERE)
        return d.kind == WHOLE ? round(x) : x;
    switch (random_below(random, 8)) {
    case 0:
    case 1: return any_finite(random, part);
    case 2: return (double)(random_below(random, 5) - 2) + small_offset(random, part);
    case 3: return round(x * exp2(between(random, -20, 30))) * M_PI_2;
    case 4: return x;
    case 5: return between(random, fmax(d.low, -2), fmin(d.high, 2));
    default: return x * exp2(between(random, -10, 0));
    }
}

// Zero, the ends of the subnormals and of the finite numbers, 1/2, 1, 2, 3, and the rest.
enum { FINITE_SPECIALS = 16, SPECIALS = 20 };

static double special(Element part, int index) {
    FloatFormat f = element_info(part)->format;
    double normal = ldexp(1, 1 - f.bias), epsilon = ldexp(1, -f.mantissa_bits);
    double sizes[] = {0, normal * epsilon, normal, ldexp(2 - epsilon, f.bias), 0.5, 1, 2,
                      3, INFINITY,         NAN};
    return index % 2 ? -sizes[index / 2] : sizes[index / 2];
}

// The first samples are every combination of two special values.
static void fill_real(Random *random, const Row *row, int operand, Literal *column,
                      const Literal *first) {
    Element element = column->type.element;
    Domain d = row->domains[operand];
    for (int i = 0; i < type_count(column->type); i++) {
        double x = sample(random, element, d);
        if (d.kind == FINITE_POWER)
            x *= (element == ELEMENT_F32 ? 0.14 : 1) / log(literal_number(first, i, 0));
        if (i < SPECIALS * SPECIALS && d.kind == ANYWHERE)
            x = special(element, operand ? i / SPECIALS : i % SPECIALS);
        literal_set_number(column, i, 0, x);
    }
}

// Some lie on the unit circles around 0 and -1, where logarithms cancel.
static void fill_complex(Random *random, Domain d, Literal *column) {
    Element part = element_part(column->type.element);
    for (int i = 0; i < type_count(column->type); i++) {
        double re = sample(random, part, d), im = sample(random, part, d);
        if (d.kind == ANYWHERE && i < FINITE_SPECIALS * FINITE_SPECIALS) {
            re = special(part, i % FINITE_SPECIALS);
            im = special(part, i / FINITE_SPECIALS);
        } else if (d.kind == ANYWHERE && i % 16 < 2) {
            re = cos(im) - i % 16;
            im = sin(im);
        }
        literal_set_number(column, i, 0, re);
        literal_set_number(column, i, 1, im);
    }
}

static Case sampled_case(const Row *row, Element element, int64_t count) {
    Random random = {row->opcode};
    Case c = {row->opcode};
    for (int i = 0; i < opcode_info(row->opcode)->operands; i++) {
        Literal *column = new_column(element, count);
        if (element_is(element, KIND_COMPLEX))
            fill_complex(&random, row->domains[i], column);
        else
            fill_real(&random, row, i, column, c.operands[0]);
        c.operands[i] = column;
    }
    return c;
}

// Errors

// Infinity counts as the number after the largest.
static double error_in_ulps(Element part, long double got, long double exact, long double least) {
    FloatFormat f = element_info(part)->format;
    if (isnan(got) || isnan(exact))
        return isnan(got) && isnan(exact) ? 0 : INFINITY;
    long double limit = ldexpl(1, f.bias + 1);
    got = fmaxl(fminl(got, limit), -limit);
    exact = fmaxl(fminl(exact, limit), -limit);
    int exponent = (int)clamp_i64(ilogbl(fmaxl(fabsl(exact), least)), 1 - f.bias, f.bias);
    return (double)ldexpl(fabsl(got - exact), f.mantissa_bits - exponent);
}

static double error_at_sample(const Row *row, const Case *c, int64_t i) {
    const Literal *x = c->operands[0], *y = c->operands[1];
    Element element = c->result->type.element, part = element_part(element);
    long double complex exact = exact_result(c->opcode, x, y, i);
    long double least = 0;
    if (row->floor)
        least = row->floor(exact, literal_number(x, i, 0), y ? literal_number(y, i, 0) : 0);
    double got = literal_number(c->result, i, 0);
    double error = error_in_ulps(part, got, creall(exact), least);
    if (element != part)
        return fmax(error,
                    error_in_ulps(part, literal_number(c->result, i, 1), cimagl(exact), least));
    return exact == 0 && !signbit(got) != !signbit(creall(exact)) ? INFINITY : error;
}

static double checked_error(Setting setting, const Row *row, const Case *c) {
    double worst = 0;
    int64_t at = 0;
    for (int64_t i = 0; i < type_count(c->result->type); i++) {
        double error = error_at_sample(row, c, i);
        if (error > worst) {
            worst = error;
            at = i;
        }
    }
    Text place = {0};
    for (int i = 0; i < 3; i++) {
        const Literal *shown = i < 2 ? c->operands[i] : c->result;
        for (int p = 0; shown && p <= element_is(shown->type.element, KIND_COMPLEX); p++)
            text_printf(&place, "%s %.17g", i == 2 && !p ? " gives" : "",
                        literal_number(shown, at, p));
    }
    CHECK(worst <= row->bound, "%s of %s on %s in %d lanes is %.3g ULP off:%s",
          opcode_info(c->opcode)->name, element_name(c->operands[0]->type.element), setting.device,
          setting.lanes, worst, place.chars);
    text_free(&place);
    return worst;
}

static void check_rows(Setting setting, ElementKind kind, int64_t samples) {
    bool is_real = kind == KIND_FLOAT;
    const Row *rows = is_real ? REAL_ROWS : COMPLEX_ROWS;
    int count = is_real ? COUNT_OF(REAL_ROWS) : COUNT_OF(COMPLEX_ROWS);
    const char *asked = getenv("YOKE_ACCURACY_SAMPLES");
    if (asked)
        samples = max_i64(strtoll(asked, NULL, 10), 1);
    CaseList cases = {0};
    for (int i = 0; i < count; i++) {
        add_case(&cases, sampled_case(&rows[i], is_real ? ELEMENT_F32 : ELEMENT_C64, samples));
        add_case(&cases, sampled_case(&rows[i], is_real ? ELEMENT_F64 : ELEMENT_C128, samples));
    }
    run_cases(setting, cases);
    for (int i = 0; i < count; i++) {
        const Row *row = &rows[i];
        double narrow = checked_error(setting, row, &cases.items[2 * i]);
        double wide = checked_error(setting, row, &cases.items[2 * i + 1]);
        if (asked)
            printf("| `%s`%s%s | %.2f | %.2f | %.2g |\n", opcode_info(row->opcode)->name,
                   row->note ? ", " : "", row->note ? row->note : "", narrow, wide, row->bound);
    }
}

static void real_functions(void) {
    check_rows(CPU_VECTOR, KIND_FLOAT, 8000);
}

static void complex_functions(void) {
    check_rows(CPU_VECTOR, KIND_COMPLEX, 4000);
}

TEST_MAIN(TEST(real_functions), TEST(complex_functions))
