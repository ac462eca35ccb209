// NumPy's file format for several arrays: a zip archive of .npy files.
#ifndef YOKE_FRONTENDS_COMMAND_NUMPY_NPZ_H
#define YOKE_FRONTENDS_COMMAND_NUMPY_NPZ_H

#include "frontends/command/numpy/npy.h"

bool npz_recognise(Bytes file);

// Calls `visit` with each .npy file: arr_0, arr_1 and so on by number, and then any others in the
// archive's order.
MUST_USE Error *npz_read(Bytes file, Error *(*visit)(void *context, Bytes npy), void *context);

// Names the tensors arr_0, arr_1 and so on.
MUST_USE Error *npz_write(Draft *draft, yoke_tensor *const *tensors, int count);

#endif
