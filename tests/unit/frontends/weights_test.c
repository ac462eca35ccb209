// Binding weights from C. tests/command/test_weights.py covers the formats and the names.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/folders.h"
#include "tests/unit/harness.h"
#include "yoke.h"

static const char AFFINE[] =
    "func.func @main(%a: tensor<2xf32> loc(\"params['scale']\"), %x: tensor<2xf32> loc(\"x\"),\n"
    "                %b: tensor<2xf32> loc(\"params['shift']\")) -> tensor<2xf32> {\n"
    "  %0 = stablehlo.multiply %a, %x : tensor<2xf32>\n"
    "  %1 = stablehlo.add %0, %b : tensor<2xf32>\n"
    "  return %1 : tensor<2xf32>\n"
    "}";

// Its arrays are {2, 3} and {10, 20}, with the second of this name and shape.
static yoke_arrays *open_weights(const char *name, const char *shape) {
    enum { HEADER_BYTES = 200 };
    static const float VALUES[] = {2, 3, 10, 20};
    const char *header =
        arena_printf(test_arena(),
                     "{\"scale\":{\"dtype\":\"F32\",\"shape\":[2],\"data_offsets\":[0,8]},"
                     "\"%s\":{\"dtype\":\"F32\",\"shape\":[%s],\"data_offsets\":[8,16]}}",
                     name, shape);
    const char *folder = folder_new(), *path = path_in(folder, "w.safetensors");
    FILE *file = fopen(path, "wb");
    CU_ASSERT_FATAL(file && fwrite(&(uint64_t){HEADER_BYTES}, 8, 1, file) &&
                    fprintf(file, "%-*s", HEADER_BYTES, header) &&
                    fwrite(VALUES, sizeof VALUES, 1, file) && fclose(file) == 0);
    yoke_arrays *weights;
    ASSERT_OK(yoke_arrays_open(path, &weights));
    folder_remove(folder);
    return weights;
}

static Error *bind(yoke_program *program, const char *name, const char *shape,
                   const char *argument) {
    yoke_arrays *weights = open_weights(name, shape);
    Error *error = yoke_program_bind(program, weights, argument);
    yoke_arrays_free(weights);
    return error;
}

static yoke_program *read_affine(const char *device, yoke_context **context) {
    yoke_options *options = yoke_options_new();
    yoke_program *program;
    ASSERT_OK(yoke_options_set(options, "device", device));
    ASSERT_OK(yoke_context_new(options, context));
    ASSERT_OK(yoke_program_read(*context, "affine", AFFINE, strlen(AFFINE), NULL, &program));
    yoke_options_free(options);
    return program;
}

static long bytes_moved(yoke_program *program) {
    char *text;
    ASSERT_OK(yoke_program_stats(program, &text));
    long count = strtol(strchr(strstr(text, "transfer_bytes"), ' '), NULL, 10);
    yoke_text_free(text);
    return count;
}

static void a_run_takes_just_the_other_inputs(void) {
    static const char *const DEVICES[] = {"reference", "cpu", "opencl"};
    for (int d = 0; d < COUNT_OF(DEVICES); d++) {
        yoke_context *context;
        yoke_program *program = read_affine(DEVICES[d], &context);
        ASSERT_OK(bind(program, "shift", "2", NULL));
        CU_ASSERT_FATAL(yoke_program_input_count(program) == 1);
        CU_ASSERT_EQUAL(yoke_program_find_input(program, "x"), 0);
        CU_ASSERT_EQUAL(yoke_program_input_position(program, 0), 1);
        yoke_type type = yoke_program_input_type(program, 0);
        ASSERT_OK(yoke_program_compile(program, &type, 1));

        yoke_tensor *x, *y;
        ASSERT_OK(yoke_tensor_parse(context, "2xf32=1", &x));
        yoke_call *call = yoke_call_new(program);
        ASSERT_OK(yoke_call_set_donated(call, 0, true));
        long moved = 0;
        for (int i = 0; i < 3; i++, x = y) {
            ASSERT_OK(yoke_call_run(call, &x, 1, &y, 1));
            yoke_tensor_free(x);
            moved = i ? moved : bytes_moved(program);
        }
        CHECK(bytes_moved(program) == moved, "the weights went to %s again", DEVICES[d]);
        const void *data;
        ASSERT_OK(yoke_tensor_data(y, &data));
        CU_ASSERT(((const float *)data)[0] == 78 && ((const float *)data)[1] == 287);
        yoke_tensor_free(y);
        ASSERT_ERROR(yoke_program_run(program, NULL, 0, &y, 1), "takes 1 input (x), but got 0");
        yoke_call_free(call);
        yoke_program_free(program);
        yoke_context_free(context);
    }
}

static void a_failure_binds_nothing(void) {
    yoke_context *context;
    yoke_program *program = read_affine("reference", &context);
    ASSERT_ERROR(bind(program, "offset", "2", NULL), "1 weight is missing: params['shift']");
    ASSERT_ERROR(bind(program, "shift", "1,2", NULL), "(params['shift']) has the wrong shape");
    ASSERT_ERROR(bind(program, "shift", "2", "state"), "no array has the name of an input");
    yoke_call *call = yoke_call_new(program);
    ASSERT_ERROR(bind(program, "shift", "2", NULL), "before a program's calls");
    yoke_call_free(call);
    CU_ASSERT_EQUAL(yoke_program_input_count(program), 3);
    ASSERT_OK(bind(program, "shift", "2", "params"));
    yoke_program_free(program);
    yoke_context_free(context);
}

TEST_MAIN(TEST(a_run_takes_just_the_other_inputs), TEST(a_failure_binds_nothing))
