// The arithmetic of padding and of sliding windows.
#include "ir/graph/typing/typing.h"

// Each end is checked on its own too, so that no position inside the padding can overflow.
Error *padded_size(int64_t size, int64_t low, int64_t high, int64_t interior, int64_t *padded) {
    int64_t gaps, spread, unused;
    REQUIRE(low > INT64_MIN && high > INT64_MIN && interior < INT64_MAX &&
                checked_multiply(max_i64(size - 1, 0), interior, &gaps) &&
                checked_add(size, gaps, &spread) && checked_add(spread, high, &unused) &&
                checked_add(spread, low, padded) && checked_add(*padded, high, padded),
            "the size %" PRId64 " overflows when padded or dilated", size);
    return NULL;
}

// The list is absent, or has a positive entry for each dimension of the window.
static Error *check_factors(const Typing *t, AttributeKey key, int rank) {
    Ints factors = op_ints(t->op, key);
    if (factors.count)
        TRY(check_length(t, key, rank));
    for (int d = 0; d < factors.count; d++)
        REQUIRE(factors.items[d] > 0, "%s must be positive, but is %s", show_key(t, key),
                show_ints(t, factors));
    return NULL;
}

static Error *count_positions(const Typing *t, Window window, int d, int64_t size, int64_t *count) {
    int64_t padded, extent;
    TRY(padded_size(size, ints_at(window.padding, 2 * d, 0), ints_at(window.padding, 2 * d + 1, 0),
                    ints_at(op_ints(t->op, window.base_dilations), d, 1) - 1, &padded));
    TRY(padded_size(window.sizes.items[d], 0, 0,
                    ints_at(op_ints(t->op, window.window_dilations), d, 1) - 1, &extent));
    int64_t stride = ints_at(op_ints(t->op, ATTR_WINDOW_STRIDES), d, 1);
    *count = padded < extent ? 0 : (padded - extent) / stride + 1;
    return NULL;
}

Error *slide_window(const Typing *t, Window window, Ints sizes, Dims *positions) {
    int rank = sizes.count;
    TRY(check_factors(t, ATTR_WINDOW_DIMENSIONS, rank));
    TRY(check_factors(t, ATTR_WINDOW_STRIDES, rank));
    TRY(check_factors(t, window.base_dilations, rank));
    TRY(check_factors(t, window.window_dilations, rank));
    REQUIRE(!window.padding.count || window.padding.count == 2 * rank,
            "the padding must have %d pairs, but is %s", rank, show_ints(t, window.padding));
    *positions = dims_copy(sizes);
    for (int d = 0; d < rank; d++) {
        REQUIRE(window.sizes.items[d] != 0, "the window %s is empty", show_shape(t, window.sizes));
        if (sizes.items[d] == UNKNOWN_DIM || window.sizes.items[d] == UNKNOWN_DIM)
            positions->items[d] = UNKNOWN_DIM;
        else
            TRY(count_positions(t, window, d, sizes.items[d], &positions->items[d]));
    }
    return NULL;
}
