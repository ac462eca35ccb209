// CLBlast has given wrong results on some devices. So each family of its kernels must first get a
// known product right on the device, at the size for which it is wanted. That also builds them.
#ifndef YOKE_BACKENDS_OPENCL_GEMM_TRIAL_H
#define YOKE_BACKENDS_OPENCL_GEMM_TRIAL_H

#include "backends/opencl/state.h"

// Opens CLBlast if this is its first use.
MUST_USE Error *gemm_prepare(Device *device, const int64_t *arguments);
// Drops what CLBlast keeps of the device's context, if it was used.
void gemm_close(OpenCl *cl);

#endif
