// Saves the source of kernels for people to read.
#ifndef YOKE_BACKENDS_OPENCL_CODE_DUMP_H
#define YOKE_BACKENDS_OPENCL_CODE_DUMP_H

#include "ir/kernel/kernel.h"
#include "ir/target.h"

// Writes one program, named after its contents, unless `folder` is empty.
MUST_USE Error *opencl_dump(const char *folder, const Target *target, const Kernel *const *kernels,
                            int count);

#endif
