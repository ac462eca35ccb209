// Builds kernels, through the kernel cache. Those of a batch that it lacks become one program.
#ifndef YOKE_BACKENDS_OPENCL_CODE_CODE_H
#define YOKE_BACKENDS_OPENCL_CODE_CODE_H

#include "backends/opencl/state.h"

KernelCache *opencl_new_cache(OpenCl *cl, const CacheOptions *options);

MUST_USE Error *opencl_compile(Device *device, const Kernel *const *kernels, int count, Code **code,
                               int *built);
void opencl_free_code(Device *device, Code *code);

#endif
