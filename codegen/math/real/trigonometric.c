// The circular functions and their inverses.
#include "codegen/math/precision/series.h"
#include "codegen/math/real/real.h"

// An angle as quadrant * pi / 2 + r, with r within about pi / 4 of zero.
typedef struct {
    Pair r;
    Term quadrant; // only its two low bits count
} Angle;

// Up to here, three floats hold enough of pi / 2.
static double moderate_limit(Term x) {
    return ldexp(1, format_of(x).mantissa_bits * 3 / 4);
}

static Angle reduce_moderate(Term a) {
    Whole n = nearest_whole(a, M_2_PI, 0);
    Term minus_n = negate(n.real);
    Term first = mad(minus_n, series_coefficient(SERIES_HALF_PI, 0, a), a); // exact
    Pair second = exact_product(minus_n, series_coefficient(SERIES_HALF_PI, 1, a));
    Pair r = exact_sum(first, second.high);
    Term low = mad(minus_n, series_coefficient(SERIES_HALF_PI, 2, a), add(r.low, second.low));
    return (Angle){exact_ordered_sum(r.high, low), n.integer};
}

// Three words of the digits of 2 / pi, from a bit position in the table.
static void load_digits(Term position, Term words[3]) {
    KernelBuilder *k = position.k;
    int width = scalar_bits(position.inst->scalar);
    const Array *table = two_over_pi_table(position);
    Term first = resize_unsigned(shift_right(position, width == 64 ? 6 : 5), K_I64);
    Term skip = bit_and(position, width - 1), loaded[4];
    for (int i = 0; i < 4; i++)
        loaded[i] = (Term){k, k_load(k, table, add(first, i).inst, NULL)};
    for (int i = 0; i < 3; i++)
        words[i] = bit_or(shift_left(loaded[i], skip),
                          shift_right(shift_right(loaded[i + 1], 1), sub(width - 1, skip)));
}

// Two words as a signed number, in units of the first. Half a word converts exactly.
static Pair fixed_point_value(Term high, Term low) {
    int half = scalar_bits(high.inst->scalar) / 2;
    uint64_t mask = low_bits(UINT64_MAX, half);
    Term pieces[] = {shift_right_signed(high, half), bit_and(high, mask), shift_right(low, half),
                     bit_and(low, mask)};
    Pair sum = pair_of(mul(to_float(pieces[0]), ldexp(1, half)));
    for (int i = 1; i < COUNT_OF(pieces); i++)
        sum = pair_plus(sum, mul(to_float(pieces[i]), ldexp(1, half * (1 - i))));
    return sum;
}

// Payne and Hanek's method. For a = m 2^e with an integer m, the digits of 2 / pi before the one
// worth 2^(1 - e) only add whole turns, so m times the next three words gives the quadrant in its
// top two bits, and the fraction below them.
static Angle reduce_huge(Term a) {
    int width = scalar_bits(a.inst->scalar), mantissa_bits = format_of(a).mantissa_bits;
    int64_t leading_one = (int64_t)1 << mantissa_bits;
    Term m = bit_or(bit_and(bits_of(a), leading_one - 1), leading_one), words[3];
    load_digits(larger(add(exponent_of(a), width - 2 - mantissa_bits), 0), words);

    Term carried = binary(K_UMULHI, m, words[2]), low = add(mul(m, words[1]), carried);
    Term high = add(mul(m, words[0]), binary(K_UMULHI, m, words[1]));
    high = choose(binary(K_ULT, low, carried), add(high, 1), high);

    Term quadrant = shift_right(add(high, (int64_t)1 << (width - 3)), width - 2);
    Pair fraction = fixed_point_value(sub(high, shift_left(quadrant, width - 2)), low);
    fraction = pair_times(fraction, ldexp(1, 2 - width));
    return (Angle){pair_mul(fraction, pair_constant(SERIES_HALF_PI, a)), quadrant};
}

// For a >= 0. An infinity takes the moderate way, which makes it a NaN.
static Angle reduce_anew(Term a) {
    Angle moderate = reduce_moderate(a);
    Term is_huge = both(gt(a, moderate_limit(a)), is_finite(a));
    Pair r = pair_variable_for(a, moderate.r);
    Detour detour = detour_begin(is_huge, moderate.quadrant);
    Angle huge = reduce_huge(a);
    pair_set(r, pair_choose(is_huge, huge.r, moderate.r));
    Term quadrant = detour_end(detour, huge.quadrant);
    return (Angle){pair_get(r), quadrant};
}

// A sine and a cosine of one angle share this. The builder would not see that, past the branch.
static Angle reduce(Term a) {
    Angle *known = map_get(&a.k->memos, a.inst);
    if (!known || !k_sees(a.k, known->quadrant.inst->block)) {
        Angle angle = reduce_anew(a);
        known = ARENA_COPY(a.k->arena, Angle, &angle, 1);
        map_put(a.k->arena, &a.k->memos, a.inst, known);
    }
    return *known;
}

static Circular circular(Angle angle) {
    Term r = angle.r.high, low = angle.r.low;
    Pair square = exact_product(r, r);
    Term z = square.high;

    Pair parabola = exact_ordered_sum(like(r, 1), mul(z, -0.5));
    Term cos_rest = mad(negate(r), low, mad(square.low, -0.5, parabola.low));
    cos_rest = mad(mul(z, z), series_polynomial(SERIES_COSINE, z), cos_rest);
    Term sin_rest = mad(mul(r, z), series_polynomial(SERIES_SINE, z), mul(low, parabola.high));
    Pair sine = exact_ordered_sum(r, sin_rest), cosine = exact_ordered_sum(parabola.high, cos_rest);

    Term swaps = ne(bit_and(angle.quadrant, 1), 0);
    Term below = ne(bit_and(angle.quadrant, 2), 0), left = bit_xor(swaps, below);
    return (Circular){pair_negate_if(below, pair_choose(swaps, cosine, sine)),
                      pair_negate_if(left, pair_choose(swaps, sine, cosine))};
}

static Circular mirrored(Circular c, Term sign) {
    return (Circular){{times_sign(c.sin.high, sign), times_sign(c.sin.low, sign)}, c.cos};
}

static Circular circular_of(Term x) {
    return mirrored(circular(reduce(magnitude(x))), x);
}

Circular pair_circular(Pair x) {
    if (pair_is_plain(x))
        return circular_of(x.high);
    Pair a = pair_magnitude(x);
    Angle angle = reduce(a.high);
    // A large low part would need a reduction of its own, and by then it has no correct digit.
    angle.r = pair_plus(angle.r, choose(lt(magnitude(a.low), 0.01), a.low, 0));
    return mirrored(circular(angle), x.high);
}

Circular pair_circular_pi(Term x) {
    Term within_turn = mad(unary(K_ROUND_EVEN, mul(x, 0.5)), -2, x);
    Whole n = nearest_whole(within_turn, 2, 0);
    Pair quarters = pair_of(mad(within_turn, 2, negate(n.real)));
    return circular((Angle){pair_mul(quarters, pair_constant(SERIES_HALF_PI, x)), n.integer});
}

Term real_sin(Term x) {
    return circular_of(x).sin.high;
}

Term real_cos(Term x) {
    return circular_of(x).cos.high;
}

Term real_tan(Term x) {
    Circular c = circular(reduce(magnitude(x)));
    return times_sign(pair_value(pair_divide(c.sin, c.cos)), x);
}

// The angle of (x, y) in the first octant: `eighths` of a turn, and the arctangent of a ratio of at
// most 1/2. Above that, atan(y / x) = pi / 4 + atan((y - x) / (y + x)).
static Pair atan_in_octant(Pair y, Pair x, Term *eighths) {
    Term n = negate(exponent_of(x.high)), infinite = is_infinite(x.high);
    Pair one = pair_of(like(x.high, 1)), zero = pair_of(like(x.high, 0));
    y = pair_choose(infinite, pair_choose(is_infinite(y.high), one, zero), pair_scale(y, n));
    x = pair_choose(either(infinite, eq(x.high, 0)), one, pair_scale(x, n));

    Term steep = gt(add(y.high, y.high), x.high);
    *eighths = choose(steep, 1, zero.high);
    Pair t =
        pair_divide(pair_choose(steep, pair_sub(y, x), y), pair_choose(steep, pair_add(y, x), x));
    Term z = mul(t.high, t.high), low = mad(negate(z), t.low, t.low);
    return (Pair){t.high, mad(mul(t.high, z), series_polynomial(SERIES_ATAN, z), low)};
}

Pair pair_atan2(Pair y, Pair x) {
    Pair rise = pair_magnitude(y), run = pair_magnitude(x);
    Term swaps = gt(rise.high, run.high), left = has_sign_bit(x.high), eighths;
    Pair angle =
        atan_in_octant(pair_choose(swaps, run, rise), pair_choose(swaps, rise, run), &eighths);
    eighths = choose(swaps, sub(2, eighths), eighths);
    eighths = choose(left, sub(4, eighths), eighths);
    Pair base = pair_mul(pair_of(mul(eighths, 0.5)), pair_constant(SERIES_HALF_PI, x.high));
    angle = pair_add(base, pair_negate_if(bit_xor(swaps, left), angle));
    Term high = choose(either(is_nan(x.high), is_nan(y.high)), NAN, angle.high);
    return (Pair){times_sign(high, y.high), times_sign(angle.low, y.high)};
}

Term real_atan2(Term y, Term x) {
    return pair_atan2(pair_of(y), pair_of(x)).high;
}

Term real_atan(Term x) {
    return real_atan2(x, like(x, 1));
}

// sqrt(1 - x^2)
static Pair other_side(Term x) {
    return pair_sqrt(pair_plus(exact_product(x, negate(x)), 1));
}

Term real_asin(Term x) {
    return pair_atan2(pair_of(x), other_side(x)).high;
}

Term real_acos(Term x) {
    return pair_atan2(other_side(x), pair_of(x)).high;
}
