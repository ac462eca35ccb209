#include "backends/reference/arithmetic/special.h"

#include <float.h>
#include <math.h>

// B(2), B(4), ..., which suffice for the asymptotic series from this argument on.
static const Wide BERNOULLI[] = {
    1.0L / 6,       -1.0L / 30, 1.0L / 42,      -1.0L / 30,     5.0L / 66,
    -691.0L / 2730, 7.0L / 6,   -3617.0L / 510, 43867.0L / 798, -174611.0L / 330,
};
enum { ASYMPTOTIC = 40 };

static bool is_integer(Wide x) {
    return x == floorl(x);
}

Wide wide_bessel_i1e(Wide x) {
    Wide size = fabsl(x), sum = 0, term = 1;
    if (size < ASYMPTOTIC) {
        for (int k = 1; term > sum * LDBL_EPSILON; k++) {
            sum += term;
            term *= x * x / (4 * k * (k + 1));
        }
        return x / 2 * sum * expl(-size);
    }
    for (int k = 1; k < ASYMPTOTIC; k++) {
        sum += term;
        term *= ((2 * k - 1) * (2 * k - 1) - 4) / (8 * k * size);
    }
    return copysignl(sum / sqrtl(2 * M_PIl * size), x);
}

Wide wide_digamma(Wide x) {
    if (x <= 0 && is_integer(x))
        return NAN;
    if (x < 0)
        return wide_digamma(1 - x) - M_PIl / tanl(M_PIl * (x - rintl(x)));
    Wide sum = 0;
    for (int k = 0; k < ASYMPTOTIC; k++)
        sum -= 1 / (x + k);
    x += ASYMPTOTIC;
    Wide power = 1;
    for (int k = 1; k <= COUNT_OF(BERNOULLI); k++) {
        power *= x * x;
        sum -= BERNOULLI[k - 1] / (2 * k * power);
    }
    return sum + logl(x) - 1 / (2 * x);
}

// Newton's method: on erf near zero, and on the logarithm of erfc in the tails. Both are concave,
// so it converges from any start.
Wide wide_erf_inv(Wide x) {
    Wide size = fabsl(x), y = 0;
    if (!(size < 1))
        return size == 1 ? x * INFINITY : NAN;
    for (int step = 0; step < 12; step++) {
        Wide slope = M_2_SQRTPIl * expl(-y * y), tail = erfcl(y);
        y += (size < 0.5L ? size - erfl(y) : logl(tail / (1 - size)) * tail) / slope;
    }
    return copysignl(y, x);
}

// For s > 1 and q > 0, by the Euler-Maclaurin formula. When s is too large for its corrections to
// converge, the terms that they correct have vanished.
static Wide positive_zeta(Wide s, Wide q) {
    enum { TERMS = 3 * ASYMPTOTIC };
    Wide sum = 0, a = q + TERMS, power = powl(a, -s);
    for (int k = TERMS; k-- > 0;)
        sum += powl(q + k, -s);
    if (power == 0)
        return sum;
    sum += power * (a / (s - 1) + 0.5L);
    Wide factor = power * s / (2 * a);
    for (int k = 1; k <= COUNT_OF(BERNOULLI); k++) {
        sum += BERNOULLI[k - 1] * factor;
        factor *= (s + 2 * k - 1) * (s + 2 * k) / ((2 * k + 1) * (2 * k + 2) * a * a);
    }
    return sum;
}

Wide wide_zeta(Wide s, Wide q) {
    if (s == 1)
        return INFINITY;
    if (!(s > 1) || isnan(q) || (q <= 0 && !is_integer(s)))
        return NAN;
    if (q > 0)
        return positive_zeta(s, q);
    bool even = fmodl(s, 2) == 0;
    if (is_integer(q))
        return even ? INFINITY : NAN;
    // The terms with a negative base are, but for their sign, the start of another such sum.
    Wide negatives = positive_zeta(s, ceill(q) - q) - positive_zeta(s, 1 - q);
    return positive_zeta(s, q - floorl(q)) + (even ? negatives : -negatives);
}

Wide wide_polygamma(Wide n, Wide x) {
    if (n < 0 || isinf(n) || !is_integer(n))
        return NAN;
    if (n == 0)
        return wide_digamma(x);
    return (fmodl(n, 2) == 0 ? -1 : 1) * tgammal(n + 1) * wide_zeta(n + 1, x);
}
