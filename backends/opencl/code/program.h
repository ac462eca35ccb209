// Makes built OpenCL programs, from source or from the binary of an earlier one.
#ifndef YOKE_BACKENDS_OPENCL_CODE_PROGRAM_H
#define YOKE_BACKENDS_OPENCL_CODE_PROGRAM_H

#include "backends/opencl/driver.h"

MUST_USE Error *program_from_source(Driver *driver, const char *source, cl_program *program);
MUST_USE Error *program_from_binary(Driver *driver, const Text *binary, cl_program *program);
MUST_USE Error *program_append_binary(Driver *driver, cl_program program, Text *binary);

#endif
