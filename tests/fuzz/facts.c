#include "tests/fuzz/facts.h"

#include <math.h>

enum {
    FUNCTION_ULPS = 6, // between a function on f32 or f64 and the oracle's correctly rounded one
    SUM_DEPTH = 64,    // the roundings that a term of a blocked sum meets, in effect
};

static FloatFormat format_of(Element element) {
    return element_info(element_part(element))->format;
}

// The most that one ULP is, relatively; and the spacing of the subnormals.
static double epsilon(Element element) {
    return ldexp(1, -format_of(element).mantissa_bits);
}

static double least(Element element) {
    return float_decode(element_part(element), 1);
}

// A little less than the largest finite number.
static double largest(Element element) {
    FloatFormat f = format_of(element);
    return ldexp(1, (1 << f.exponent_bits) - 1 - f.bias - (f.specials == SPECIALS_IEEE));
}

// An infinite bound times a zero one is no bound.
static double product(double a, double b) {
    return isinf(a) || isinf(b) ? INFINITY : a * b;
}

static double scaled_error(double error, double factor) {
    return error == 0 ? 0 : product(error, factor);
}

bool facts_exact(Facts facts) {
    return facts.absolute == 0 && facts.relative == 0;
}

bool facts_bit_equal(Facts facts) {
    return facts_exact(facts) && !facts.loose_zero && !facts.loose_nan;
}

bool facts_useful(Element element, Facts facts) {
    return facts_exact(facts) ||
           (facts.absolute <= 1.0 / 16 && facts.relative <= fmax(0x1p-10, 2 * epsilon(element)));
}

double facts_error(Facts facts) {
    return facts.absolute + scaled_error(facts.relative, facts.magnitude);
}

Tolerance facts_tolerance(Facts facts) {
    return (Tolerance){facts.loose_zero, .absolute = facts.absolute, .relative = facts.relative};
}

Facts facts_unbounded(Element element) {
    if (element_is(element, KINDS_BITS))
        return (Facts){.magnitude = ldexp(1, element_bits(element))};
    return (Facts){.magnitude = INFINITY, .fractional = true, .loose_nan = true};
}

Facts facts_join(Facts a, Facts b) {
    return (Facts){
        .magnitude = fmax(a.magnitude, b.magnitude),
        .fractional = a.fractional || b.fractional,
        .loose_zero = a.loose_zero || b.loose_zero,
        .loose_nan = a.loose_nan || b.loose_nan,
        .absolute = fmax(a.absolute, b.absolute),
        .relative = fmax(a.relative, b.relative),
    };
}

static Facts within_range(Element element, Facts facts) {
    if (facts.magnitude > largest(element) || element == ELEMENT_F8E8M0FNU) {
        facts.magnitude = INFINITY;
        facts.fractional = facts.loose_nan = true;
    }
    return facts;
}

Facts facts_rounded(Element element, Facts facts) {
    if (element_is(element, KINDS_BITS))
        return facts_unbounded(element);
    if (facts.fractional || facts.magnitude > 2 / epsilon(element))
        facts.magnitude = facts.magnitude * (1 + epsilon(element)) + least(element);
    facts = within_range(element, facts);
    if (!facts_exact(facts)) {
        // Near the end of the range, one side might overflow alone.
        facts.absolute += isinf(facts.magnitude) ? INFINITY : least(element);
        facts.relative += epsilon(element) * (1 + facts.relative);
    }
    return facts;
}

Facts facts_approximated(Element element, Facts facts) {
    int ulps = element_is_narrow_float(element) ? 1 : FUNCTION_ULPS;
    facts.absolute += ulps * least(element);
    facts.relative += ulps * epsilon(element);
    facts.fractional = true;
    return within_range(element, facts);
}

Facts facts_add(Facts a, Facts b) {
    Facts sum = facts_join(a, b);
    sum.magnitude = a.magnitude + b.magnitude;
    sum.absolute = facts_error(a) + facts_error(b);
    sum.relative = 0;
    return sum;
}

Facts facts_multiply(Element element, Facts a, Facts b) {
    Facts result = facts_join(a, b);
    result.magnitude = product(a.magnitude, b.magnitude);
    result.absolute = scaled_error(a.absolute, b.magnitude + facts_error(b)) +
                      scaled_error(b.absolute, a.magnitude + facts_error(a));
    result.relative = a.relative + b.relative + a.relative * b.relative;
    return element_is(element, KIND_COMPLEX) ? facts_sum(element, element, result, 2) : result;
}

Facts facts_sum(Element element, Element accumulator, Facts term, int64_t terms) {
    if (element_is(element, KINDS_BITS))
        return facts_unbounded(element);
    Facts sum = term;
    sum.magnitude = product(term.magnitude, (double)terms);
    sum.loose_zero = true;
    double limit = fmin(2 / epsilon(accumulator), largest(accumulator));
    if (!facts_exact(term) || term.fractional || sum.magnitude > limit) {
        double depth = (double)min_i64(terms, SUM_DEPTH);
        sum.absolute = product(facts_error(term) + least(accumulator), (double)terms) +
                       product(depth * epsilon(accumulator), sum.magnitude);
        sum.relative = 0;
    }
    return facts_rounded(element, sum);
}

Element accumulator_of(Element element) {
    return element_is_narrow_float(element) ? ELEMENT_F32 : element;
}
