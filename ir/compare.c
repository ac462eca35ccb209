#include "ir/compare.h"

#include <inttypes.h>
#include <math.h>

static int part_count(const Literal *literal) {
    return element_is(literal->type.element, KIND_COMPLEX) ? 2 : 1;
}

static uint64_t part_distance(const Literal *a, const Literal *b, int64_t position, int part) {
    uint64_t x = literal_bits(a, position, part), y = literal_bits(b, position, part);
    if (x == y || !element_is(a->type.element, KINDS_INEXACT))
        return x == y ? 0 : UINT64_MAX;
    Element element = element_part(a->type.element);
    double u = float_decode(element, x), v = float_decode(element, y);
    if (!isfinite(u) || !isfinite(v))
        return isnan(u) && isnan(v) ? 0 : UINT64_MAX;
    uint64_t from = float_encode(element, fabs(u)), to = float_encode(element, fabs(v));
    if (!signbit(u) != !signbit(v))
        return from + to;
    return from > to ? from - to : to - from;
}

uint64_t ulp_distance(const Literal *a, const Literal *b, int64_t position) {
    uint64_t real = part_distance(a, b, position, 0);
    uint64_t imaginary = part_count(a) == 2 ? part_distance(a, b, position, 1) : 0;
    return real > imaginary ? real : imaginary;
}

static bool part_matches(const Literal *got, const Literal *wanted, int64_t position, int part,
                         Tolerance tolerance) {
    if (literal_bits(got, position, part) == literal_bits(wanted, position, part))
        return true;
    uint64_t distance = part_distance(got, wanted, position, part);
    if (distance == UINT64_MAX)
        return false;
    double x = literal_number(got, position, part), y = literal_number(wanted, position, part);
    if (x == 0 && y == 0)
        return tolerance.zeros_equal || tolerance.ulps || tolerance.absolute > 0 ||
               tolerance.relative > 0;
    return distance <= tolerance.ulps ||
           fabs(x - y) <= tolerance.absolute + tolerance.relative * fabs(y);
}

int64_t first_mismatch(const Literal *got, const Literal *wanted, Tolerance tolerance) {
    assert(got->type.element == wanted->type.element && type_same_shape(got->type, wanted->type));
    for (int64_t i = 0, count = type_count(got->type); i < count; i++)
        for (int part = 0; part < part_count(got); part++)
            if (!part_matches(got, wanted, i, part, tolerance))
                return i;
    return -1;
}

static void print_element(Text *text, const Literal *literal, int64_t position) {
    Element element = literal->type.element;
    int digits = element_part(element) == ELEMENT_F64 ? 17 : 9;
    if (element_is(element, KIND_SIGNED))
        text_printf(text, "%" PRId64, literal_int(literal, position));
    else if (element_is(element, KINDS_BITS))
        text_printf(text, "%" PRIu64, literal_bits(literal, position, 0));
    else
        text_printf(text, "%.*g", digits, literal_number(literal, position, 0));
    if (element_is(element, KIND_COMPLEX))
        text_printf(text, "%+.*gi", digits, literal_number(literal, position, 1));
}

void print_mismatch(Text *text, const Literal *got, const Literal *wanted, int64_t position) {
    text_append(text, "at [");
    int64_t stride = type_count(got->type);
    for (int d = 0; d < got->type.rank; d++) {
        stride /= got->type.dims[d];
        text_printf(text, "%s%" PRId64, d ? ", " : "", position / stride % got->type.dims[d]);
    }
    text_append(text, "]: got ");
    print_element(text, got, position);
    text_append(text, ", wanted ");
    print_element(text, wanted, position);
    uint64_t distance = ulp_distance(got, wanted, position);
    if (distance && distance != UINT64_MAX)
        text_printf(text, " (%" PRIu64 " ULP)", distance);
}
