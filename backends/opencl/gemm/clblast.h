// The functions of CLBlast that yoke calls, as a table like that of api.h.
#ifndef YOKE_BACKENDS_OPENCL_GEMM_CLBLAST_H
#define YOKE_BACKENDS_OPENCL_GEMM_CLBLAST_H

#include "backends/opencl/api.h"

// Its header declares a function without a prototype.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wstrict-prototypes"
#include <clblast_c.h>
#pragma GCC diagnostic pop

// clang-format off
#define CLBLAST_FUNCTIONS(X) \
    X(SgemmWithTempBuffer) X(DgemmWithTempBuffer) X(SgemmStridedBatched) \
    X(DgemmStridedBatched) X(SGemmTempBufferSize) X(DGemmTempBufferSize) \
    X(ClearCache)
// clang-format on

struct ClBlastApi {
#define FIELD(name) __typeof__(CLBlast##name) *(name);
    CLBLAST_FUNCTIONS(FIELD)
#undef FIELD
};

// Fills the table from a shared library, which then stays open. The one in the folder of yoke's own
// library comes before the system's. The error is ERROR_UNSUPPORTED.
MUST_USE Error *clblast_load(const char *library, ClBlastApi *api);
// The table of the installed CLBlast, which is opened on first use.
MUST_USE Error *clblast_api(const ClBlastApi **api);

#endif
