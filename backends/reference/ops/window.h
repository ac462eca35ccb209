// A window that slides over a dilated and padded tensor.
#ifndef YOKE_BACKENDS_REFERENCE_OPS_WINDOW_H
#define YOKE_BACKENDS_REFERENCE_OPS_WINDOW_H

#include "ir/graph/graph.h"

typedef struct {
    Ints strides, padding, base_dilations, window_dilations;
} Window;

static inline Window window_of(const Op *op, AttributeKey base_dilations,
                               AttributeKey window_dilations) {
    return (Window){op_ints(op, ATTR_WINDOW_STRIDES), op_ints(op, ATTR_PADDING),
                    op_ints(op, base_dilations), op_ints(op, window_dilations)};
}

// The coordinate under a tap of the window at one of its stops. It is outside the tensor if the tap
// is on padding or on a hole.
static inline int64_t window_coordinate(const Window *w, int d, int64_t stop, int64_t tap) {
    int64_t dilated = stop * ints_at(w->strides, d, 1) + tap * ints_at(w->window_dilations, d, 1) -
                      ints_at(w->padding, 2 * d, 0);
    int64_t dilation = ints_at(w->base_dilations, d, 1);
    if (dilation == 1)
        return dilated;
    return dilated % dilation ? -1 : dilated / dilation;
}

#endif
