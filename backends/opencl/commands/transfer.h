// Transfers between the host and a device.
#ifndef YOKE_BACKENDS_OPENCL_COMMANDS_TRANSFER_H
#define YOKE_BACKENDS_OPENCL_COMMANDS_TRANSFER_H

#include "backends/opencl/state.h"

MUST_USE Error *opencl_open_transfers(OpenCl *cl);
void opencl_close_transfers(OpenCl *cl);

MUST_USE Error *opencl_write(Device *device, Extent to, const void *from, Event **done);
MUST_USE Error *opencl_read(Device *device, void *to, Extent from, Event **done);

// Does what is left of a transfer once its event has been waited for. Passes over other events.
void opencl_end_transfer(OpenCl *cl, cl_event event, bool has_succeeded);

#endif
