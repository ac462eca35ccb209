#include "backends/opencl/opencl.h"

#include "backends/opencl/device.h"

static Error *list_devices(Arena *arena, const DeviceOptions *options, DeviceInfoList *devices) {
    const OpenClApi *api;
    OpenClDeviceList found;
    TRY(opencl_api(&api));
    TRY(opencl_discover(api, arena, options, &found));
    for (int i = 0; i < found.count; i++)
        LIST_PUSH(arena, devices, found.items[i].info);
    return NULL;
}

static Error *find_and_open(Arena *arena, int index, const DeviceOptions *options,
                            Device **device) {
    const OpenClApi *api;
    OpenClDeviceList found;
    TRY(opencl_api(&api));
    TRY(opencl_discover(api, arena, options, &found));
    if (index < 0 || index >= found.count)
        return error_new(ERROR_INVALID, "there is no device opencl:%d", index);
    return opencl_open(api, &found.items[index], &options->cache, device);
}

static Error *open_device(int index, const DeviceOptions *options, Device **device) {
    Arena *arena = arena_new();
    Error *error = find_and_open(arena, index, options, device);
    arena_free(arena);
    return error;
}

const Backend OPENCL_BACKEND = {"opencl", list_devices, open_device};
