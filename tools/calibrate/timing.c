#include "tools/calibrate/timing.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "compiler/jit.h"
#include "compiler/source/source.h"
#include "passes/pipeline.h"
#include "runtime/variants.h"
#include "support/random.h"

enum { MOST_TENSORS = 3, FEWEST_RUNS = 3, MOST_RUNS = 200, TRANSFER_BYTES = 16 << 20 };
static const double ENOUGH_SECONDS = 0.02, MOST_SECONDS = 0.5, LONGEST_WARM_UP_SECONDS = 3;

static double read_clock(clockid_t clock) {
    struct timespec time;
    (void)clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static Error *measure(Error *(*run)(const void *), const void *what, Measurement *measurement) {
    double start = read_clock(CLOCK_MONOTONIC), busy_start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    TRY(run(what));
    double times[MOST_RUNS] = {read_clock(CLOCK_MONOTONIC) - start}, elapsed = times[0];
    size_t runs = 1;
    if (elapsed < LONGEST_WARM_UP_SECONDS) { // it brought the inputs, so it does not count
        start = read_clock(CLOCK_MONOTONIC);
        busy_start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
        elapsed = 0;
        runs = 0;
    }
    while (runs < MOST_RUNS && elapsed < (runs < FEWEST_RUNS ? MOST_SECONDS : ENOUGH_SECONDS)) {
        TRY(run(what));
        times[runs] = read_clock(CLOCK_MONOTONIC) - start - elapsed;
        elapsed += times[runs++];
    }
    measurement->busy_cores = (read_clock(CLOCK_PROCESS_CPUTIME_ID) - busy_start) / elapsed;
    qsort(times, runs, sizeof *times, compare_times);
    if (measurement->seconds == 0 || times[runs / 2] < measurement->seconds)
        measurement->seconds = times[runs / 2];
    return NULL;
}

// Probes

typedef struct {
    Arena *arena;
    Jit *jit;
    Variants *variants;
    Type types[MOST_TENSORS];
    Tensor *inputs[MOST_TENSORS];
} Trial;

static void spell_out(Text *text, const char *pattern, const Probe *probe, int size) {
    for (const char *c = pattern; *c; c++) {
        if (*c == '$')
            spell_out(text, probe->type, probe, size);
        else if (*c == '?')
            text_printf(text, "%d", probe->sizes[size]);
        else
            text_append_bytes(text, c, 1);
    }
}

static Error *read_probe(Trial *t, const Compiler *compiler, const Probe *probe, int size) {
    Text text = {0};
    spell_out(&text, probe->text, probe, size);
    Source source;
    Error *error =
        source_read(t->arena, "probe", text.chars, text.length, NULL, (MeshShape){1, 1}, &source);
    text_free(&text);
    TRY(error);
    CompileOptions options = {.tiers = probe->is_unfused ? TIERS_NONE : TIERS_ALL};
    TRY(jit_new(t->arena, compiler, &options, source.module, source.entry, &t->jit));
    t->variants = variants_new(&t->jit->provider, compiler->runtime, INT64_MAX);
    return NULL;
}

static Error *make_inputs(Trial *t, Device *host) {
    Random random = {0};
    const Region *body = t->jit->prepared.whole->body;
    for (int i = 0; i < body->parameter_count; i++) {
        Type type = t->types[i] = body->parameters[i]->type;
        Memory *data;
        TRY(tensor_new(host, type, &t->inputs[i], &data));
        for (int64_t n = type_count(type); n-- > 0;) {
            if (type.element == ELEMENT_I32)
                ((int32_t *)data)[n] = (int32_t)random_below(&random, PROBE_INDICES);
            else if (type.element == ELEMENT_F32)
                ((float *)data)[n] = (float)random_fraction(&random);
            else
                ((double *)data)[n] = random_fraction(&random);
        }
    }
    return NULL;
}

static Error *count_work(const Trial *t, const Target *target, Work *sum) {
    const Function *function;
    TRY(specialize_function(t->arena, t->jit->prepared.whole, t->types, NULL, &function));
    ClusterList clusters = cluster_function(t->arena, function, TIERS_ALL).body;
    for (int i = 0; i < clusters.count; i++) {
        if (clusters.items[i]->kind == CLUSTER_VIEW)
            continue;
        Work work = cluster_work(clusters.items[i], target);
        work_add(sum, &work, 1);
    }
    return NULL;
}

static Error *run_probe(const void *trial) {
    const Trial *t = trial;
    Tensor *results[MOST_TENSORS] = {0};
    Error *error = variants_run(t->variants, t->types, &(Run){t->inputs, results});
    for (int i = 0; i < MOST_TENSORS; i++)
        tensor_free(results[i]);
    return error;
}

static Error *run_trial(Trial *t, const Compiler *compiler, const Probe *probe, int size,
                        Measurement *measurement) {
    const Runtime *runtime = compiler->runtime;
    TRY(read_probe(t, compiler, probe, size));
    TRY(make_inputs(t, runtime->host));
    TRY(count_work(t, &runtime->devices.items[0]->info.target, &measurement->work));
    TRY(variants_compile(t->variants, t->types, t->inputs, NULL));
    return measure(run_probe, t, measurement);
}

Error *time_probe(const Compiler *compiler, const Probe *probe, int size,
                  Measurement *measurement) {
    measurement->work = (Work){0};
    Trial t = {arena_new()};
    Error *error = run_trial(&t, compiler, probe, size, measurement);
    for (int i = 0; i < MOST_TENSORS; i++)
        tensor_free(t.inputs[i]);
    variants_free(t.variants);
    arena_free(t.arena);
    return error;
}

// Transfers

typedef struct {
    Device *device;
    bool is_upload;
    void *host;
    Extent block;
} Transfer;

static Error *run_transfer(const void *transfer) {
    const Transfer *t = transfer;
    return t->is_upload ? device_write(t->device, t->block, t->host)
                        : device_read(t->device, t->host, t->block);
}

Error *time_transfer(Device *device, Rate rate, Measurement *measurement) {
    measurement->work.amounts[rate] = TRANSFER_BYTES;
    Transfer t = {device, rate == RATE_UPLOADED_BYTES, .block.bytes = TRANSFER_BYTES};
    TRY(device->ops->allocate(device, TRANSFER_BYTES, &t.block.memory));
    t.host = memset(must_allocate(TRANSFER_BYTES), 1, TRANSFER_BYTES);
    Error *error = device_write(device, t.block, t.host); // memory never written is quick to read
    error = error ? error : measure(run_transfer, &t, measurement);
    free(t.host);
    device->ops->free(device, t.block.memory, TRANSFER_BYTES);
    return error;
}
