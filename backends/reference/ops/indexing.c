// Gather and scatter, in StableHLO's form and in those of TensorFlow and PyTorch.
#include "backends/reference/step.h"

// How the windows of an operand correspond to a gather's result or a scatter's updates, here called
// the slices. A batch index picks one window.
typedef struct {
    const Op *op;
    const Literal *operand, *indices, *slices;
    Dims batch_dims, batch_shape; // of the slices
    Dims index_dims;              // the same dimensions, in the indices
    Ints offset_dims;             // of the slices
    Dims offset_shape;
    Dims window_dims; // the same dimensions, in the operand
} Windows;

static Windows windows_of(const Op *op, const Literal *operand, const Literal *indices,
                          const Literal *slices) {
    Windows w = {op, operand, indices, slices, .offset_dims = op_ints(op, ATTR_OFFSET_DIMS)};
    w.batch_dims = dims_except(slices->type.rank, w.offset_dims, (Ints){0});
    w.batch_shape = sizes_at(slices, dims_view(&w.batch_dims));
    w.index_dims =
        dims_except(indices->type.rank, INTS(op_int(op, ATTR_INDEX_VECTOR_DIM)), (Ints){0});
    w.offset_shape = sizes_at(slices, w.offset_dims);
    w.window_dims = dims_except(operand->type.rank, op_ints(op, ATTR_COLLAPSED_SLICE_DIMS),
                                op_ints(op, ATTR_OPERAND_BATCHING_DIMS));
    return w;
}

// Finds where a window starts, clamped to the operand. Returns whether it fitted as it was.
static bool find_start(const Windows *w, const Cursor *batch, Dims *start) {
    int64_t index[MAX_RANK + 1];
    cursor_place(batch, dims_view(&w->index_dims), index);
    *start = (Dims){.count = w->operand->type.rank};
    Ints map = op_ints(w->op, ATTR_START_INDEX_MAP);
    for (int i = 0; i < map.count; i++) {
        index[op_int(w->op, ATTR_INDEX_VECTOR_DIM)] = i;
        start->items[map.items[i]] = literal_index(w->indices, position_of(w->indices, index));
    }
    Ints batching = op_ints(w->op, ATTR_OPERAND_BATCHING_DIMS);
    for (int i = 0; i < batching.count; i++)
        start->items[batching.items[i]] =
            index[op_ints(w->op, ATTR_START_INDICES_BATCHING_DIMS).items[i]];
    bool fits = true;
    for (int d = 0; d < start->count; d++) {
        int i = ints_find(dims_view(&w->window_dims), d);
        int64_t last = w->operand->type.dims[d] - (i < 0 ? 1 : w->offset_shape.items[i]);
        fits &= start->items[d] >= 0 && start->items[d] <= last;
        start->items[d] = clamp_i64(start->items[d], 0, last);
    }
    return fits;
}

static int64_t operand_position(const Windows *w, const Dims *start, const Cursor *offset) {
    Dims index = *start;
    for (int i = 0; i < w->window_dims.count; i++)
        index.items[w->window_dims.items[i]] += offset->at[i];
    return position_of(w->operand, index.items);
}

static int64_t slices_position(const Windows *w, const Cursor *batch, const Cursor *offset) {
    int64_t index[MAX_RANK];
    cursor_place(batch, dims_view(&w->batch_dims), index);
    cursor_place(offset, w->offset_dims, index);
    return position_of(w->slices, index);
}

// An empty operand has nothing to read, and gives zeros.
Error *evaluate_gather(const Step *s) {
    Windows w = windows_of(s->op, s->in[0], s->in[1], s->out[0]);
    if (type_count(w.operand->type) == 0)
        return NULL;
    FOR_EACH_INDEX (batch, dims_view(&w.batch_shape)) {
        Dims start;
        find_start(&w, &batch, &start);
        FOR_EACH_INDEX (offset, dims_view(&w.offset_shape))
            copy_element(s->out[0], slices_position(&w, &batch, &offset), w.operand,
                         operand_position(&w, &start, &offset));
    }
    return NULL;
}

static Error *apply_update(const Step *s, Body *body, int64_t target, int64_t update) {
    int count = s->op->result_count;
    for (int i = 0; i < count; i++) {
        body_pass(body, i, s->out[i], target);
        body_pass(body, count + i, s->in[count + 1 + i], update);
    }
    TRY(body_call(body));
    for (int i = 0; i < count; i++)
        scalar_store(s->out[i], target, body->results[i]);
    return NULL;
}

Error *evaluate_scatter(const Step *s) {
    int count = s->op->result_count;
    Windows w = windows_of(s->op, s->in[0], s->in[count], s->in[count + 1]);
    Body body = body_of(s, 0);
    for (int i = 0; i < count; i++)
        copy_elements(s->out[i], s->in[i]);
    if (type_count(w.slices->type) == 0)
        return NULL;
    FOR_EACH_INDEX (batch, dims_view(&w.batch_shape)) {
        Dims start;
        if (!find_start(&w, &batch, &start))
            continue;
        FOR_EACH_INDEX (offset, dims_view(&w.offset_shape))
            TRY(apply_update(s, &body, operand_position(&w, &start, &offset),
                             slices_position(&w, &batch, &offset)));
    }
    return NULL;
}

// out[batch, outer, i, inner] = x[batch, outer, indices[batch, i], inner]. Out of range, PyTorch's
// form clamps, like the gather that it stands for, and TensorFlow's reads zero.
Error *evaluate_index_select(const Step *s) {
    const Literal *x = s->in[0], *indices = s->in[1];
    int64_t axis =
        s->op->opcode == OP_TF_GATHER_V2 ? literal_index(s->in[2], 0) : op_int(s->op, ATTR_DIM);
    int64_t batch_dims = op_int(s->op, ATTR_BATCH_DIMS);
    axis += axis < 0 ? x->type.rank : 0;
    batch_dims += batch_dims < 0 ? indices->type.rank : 0;
    int64_t length = x->type.dims[axis], inner = stride_of(x, axis);
    int64_t shape[] = {span_of(x, 0, batch_dims), span_of(x, batch_dims, axis),
                       span_of(indices, batch_dims, indices->type.rank), inner};
    FOR_EACH_INDEX (i, ((Ints){shape, COUNT_OF(shape)})) {
        int64_t row = literal_index(indices, i.at[0] * shape[2] + i.at[2]);
        if (s->op->opcode == OP_TORCH_INDEX_SELECT)
            row = clamp_i64(row, 0, length - 1);
        if (row >= 0 && row < length)
            copy_element(s->out[0], i.position, x,
                         ((i.at[0] * shape[1] + i.at[1]) * length + row) * inner + i.at[3]);
        else
            set_value(s->out[0], i.position, 0);
    }
    return NULL;
}

// The last dimension of `indices` holds the leading coordinates of a slice of `x`. Returns where an
// element of the slices lies in `x`, or -1 if its slice is out of range.
static int64_t nd_position(const Literal *x, const Literal *indices, int64_t element) {
    int64_t depth = indices->type.dims[indices->type.rank - 1];
    int64_t size = span_of(x, depth, x->type.rank), index[MAX_RANK] = {0};
    for (int d = 0; d < depth; d++)
        index[d] = literal_index(indices, element / size * depth + d);
    int64_t first = position_of(x, index);
    return first < 0 ? -1 : first + element % size;
}

Error *evaluate_tf_gather_nd(const Step *s) {
    for (int64_t i = 0, count = type_count(s->out[0]->type); i < count; i++) {
        int64_t source = nd_position(s->in[0], s->in[1], i);
        if (source >= 0)
            copy_element(s->out[0], i, s->in[0], source);
    }
    return NULL;
}

static Scalar tf_combine(Opcode opcode, Element element, Scalar old, Scalar update) {
    switch (opcode) {
    case OP_TF_SCATTER_UPDATE: return update;
    case OP_TF_SCATTER_SUB: return scalar_arithmetic(OP_SUBTRACT, element, old, update);
    case OP_TF_SCATTER_MIN: return scalar_arithmetic(OP_MINIMUM, element, old, update);
    case OP_TF_SCATTER_MAX: return scalar_arithmetic(OP_MAXIMUM, element, old, update);
    default: return scalar_arithmetic(OP_ADD, element, old, update);
    }
}

// ScatterNd(indices, updates, shape) adds to zeros; the others take (tensor, indices, updates).
Error *evaluate_tf_scatter(const Step *s) {
    bool has_tensor = s->op->opcode != OP_TF_SCATTER_ND;
    const Literal *indices = s->in[has_tensor], *updates = s->in[has_tensor + 1];
    Literal *out = s->out[0];
    if (has_tensor)
        copy_elements(out, s->in[0]);
    for (int64_t i = 0, count = type_count(updates->type); i < count; i++) {
        int64_t target = nd_position(out, indices, i);
        if (target >= 0)
            scalar_store(out, target,
                         tf_combine(s->op->opcode, out->type.element, scalar_load(out, target),
                                    scalar_load(updates, i)));
    }
    return NULL;
}
