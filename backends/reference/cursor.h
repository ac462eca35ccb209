// Walks the indices of a shape in row-major order.
#ifndef YOKE_BACKENDS_REFERENCE_CURSOR_H
#define YOKE_BACKENDS_REFERENCE_CURSOR_H

#include "ir/graph/attribute.h"

typedef struct {
    Ints shape;
    int64_t position, count;
    int64_t at[MAX_RANK];
} Cursor;

#define FOR_EACH_INDEX(cursor, shape)                                             \
    for (Cursor cursor = cursor_begin(shape); (cursor).position < (cursor).count; \
         cursor_next(&(cursor)))

static inline int64_t shape_count(Ints shape) {
    return type_count((Type){.rank = shape.count, .dims = shape.items});
}

static inline Cursor cursor_begin(Ints shape) {
    return (Cursor){.shape = shape, .count = shape_count(shape)};
}

static inline void cursor_next(Cursor *cursor) {
    cursor->position++;
    for (int d = cursor->shape.count; d-- > 0;) {
        if (++cursor->at[d] < cursor->shape.items[d])
            return;
        cursor->at[d] = 0;
    }
}

static inline Ints shape_of(const Literal *literal) {
    return type_dims(literal->type);
}

// The row-major position of an index, or -1 if it is outside the tensor.
static inline int64_t position_of(const Literal *literal, const int64_t *index) {
    uint64_t position = 0;
    for (int d = 0; d < literal->type.rank; d++) {
        if (index[d] < 0 || index[d] >= literal->type.dims[d])
            return -1;
        position = position * (uint64_t)literal->type.dims[d] + (uint64_t)index[d];
    }
    return (int64_t)position;
}

// The number of elements in the dimensions from `first` to just before `end`.
static inline int64_t span_of(const Literal *literal, int64_t first, int64_t end) {
    return first < end ? shape_count((Ints){literal->type.dims + first, (int)(end - first)}) : 1;
}

static inline int64_t stride_of(const Literal *literal, int64_t dimension) {
    return span_of(literal, dimension + 1, literal->type.rank);
}

static inline Dims sizes_at(const Literal *literal, Ints dimensions) {
    Dims sizes = {0};
    for (int i = 0; i < dimensions.count; i++)
        dims_push(&sizes, literal->type.dims[dimensions.items[i]]);
    return sizes;
}

// Copies the cursor's coordinates to the given dimensions of an index.
static inline void cursor_place(const Cursor *cursor, Ints dimensions, int64_t *index) {
    for (int i = 0; i < dimensions.count; i++)
        index[dimensions.items[i]] = cursor->at[i];
}

// The elements along one dimension, with the other coordinates fixed.
typedef struct {
    int64_t first, stride, length;
} Line;

static inline int64_t line_count(const Literal *literal, int64_t dimension) {
    int64_t count = type_count(literal->type);
    return count ? count / literal->type.dims[dimension] : 0;
}

static inline Line line_of(const Literal *literal, int64_t dimension, int64_t line) {
    int64_t stride = stride_of(literal, dimension), length = literal->type.dims[dimension];
    return (Line){line / stride * stride * length + line % stride, stride, length};
}

static inline int64_t line_at(Line line, int64_t i) {
    return line.first + i * line.stride;
}

#endif
