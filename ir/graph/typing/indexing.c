// Typing rules of gather, scatter and the other ops that address elements by value.
#include "ir/graph/typing/typing.h"

static Error *check_sorted(const Typing *t, AttributeKey key) {
    Ints list = op_ints(t->op, key);
    for (int i = 1; i < list.count; i++)
        REQUIRE(list.items[i - 1] <= list.items[i], "%s %s is not sorted", show_key(t, key),
                show_ints(t, list));
    return NULL;
}

// What gather and scatter have in common. The *windows* are a gather's result or a scatter's
// updates: the dimensions of one window, interleaved with those that count windows.
typedef struct {
    Type operand, indices;
    Dims window_dims; // the operand's dimensions that a window keeps
    Dims batch_shape; // the sizes that count windows, if the indices are ranked
} Indexing;

static Error *check_operand_dims(const Typing *t, Indexing *x) {
    Ints collapsed = op_ints(t->op, ATTR_COLLAPSED_SLICE_DIMS);
    Ints batching = op_ints(t->op, ATTR_OPERAND_BATCHING_DIMS);
    int rank = op_ints(t->op, ATTR_OFFSET_DIMS).count + collapsed.count + batching.count;
    if (!is_ranked(x->operand))
        TRY(operand_of_rank(t, 0, "operand", rank, &x->operand));
    REQUIRE(x->operand.rank == rank,
            "the lengths of %s, %s and %s add up to %d, not the rank of %s",
            show_key(t, ATTR_OFFSET_DIMS), show_key(t, ATTR_COLLAPSED_SLICE_DIMS),
            show_key(t, ATTR_OPERAND_BATCHING_DIMS), rank, show_type(t, x->operand));
    TRY(check_dimensions(t, ATTR_COLLAPSED_SLICE_DIMS, ATTR_OPERAND_BATCHING_DIMS, rank));
    TRY(check_dimensions(t, ATTR_START_INDEX_MAP, ATTR_OPERAND_BATCHING_DIMS, rank));
    TRY(check_sorted(t, ATTR_COLLAPSED_SLICE_DIMS));
    TRY(check_sorted(t, ATTR_OPERAND_BATCHING_DIMS));
    x->window_dims = dims_except(rank, collapsed, batching);
    return NULL;
}

static Error *check_indices_dims(const Typing *t, Indexing *x) {
    int64_t vector_dim = op_int(t->op, ATTR_INDEX_VECTOR_DIM);
    Ints ours = op_ints(t->op, ATTR_START_INDICES_BATCHING_DIMS);
    Ints theirs = op_ints(t->op, ATTR_OPERAND_BATCHING_DIMS);
    TRY(check_dimension(t, ATTR_INDEX_VECTOR_DIM,
                        (is_ranked(x->indices) ? x->indices.rank : MAX_RANK) + 1));
    TRY(check_dimensions(t, ATTR_START_INDICES_BATCHING_DIMS, ATTR_NONE, x->indices.rank));
    TRY(check_length(t, ATTR_START_INDICES_BATCHING_DIMS, theirs.count));
    REQUIRE(!ints_contain(ours, vector_dim), "%s includes index_vector_dim %" PRId64,
            show_key(t, ATTR_START_INDICES_BATCHING_DIMS), vector_dim);
    if (!is_ranked(x->indices))
        return NULL;
    for (int i = 0; i < ours.count; i++)
        REQUIRE(dims_agree(x->indices.dims[ours.items[i]], x->operand.dims[theirs.items[i]]),
                "batching dimensions %" PRId64 " of %s and %" PRId64 " of %s differ in size",
                theirs.items[i], show_type(t, x->operand), ours.items[i], show_type(t, x->indices));
    int64_t length = vector_dim < x->indices.rank ? x->indices.dims[vector_dim] : 1;
    Ints map = op_ints(t->op, ATTR_START_INDEX_MAP);
    REQUIRE(dims_agree(length, map.count), "%s is %s, but the index vectors have length %" PRId64,
            show_key(t, ATTR_START_INDEX_MAP), show_ints(t, map), length);
    Dims batch = dims_except(x->indices.rank, INTS(vector_dim), (Ints){0});
    return append_sizes_at(&x->batch_shape, x->indices, dims_view(&batch));
}

static Error *check_indexing(const Typing *t, Type operand, int indices, Indexing *x) {
    *x = (Indexing){.operand = operand, .indices = operand_type(t, indices)};
    TRY(check_integer(t, indices, "indices"));
    TRY(check_operand_dims(t, x));
    TRY(check_indices_dims(t, x));
    int rank = is_ranked(x->indices) ? x->batch_shape.count + x->window_dims.count : UNKNOWN_RANK;
    TRY(check_dimensions(t, ATTR_OFFSET_DIMS, ATTR_NONE, rank));
    return check_sorted(t, ATTR_OFFSET_DIMS);
}

// The type of the windows, given a window's size in each dimension of the operand.
static Error *windows_type(const Typing *t, const Indexing *x, Ints sizes, Type *type) {
    *type = unranked(x->operand.element);
    if (!is_ranked(x->indices))
        return NULL;
    Dims shape = {0};
    for (int d = 0, batch = 0; d < x->batch_shape.count + x->window_dims.count; d++) {
        int offset = ints_find(op_ints(t->op, ATTR_OFFSET_DIMS), d);
        int64_t size =
            offset < 0 ? x->batch_shape.items[batch++] : sizes.items[x->window_dims.items[offset]];
        TRY(append_sizes(&shape, INTS(size)));
    }
    *type = type_tensor(t->arena, type->element, shape.count, shape.items);
    return NULL;
}

static bool has_elements(Type type) {
    return type_is_static(type) && type_count(type) != 0;
}

static Error *give_gather(const Typing *t, Ints sizes) {
    Indexing x;
    Type result;
    TRY(check_indexing(t, operand_type(t, 0), 1, &x));
    REQUIRE(sizes.count == x.operand.rank, "slice_sizes %s needs an entry for each dimension of %s",
            show_shape(t, sizes), show_type(t, x.operand));
    TRY(windows_type(t, &x, sizes, &result));
    for (int d = 0; d < sizes.count; d++) {
        REQUIRE(dim_fits(sizes.items[d], x.operand.dims[d]), "slice_sizes %s does not fit in %s",
                show_shape(t, sizes), show_type(t, x.operand));
        REQUIRE(sizes.items[d] <= 1 || ints_contain(dims_view(&x.window_dims), d),
                "slice_sizes %s must be at most 1 in collapsed or batching dimension %d",
                show_shape(t, sizes), d);
        // Such a slice may start at the very end, where there is nothing to read.
        REQUIRE(sizes.items[d] || !ints_contain(op_ints(t->op, ATTR_COLLAPSED_SLICE_DIMS), d) ||
                    !has_elements(x.operand) || !has_elements(result),
                "empty slices of sizes %s cannot fill %s", show_shape(t, sizes),
                show_type(t, result));
    }
    return give_type(t, 0, result);
}

Error *infer_gather(const Typing *t) {
    Ints sizes = op_ints(t->op, ATTR_SLICE_SIZES);
    for (int d = 0; d < sizes.count; d++)
        REQUIRE(sizes.items[d] >= 0, "slice_sizes %s has a negative size", show_ints(t, sizes));
    return give_gather(t, sizes);
}

Error *infer_dynamic_gather(const Typing *t) {
    Dims sizes;
    TRY(shape_operand(t, 2, "slice_sizes", &sizes));
    return give_gather(t, dims_view(&sizes));
}

static Error *check_updates(const Typing *t, const Indexing *x, Type updates) {
    Dims any = dims_filled(x->operand.rank, UNKNOWN_DIM);
    Type wanted;
    TRY(windows_type(t, x, dims_view(&any), &wanted));
    REQUIRE(merge_shape(t, &updates, wanted),
            "with indices of type %s the updates must have the shape of %s, but are %s",
            show_type(t, x->indices), show_type(t, wanted), show_type(t, updates));
    TRY(check_dimensions(t, ATTR_OFFSET_DIMS, ATTR_NONE, updates.rank));
    Ints offsets = op_ints(t->op, ATTR_OFFSET_DIMS);
    for (int i = 0; i < offsets.count; i++)
        REQUIRE(
            dim_fits(dim_size(updates, offsets.items[i]), x->operand.dims[x->window_dims.items[i]]),
            "window dimension %" PRId64 " of the updates %s does not fit in %s", offsets.items[i],
            show_type(t, updates), show_type(t, x->operand));
    return NULL;
}

Error *infer_scatter(const Typing *t) {
    int count = t->op->operand_count / 2;
    REQUIRE(count && t->op->operand_count == 2 * count + 1,
            "needs inputs, indices and as many updates as inputs, but the number of operands is %d",
            t->op->operand_count);
    Type input, updates;
    Indexing x;
    TRY(check_result_count(t, count));
    TRY(common_shape(t, 0, count, &input));
    TRY(common_shape(t, count + 1, count, &updates));
    TRY(check_indexing(t, input, count, &x));
    TRY(check_updates(t, &x, updates));
    const Region *body = t->op->regions[0];
    TRY(check_combiner(t, body, count, (Ints){0}));
    for (int i = 0; i < count; i++) {
        TRY(check_same_element(t, i, count + 1 + i));
        TRY(give_type(t, i, type_with_element(x.operand, body->parameters[i]->type.element)));
    }
    return NULL;
}

Error *infer_from_elements(const Typing *t) {
    Type result;
    TRY(declared_tensor(t, 0, &result));
    REQUIRE(type_is_static(result) && type_count(result) == t->op->operand_count,
            "%d elements cannot fill %s", t->op->operand_count, show_type(t, result));
    for (int i = 0; i < t->op->operand_count; i++) {
        Type element = operand_type(t, i);
        REQUIRE(element.kind == TYPE_SCALAR && element.element == result.element,
                "operand %d must be %s, but is %s", i, element_name(result.element),
                show_type(t, element));
    }
    return NULL;
}

Error *infer_extract(const Typing *t) {
    int count = t->op->operand_count - 1;
    REQUIRE(count >= 0 && operand_type(t, 0).kind == TYPE_TENSOR, "needs a tensor to read from");
    Type x = operand_type(t, 0);
    REQUIRE(!is_ranked(x) || x.rank == count, "needs an index for each dimension of %s, but has %d",
            show_type(t, x), count);
    for (int d = 0; d < count; d++) {
        Type index = operand_type(t, 1 + d);
        REQUIRE(index.kind == TYPE_SCALAR && index.element == ELEMENT_INDEX,
                "operand %d must be an index, but is %s", 1 + d, show_type(t, index));
        const Literal *literal = value_literal(t->op->operands[1 + d]);
        int64_t at = literal ? literal_int(literal, 0) : 0;
        REQUIRE(!literal || (at >= 0 && at != dim_size(x, d) && dim_fits(at, dim_size(x, d))),
                "position %" PRId64 " is out of range for dimension %d of %s", at, d,
                show_type(t, x));
    }
    return give_type(t, 0, (Type){.kind = TYPE_SCALAR, .element = x.element});
}
