#ifndef YOKE_FRONTENDS_API_TENSOR_H
#define YOKE_FRONTENDS_API_TENSOR_H

#include "frontends/api/context.h"

struct yoke_tensor {
    yoke_context *context; // keeps the devices that hold the tensor open
    Tensor *tensor;
};

// Takes over the tensor.
yoke_tensor *tensor_handle(yoke_context *context, Tensor *tensor);

// A view of the tensor's host memory.
MUST_USE Error *tensor_as_literal(Tensor *tensor, Literal *literal);

#endif
