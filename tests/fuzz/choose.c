// Random numbers, element types and shapes.
#include "tests/fuzz/generator.h"

int64_t between(Generator *g, int64_t low, int64_t high) {
    return low + random_below(&g->random, high - low + 1);
}

bool one_in(Generator *g, int64_t n) {
    return random_below(&g->random, n) == 0;
}

Element choose_element(Generator *g, ElementKind kinds) {
    static const Element COMMON[] = {
        ELEMENT_F32, ELEMENT_F32, ELEMENT_F32,  ELEMENT_F32, ELEMENT_F32, ELEMENT_I32,
        ELEMENT_I32, ELEMENT_F64, ELEMENT_BF16, ELEMENT_F16, ELEMENT_I64, ELEMENT_UI32,
        ELEMENT_I8,  ELEMENT_UI8, ELEMENT_I1,   ELEMENT_C64,
    };
    for (;;) {
        Element element = one_in(g, 4) ? between(g, 0, ELEMENT_COUNT - 1) : ONE_OF(g, COMMON);
        if (element != ELEMENT_INDEX && element_is(element, kinds))
            return element;
    }
}

// Sizes on both sides of the vector widths, the tiles and the blocks of a long sum.
int64_t choose_size(Generator *g, int64_t room) {
    static const int64_t SIZES[] = {1,  1,  2,  2,  3,  3,  4,   5,   7,   8,    9,    16,   17,
                                    31, 32, 33, 64, 70, 70, 129, 300, 300, 1024, 5000, 5000, 70001};
    if (one_in(g, 50))
        return 0;
    int fitting = 1;
    while (fitting < COUNT_OF(SIZES) && SIZES[fitting] <= room)
        fitting++;
    return SIZES[between(g, one_in(g, 3) ? fitting * 3 / 4 : 0, fitting - 1)];
}

Dims choose_shape(Generator *g, int64_t rank, int64_t room) {
    Dims shape = choose_permutation(g, (int)rank), order = shape;
    for (int i = 0; i < rank; i++) {
        int64_t size = shape.items[order.items[i]] = choose_size(g, room);
        room /= max_i64(size, 1);
    }
    return shape;
}

Dims choose_permutation(Generator *g, int rank) {
    Dims permutation = dims_range(0, rank);
    for (int i = 1; i < rank; i++) {
        int64_t other = between(g, 0, i);
        permutation.items[i] = permutation.items[other];
        permutation.items[other] = i;
    }
    return permutation;
}

Dims choose_dimensions(Generator *g, int rank, int64_t count) {
    Dims dimensions = {0};
    for (int d = 0; d < rank; d++)
        if (between(g, 1, rank - d) <= count - dimensions.count)
            dims_push(&dimensions, d);
    return dimensions;
}
