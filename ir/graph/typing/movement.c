// Typing rules of the ops that move data, each beside its twin that takes a shape as a value.
#include "ir/graph/typing/typing.h"

static Error *declared_static(const Typing *t, Type *type) {
    TRY(declared_tensor(t, 0, type));
    REQUIRE(type_is_static(*type), "the result must have a static shape, but is %s",
            show_type(t, *type));
    return NULL;
}

// Gives the result the shape that operand i holds.
static Error *give_shape_operand(const Typing *t, int i, Element element) {
    Dims shape;
    TRY(shape_operand(t, i, "output shape", &shape));
    return give_shape(t, 0, element, &shape);
}

// The first operand, which has a dimension for each entry of a list.
static Error *operand_like(const Typing *t, AttributeKey key, Type *x) {
    if (is_ranked(operand_type(t, 0)))
        TRY(check_length(t, key, operand_type(t, 0).rank));
    return operand_of_rank(t, 0, "operand", op_ints(t->op, key).count, x);
}

static Error *check_iota(const Typing *t, Type result) {
    REQUIRE(element_is(result.element, KINDS_NUMBER), "cannot count in %s",
            element_name(result.element));
    return check_dimension(t, ATTR_IOTA_DIMENSION, result.rank);
}

Error *infer_iota(const Typing *t) {
    Type result;
    TRY(declared_static(t, &result));
    return check_iota(t, result);
}

Error *infer_dynamic_iota(const Typing *t) {
    Type result;
    TRY(declared_tensor(t, 0, &result));
    TRY(give_shape_operand(t, 0, result.element));
    return check_iota(t, t->results[0]);
}

// An operand's dimension that is not of size 1 fixes the size of the result's.
static Error *give_broadcast(const Typing *t) {
    Ints places = op_ints(t->op, ATTR_BROADCAST_DIMENSIONS);
    Type x, result = t->results[0];
    TRY(operand_like(t, ATTR_BROADCAST_DIMENSIONS, &x));
    TRY(check_dimensions(t, ATTR_BROADCAST_DIMENSIONS, ATTR_NONE, result.rank));
    Dims shape = dims_copy(type_dims(result));
    for (int d = 0; d < x.rank; d++)
        REQUIRE(x.dims[d] == 1 || merge_dim(&shape.items[places.items[d]], x.dims[d]),
                "cannot broadcast dimension %d of %s to dimension %" PRId64 " of %s", d,
                show_type(t, x), places.items[d], show_type(t, result));
    return give_shape(t, 0, x.element, &shape);
}

Error *infer_broadcast_in_dim(const Typing *t) {
    Type result;
    TRY(declared_static(t, &result));
    return give_broadcast(t);
}

Error *infer_dynamic_broadcast_in_dim(const Typing *t) {
    TRY(give_shape_operand(t, 1, operand_type(t, 0).element));
    TRY(give_broadcast(t));
    return check_dimensions(t, ATTR_KNOWN_EXPANDING_DIMENSIONS, ATTR_KNOWN_NONEXPANDING_DIMENSIONS,
                            op_ints(t->op, ATTR_BROADCAST_DIMENSIONS).count);
}

Error *infer_broadcast(const Typing *t) {
    Type x = operand_type(t, 0);
    Dims shape = dims_copy(op_ints(t->op, ATTR_BROADCAST_SIZES));
    for (int d = 0; d < shape.count; d++)
        REQUIRE(shape.items[d] >= 0, "broadcast_sizes %s has a negative size",
                show_ints(t, dims_view(&shape)));
    if (!is_ranked(x))
        return give_type(t, 0, x);
    TRY(append_sizes(&shape, type_dims(x)));
    return give_shape(t, 0, x.element, &shape);
}

static Error *check_same_count(const Typing *t) {
    Type x = operand_type(t, 0), result = t->results[0];
    REQUIRE(!type_is_static(x) || !type_is_static(result) || type_count(x) == type_count(result),
            "cannot reshape %s to %s: the numbers of elements differ", show_type(t, x),
            show_type(t, result));
    return NULL;
}

Error *infer_reshape(const Typing *t) {
    Type result;
    TRY(declared_static(t, &result));
    TRY(give_type(t, 0, unranked(operand_type(t, 0).element)));
    return check_same_count(t);
}

Error *infer_dynamic_reshape(const Typing *t) {
    TRY(give_shape_operand(t, 1, operand_type(t, 0).element));
    return check_same_count(t);
}

Error *infer_transpose(const Typing *t) {
    Type x;
    Dims shape = {0};
    TRY(operand_like(t, ATTR_PERMUTATION, &x));
    TRY(check_dimensions(t, ATTR_PERMUTATION, ATTR_NONE, x.rank));
    TRY(append_sizes_at(&shape, x, op_ints(t->op, ATTR_PERMUTATION)));
    return give_shape(t, 0, x.element, &shape);
}

Error *infer_reverse(const Typing *t) {
    TRY(give_type(t, 0, operand_type(t, 0)));
    return check_dimensions(t, ATTR_DIMENSIONS, ATTR_NONE, t->results[0].rank);
}

// Slices and pads are given by three lists, as attributes or as operands.
typedef struct {
    Type x;
    Dims lists[3];
    bool is_constant, is_last_constant;
} Triple;

static Error *triple_of_attributes(const Typing *t, const AttributeKey keys[3], Triple *triple) {
    TRY(operand_like(t, keys[0], &triple->x));
    for (int i = 0; i < 3; i++) {
        TRY(check_length(t, keys[i], triple->x.rank));
        triple->lists[i] = dims_copy(op_ints(t->op, keys[i]));
    }
    triple->is_constant = triple->is_last_constant = true;
    return NULL;
}

static Error *triple_of_operands(const Typing *t, const AttributeKey keys[3], Triple *triple) {
    int first = t->op->operand_count - 3;
    triple->is_constant = true;
    for (int i = 0; i < 3; i++) {
        IntsOperand ints;
        TRY(ints_operand(t, first + i, attribute_name(keys[i]), &ints));
        triple->lists[i] = ints.values;
        triple->is_constant &= ints.is_constant;
        triple->is_last_constant = ints.is_constant;
    }
    Type lists;
    TRY(common_shape(t, first, 3, &lists));
    return operand_of_rank(t, 0, "operand", triple->lists[0].count, &triple->x);
}

static const AttributeKey SLICE_KEYS[] = {ATTR_START_INDICES, ATTR_LIMIT_INDICES, ATTR_STRIDES};

// A slice whose starts are values is clamped into the operand, so only its extent has to fit.
static Error *give_slice(const Typing *t, const Triple *slice, bool is_clamped) {
    Dims shape = {0};
    for (int d = 0; d < slice->x.rank; d++) {
        int64_t start = slice->lists[0].items[d], limit = slice->lists[1].items[d];
        int64_t stride = slice->lists[2].items[d], extent = 0;
        REQUIRE(!slice->is_last_constant || stride > 0,
                "the stride of dimension %d must be positive, but is %" PRId64, d, stride);
        if (!slice->is_constant) {
            dims_push(&shape, UNKNOWN_DIM);
            continue;
        }
        REQUIRE(start <= limit && !__builtin_sub_overflow(limit, start, &extent) &&
                    dim_fits(extent, slice->x.dims[d]) &&
                    (is_clamped || (start >= 0 && dim_fits(limit, slice->x.dims[d]))),
                "%" PRId64 ":%" PRId64 " is not a range within dimension %d of %s", start, limit, d,
                show_type(t, slice->x));
        dims_push(&shape, ceil_div(extent, stride));
    }
    return give_shape(t, 0, slice->x.element, &shape);
}

Error *infer_slice(const Typing *t) {
    Triple slice;
    TRY(triple_of_attributes(t, SLICE_KEYS, &slice));
    return give_slice(t, &slice, false);
}

Error *infer_real_dynamic_slice(const Typing *t) {
    Triple slice;
    TRY(triple_of_operands(t, SLICE_KEYS, &slice));
    return give_slice(t, &slice, true);
}

static const AttributeKey PAD_KEYS[] = {ATTR_EDGE_PADDING_LOW, ATTR_EDGE_PADDING_HIGH,
                                        ATTR_INTERIOR_PADDING};

static Error *give_pad(const Typing *t, const Triple *pad) {
    TRY(check_scalar(t, 1, "padding value", pad->x.element));
    Dims shape = {0};
    for (int d = 0; d < pad->x.rank; d++) {
        int64_t interior = pad->lists[2].items[d], size = UNKNOWN_DIM;
        REQUIRE(!pad->is_last_constant || interior >= 0, "interior_padding %s has a negative entry",
                show_ints(t, dims_view(&pad->lists[2])));
        if (pad->is_constant && pad->x.dims[d] != UNKNOWN_DIM) {
            TRY(padded_size(pad->x.dims[d], pad->lists[0].items[d], pad->lists[1].items[d],
                            interior, &size));
            REQUIRE(size >= 0, "the padding gives dimension %d of %s the size %" PRId64, d,
                    show_type(t, pad->x), size);
        }
        dims_push(&shape, size);
    }
    return give_shape(t, 0, pad->x.element, &shape);
}

Error *infer_pad(const Typing *t) {
    Triple pad;
    TRY(triple_of_attributes(t, PAD_KEYS, &pad));
    return give_pad(t, &pad);
}

Error *infer_dynamic_pad(const Typing *t) {
    Triple pad;
    TRY(triple_of_operands(t, PAD_KEYS, &pad));
    return give_pad(t, &pad);
}

Error *infer_concatenate(const Typing *t) {
    REQUIRE(t->op->operand_count, "needs at least one operand");
    int64_t dimension = op_int(t->op, ATTR_DIMENSION), total = 0;
    Type type = unranked(operand_type(t, 0).element);
    for (int i = 0; i < t->op->operand_count; i++) {
        Type part = operand_type(t, i);
        TRY(check_same_element(t, 0, i));
        TRY(check_dimension(t, ATTR_DIMENSION, part.rank));
        REQUIRE(merge_shape(t, &type, with_dim_size(t, part, dimension, UNKNOWN_DIM)),
                "operand %d must have the shape of %s, but is %s", i, show_type(t, type),
                show_type(t, part));
        if (total == UNKNOWN_DIM || dim_size(part, dimension) == UNKNOWN_DIM)
            total = UNKNOWN_DIM;
        else
            REQUIRE(checked_add(total, part.dims[dimension], &total), "the result is too large");
    }
    return give_type(t, 0, with_dim_size(t, type, dimension, total));
}

// The operands from `first` on are an index for each dimension of `x`, the first operand.
static Error *check_starts(const Typing *t, int first, Type *x) {
    int count = t->op->operand_count - first;
    REQUIRE(count >= 0, "needs at least %d operands", first);
    REQUIRE(!is_ranked(operand_type(t, 0)) || operand_type(t, 0).rank == count,
            "needs a start index for each dimension of %s, but has %d",
            show_type(t, operand_type(t, 0)), count);
    for (int i = first; i < first + count; i++) {
        TRY(check_integer(t, i, "start index"));
        TRY(check_scalar(t, i, "start index", operand_type(t, first).element));
    }
    return operand_of_rank(t, 0, "operand", count, x);
}

Error *infer_dynamic_slice(const Typing *t) {
    Type x;
    TRY(check_starts(t, 1, &x));
    TRY(check_length(t, ATTR_SLICE_SIZES, x.rank));
    Dims sizes = dims_copy(op_ints(t->op, ATTR_SLICE_SIZES));
    for (int d = 0; d < x.rank; d++)
        REQUIRE(sizes.items[d] >= 0 && dim_fits(sizes.items[d], x.dims[d]),
                "slice_sizes %s does not fit in %s", show_ints(t, dims_view(&sizes)),
                show_type(t, x));
    return give_shape(t, 0, x.element, &sizes);
}

Error *infer_dynamic_update_slice(const Typing *t) {
    Type x, update;
    TRY(check_starts(t, 2, &x));
    TRY(check_same_element(t, 0, 1));
    TRY(operand_of_rank(t, 1, "update", x.rank, &update));
    for (int d = 0; d < x.rank; d++)
        REQUIRE(dim_fits(update.dims[d], x.dims[d]), "the update %s does not fit in %s",
                show_type(t, update), show_type(t, x));
    return give_type(t, 0, x);
}

Error *infer_get_dimension_size(const Typing *t) {
    TRY(check_dimension(t, ATTR_DIMENSION, operand_type(t, 0).rank));
    return give_type(t, 0, type_rank0(ELEMENT_I32));
}

Error *infer_set_dimension_size(const Typing *t) {
    Type x = operand_type(t, 0);
    TRY(check_scalar(t, 1, "size", ELEMENT_I32));
    TRY(check_dimension(t, ATTR_DIMENSION, x.rank));
    const Literal *literal = value_literal(t->op->operands[1]);
    int64_t dimension = op_int(t->op, ATTR_DIMENSION);
    int64_t size = literal ? literal_int(literal, 0) : UNKNOWN_DIM;
    REQUIRE(!literal || (size >= 0 && dim_fits(size, dim_size(x, dimension))),
            "the size %" PRId64 " does not fit in dimension %" PRId64 " of %s", size, dimension,
            show_type(t, x));
    return give_type(t, 0, with_dim_size(t, x, dimension, size));
}
