// A tensor that crosses the boundary of a run. Its contents never change, so it keeps the copy that
// it makes on each device, and is resident there from then on. Thread-safe.
#ifndef YOKE_SCHEDULER_TENSOR_H
#define YOKE_SCHEDULER_TENSOR_H

#include "ir/device.h"
#include "ir/type.h"

typedef struct Tensor Tensor;

// The type is static, and is copied. The device must outlive the tensor.

// Allocates on `device`, or on the heap if that is NULL. The caller fills `*memory`, which is NULL
// for an empty tensor, before the tensor is used.
MUST_USE Error *tensor_new(Device *device, Type type, Tensor **tensor, Memory **memory);
// Host memory that stays the caller's. It may change between runs, so copies of it are refreshed.
Tensor *tensor_borrow(Type type, const void *data);
void tensor_free(Tensor *tensor);

Type tensor_type(const Tensor *tensor);
// The tensor's memory on a device, copied there if need be; NULL for an empty tensor.
MUST_USE Error *tensor_on(Tensor *tensor, Device *device, Memory **memory);
// The same, for the host.
MUST_USE Error *tensor_data(Tensor *tensor, const void **data);

#endif
