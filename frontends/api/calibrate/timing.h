// Runs a probe as any program is run, and times it.
#ifndef YOKE_FRONTENDS_API_CALIBRATE_TIMING_H
#define YOKE_FRONTENDS_API_CALIBRATE_TIMING_H

#include "frontends/api/calibrate/probes.h"
#include "frontends/api/context.h"
#include "scheduler/cost/work.h"

typedef enum {
    TIME_RESIDENT,
    TIME_UNFUSED,  // with a kernel for each op
    TIME_UPLOAD,   // with inputs that must be brought to the device for each run
    TIME_DOWNLOAD, // only the fetching of the first result
} TimingMode;

typedef struct {
    double seconds;    // the median
    double busy_cores; // of the host, on average
    Work work;         // by the cost model's count
} Measurement;

// The context has one device.
MUST_USE Error *time_probe(yoke_context *context, const Probe *probe, TimingMode mode,
                           Measurement *measurement);

#endif
