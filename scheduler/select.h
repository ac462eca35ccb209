// Which devices a value of --device means:
//
//   choice = "auto" | device ("," device)*
//   device = backend (":" (number | part of its description))?
//
// A backend alone means its first GPU or accelerator, or else its first device. `auto` is the host
// and every GPU and accelerator that works.
#ifndef YOKE_SCHEDULER_SELECT_H
#define YOKE_SCHEDULER_SELECT_H

#include "scheduler/schedule.h"

typedef struct {
    Device *items[MAX_DEVICES];
    int count;
} DeviceSet;

// `backends` ends with NULL. One that the choice does not name is left untouched, unless an error
// has to list what there is.
MUST_USE Error *select_devices(const char *choice, const Backend *const *backends,
                               const DeviceOptions *options, DeviceSet *devices);
void close_devices(DeviceSet *devices);

#endif
