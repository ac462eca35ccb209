#include "ir/graph/attribute.h"

#include <string.h>

static const struct {
    const char *name;
    AttributeKind kind;
} ATTRIBUTES[ATTR_COUNT] = {
#define ATTRIBUTE(key, name, kind) [ATTR_##key] = {name, ATTRIBUTE_##kind},
#include "ir/graph/attributes.def"
};

const char *attribute_name(AttributeKey key) {
    return ATTRIBUTES[key].name;
}

AttributeKind attribute_kind(AttributeKey key) {
    return ATTRIBUTES[key].kind;
}

bool attribute_equal(const Attribute *a, const Attribute *b) {
    if (a->key != b->key)
        return false;
    switch (attribute_kind(a->key)) {
    case ATTRIBUTE_INTS:
    case ATTRIBUTE_ENUMS: return ints_equal(a->ints, b->ints);
    case ATTRIBUTE_STRING: return strcmp(a->string, b->string) == 0;
    case ATTRIBUTE_LITERAL: return literal_equal(a->literal, b->literal);
    default: return a->integer == b->integer; // a float's bits, too
    }
}

int ints_find(Ints ints, int64_t item) {
    for (int i = 0; i < ints.count; i++)
        if (ints.items[i] == item)
            return i;
    return -1;
}

bool ints_equal(Ints a, Ints b) {
    if (a.count != b.count)
        return false;
    for (int i = 0; i < a.count; i++)
        if (a.items[i] != b.items[i])
            return false;
    return true;
}

Dims dims_copy(Ints ints) {
    Dims dims = {0};
    for (int i = 0; i < ints.count; i++)
        dims_push(&dims, ints.items[i]);
    return dims;
}

Dims dims_filled(int count, int64_t item) {
    Dims dims = {0};
    while (dims.count < count)
        dims_push(&dims, item);
    return dims;
}

Dims dims_range(int64_t first, int64_t end) {
    Dims dims = {0};
    for (int64_t d = first; d < end; d++)
        dims_push(&dims, d);
    return dims;
}

Dims dims_except(int rank, Ints a, Ints b) {
    Dims dims = {0};
    for (int d = 0; d < rank; d++)
        if (!ints_contain(a, d) && !ints_contain(b, d))
            dims_push(&dims, d);
    return dims;
}

Dims dims_compose(Ints table, Ints positions) {
    Dims dims = {0};
    for (int i = 0; i < positions.count; i++)
        dims_push(&dims, table.items[positions.items[i]]);
    return dims;
}

Dims dims_inverse(Ints permutation) {
    Dims dims = {.count = permutation.count};
    for (int d = 0; d < permutation.count; d++)
        dims.items[permutation.items[d]] = d;
    return dims;
}
