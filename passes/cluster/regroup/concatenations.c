// Takes apart a concatenation of more parts than a kernel can take. It becomes a tree, with a
// kernel for each node. But many slices of one tensor become a single gather:
//
//   concatenate(x[6:8], x[0:4], x[9:11], ...)   ->   gather(x, [6, 0, 2, 9, ...], windows of 2)
#include "passes/cluster/regroup/split.h"

enum {
    MAX_PARTS = 32,
    FEWEST_GATHERED = 128,  // slices
    MOST_WINDOWS_EACH = 16, // on average: more would be slower than copying the slices
    MOST_NESTING = 3,       // JAX itself makes a tree, of 16 parts at a time
};

// Whether it takes adjacent places along `d`, and all of the other dimensions.
static bool slices_along(const Op *slice, int d) {
    Type part = slice->results[0].type, whole = slice->operands[0]->type;
    for (int i = 0; i < part.rank; i++)
        if (i != d && part.dims[i] != whole.dims[i])
            return false;
    return part.dims[d] == 1 || op_ints(slice, ATTR_STRIDES).items[d] == 1;
}

// False unless all the parts are such slices of one tensor.
static bool list_slices(Arena *arena, const Op *concatenate, int depth, OpList *slices) {
    int64_t d = op_int(concatenate, ATTR_DIMENSION);
    for (int i = 0; i < concatenate->operand_count; i++) {
        const Op *inner = value_from(concatenate->operands[i], OP_CONCATENATE);
        const Op *slice = value_from(concatenate->operands[i], OP_SLICE);
        if (slice && slices_along(slice, (int)d) &&
            (!slices->count || slice->operands[0] == slices->items[0]->operands[0]))
            LIST_PUSH(arena, slices, slice);
        else if (!inner || op_int(inner, ATTR_DIMENSION) != d || depth == MOST_NESTING ||
                 !list_slices(arena, inner, depth + 1, slices))
            return false;
    }
    return true;
}

static const Value *window_starts(Builder *b, OpList slices, int d, int64_t window, int64_t count) {
    int64_t *starts = ARENA_ARRAY(b->arena, int64_t, count), *next = starts;
    for (int i = 0; i < slices.count; i++)
        for (int64_t at = 0; at < slices.items[i]->results[0].type.dims[d]; at += window)
            *next++ = op_ints(slices.items[i], ATTR_START_INDICES).items[d] + at;
    Literal literal = {type_tensor(b->arena, ELEMENT_I64, 1, &count), .data = starts};
    return build_constant(b, ARENA_COPY(b->arena, Literal, &literal, 1));
}

static const Value *as_gather(Builder *b, const Op *op) {
    Type type = op->results[0].type;
    int d = (int)op_int(op, ATTR_DIMENSION);
    OpList slices = {0};
    if (type.rank == MAX_RANK || !list_slices(b->scratch, op, 1, &slices) ||
        slices.count < FEWEST_GATHERED)
        return NULL;
    Dims window = dims_copy(type_dims(type));
    for (int i = 0; i < slices.count; i++)
        window.items[d] =
            greatest_common_divisor(window.items[d], slices.items[i]->results[0].type.dims[d]);
    int64_t count = type.dims[d] / window.items[d];
    if (count > (int64_t)MOST_WINDOWS_EACH * slices.count)
        return NULL;
    Dims offsets = dims_except(type.rank + 1, INTS(d), (Ints){0});
    const Value *windows =
        build_value(b, (OpSpec){OP_GATHER,
                                OPERANDS(slices.items[0]->operands[0],
                                         window_starts(b, slices, d, window.items[d], count)),
                                ATTRIBUTES({ATTR_OFFSET_DIMS, .ints = dims_view(&offsets)},
                                           {ATTR_START_INDEX_MAP, .ints = INTS(d)},
                                           {ATTR_INDEX_VECTOR_DIM, .integer = 1},
                                           {ATTR_SLICE_SIZES, .ints = dims_view(&window)})});
    return build_reshape(b, windows, type_dims(type));
}

static const Value *as_tree(Builder *b, const Op *op) {
    if (op->operand_count <= MAX_PARTS)
        return NULL;
    int d = (int)op_int(op, ATTR_DIMENSION), count = 0;
    const Value **groups = ARENA_ARRAY(b->scratch, const Value *, op->operand_count);
    for (int i = 0; i < op->operand_count; i += MAX_PARTS)
        groups[count++] = build_concatenate(b, op->operands + i,
                                            (int)min_i64(op->operand_count - i, MAX_PARTS), d);
    return build_concatenate(b, groups, count, d);
}

bool split_concatenate(Builder *b, const Op *op, const Value **results) {
    if (op->opcode != OP_CONCATENATE)
        return false;
    const Value *whole = as_gather(b, op);
    whole = whole ? whole : as_tree(b, op);
    if (whole)
        results[0] = whole;
    return whole != NULL;
}
