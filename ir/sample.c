#include "ir/sample.h"

#include <math.h>

static uint64_t special_integer(Random *random, int width) {
    uint64_t top = (uint64_t)1 << (width - 1);
    uint64_t choices[] = {
        0, UINT64_MAX, top, top - 1, top + 1, (uint64_t)width, random_bits(random)};
    return choices[random_below(random, COUNT_OF(choices))];
}

static uint64_t largest_finite(Element element) {
    uint64_t bits = float_encode(element, INFINITY);
    while (!isfinite(float_decode(element, bits)))
        bits--;
    return bits;
}

static uint64_t special_float(Random *random, Element element) {
    double least = float_decode(element, 1), most = float_decode(element, largest_finite(element));
    double normal = ldexp(least, element_info(element)->format.mantissa_bits);
    double choices[] = {0, 0, INFINITY, NAN, least, normal, most, 1, 0.5};
    double magnitude = choices[random_below(random, COUNT_OF(choices))];
    return float_encode(element, random_below(random, 2) ? magnitude : -magnitude);
}

static uint64_t sample_bits(Random *random, Element element, SampleKind kind) {
    bool is_float = element_is(element, KIND_FLOAT);
    if (element == ELEMENT_I1)
        return random_bits(random);
    if (kind & SAMPLE_SPECIAL && random_below(random, 6) == 0)
        return is_float ? special_float(random, element)
                        : special_integer(random, element_bits(element));
    int64_t limit = kind & SAMPLE_ORDINARY ? 100 : SMALL_SAMPLE;
    int64_t lowest = element_is(element, KIND_UNSIGNED) ? 0 : -limit;
    int64_t whole = lowest + random_below(random, limit - lowest + 1);
    if (!is_float)
        return (uint64_t)whole;
    double value = kind & SAMPLE_ORDINARY ? 4 * random_fraction(random) - 2 : (double)whole;
    if (element == ELEMENT_F8E8M0FNU) // which has only positive numbers
        value = value == 0 ? 1 : fabs(value);
    return float_encode(element, value);
}

Error *sample_literal(Arena *arena, Random *random, Type type, SampleKind kind,
                      const Literal **sample) {
    Literal *literal;
    TRY(literal_new(arena, type, &literal));
    int parts = element_is(type.element, KIND_COMPLEX) ? 2 : 1;
    for (int64_t i = 0, count = type_count(type); i < count; i++)
        for (int part = 0; part < parts; part++)
            literal_set_bits(literal, i, part,
                             sample_bits(random, element_part(type.element), kind));
    *sample = literal;
    return NULL;
}
