#include "frontends/command/qualify/benchmark.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/random.h"

// Comments

typedef struct {
    double first, second;
} Pair;

// What follows the next `key`, or NULL.
static const char *after(const char *text, const char *key) {
    const char *found = strstr(text, key);
    return found ? found + strlen(key) : NULL;
}

static bool read_pair(const char *text, Pair *pair) {
    char *middle, *end;
    pair->first = strtod(text, &middle);
    pair->second = strtod(middle, &end);
    return end > middle && fabs(pair->first) < 0x1p53 && fabs(pair->second) < 0x1p53;
}

// Inputs

static double draw_uniform(Random *random, Pair range) {
    return range.first + random_fraction(random) * (range.second - range.first);
}

static double draw_integer(Random *random, Pair range) {
    return floor(draw_uniform(random, range));
}

// Sums of these are exact, so that a ranking of them has one right answer.
static double draw_eighth(Random *random, Pair range) {
    return draw_integer(random, range) / 8;
}

static double draw_normal(Random *random, Pair moments) {
    double radius = sqrt(-2 * log(1 - random_fraction(random)));
    return moments.first + moments.second * radius * cos(2 * M_PI * random_fraction(random));
}

typedef struct {
    const char *name;
    double (*draw)(Random *random, Pair parameters);
    bool is_whole;
} Distribution;

static const Distribution DISTRIBUTIONS[] = {
    {"uniform", draw_uniform},
    {"integers", draw_integer, true},
    {"eighths", draw_eighth},
    {"normal", draw_normal},
};

static const Distribution *read_distribution(const char *text, Pair *parameters) {
    for (int i = 0; text && i < COUNT_OF(DISTRIBUTIONS); i++) {
        size_t length = strlen(DISTRIBUTIONS[i].name);
        if (strncmp(text, DISTRIBUTIONS[i].name, length) == 0 &&
            read_pair(text + length, parameters))
            return &DISTRIBUTIONS[i];
    }
    return NULL;
}

static size_t element_count(const yoke_tensor *tensor) {
    yoke_type type = yoke_tensor_type(tensor);
    size_t count = 1;
    for (int d = 0; d < type.rank; d++)
        count *= (size_t)type.dims[d];
    return count;
}

static Error *draw_input(Job *job, const char *recipe, Random *random) {
    Pair parameters;
    const Distribution *from = read_distribution(recipe, &parameters);
    if (!from)
        return error_new(ERROR_INVALID, "no comment such as '// input: normal 0 1' describes it");
    yoke_type type = yoke_program_input_type(job->program, job->inputs.count);
    bool is_integer = type.element == YOKE_I32 || type.element == YOKE_UI32;
    if (type.element != YOKE_F32 && !(is_integer && from->is_whole))
        return error_new(ERROR_UNSUPPORTED, "'%s' cannot fill a tensor of %s", from->name,
                         yoke_element_name(type.element));
    yoke_tensor *tensor;
    void *data;
    TRY(yoke_tensor_new(job->context, type, &tensor, &data));
    LIST_PUSH(job->arena, &job->inputs, tensor);
    for (size_t i = 0, count = element_count(tensor); i < count; i++) {
        double value = from->draw(random, parameters);
        if (is_integer)
            ((uint32_t *)data)[i] = (uint32_t)(int64_t)value;
        else
            ((float *)data)[i] = (float)value;
    }
    return NULL;
}

// Running

// The results that it leaves are from after the timing, when buffers have been used before.
static Error *time_program(Job *job, const char *name, const char *source, double *ms) {
    TRY(yoke_program_read(job->context, name, source, strlen(source), NULL, &job->program));
    Random random = {0};
    for (int i = 0; i < yoke_program_input_count(job->program); i++) {
        source = after(source, "// input: ");
        TRY(error_context(draw_input(job, source, &random), "input %d", i));
    }
    job->results.count = yoke_program_result_count(job->program);
    job->results.items = ARENA_ARRAY(job->arena, yoke_tensor *, job->results.count);
    int runs;
    TRY(time_job(job, ms, &runs));
    return call_job(job);
}

// An element may miss by `first` times its own magnitude, plus `second` times the largest.
static bool are_close(const float *got, const float *wanted, size_t count, Pair tolerance) {
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(wanted[i]))
            largest = fmax(largest, fabsf(wanted[i]));
    for (size_t i = 0; i < count; i++) {
        double allowed = tolerance.first * fabsf(wanted[i]) + tolerance.second * largest;
        bool is_near = isfinite(wanted[i]) && fabs((double)got[i] - wanted[i]) <= allowed;
        if (got[i] != wanted[i] && !is_near)
            return false;
    }
    return true;
}

static size_t byte_count(const yoke_tensor *tensor) {
    return element_count(tensor) * yoke_element_size(yoke_tensor_type(tensor).element);
}

static Error *compare(const Job *device, const Job *cpu, Pair tolerance, Score *score) {
    for (int i = 0; i < cpu->inputs.count; i++)
        score->bytes += (double)byte_count(cpu->inputs.items[i]);
    score->agrees = true;
    for (int i = 0; i < cpu->results.count; i++) {
        yoke_tensor *result = cpu->results.items[i];
        const void *got, *wanted;
        TRY(yoke_tensor_data(device->results.items[i], &got));
        TRY(yoke_tensor_data(result, &wanted));
        size_t bytes = byte_count(result);
        score->bytes += (double)bytes;
        if (bytes != byte_count(device->results.items[i]))
            score->agrees = false;
        else if (yoke_tensor_type(result).element == YOKE_F32)
            score->agrees &= are_close(got, wanted, element_count(result), tolerance);
        else if (bytes > 0)
            score->agrees &= memcmp(got, wanted, bytes) == 0;
    }
    return NULL;
}

Error *run_benchmark(Rivals rivals, const char *name, const char *source, Score *score) {
    *score = (Score){0};
    Pair tolerance;
    const char *comment = after(source, "// tolerance: ");
    if (!comment || !read_pair(comment, &tolerance))
        return error_new(ERROR_INVALID, "it has no comment such as '// tolerance: 0 2e-05'");
    Arena *arena = arena_new();
    Job device = {.arena = arena, .context = rivals.device};
    Job cpu = {.arena = arena, .context = rivals.cpu};
    Error *error = time_program(&device, name, source, &score->device_ms);
    error = error ? error : time_program(&cpu, name, source, &score->cpu_ms);
    error = error ? error : compare(&device, &cpu, tolerance, score);
    unload_program(&device);
    unload_program(&cpu);
    arena_free(arena);
    return error;
}
