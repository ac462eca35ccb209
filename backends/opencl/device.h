// The OpenCL backend, on a table of functions of the caller's choice.
#ifndef YOKE_BACKENDS_OPENCL_DEVICE_H
#define YOKE_BACKENDS_OPENCL_DEVICE_H

#include "backends/opencl/discover.h"

// The table must outlive the device.
MUST_USE Error *opencl_open(const OpenClApi *api, const OpenClDevice *found,
                            const CacheOptions *cache, Device **device);

#endif
