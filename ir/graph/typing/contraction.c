// Typing rules of dots and convolutions.
#include <string.h>

#include "ir/graph/typing/typing.h"

// The result may be declared with any element type, and otherwise has the left operand's.
static Error *give_product(const Typing *t, const Dims *shape) {
    Ints precisions = op_ints(t->op, ATTR_PRECISION_CONFIG);
    REQUIRE(precisions.count <= 2, "precision_config has %d entries for two operands",
            precisions.count);
    Element element =
        (t->results[0].kind == TYPE_TENSOR ? t->results[0] : operand_type(t, 0)).element;
    return shape ? give_shape(t, 0, element, shape) : give_type(t, 0, unranked(element));
}

static bool are_ranked(const Typing *t) {
    return is_ranked(operand_type(t, 0)) && is_ranked(operand_type(t, 1));
}

// Dimensions of the two operands that go together. Appends their sizes.
static Error *pair_up(const Typing *t, AttributeKey left_key, AttributeKey right_key, Dims *sizes) {
    Type lhs = operand_type(t, 0), rhs = operand_type(t, 1);
    Ints left = op_ints(t->op, left_key), right = op_ints(t->op, right_key);
    TRY(check_length(t, right_key, left.count));
    for (int i = 0; i < left.count; i++) {
        int64_t size = dim_size(lhs, left.items[i]);
        REQUIRE(merge_dim(&size, dim_size(rhs, right.items[i])),
                "%s %s of %s and %s %s of %s differ in size", show_key(t, left_key),
                show_ints(t, left), show_type(t, lhs), show_key(t, right_key), show_ints(t, right),
                show_type(t, rhs));
        TRY(append_sizes(sizes, INTS(size)));
    }
    return NULL;
}

// The dimensions of an operand that are neither batch nor contracted.
static Dims free_dims(const Typing *t, int i) {
    return dims_except(
        operand_type(t, i).rank,
        op_ints(t->op, i ? ATTR_RHS_BATCHING_DIMENSIONS : ATTR_LHS_BATCHING_DIMENSIONS),
        op_ints(t->op, i ? ATTR_RHS_CONTRACTING_DIMENSIONS : ATTR_LHS_CONTRACTING_DIMENSIONS));
}

// Appends the result's sizes, which mean nothing unless both operands are ranked.
static Error *dot_shape(const Typing *t, Dims *shape) {
    Type lhs = operand_type(t, 0), rhs = operand_type(t, 1);
    Dims contracted = {0};
    TRY(check_dimensions(t, ATTR_LHS_BATCHING_DIMENSIONS, ATTR_LHS_CONTRACTING_DIMENSIONS,
                         lhs.rank));
    TRY(check_dimensions(t, ATTR_RHS_BATCHING_DIMENSIONS, ATTR_RHS_CONTRACTING_DIMENSIONS,
                         rhs.rank));
    TRY(pair_up(t, ATTR_LHS_BATCHING_DIMENSIONS, ATTR_RHS_BATCHING_DIMENSIONS, shape));
    TRY(pair_up(t, ATTR_LHS_CONTRACTING_DIMENSIONS, ATTR_RHS_CONTRACTING_DIMENSIONS, &contracted));
    Dims left = free_dims(t, 0), right = free_dims(t, 1);
    TRY(append_sizes_at(shape, lhs, dims_view(&left)));
    for (int i = 0; i < right.count; i++)
        if (!ints_contain(op_ints(t->op, ATTR_RHS_GROUP_DIMENSIONS), right.items[i]))
            TRY(append_sizes(shape, INTS(rhs.dims[right.items[i]])));
    return NULL;
}

Error *infer_dot_general(const Typing *t) {
    Dims shape = {0};
    TRY(dot_shape(t, &shape));
    return give_product(t, are_ranked(t) ? &shape : NULL);
}

Error *infer_dot(const Typing *t) {
    Type lhs = operand_type(t, 0), rhs = operand_type(t, 1);
    REQUIRE(lhs.rank != 0 && lhs.rank <= 2 && rhs.rank != 0 && rhs.rank <= 2,
            "the operands must have rank 1 or 2, but are %s and %s", show_type(t, lhs),
            show_type(t, rhs));
    REQUIRE(dims_agree(dim_size(lhs, lhs.rank - 1), dim_size(rhs, 0)), "cannot multiply %s by %s",
            show_type(t, lhs), show_type(t, rhs));
    Dims shape = {0};
    if (lhs.rank == 2)
        dims_push(&shape, lhs.dims[0]);
    if (rhs.rank == 2)
        dims_push(&shape, rhs.dims[1]);
    return give_product(t, are_ranked(t) ? &shape : NULL);
}

// The group sizes are one vector, or a vector for each index of the dimensions outside the ragged
// one: the batch dimensions before it, and those of its own sort before it.
static Error *check_group_sizes(const Typing *t, int64_t ragged) {
    Type lhs = operand_type(t, 0), groups = operand_type(t, 2);
    Ints contracting = op_ints(t->op, ATTR_LHS_CONTRACTING_DIMENSIONS);
    Dims free = free_dims(t, 0), shape = {0};
    Dims order = dims_copy(op_ints(t->op, ATTR_LHS_BATCHING_DIMENSIONS));
    TRY(append_sizes(&order, ints_contain(contracting, ragged) ? contracting : dims_view(&free)));
    order.count = ints_find(dims_view(&order), ragged);
    TRY(append_sizes_at(&shape, lhs, dims_view(&order)));
    TRY(append_sizes(&shape, INTS(UNKNOWN_DIM)));
    REQUIRE(groups.rank == 1 ||
                merge_shape(t, &groups,
                            type_tensor(t->arena, groups.element, shape.count, shape.items)),
            "the group sizes must be a vector or have the shape %s, but are %s",
            show_shape(t, dims_view(&shape)), show_type(t, groups));
    return NULL;
}

Error *infer_ragged_dot(const Typing *t) {
    Type rhs = operand_type(t, 1), groups = operand_type(t, 2);
    TRY(check_integer(t, 2, "group sizes"));
    REQUIRE(groups.rank != 0, "the group sizes must have at least one dimension");
    TRY(check_length(t, ATTR_LHS_RAGGED_DIMENSIONS, 1));
    TRY(check_dimensions(t, ATTR_LHS_RAGGED_DIMENSIONS, ATTR_NONE, operand_type(t, 0).rank));
    TRY(check_dimensions(t, ATTR_RHS_GROUP_DIMENSIONS, ATTR_RHS_BATCHING_DIMENSIONS, rhs.rank));
    TRY(check_dimensions(t, ATTR_RHS_GROUP_DIMENSIONS, ATTR_RHS_CONTRACTING_DIMENSIONS, rhs.rank));
    int64_t ragged = op_ints(t->op, ATTR_LHS_RAGGED_DIMENSIONS).items[0];
    int64_t group_count = dim_size(groups, groups.rank - 1);
    bool is_contracted = ints_contain(op_ints(t->op, ATTR_LHS_CONTRACTING_DIMENSIONS), ragged);
    bool is_free =
        !is_contracted && !ints_contain(op_ints(t->op, ATTR_LHS_BATCHING_DIMENSIONS), ragged);
    TRY(check_length(t, ATTR_RHS_GROUP_DIMENSIONS, is_free));
    REQUIRE(!is_free ||
                dims_agree(group_count,
                           dim_size(rhs, op_ints(t->op, ATTR_RHS_GROUP_DIMENSIONS).items[0])),
            "%s does not have %" PRId64 " groups", show_type(t, rhs), group_count);
    Dims shape = {{group_count}, is_contracted};
    TRY(dot_shape(t, &shape));
    if (!are_ranked(t))
        return give_product(t, NULL);
    TRY(check_group_sizes(t, ragged));
    return give_product(t, &shape);
}

// config := labels ("," labels)? "->" labels
Error *infer_einsum(const Typing *t) {
    static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const char *config = op_string(t->op, ATTR_EINSUM_CONFIG), *at = config;
    int64_t sizes[128];
    bool is_bound[128] = {0};
    for (int i = 0; i < t->op->operand_count; i++) {
        const char *end = i + 1 < t->op->operand_count ? "," : "->";
        size_t rank = strspn(at, LETTERS);
        REQUIRE(rank <= MAX_RANK && strncmp(at + rank, end, strlen(end)) == 0,
                "\"%s\" must give the letters of each operand, then \"->\" and the result's",
                config);
        Type x;
        TRY(operand_of_rank(t, i, "operand", (int)rank, &x));
        for (int d = 0; d < x.rank; d++) {
            unsigned char label = at[d];
            if (!is_bound[label])
                sizes[label] = x.dims[d];
            is_bound[label] = true;
            REQUIRE(merge_dim(&sizes[label], x.dims[d]), "'%c' in \"%s\" has two sizes", label,
                    config);
        }
        at += rank + strlen(end);
    }
    Dims shape = {0};
    for (unsigned char label; (label = *at); at++) {
        REQUIRE(label < 128 && is_bound[label], "the result's '%c' in \"%s\" is new or repeated",
                label, config);
        is_bound[label] = false;
        TRY(append_sizes(&shape, INTS(sizes[label])));
    }
    return give_product(t, &shape);
}

// An operand's sizes, in the order that its layout names its dimensions.
static Error *sizes_in_layout(const Typing *t, int i, const char *role, AttributeKey key,
                              Dims *sizes) {
    Type x;
    int rank = op_ints(t->op, ATTR_INPUT_LAYOUT).count;
    TRY(operand_of_rank(t, i, role, rank, &x));
    TRY(check_length(t, key, rank));
    TRY(check_dimensions(t, key, ATTR_NONE, rank));
    return append_sizes_at(sizes, x, op_ints(t->op, key));
}

static Error *check_divisible(const Typing *t, const char *role, int64_t size, AttributeKey key) {
    int64_t groups = op_int(t->op, key);
    REQUIRE(groups > 0, "%s must be positive, but is %" PRId64, show_key(t, key), groups);
    REQUIRE(size == UNKNOWN_DIM || size % groups == 0,
            "the %s size %" PRId64 " is not a multiple of %s %" PRId64, role, size,
            show_key(t, key), groups);
    return NULL;
}

static int64_t per_group(const Typing *t, int64_t size, AttributeKey key) {
    return size == UNKNOWN_DIM ? size : size / op_int(t->op, key);
}

static Error *check_groups(const Typing *t, const int64_t *input, const int64_t *kernel) {
    TRY(check_divisible(t, "input batch", input[0], ATTR_BATCH_GROUP_COUNT));
    TRY(check_divisible(t, "input feature", input[1], ATTR_FEATURE_GROUP_COUNT));
    TRY(check_divisible(t, "output feature", kernel[0], ATTR_BATCH_GROUP_COUNT));
    TRY(check_divisible(t, "output feature", kernel[0], ATTR_FEATURE_GROUP_COUNT));
    REQUIRE(op_int(t->op, ATTR_BATCH_GROUP_COUNT) == 1 ||
                op_int(t->op, ATTR_FEATURE_GROUP_COUNT) == 1,
            "batch_group_count and feature_group_count cannot both be above 1");
    int64_t features = per_group(t, input[1], ATTR_FEATURE_GROUP_COUNT);
    REQUIRE(dims_agree(features, kernel[1]),
            "the input has %" PRId64 " features in each group, but the kernel takes %" PRId64,
            features, kernel[1]);
    return NULL;
}

// The window is checked once the padding is known; until then that is NULL.
static Error *give_convolution(const Typing *t, const Ints *padding) {
    Ints output = op_ints(t->op, ATTR_OUTPUT_LAYOUT);
    Dims input = {0}, kernel = {0}, positions = {0};
    TRY(check_same_element(t, 0, 1));
    TRY(sizes_in_layout(t, 0, "input", ATTR_INPUT_LAYOUT, &input));
    TRY(sizes_in_layout(t, 1, "kernel", ATTR_KERNEL_LAYOUT, &kernel));
    int spatial = input.count - 2;
    REQUIRE(spatial >= 0, "the operands must have at least two dimensions");
    TRY(check_length(t, ATTR_OUTPUT_LAYOUT, input.count));
    TRY(check_dimensions(t, ATTR_OUTPUT_LAYOUT, ATTR_NONE, input.count));
    TRY(check_groups(t, input.items, kernel.items));
    if (op_ints(t->op, ATTR_WINDOW_REVERSAL).count)
        TRY(check_length(t, ATTR_WINDOW_REVERSAL, spatial));
    if (padding) {
        Window window = {
            {kernel.items + 2, spatial}, *padding, ATTR_LHS_DILATION, ATTR_RHS_DILATION};
        TRY(slide_window(t, window, (Ints){input.items + 2, spatial}, &positions));
    }
    Dims shape = {.count = input.count};
    shape.items[output.items[0]] = per_group(t, input.items[0], ATTR_BATCH_GROUP_COUNT);
    shape.items[output.items[1]] = kernel.items[0];
    for (int d = 0; d < spatial; d++)
        shape.items[output.items[2 + d]] = padding ? positions.items[d] : UNKNOWN_DIM;
    return give_product(t, &shape);
}

Error *infer_convolution(const Typing *t) {
    Ints padding = op_ints(t->op, ATTR_PADDING);
    return give_convolution(t, &padding);
}

Error *infer_dynamic_conv(const Typing *t) {
    Type type = operand_type(t, 2);
    int spatial = (int)max_i64(op_ints(t->op, ATTR_INPUT_LAYOUT).count - 2, 0);
    TRY(check_integer(t, 2, "padding"));
    REQUIRE(ints_equal(type_dims(type), INTS(spatial, 2)),
            "the padding must have the shape [%d, 2], but is %s", spatial, show_type(t, type));
    const Literal *literal = value_literal(t->op->operands[2]);
    int64_t padding[2 * MAX_RANK] = {0};
    for (int i = 0; literal && i < 2 * spatial; i++)
        padding[i] = literal_index(literal, i);
    return give_convolution(t, literal ? &(Ints){padding, 2 * spatial} : NULL);
}
