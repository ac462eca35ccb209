#include "backends/opencl/program.h"

#include <stdlib.h>

static Error *with_build_log(Driver driver, cl_program program, Error *error) {
    size_t bytes = 0;
    if (!error || driver.api->GetProgramBuildInfo(program, driver.device->id, CL_PROGRAM_BUILD_LOG,
                                                  0, NULL, &bytes) != CL_SUCCESS)
        return error;
    char *log = must_allocate(bytes + 1);
    if (driver.api->GetProgramBuildInfo(program, driver.device->id, CL_PROGRAM_BUILD_LOG, bytes,
                                        log, NULL) == CL_SUCCESS &&
        *log) {
        Error *longer = error_new(error->kind, "%s; the build log says:\n%s", error->message, log);
        error_free(error);
        error = longer;
    }
    free(log);
    return error;
}

// Releases the program if it fails.
static Error *build(Driver driver, cl_program program) {
    Error *error = with_build_log(driver, program,
                                  CL_CALL(driver.api, BuildProgram, program, 1, &driver.device->id,
                                          driver.device->build_options, NULL, NULL));
    if (error)
        driver.api->ReleaseProgram(program);
    return error;
}

Error *program_from_source(Driver driver, const char *source, cl_program *program) {
    cl_int status;
    *program = driver.api->CreateProgramWithSource(driver.context, 1, &source, NULL, &status);
    TRY(opencl_status(status, "CreateProgramWithSource"));
    return build(driver, *program);
}

Error *program_from_binary(Driver driver, const Text *binary, cl_program *program) {
    cl_int status;
    const unsigned char *bytes = (const unsigned char *)binary->chars;
    *program = driver.api->CreateProgramWithBinary(driver.context, 1, &driver.device->id,
                                                   &binary->length, &bytes, NULL, &status);
    TRY(opencl_status(status, "CreateProgramWithBinary"));
    return build(driver, *program);
}

Error *program_append_binary(Driver driver, cl_program program, Text *binary) {
    size_t size = 0;
    TRY(CL_CALL(driver.api, GetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size,
                NULL));
    unsigned char *bytes = size ? calloc(size, 1) : NULL;
    if (!bytes)
        return error_new(ERROR_DEVICE, "the program's binary is not to be had");
    Error *error = CL_CALL(driver.api, GetProgramInfo, program, CL_PROGRAM_BINARIES, sizeof bytes,
                           (void *)&bytes, NULL);
    if (!error)
        text_append_bytes(binary, bytes, size);
    free(bytes);
    return error;
}
