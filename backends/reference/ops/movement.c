// Ops that move elements without looking at them.
#include <inttypes.h>

#include "backends/reference/step.h"

static void broadcast(Literal *out, const Literal *x, Ints dimensions) {
    int64_t index[MAX_RANK];
    FOR_EACH_INDEX (i, shape_of(out)) {
        for (int d = 0; d < x->type.rank; d++)
            index[d] = x->type.dims[d] == 1 ? 0 : i.at[dimensions.items[d]];
        copy_element(out, i.position, x, position_of(x, index));
    }
}

Error *evaluate_broadcast_in_dim(const Step *s) {
    broadcast(s->out[0], s->in[0], op_ints(s->op, ATTR_BROADCAST_DIMENSIONS));
    return NULL;
}

Error *evaluate_broadcast(const Step *s) {
    int rank = s->out[0]->type.rank;
    Dims last = dims_range(rank - s->in[0]->type.rank, rank);
    broadcast(s->out[0], s->in[0], dims_view(&last));
    return NULL;
}

Error *evaluate_reshape(const Step *s) {
    copy_elements(s->out[0], s->in[0]);
    return NULL;
}

Error *evaluate_transpose(const Step *s) {
    Ints permutation = op_ints(s->op, ATTR_PERMUTATION);
    int64_t index[MAX_RANK];
    FOR_EACH_INDEX (i, shape_of(s->out[0])) {
        cursor_place(&i, permutation, index);
        copy_element(s->out[0], i.position, s->in[0], position_of(s->in[0], index));
    }
    return NULL;
}

// Element i of `out` is element starts + i * strides of `x`.
static void read_strided(Literal *out, const Literal *x, Ints starts, Ints strides) {
    int64_t index[MAX_RANK];
    FOR_EACH_INDEX (i, shape_of(out)) {
        for (int d = 0; d < x->type.rank; d++)
            index[d] = ints_at(starts, d, 0) + i.at[d] * ints_at(strides, d, 1);
        copy_element(out, i.position, x, position_of(x, index));
    }
}

// Element i of `x` goes to starts + i * (gaps + 1), if `out` has such a place.
static void write_spaced(Literal *out, const Literal *x, Ints starts, Ints gaps) {
    int64_t index[MAX_RANK];
    FOR_EACH_INDEX (i, shape_of(x)) {
        for (int d = 0; d < x->type.rank; d++)
            index[d] = starts.items[d] + i.at[d] + i.at[d] * ints_at(gaps, d, 0);
        int64_t position = position_of(out, index);
        if (position >= 0)
            copy_element(out, position, x, i.position);
    }
}

Error *evaluate_reverse(const Step *s) {
    Dims starts = {0}, strides = {0};
    for (int d = 0; d < s->in[0]->type.rank; d++) {
        bool reversed = ints_contain(op_ints(s->op, ATTR_DIMENSIONS), d);
        dims_push(&starts, reversed ? s->in[0]->type.dims[d] - 1 : 0);
        dims_push(&strides, reversed ? -1 : 1);
    }
    read_strided(s->out[0], s->in[0], dims_view(&starts), dims_view(&strides));
    return NULL;
}

// set_dimension_size too, which is a slice from zero.
Error *evaluate_slice(const Step *s) {
    read_strided(s->out[0], s->in[0], op_ints(s->op, ATTR_START_INDICES),
                 op_ints(s->op, ATTR_STRIDES));
    return NULL;
}

Error *evaluate_pad(const Step *s) {
    copy_elements(s->out[0], s->in[1]);
    write_spaced(s->out[0], s->in[0], op_ints(s->op, ATTR_EDGE_PADDING_LOW),
                 op_ints(s->op, ATTR_INTERIOR_PADDING));
    return NULL;
}

Error *evaluate_concatenate(const Step *s) {
    int64_t dimension = op_int(s->op, ATTR_DIMENSION);
    Dims starts = {.count = s->out[0]->type.rank};
    for (int i = 0; i < s->op->operand_count; i++) {
        write_spaced(s->out[0], s->in[i], dims_view(&starts), (Ints){0});
        starts.items[dimension] += s->in[i]->type.dims[dimension];
    }
    return NULL;
}

static Dims clamped_starts(const Literal *whole, const Literal *part,
                           const Literal *const *starts) {
    Dims clamped = {0};
    for (int d = 0; d < whole->type.rank; d++)
        dims_push(&clamped, clamp_i64(literal_index(starts[d], 0), 0,
                                      whole->type.dims[d] - part->type.dims[d]));
    return clamped;
}

Error *evaluate_dynamic_slice(const Step *s) {
    Dims starts = clamped_starts(s->in[0], s->out[0], s->in + 1);
    read_strided(s->out[0], s->in[0], dims_view(&starts), (Ints){0});
    return NULL;
}

Error *evaluate_dynamic_update_slice(const Step *s) {
    Dims starts = clamped_starts(s->in[0], s->in[1], s->in + 2);
    copy_elements(s->out[0], s->in[0]);
    write_spaced(s->out[0], s->in[1], dims_view(&starts), (Ints){0});
    return NULL;
}

Error *evaluate_from_elements(const Step *s) {
    for (int i = 0; i < s->op->operand_count; i++)
        copy_element(s->out[0], i, s->in[i], 0);
    return NULL;
}

Error *evaluate_extract(const Step *s) {
    const Literal *x = s->in[0];
    int64_t index[MAX_RANK];
    for (int d = 0; d < x->type.rank; d++) {
        index[d] = literal_index(s->in[d + 1], 0);
        if (index[d] < 0 || index[d] >= x->type.dims[d])
            return error_new(ERROR_INVALID,
                             "position %" PRId64 " is out of range for dimension %d of a %s",
                             index[d], d, type_string(s->arena, x->type));
    }
    copy_element(s->out[0], 0, x, position_of(x, index));
    return NULL;
}
