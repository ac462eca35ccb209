// ROUTINE_GEMM, by CLBlast.
#ifndef YOKE_BACKENDS_OPENCL_GEMM_GEMM_H
#define YOKE_BACKENDS_OPENCL_GEMM_GEMM_H

#include "backends/opencl/state.h"
#include "ir/element.h"

typedef struct {
    int64_t batches, rows, columns, terms;
} GemmSize;

typedef struct {
    Element element;
    bool is_transposed[2];
    GemmSize size;
} Gemm;

Gemm gemm_from(const int64_t *arguments);
// A product is done in blocks, of which none is larger than this.
Gemm gemm_block(Gemm whole);

int64_t gemm_scratch_bytes(const DeviceInfo *device, const int64_t *arguments);

// These need the device's `clblast`. The buffers are those of the routine.
MUST_USE Error *gemm_enqueue(OpenCl *cl, Gemm gemm, Memory *const *buffers, Event **done);
MUST_USE Error *gemm_run(Device *device, Operands operands, Event **done);
// Whether CLBlast copies the matrices of a block, for which it has other kernels.
MUST_USE Error *gemm_copies(OpenCl *cl, Gemm block, bool *copies);

#endif
