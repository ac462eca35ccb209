#include "ir/text/decimal.h"

#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t bits_of(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

// A number that was rounded to odd can be rounded again, to a narrower format, without harm.
static double rounded_to_odd(const char *plain) {
    int mode = fegetround();
    fesetround(FE_DOWNWARD);
    double below = strtod(plain, NULL);
    fesetround(FE_UPWARD);
    double above = strtod(plain, NULL);
    fesetround(mode);
    return bits_of(below) & 1 ? below : above;
}

uint64_t float_from_decimal(Element element, const char *chars, size_t length) {
    enum { ZEROS_ENDING_A_TIE = 28 }; // of a double halfway between two f32s, or anything narrower
    char *plain = decimal_without_point(chars, length);
    double number = strtod(plain, NULL);
    if (element != ELEMENT_F64 && low_bits(bits_of(number), ZEROS_ENDING_A_TIE) == 0)
        number = rounded_to_odd(plain);
    free(plain);
    return float_encode(element, number);
}

// Like %g, but always with a point, which the grammar needs.
static void append_decimal(Text *text, double number, int digits) {
    char local[64];
    snprintf(local, sizeof local, "%.*g", digits, number);
    size_t whole = strspn(local, "-0123456789");
    const char *rest = local + whole + strcspn(local + whole, "0123456789e");
    text_printf(text, "%.*s.%s%s", (int)whole, local, *rest && *rest != 'e' ? "" : "0", rest);
}

void float_to_text(Text *text, Element element, uint64_t bits) {
    enum { FEWEST_DIGITS = 6, MOST_DIGITS = 17 };
    double number = float_decode(element, bits);
    if (!isfinite(number)) {
        text_printf(text, "0x%0*" PRIX64, 2 * element_bytes(element), bits);
        return;
    }
    size_t start = text->length;
    for (int digits = FEWEST_DIGITS; digits <= MOST_DIGITS; digits++) {
        text->length = start;
        append_decimal(text, number, digits);
        if (float_from_decimal(element, text->chars + start, text->length - start) == bits)
            return;
    }
}
