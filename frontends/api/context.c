#include "frontends/api/context.h"

#include <stdlib.h>
#include <string.h>

#include "backends/cpu/cpu.h"
#include "backends/opencl/opencl.h"

const Backend *const BACKENDS[] = {&CPU_BACKEND, &OPENCL_BACKEND, NULL};

// By default it only keeps many callers from taking more together than any device could give.
static Budget *new_budget(const Settings *settings, const DeviceSet *devices) {
    int64_t bytes = INT64_MAX;
    for (int i = 0; i < devices->count; i++)
        bytes = min_i64(bytes, devices->items[i]->info.memory_bytes / 2);
    return budget_new(settings->budget_bytes ? settings->budget_bytes : bytes,
                      settings->budget_bytes);
}

Error *context_open(const Settings *settings, yoke_context **context) {
    DeviceSet devices = {0};
    if (strcmp(settings->device, "reference") != 0)
        TRY(select_devices(settings->device, BACKENDS, &settings->device_options, &devices));
    *context = must_allocate(sizeof **context);
    **context = (yoke_context){.references = 1,
                               .settings = *settings,
                               .devices = devices,
                               .budget = new_budget(settings, &devices)};
    for (int i = 0; i < devices.count; i++)
        if (devices.items[i]->info.is_host)
            (*context)->host = devices.items[i];
    return NULL;
}

yoke_error *yoke_context_new(const yoke_options *options, yoke_context **context) {
    *context = NULL;
    Arena *arena = arena_new();
    Settings settings;
    Error *error = settings_from(arena, options, NULL, &settings);
    if (error || (error = context_open(&settings, context)))
        arena_free(arena);
    else
        (*context)->arena = arena;
    if (!error && settings.trace && (error = trace_open(settings.trace, &(*context)->trace))) {
        yoke_context_free(*context);
        *context = NULL;
    }
    return error;
}

yoke_context *context_retain(yoke_context *context) {
    atomic_fetch_add(&context->references, 1);
    return context;
}

void yoke_context_free(yoke_context *context) {
    if (!context || atomic_fetch_sub(&context->references, 1) > 1)
        return;
    budget_free(context->budget);
    trace_close(context->trace);
    close_devices(&context->devices);
    free_custom_calls(context->custom_calls);
    arena_free(context->arena);
    free(context);
}

PlanOptions context_plan_options(const yoke_context *context, const Settings *settings) {
    PlanOptions options = {.device_count = context->devices.count,
                           .placement = settings->placement,
                           .seed = settings->seed,
                           .tiers = settings->tiers,
                           .host_libraries = context->custom_calls};
    for (int i = 0; i < options.device_count; i++)
        options.devices[i] = context->devices.items[i];
    return options;
}
