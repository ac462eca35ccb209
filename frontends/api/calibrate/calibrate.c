// Measures devices. Each rate is the one at which the cost model gives its probe's measured time,
// so profiles follow whatever the compiler and the drivers make of a cluster.
#include <math.h>
#include <string.h>

#include "frontends/api/calibrate/timing.h"
#include "support/host.h"

// A probe does a little of the others' work too, so fitting goes round a few times.
enum { FITTING_ROUNDS = 8 };
static const double LEAST_OWN_SHARE = 0.125; // of a probe's time, that is put down to its rate

static void fit_rates(const Measurement *measured, Profile *profile) {
    for (int round = 0; round < FITTING_ROUNDS; round++) {
        for (int r = 0; r < RATE_COUNT; r++) {
            Work rest = measured[r].work;
            if (rest.amounts[r] == 0)
                continue;
            rest.amounts[r] = 0;
            double own = measured[r].seconds - work_seconds(&rest, profile) - profile->wait_seconds;
            profile->rates[r] =
                measured[r].work.amounts[r] / fmax(own, LEAST_OWN_SHARE * measured[r].seconds);
        }
    }
}

static Error *measure_latency(yoke_context *context, Profile *profile) {
    Measurement one, chain;
    TRY(time_probe(context, &PROBE_OF_ONE_OP, &one));
    TRY(time_probe(context, &PROBE_OF_A_CHAIN, &chain));
    profile->launch_seconds = fmax(chain.seconds - one.seconds, 0) / (PROBE_CHAIN - 1);
    profile->wait_seconds = fmax(one.seconds - profile->launch_seconds, 0);
    return NULL;
}

static bool has_rate(const DeviceInfo *device, Rate rate) {
    if (rate >= RATES_OF_KERNELS || rate == RATE_LIBRARY_MULTIPLY_ADDS)
        return !device->is_host;
    return rate != RATE_F64_INSTRUCTIONS || device->target.has_f64;
}

// The library takes long to build its kernels for a CPU, where it is no match for ours: there it is
// measured only if it was asked for. One that does not work gets the least of rates.
static void measure_library(Settings settings, Profile *profile, Measurement *measured) {
    DeviceOptions *options = &settings.device_options;
    if (profile->info.is_host ||
        (options->forces_gemm ? options->gemm != GEMM_LIBRARY : profile->info.kind == DEVICE_CPU))
        return;
    options->forces_gemm = true;
    options->gemm = GEMM_LIBRARY;
    yoke_context *context = NULL;
    Error *error = context_open(&settings, &context);
    if (!error)
        error = time_probe(context, &PROBES[RATE_LIBRARY_MULTIPLY_ADDS], measured);
    if (error) {
        *measured = (Measurement){0};
        profile->rates[RATE_LIBRARY_MULTIPLY_ADDS] = 1;
    }
    error_to_warning(error_context(error, "%s", profile->info.name), options->listener);
    yoke_context_free(context);
}

static Error *measure_device(yoke_context *context, const Settings *settings, Profile *profile) {
    const DeviceInfo *device = &context->devices.items[0]->info;
    *profile = profile_default(device);
    TRY(measure_latency(context, profile));
    Measurement measured[RATE_COUNT] = {0};
    for (int r = 0; r < RATE_COUNT; r++) {
        if (r == RATE_LIBRARY_MULTIPLY_ADDS)
            measure_library(*settings, profile, &measured[r]);
        else if (has_rate(device, (Rate)r) && r >= RATES_OF_KERNELS)
            TRY(time_transfer(context->devices.items[0], (Rate)r, &measured[r]));
        else if (has_rate(device, (Rate)r))
            TRY(error_context(time_probe(context, &PROBES[r], &measured[r]), "measuring %s",
                              rate_name((Rate)r)));
    }
    fit_rates(measured, profile);
    profile->spins = device->kind != DEVICE_CPU && measured[RATE_SERIAL_STEPS].busy_cores > 0.5;
    return NULL;
}

static Error *calibrate_device(Settings settings, const char *name, Profile *profile) {
    settings.device = name;
    Settings generated = settings;
    generated.device_options.forces_gemm = true;
    generated.device_options.gemm = GEMM_GENERATED;
    yoke_context *context;
    TRY(context_open(&generated, &context));
    Error *error = measure_device(context, &settings, profile);
    yoke_context_free(context);
    return error_context(error, "%s", name);
}

// With every core, whatever the option "threads" says.
static Error *measure_bus(Settings settings, double *bytes_per_second) {
    settings.device = BACKENDS[0]->name;
    settings.device_options.threads = 0;
    yoke_context *context;
    TRY(context_open(&settings, &context));
    Measurement stream;
    Error *error = time_probe(context, &PROBES[RATE_BYTES], &stream);
    yoke_context_free(context);
    *bytes_per_second = error ? 0 : stream.work.amounts[RATE_BYTES] / stream.seconds;
    return error;
}

// Here `auto` means every device that works, since any of them may be named later.
static Error *list_wanted(Arena *arena, const Settings *settings, DeviceInfoList *wanted) {
    if (strcmp(settings->device, "auto") == 0) {
        for (const Backend *const *backend = BACKENDS; *backend; backend++) {
            DeviceInfoList own = {0};
            error_free((*backend)->list(arena, &settings->device_options, &own));
            for (int i = 0; i < own.count; i++)
                if (!own.items[i].problem[0])
                    LIST_PUSH(arena, wanted, own.items[i]);
        }
        return NULL;
    }
    DeviceSet named;
    TRY(select_devices(settings->device, BACKENDS, &settings->device_options, &named));
    for (int i = 0; i < named.count; i++)
        LIST_PUSH(arena, wanted, named.items[i]->info);
    close_devices(&named);
    return NULL;
}

static Error *calibrate(Arena *arena, const Settings *settings, Machine *machine) {
    if (!settings->profile_folder)
        return error_new(ERROR_INVALID, "there is no folder to keep profiles in; set cache-dir");
    DeviceInfoList wanted = {0};
    TRY(list_wanted(arena, settings, &wanted));
    machine->cores = host_cores();
    TRY(measure_bus(*settings, &machine->bus_bytes));
    for (int i = 0; i < wanted.count; i++) {
        Profile profile;
        TRY(calibrate_device(*settings, wanted.items[i].name, &profile));
        if (profile.is_unified)
            machine->bus_bytes = fmax(machine->bus_bytes, profile.rates[RATE_BYTES]);
        LIST_PUSH(arena, &machine->profiles, profile);
    }
    return machine_store(machine, settings->profile_folder);
}

static void print_table(Text *text, const Machine *machine, const char *folder) {
    const Profile *profiles = machine->profiles.items;
    text_printf(text, "%-23s", "millions a second");
    for (int i = 0; i < machine->profiles.count; i++)
        text_printf(text, " %10s", profiles[i].info.name);
    for (int r = 0; r < RATE_COUNT; r++) {
        text_printf(text, "\n  %-21s", rate_name((Rate)r));
        for (int i = 0; i < machine->profiles.count; i++) {
            if (has_rate(&profiles[i].info, (Rate)r))
                text_printf(text, " %10.1f", profiles[i].rates[r] * 1e-6);
            else
                text_printf(text, " %10s", "-");
        }
    }
    for (int waits = 0; waits < 2; waits++) {
        text_printf(text, "\n%-23s", waits ? "a wait, in us" : "a launch, in us");
        for (int i = 0; i < machine->profiles.count; i++)
            text_printf(text, " %10.1f",
                        1e6 * (waits ? profiles[i].wait_seconds : profiles[i].launch_seconds));
    }
    text_printf(text, "\nThe profiles are in %s.\n", folder);
}

yoke_error *yoke_calibrate(const yoke_options *options, yoke_format format, char **text) {
    *text = NULL;
    if (format != YOKE_TEXT && format != YOKE_JSON)
        return error_new(ERROR_INVALID, "profiles are printed as text or as JSON");
    Arena *arena = arena_new();
    Settings settings;
    Machine machine = {0};
    Error *error = settings_from(arena, options, NULL, &settings);
    // Of the rest, which are about programs, none applies to the probes.
    settings = (Settings){.device = settings.device,
                          .device_options = settings.device_options,
                          .profile_folder = settings.profile_folder};
    if (!error && !(error = calibrate(arena, &settings, &machine))) {
        Text out = {0};
        if (format == YOKE_JSON)
            machine_print(&out, &machine);
        else
            print_table(&out, &machine, settings.profile_folder);
        *text = text_take(&out);
    }
    arena_free(arena);
    return error;
}
