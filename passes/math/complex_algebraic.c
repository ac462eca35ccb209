// Complex arithmetic and roots. Whatever squares its operands first scales them to near 1.
#include "passes/math/complex.h"

Complex complex_choose(Term condition, Complex yes, Complex no) {
    return (Complex){choose(condition, yes.re, no.re), choose(condition, yes.im, no.im)};
}

Complex times_i(Complex z) {
    return (Complex){negate(z.im), z.re};
}

Complex over_i(Complex z) {
    return (Complex){z.im, negate(z.re)};
}

Term complex_is_zero(Complex z) {
    return both(eq(z.re, 0), eq(z.im, 0));
}

Term complex_is_infinite(Complex z) {
    return either(is_infinite(z.re), is_infinite(z.im));
}

static Term complex_is_finite(Complex z) {
    return both(is_finite(z.re), is_finite(z.im));
}

Complex complex_add(Complex z, Complex w) {
    return (Complex){add(z.re, w.re), add(z.im, w.im)};
}

Complex complex_subtract(Complex z, Complex w) {
    return (Complex){sub(z.re, w.re), sub(z.im, w.im)};
}

// Without FMA, so that it commutes, and a number times its conjugate is real.
Complex complex_multiply(Complex z, Complex w) {
    return (Complex){sub(mul(z.re, w.re), mul(z.im, w.im)), add(mul(z.re, w.im), mul(z.im, w.re))};
}

Complex complex_negate(Complex z) {
    return (Complex){negate(z.re), negate(z.im)};
}

Complex complex_conj(Complex z) {
    return (Complex){z.re, negate(z.im)};
}

Complex complex_square(Complex z) {
    Term a = magnitude(z.re), b = magnitude(z.im), difference = sub(a, b);
    Term re = choose(eq(difference, 0), 0, mul(difference, add(a, b))); // the sum may overflow
    return (Complex){re, mul(mul(z.re, z.im), 2)};
}

static Term leading_exponent(Complex z) {
    return exponent_of(larger(magnitude(z.re), magnitude(z.im)));
}

static Complex complex_scale(Complex z, Term n) {
    return (Complex){scale(z.re, n), scale(z.im, n)};
}

static Pair sum_of_products(Term a, Term b, Term c, Term d) {
    return pair_add(exact_product(a, b), exact_product(c, d));
}

Scaled squared_modulus(Pair re, Term im) {
    Complex z = {re.high, im};
    Term n = leading_exponent(z), y = scale(im, negate(n));
    Pair x = pair_scale(re, negate(n)), sum = pair_add(pair_mul(x, x), exact_product(y, y));
    return (Scaled){pair_choose(complex_is_infinite(z), pair_of(like(im, INFINITY)), sum),
                    mul(n, 2)};
}

// Its exponent is the leading exponent of z.
static Scaled modulus(Complex z) {
    Pair square = squared_modulus(pair_of(z.re), z.im).mantissa;
    return (Scaled){pair_sqrt(square), leading_exponent(z)};
}

Term complex_abs(Complex z) {
    return choose(complex_is_infinite(z), INFINITY, scaled_value(modulus(z)));
}

static Term quotient_with_signed_zero(Pair x, Pair y) {
    Pair quotient = pair_divide(x, y);
    return choose(eq(quotient.high, 0), quotient.high, pair_value(quotient));
}

Complex complex_sign(Complex z) {
    Scaled size = modulus(z);
    Complex w = complex_scale(z, negate(size.exponent));
    Complex unit = {quotient_with_signed_zero(pair_of(w.re), size.mantissa),
                    quotient_with_signed_zero(pair_of(w.im), size.mantissa)};
    return complex_choose(complex_is_zero(z), (Complex){like(z.re, 0), like(z.re, 0)}, unit);
}

// Which way an infinite number points.
static Complex direction(Complex z) {
    Term zero = like(z.re, 0);
    return (Complex){times_sign(choose(is_infinite(z.re), 1, zero), z.re),
                     times_sign(choose(is_infinite(z.im), 1, zero), z.im)};
}

// As in C: z / 0 and infinity / w are infinite, and z / infinity is zero.
Complex complex_divide(Complex z, Complex w) {
    Term grows = both(complex_is_infinite(z), complex_is_finite(w));
    Term vanishes = both(complex_is_finite(z), complex_is_infinite(w));
    Term z_exponent = leading_exponent(z), w_exponent = leading_exponent(w);
    Complex a = complex_choose(grows, direction(z), complex_scale(z, negate(z_exponent)));
    Complex b = complex_choose(vanishes, direction(w), complex_scale(w, negate(w_exponent)));

    Pair divisor = sum_of_products(b.re, b.re, b.im, b.im);
    Complex q = {pair_value(pair_divide(sum_of_products(a.re, b.re, a.im, b.im), divisor)),
                 pair_value(pair_divide(sum_of_products(a.im, b.re, negate(a.re), b.im), divisor))};
    Term limit = choose(grows, INFINITY, like(z.re, 0));
    q = complex_choose(either(grows, vanishes), (Complex){mul(q.re, limit), mul(q.im, limit)},
                       complex_scale(q, sub(z_exponent, w_exponent)));
    return complex_choose(complex_is_zero(w), (Complex){divide(z.re, w.re), divide(z.im, w.re)}, q);
}

static Term toward_zero(Term x) {
    return times_sign(unary(K_FLOOR, magnitude(x)), x);
}

// The specification leaves it open. This is z - q w, with both parts of the quotient truncated.
Complex complex_remainder(Complex z, Complex w) {
    Complex q = complex_divide(z, w);
    q = (Complex){toward_zero(q.re), toward_zero(q.im)};
    return complex_subtract(z, complex_multiply(q, w));
}

// The larger part of the root is sqrt((|z| + |re|) / 2), and the other follows from it.
Complex complex_sqrt(Complex z) {
    Scaled size = modulus(z);
    Term n = size.exponent, half = shift_right_signed(n, 1);
    Pair sum = pair_plus(size.mantissa, scale(magnitude(z.re), negate(n)));
    sum = pair_times(sum, choose(eq(bit_and(n, 1), 0), 0.5, like(z.re, 1)));
    Term major = mul(pair_value(pair_sqrt(sum)), power_of_two(half));
    major = choose(complex_is_infinite(z), INFINITY, major);
    Term rise = magnitude(z.im);
    Term minor = choose(either(eq(major, 0), is_infinite(rise)), rise, divide(rise, mul(major, 2)));
    Term left = lt(z.re, 0);
    return (Complex){choose(left, minor, major), times_sign(choose(left, major, minor), z.im)};
}

Complex complex_rsqrt(Complex z) {
    return complex_divide((Complex){like(z.re, 1), like(z.re, 0)}, complex_sqrt(z));
}
