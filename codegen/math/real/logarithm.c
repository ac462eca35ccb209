// The logarithm and what is built on it. Each writes x as 2^n (1 + f), with 1 + f between
// sqrt(1/2) and sqrt(2).
#include <stdlib.h>

#include "codegen/math/precision/series.h"
#include "codegen/math/real/real.h"

typedef struct {
    Term f, n; // n is an integer
} Octave;

// For a normal x.
static Octave octave(Term x) {
    int mantissa_bits = format_of(x).mantissa_bits;
    Term n = shift_right_signed(sub(bits_of(x), bits_of(like(x, M_SQRT1_2))), mantissa_bits);
    return (Octave){sub(from_bits(sub(bits_of(x), shift_left(n, mantissa_bits))), 1), n};
}

static Octave octave_of_any(Term x) {
    Term subnormal = lt(x, ldexp(1, 1 - format_of(x).bias));
    Octave o = octave(choose(subnormal, mul(x, 1 / epsilon_of(x)), x));
    return (Octave){o.f, choose(subnormal, sub(o.n, format_of(x).mantissa_bits), o.n)};
}

// `usual` if x is positive and finite, and else its logarithm.
static Term with_log_specials(Term x, Term usual) {
    Term not_positive = choose(eq(x, 0), -INFINITY, like(x, NAN));
    return choose(le(x, 0), not_positive, choose(lt(x, INFINITY), usual, x));
}

// `small` is added in before the last roundings.
static Term log_of_octave(Octave o, const Term *small) {
    Term n = to_float(o.n), tail = series_coefficient(SERIES_LN2, 1, n);
    Term rest = small ? mad(n, tail, *small) : mul(n, tail);
    rest = mad(mul(o.f, o.f), series_polynomial(SERIES_LOG, o.f), rest);
    return mad(n, series_coefficient(SERIES_LN2, 0, n), add(o.f, rest));
}

Term real_log(Term x) {
    return with_log_specials(x, log_of_octave(octave_of_any(x), NULL));
}

// Exact at powers of two.
Term real_log2(Term x) {
    Octave o = octave_of_any(x);
    Term rest = mul(mul(mul(o.f, o.f), M_LOG2E), series_polynomial(SERIES_LOG, o.f));
    return with_log_specials(x, add(to_float(o.n), mad(o.f, M_LOG2E, rest)));
}

Term real_log1p(Term x) {
    Pair sum = exact_ordered_sum(larger(x, 1), smaller(1, x));
    Term lost = divide(sum.low, sum.high);
    Term result = with_log_specials(sum.high, log_of_octave(octave(sum.high), &lost));
    return choose(eq(sum.high, 1), x, result);
}

// The series in s = 2f / (2 + f) converges fast enough for its first two terms to be pairs.
Pair scaled_log(Scaled x) {
    Pair m = x.mantissa;
    Octave o = octave_of_any(m.high);
    Pair f = pair_is_plain(m) ? pair_of(o.f) : exact_sum(o.f, scale(m.low, negate(o.n)));
    Pair s = pair_divide(f, pair_add_loosely(pair_of(like(o.f, 1)), pair_times(f, 0.5)));
    Pair z = pair_mul(s, s), rest = pair_mul(pair_mul(s, z), pair_polynomial(SERIES_LOG_RATIO, z));
    Term n = to_float(add(o.n, x.exponent));
    Pair sum =
        pair_add(pair_add_loosely(pair_mul(pair_of(n), pair_constant(SERIES_LN2, n)), s), rest);
    Term high = with_log_specials(m.high, sum.high);
    return (Pair){high, choose(is_finite(high), sum.low, 0)};
}

Pair pair_log(Pair x) {
    return scaled_log(scaled_from_pair(x));
}

// For a count of at least 1.
static Pair repeated_product(Pair x, int count) {
    if (count == 1)
        return x;
    Pair half = repeated_product(x, count / 2), square = pair_mul(half, half);
    return count % 2 ? pair_mul(square, x) : square;
}

// a^(halves / 2) for a >= 0, which needs no logarithm. With a = 2^n m, and n even if there is a
// root to take, no power of m overflows.
static Term power_by_products(Term a, int halves) {
    Octave o = octave_of_any(a);
    Term m = add(o.f, 1), n = o.n;
    int wholes = abs(halves) / 2;
    if (halves % 2) {
        m = choose(ne(bit_and(n, 1), 0), add(m, m), m);
        n = shift_right_signed(n, 1);
    }
    Pair power = halves % 2 ? pair_sqrt(pair_of(m)) : repeated_product(pair_of(m), wholes);
    if (halves % 2 && wholes)
        power = pair_mul(power, repeated_product(pair_of(m), wholes));
    if (halves < 0)
        power = pair_divide(pair_of(like(a, 1)), power);
    Term usual = scale(pair_value(power), mul(n, halves % 2 ? halves : halves / 2));
    return choose(both(gt(a, 0), lt(a, INFINITY)), usual, halves < 0 ? divide(1, a) : a);
}

static Term power_of_magnitude(Term a, Term y) {
    enum { MOST_HALVES = 16 };
    double exponent;
    if (is_constant(y, &exponent) && exponent != 0 && fabs(2 * exponent) <= MOST_HALVES &&
        2 * exponent == floor(2 * exponent))
        return power_by_products(a, (int)(2 * exponent));
    Term size = scaled_value(scaled_exp(pair_mul(pair_log(pair_of(a)), pair_of(y))));
    return choose(either(eq(y, 0), eq(a, 1)), 1, size);
}

// Accurate enough that a power which a float can hold comes out exactly.
Term real_pow(Term x, Term y) {
    double exponent;
    if (is_constant(y, &exponent) && (exponent == 1 || exponent == 2))
        return exponent == 1 ? x : mul(x, x);
    Term size = power_of_magnitude(magnitude(x), y);
    Term undefined = both(both(lt(x, 0), is_finite(x)), invert(is_whole(y)));
    return choose(undefined, NAN, choose(is_odd(y), times_sign(size, x), size));
}

// For the odd functions that start as x + O(x^3).
static Term odd_extension(Term x, Term at_magnitude) {
    return choose(lt(magnitude(x), sqrt(epsilon_of(x)) / 2), x, times_sign(at_magnitude, x));
}

// log(x + sqrt(x^2 + c)), which is log 2x long before the square overflows.
static Term log_of_root_sum(Term x, double c) {
    Term large = gt(x, 1 / epsilon_of(x));
    Pair sum = pair_plus(pair_sqrt(pair_plus(exact_product(x, x), c)), x);
    Scaled twice = {pair_of(x), like(bits_of(x), 1)};
    return scaled_log(scaled_choose(large, twice, scaled_from_pair(sum))).high;
}

Term real_asinh(Term x) {
    return odd_extension(x, log_of_root_sum(magnitude(x), 1));
}

Term real_acosh(Term x) {
    return choose(lt(x, 1), NAN, log_of_root_sum(x, -1));
}

Term real_atanh(Term x) {
    Term one = like(x, 1), a = magnitude(x);
    Pair ratio = pair_divide(exact_ordered_sum(one, a), exact_ordered_sum(one, negate(a)));
    return odd_extension(x, mul(pair_log(ratio).high, 0.5));
}
