// Typing rules of TensorFlow's and PyTorch's index ops.
#include "ir/graph/typing/typing.h"

static Ints dims_between(Type type, int64_t first, int64_t end) {
    return first < end ? (Ints){type.dims + first, (int)(end - first)} : (Ints){0};
}

// The indices take the place of one axis, after leading dimensions that the two operands share.
// Either number may count from the end.
static Error *give_selection(const Typing *t, int64_t axis, int64_t batch_dims) {
    Type x = operand_type(t, 0), indices = operand_type(t, 1);
    TRY(check_integer(t, 1, "indices"));
    if (!is_ranked(x) || !is_ranked(indices))
        return give_type(t, 0, unranked(x.element));
    REQUIRE(axis >= -x.rank && axis < x.rank, "axis %" PRId64 " is out of range for %s", axis,
            show_type(t, x));
    REQUIRE(batch_dims >= -indices.rank && batch_dims <= indices.rank,
            "batch_dims %" PRId64 " is out of range for %s", batch_dims, show_type(t, indices));
    axis += axis < 0 ? x.rank : 0;
    batch_dims += batch_dims < 0 ? indices.rank : 0;
    REQUIRE(batch_dims <= axis, "batch_dims %" PRId64 " reaches past axis %" PRId64, batch_dims,
            axis);
    Dims shape = dims_copy(dims_between(x, 0, axis));
    for (int d = 0; d < batch_dims; d++)
        REQUIRE(merge_dim(&shape.items[d], indices.dims[d]),
                "%s and %s differ in batch dimension %d", show_type(t, x), show_type(t, indices),
                d);
    TRY(append_sizes(&shape, dims_between(indices, batch_dims, indices.rank)));
    TRY(append_sizes(&shape, dims_between(x, axis + 1, x.rank)));
    return give_shape(t, 0, x.element, &shape);
}

Error *infer_torch_index_select(const Typing *t) {
    return give_selection(t, op_int(t->op, ATTR_DIM), op_int(t->op, ATTR_BATCH_DIMS));
}

Error *infer_tf_gather(const Typing *t) {
    if (t->op->opcode == OP_TF_GATHER)
        return give_selection(t, 0, 0);
    Type type;
    TRY(check_integer(t, 2, "axis"));
    TRY(operand_of_rank(t, 2, "axis", 0, &type));
    const Literal *axis = value_literal(t->op->operands[2]);
    if (axis)
        return give_selection(t, literal_index(axis, 0), op_int(t->op, ATTR_BATCH_DIMS));
    TRY(check_integer(t, 1, "indices"));
    return give_type(t, 0, unranked(operand_type(t, 0).element));
}

// The type of the slices of `x` that the vectors along the last dimension of operand i address.
static Error *slices_type(const Typing *t, Type x, int i, Type *slices) {
    Type indices = operand_type(t, i);
    *slices = unranked(x.element);
    TRY(check_integer(t, i, "indices"));
    REQUIRE(indices.rank != 0, "the indices must have at least one dimension");
    int64_t depth = dim_size(indices, indices.rank - 1);
    if (depth == UNKNOWN_DIM || !is_ranked(x))
        return NULL;
    REQUIRE(depth <= x.rank, "index vectors of length %" PRId64 " are too long for %s", depth,
            show_type(t, x));
    Dims shape = dims_copy(dims_between(indices, 0, indices.rank - 1));
    TRY(append_sizes(&shape, dims_between(x, depth, x.rank)));
    *slices = type_tensor(t->arena, x.element, shape.count, shape.items);
    return NULL;
}

Error *infer_tf_gather_nd(const Typing *t) {
    Type slices;
    TRY(slices_type(t, operand_type(t, 0), 1, &slices));
    return give_type(t, 0, slices);
}

// The updates follow the indices, and go into the result.
static Error *check_updates(const Typing *t, int indices) {
    Type slices, updates = operand_type(t, indices + 1);
    TRY(slices_type(t, t->results[0], indices, &slices));
    REQUIRE(types_agree(t, slices, updates), "the updates must be %s, but are %s",
            show_type(t, slices), show_type(t, updates));
    return NULL;
}

Error *infer_tf_scatter_nd(const Typing *t) {
    Dims shape;
    TRY(shape_operand(t, 2, "shape", &shape));
    TRY(give_shape(t, 0, operand_type(t, 1).element, &shape));
    return check_updates(t, 0);
}

Error *infer_tf_scatter(const Typing *t) {
    TRY(give_type(t, 0, operand_type(t, 0)));
    return check_updates(t, 1);
}
