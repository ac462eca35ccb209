#include "tests/unit/backends/rig.h"

#include <stdio.h>
#include <string.h>

#include "tests/unit/contexts.h"
#include "tests/unit/graphs.h"
#include "tests/unit/oracle.h"

Example example_of(const char *text) {
    const Function *function = test_function(text);
    const Literal **inputs = oracle_inputs(function, &(Random){1}, SAMPLE_SMALL);
    return (Example){text, inputs, oracle_results(NULL, function, inputs)};
}

static void note_warning(void *user, const yoke_error *warning) {
    Rig *rig = user;
    rig->warning_count++;
    (void)snprintf(rig->warning, sizeof rig->warning, "%s", yoke_error_message(warning));
}

static Error *open_context(Rig *rig) {
    yoke_options *options = test_options(rig->options);
    yoke_options_on_warning(options, note_warning, rig);
    Error *error = yoke_context_new(options, &rig->context);
    yoke_options_free(options);
    return error;
}

Error *rig_open(Rig *rig, const Example *example) {
    *rig = (Rig){rig->options, rig->wraps_inputs, example};
    TRY(open_context(rig));
    return rig_start(rig);
}

void rig_free_inputs(Rig *rig) {
    for (int i = 0; i < MOST_RIG_TENSORS; i++) {
        yoke_tensor_free(rig->inputs[i]);
        rig->inputs[i] = NULL;
    }
}

Error *rig_start(Rig *rig) {
    const Example *example = rig->example;
    if (!rig->program)
        TRY(yoke_program_read(rig->context, "example", example->text, strlen(example->text), NULL,
                              &rig->program));
    rig_free_inputs(rig);
    for (int i = 0; example->inputs[i]; i++) {
        const Literal *input = example->inputs[i];
        yoke_type type = yoke_program_input_type(rig->program, i);
        void *data = NULL;
        TRY(rig->wraps_inputs ? yoke_tensor_wrap(rig->context, type, input->data, &rig->inputs[i])
                              : yoke_tensor_new(rig->context, type, &rig->inputs[i], &data));
        if (data)
            memcpy(data, input->data, (size_t)type_bytes(input->type));
    }
    return NULL;
}

static Error *check_result(const Rig *rig, int index, yoke_tensor *result) {
    const Literal *expected = rig->example->results[index];
    const void *data;
    TRY(yoke_tensor_data(result, &data));
    size_t bytes = (size_t)type_bytes(expected->type);
    CHECK(!bytes || memcmp(data, expected->data, bytes) == 0, "result %d is wrong under %s", index,
          rig->options);
    return NULL;
}

Error *rig_run(Rig *rig) {
    yoke_tensor *results[MOST_RIG_TENSORS];
    int count = yoke_program_result_count(rig->program);
    Error *error = yoke_program_run(rig->program, rig->inputs,
                                    yoke_program_input_count(rig->program), results, count);
    rig->has_run = !error;
    for (int i = 0; i < count; i++) {
        error = error ? error : check_result(rig, i, results[i]);
        yoke_tensor_free(results[i]);
    }
    return error;
}

void rig_close(Rig *rig) {
    rig_free_inputs(rig);
    yoke_program_free(rig->program);
    yoke_context_free(rig->context);
}

Error *rig_run_once(Rig *rig, const Example *example) {
    Error *error = rig_open(rig, example);
    error = error ? error : rig_run(rig);
    rig_close(rig);
    return error;
}

long rig_launches(const Rig *rig, const char *device) {
    return test_statistic(rig->program, device);
}
