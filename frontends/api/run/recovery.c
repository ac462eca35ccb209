#include "frontends/api/run/recovery.h"

#include <string.h>

void recovery_foresee(const Recovery *recovery, PlanOptions *options) {
    for (int d = 0; d < options->device_count; d++) {
        options->handicaps[d].has_failed |= recovery->lost >> d & 1;
        options->handicaps[d].lacks_library |= recovery->without_library >> d & 1;
    }
}

// Sets the device's bit, and says whether it was clear.
static bool is_news(atomic_uint *known, int device) {
    return !(atomic_fetch_or(known, 1U << device) >> device & 1);
}

static void warn(const Recovery *recovery, const Error *error, const char *what) {
    error_to_warning(error_new(error->kind, "going on without %s%s: %s", what,
                               error->setback.device, error->message),
                     recovery->listener);
}

static bool shrink_groups(const Error *error, Handicap *handicap) {
    int size = (int)floor_power_of_two(error->setback.group_size);
    if (handicap->max_group_size && handicap->max_group_size <= size)
        return false;
    handicap->max_group_size = size;
    return true;
}

// A library that is not installed is no cause for a warning.
static bool drop_library(Recovery *recovery, const Error *error, int device, Handicap *handicap) {
    if (handicap->lacks_library)
        return false;
    handicap->lacks_library = true;
    if (is_news(&recovery->without_library, device) && error->kind != ERROR_UNSUPPORTED)
        warn(recovery, error, "CLBlast on ");
    return true;
}

// A device that is not lost may yet do for other programs, and for other shapes.
static bool drop_device(Recovery *recovery, const Error *error, int device, Handicap *handicap) {
    if (!recovery->may_drop_devices || handicap->has_failed)
        return false;
    handicap->has_failed = true;
    if (error->setback.kind != SETBACK_LOSS || is_news(&recovery->lost, device))
        warn(recovery, error, "");
    return true;
}

bool recovery_narrow(Recovery *recovery, const Error *error, PlanOptions *options) {
    SetbackKind kind = error->setback.kind;
    for (int d = 0; kind != SETBACK_NONE && d < options->device_count; d++) {
        Handicap *handicap = &options->handicaps[d];
        const DeviceInfo *device = &options->devices[d]->info;
        if (strcmp(device->name, error->setback.device) != 0)
            continue;
        if (kind == SETBACK_LIBRARY) // unless it was asked for
            return device->target.gemm != GEMM_LIBRARY &&
                   drop_library(recovery, error, d, handicap);
        return (kind == SETBACK_GROUP_SIZE && shrink_groups(error, handicap)) ||
               drop_device(recovery, error, d, handicap);
    }
    return false;
}
