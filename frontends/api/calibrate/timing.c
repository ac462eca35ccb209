#include "frontends/api/calibrate/timing.h"

#include <stdlib.h>
#include <time.h>

#include "frontends/api/program.h"
#include "frontends/api/tensor.h"
#include "passes/pipeline.h"
#include "support/random.h"

enum { MOST_TENSORS = 3, FEWEST_RUNS = 3, MOST_RUNS = 200 };
static const double ENOUGH_SECONDS = 0.06;

typedef struct {
    Arena *arena;
    TimingMode mode;
    yoke_program *program;
    yoke_tensor *owners[MOST_TENSORS], *views[MOST_TENSORS];
} Trial;

static double read_clock(clockid_t clock) {
    struct timespec time;
    (void)clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static Error *read_probe(Trial *t, yoke_context *context, const Probe *probe) {
    Text text = {0};
    for (const char *c = probe->text; *c; c++)
        *c == '$' ? text_append(&text, probe->type) : text_append_bytes(&text, c, 1);
    yoke_options *options = yoke_options_new();
    Error *error =
        yoke_options_set(options, "clustering", t->mode == TIME_UNFUSED ? "none" : "all");
    if (!error)
        error = yoke_program_read(context, "probe", text.chars, text.length, options, &t->program);
    yoke_options_free(options);
    text_free(&text);
    return error;
}

static Error *make_inputs(Trial *t, yoke_context *context) {
    Random random = {0};
    for (int i = 0; i < yoke_program_input_count(t->program); i++) {
        yoke_type type = yoke_program_input_type(t->program, i);
        void *data;
        TRY(yoke_tensor_new(context, type, &t->owners[i], &data));
        TRY(yoke_tensor_wrap(context, type, data, &t->views[i]));
        for (int64_t n = type_count(tensor_type(t->owners[i]->tensor)); n-- > 0;) {
            if (type.element == YOKE_I32)
                ((int32_t *)data)[n] = (int32_t)random_below(&random, PROBE_INDICES);
            else if (type.element == YOKE_F32)
                ((float *)data)[n] = (float)random_fraction(&random);
            else
                ((double *)data)[n] = random_fraction(&random);
        }
    }
    return NULL;
}

static Error *count_work(const Trial *t, const Target *target, Work *sum) {
    const Function *function;
    TRY(prepare_function(t->arena, t->program->module, t->program->entry, &function));
    Type types[MOST_TENSORS];
    for (int i = 0; i < function->body->parameter_count; i++)
        types[i] = function->body->parameters[i]->type;
    TRY(specialize_function(t->arena, function, types, NULL, &function));
    ClusterList clusters = cluster_function(t->arena, function, TIERS_ALL).body;
    for (int i = 0; i < clusters.count; i++) {
        if (clusters.items[i]->kind == CLUSTER_VIEW)
            continue;
        Work work = cluster_work(clusters.items[i], target);
        work_add(sum, &work, 1);
    }
    return NULL;
}

static Error *run_once(const Trial *t, double *seconds) {
    yoke_tensor *results[MOST_TENSORS] = {0};
    double start = read_clock(CLOCK_MONOTONIC);
    Error *error = yoke_program_run(t->program, t->mode == TIME_UPLOAD ? t->views : t->owners,
                                    yoke_program_input_count(t->program), results,
                                    yoke_program_result_count(t->program));
    if (!error && t->mode == TIME_DOWNLOAD) {
        start = read_clock(CLOCK_MONOTONIC);
        error = yoke_tensor_data(results[0], &(const void *){NULL});
    }
    *seconds = read_clock(CLOCK_MONOTONIC) - start;
    for (int i = 0; i < MOST_TENSORS; i++)
        yoke_tensor_free(results[i]);
    return error;
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static Error *run_often(const Trial *t, Measurement *measurement) {
    double times[MOST_RUNS], elapsed = 0;
    TRY(run_once(t, times)); // compiles, and brings the inputs
    double start = read_clock(CLOCK_MONOTONIC), busy_start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    size_t runs = 0;
    while (runs < FEWEST_RUNS || (runs < MOST_RUNS && elapsed < ENOUGH_SECONDS)) {
        TRY(run_once(t, &times[runs++]));
        elapsed = read_clock(CLOCK_MONOTONIC) - start;
    }
    measurement->busy_cores = (read_clock(CLOCK_PROCESS_CPUTIME_ID) - busy_start) / elapsed;
    qsort(times, runs, sizeof *times, compare_times);
    measurement->seconds = times[runs / 2];
    return NULL;
}

static Error *run_trial(Trial *t, yoke_context *context, const Probe *probe,
                        Measurement *measurement) {
    TRY(read_probe(t, context, probe));
    TRY(make_inputs(t, context));
    TRY(count_work(t, &context->devices.items[0]->info.target, &measurement->work));
    if (t->mode == TIME_UPLOAD || t->mode == TIME_DOWNLOAD) {
        Rate rate = t->mode == TIME_UPLOAD ? RATE_UPLOADED_BYTES : RATE_DOWNLOADED_BYTES;
        measurement->work = (Work){.launches = t->mode == TIME_UPLOAD};
        measurement->work.amounts[rate] = typical_bytes(tensor_type(t->owners[0]->tensor));
    }
    return run_often(t, measurement);
}

Error *time_probe(yoke_context *context, const Probe *probe, TimingMode mode,
                  Measurement *measurement) {
    *measurement = (Measurement){0};
    Trial t = {arena_new(), mode};
    Error *error = run_trial(&t, context, probe, measurement);
    for (int i = 0; i < MOST_TENSORS; i++) {
        yoke_tensor_free(t.views[i]);
        yoke_tensor_free(t.owners[i]);
    }
    yoke_program_free(t.program);
    arena_free(t.arena);
    return error;
}
