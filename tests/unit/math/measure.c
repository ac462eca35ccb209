#include "tests/unit/math/measure.h"

#include <math.h>

#include "support/random.h"
#include "tests/unit/math/exact.h"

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

Case sampled_case(const Row *row, Element element, int64_t count) {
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

double checked_error(Setting setting, const Row *row, const Case *c) {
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
    for (int i = 0; i < opcode_info(c->opcode)->operands; i++)
        print_element(&place, c->operands[i], at);
    text_append(&place, "gives ");
    print_element(&place, c->result, at);
    CHECK(worst <= row->bound, "%s on %s in %d lanes: %swhich is %.3g ULP off",
          opcode_info(c->opcode)->name, setting.device, setting.lanes, place.chars, worst);
    text_free(&place);
    return worst;
}
