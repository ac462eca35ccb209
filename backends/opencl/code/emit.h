// Spells kernels in OpenCL C 1.2.
#ifndef YOKE_BACKENDS_OPENCL_CODE_EMIT_H
#define YOKE_BACKENDS_OPENCL_CODE_EMIT_H

#include "ir/kernel/kernel.h"
#include "ir/target.h"

// The name of a program's kernel, given its number.
#define OPENCL_KERNEL_NAME "kernel_%d"

// Appends one program. Each kernel takes its buffers, its arguments, and then the number of groups
// as a long. The groups are laid out by rows in a two-dimensional range, and those beyond that
// number do nothing. Fails if a kernel asks for more than the target has.
MUST_USE Error *opencl_emit(Text *source, const Target *target, const Kernel *const *kernels,
                            int count);

#endif
