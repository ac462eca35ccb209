// A device's buffers, which are pooled, and memory that it shares with the host.
#ifndef YOKE_BACKENDS_OPENCL_MEMORY_H
#define YOKE_BACKENDS_OPENCL_MEMORY_H

#include "backends/opencl/state.h"

void opencl_open_memory(OpenCl *cl);
void opencl_close_memory(OpenCl *cl);

MUST_USE Error *opencl_allocate(Device *device, int64_t bytes, Memory **memory);
void opencl_free(Device *device, Memory *memory, int64_t bytes);

MUST_USE Error *opencl_share(Device *device, Shared *shared);
void opencl_unshare(Device *device, Shared shared);

#endif
