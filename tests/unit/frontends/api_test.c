#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/variants.h"
#include "tests/unit/contexts.h"

static const char SQUARE[] = "func.func @main(%x: tensor<?xi32>) -> tensor<?xi32> {\n"
                             "  %y = stablehlo.multiply %x, %x : tensor<?xi32>\n"
                             "  return %y : tensor<?xi32>\n"
                             "}\n"
                             "func.func @nothing() { return }";

static const char *const DEVICES[] = {"reference", "cpu", "opencl"};

static yoke_context *open_context(const char *device) {
    return test_context(arena_printf(test_arena(), "device=%s", device));
}

static yoke_program *read_square(yoke_context *context) {
    return test_read(context, SQUARE, "");
}

static int32_t last_element(yoke_tensor *tensor) {
    const void *data;
    ASSERT_OK(yoke_tensor_data(tensor, &data));
    return ((const int32_t *)data)[yoke_tensor_type(tensor).dims[0] - 1];
}

// Uses no assertion, so that any thread may call it.
static bool squares_rightly(yoke_context *context, yoke_program *program, int64_t size) {
    yoke_tensor *input = NULL, *result = NULL;
    void *to;
    const void *from = NULL;
    yoke_error *error = yoke_tensor_new(context, (yoke_type){YOKE_I32, 1, &size}, &input, &to);
    for (int32_t i = 0; i < size && !error; i++)
        ((int32_t *)to)[i] = i + (int32_t)size;
    bool is_right = !error && !(error = yoke_program_run(program, &input, 1, &result, 1)) &&
                    !(error = yoke_tensor_data(result, &from)) &&
                    yoke_tensor_type(result).dims[0] == size;
    for (int32_t i = 0; i < size && is_right; i++)
        is_right = ((const int32_t *)from)[i] == (i + size) * (i + size);
    yoke_error_free(error);
    yoke_tensor_free(input);
    yoke_tensor_free(result);
    return is_right;
}

static void handles_may_be_freed_in_any_order(void) {
    for (int d = 0; d < COUNT_OF(DEVICES); d++) {
        yoke_context *context = open_context(DEVICES[d]);
        yoke_program *program = read_square(context);
        yoke_tensor *input, *once, *twice;
        ASSERT_OK(yoke_tensor_parse(context, "2xi32=2,3", &input));
        yoke_context_free(context);
        ASSERT_OK(yoke_program_run(program, &input, 1, &once, 1));
        yoke_tensor_free(input);
        ASSERT_OK(yoke_program_run(program, &once, 1, &twice, 1));
        yoke_program_free(program);
        yoke_tensor_free(once);
        CU_ASSERT_EQUAL(last_element(twice), 81);
        yoke_tensor_free(twice);
    }
}

static void wrapped_memory_may_change_between_runs(void) {
    for (int d = 0; d < COUNT_OF(DEVICES); d++) {
        yoke_context *context = open_context(DEVICES[d]);
        yoke_program *program = read_square(context);
        int32_t data[2] = {0};
        yoke_tensor *input, *result;
        ASSERT_OK(yoke_tensor_wrap(context, (yoke_type){YOKE_I32, 1, &(int64_t){2}}, data, &input));
        for (data[1] = 4; data[1] < 7; data[1]++) {
            ASSERT_OK(yoke_program_run(program, &input, 1, &result, 1));
            CU_ASSERT_EQUAL(last_element(result), data[1] * data[1]);
            yoke_tensor_free(result);
        }
        yoke_tensor_free(input);
        yoke_program_free(program);
        yoke_context_free(context);
    }
}

static void a_program_describes_itself(void) {
    yoke_context *context = open_context("cpu");
    yoke_program *program = read_square(context);
    yoke_type type = yoke_program_input_type(program, 0);
    CU_ASSERT(type.element == YOKE_I32 && type.rank == 1 && type.dims[0] == YOKE_UNKNOWN);
    CU_ASSERT_STRING_EQUAL(yoke_program_result_name(program, 0), "");
    CU_ASSERT_EQUAL(yoke_program_result_type(program, 1).element, YOKE_NO_ELEMENT);
    CU_ASSERT_PTR_NULL(yoke_program_input_name(program, -1));
    yoke_program_free(program);

    yoke_options *options = yoke_options_new();
    ASSERT_OK(yoke_options_set(options, "entry", "nothing"));
    ASSERT_OK(yoke_program_read(context, "square", SQUARE, strlen(SQUARE), options, &program));
    yoke_options_free(options);
    CU_ASSERT(yoke_program_input_count(program) == 0 && yoke_program_result_count(program) == 0);
    ASSERT_OK(yoke_program_run(program, NULL, 0, NULL, 0));
    yoke_program_free(program);
    yoke_context_free(context);
}

// Programs that were built against an older header rely on these numbers.
static void element_numbers_are_fixed(void) {
    const char *names = "";
    for (yoke_element e = 1; yoke_element_name(e); e++)
        names = arena_printf(test_arena(), "%s%s ", names, yoke_element_name(e));
    CU_ASSERT_STRING_EQUAL(names, "i1 i2 i4 i8 i16 i32 i64 ui2 ui4 ui8 ui16 ui32 ui64 f16 bf16 f32 "
                                  "f64 complex<f32> complex<f64> f4E2M1FN f6E2M3FN f6E3M2FN f8E3M4 "
                                  "f8E4M3 f8E4M3FN f8E4M3FNUZ f8E4M3B11FNUZ f8E5M2 f8E5M2FNUZ "
                                  "f8E8M0FNU ");
    CU_ASSERT(yoke_element_size(YOKE_I4) == 1 && yoke_element_size(YOKE_NO_ELEMENT) == 0);
}

static void misuse_gets_an_error(void) {
    yoke_context *context = open_context("cpu"), *other = open_context("cpu");
    yoke_program *program = read_square(context), *absent = program;
    yoke_error *error = yoke_program_load(context, "tests/absent.mlir", NULL, &absent);
    CU_ASSERT(yoke_error_status(error) == YOKE_IO && !absent);
    ASSERT_ERROR(error, "absent.mlir");

    yoke_tensor *foreign, *tensor;
    ASSERT_OK(yoke_tensor_parse(other, "2xi32=1", &foreign));
    tensor = foreign;
    ASSERT_ERROR(yoke_program_run(program, &foreign, 1, &tensor, 1), "the program's context");
    CU_ASSERT_PTR_NULL(tensor);
    ASSERT_ERROR(yoke_program_run(program, &foreign, 1, NULL, 0), "results must be 1");
    yoke_type type = {YOKE_F32, 1, &(int64_t){2}};
    ASSERT_ERROR(yoke_program_compile(program, &type, 1), "wrong element type");
    ASSERT_ERROR(yoke_tensor_wrap(context, type, (char *)(float[3]){0} + 1, &tensor), "aligned");
    void *data;
    ASSERT_ERROR(yoke_tensor_new(context, yoke_program_input_type(program, 0), &tensor, &data),
                 "must be known");
    ASSERT_ERROR(yoke_tensor_new(context, (yoke_type){0}, &tensor, &data), "not an element type");
    CU_ASSERT(squares_rightly(context, program, 3));

    yoke_tensor_free(foreign);
    yoke_program_free(program);
    yoke_context_free(context);
    yoke_context_free(other);
}

static void shapes_are_compiled_once_and_the_oldest_are_dropped(void) {
    enum { MANY = 1000 }; // more than a mebibyte holds
    yoke_context *context = open_context("cpu");
    yoke_program *program = test_read(context, SQUARE, "variants-size=1");
    ASSERT_OK(yoke_program_compile(program, &(yoke_type){YOKE_I32, 1, &(int64_t){5}}, 1));
    CU_ASSERT(test_statistic(program, "kernels_compiled") == 1 &&
              test_statistic(program, "cpu") == 0);
    CU_ASSERT(squares_rightly(context, program, 6));
    for (int64_t size = 7; size < 7 + MANY; size++) {
        ASSERT_OK(yoke_program_compile(program, &(yoke_type){YOKE_I32, 1, &size}, 1));
        CU_ASSERT(squares_rightly(context, program, 5));
    }
    CU_ASSERT_EQUAL(test_statistic(program, "plans_prepared"), MANY + 2);
    CU_ASSERT(squares_rightly(context, program, MANY));
    CU_ASSERT_EQUAL(test_statistic(program, "plans_prepared"), MANY + 2);
    CU_ASSERT(squares_rightly(context, program, 6));
    CU_ASSERT_EQUAL(test_statistic(program, "plans_prepared"), MANY + 3);
    CU_ASSERT_EQUAL(test_statistic(program, "kernels_compiled"), 1);
    CU_ASSERT_EQUAL(test_statistic(program, "cpu"), MANY + 3);
    yoke_program_free(program);
    yoke_context_free(context);
}

static void compiling_gives_the_plan_that_it_made(void) {
    yoke_context *context = open_context("cpu");
    yoke_program *program = test_read(context, SQUARE, "");
    yoke_type type = {YOKE_I32, 1, &(int64_t){5}};
    char *made, *again, *planned;
    ASSERT_OK(yoke_program_compile_and_plan(program, &type, 1, &made));
    CU_ASSERT_EQUAL(test_statistic(program, "kernels_compiled"), 1);
    ASSERT_OK(yoke_program_plan(program, &type, 1, YOKE_TEXT, &planned));
    CU_ASSERT_STRING_EQUAL(made, planned);
    ASSERT_OK(yoke_program_compile_and_plan(program, &type, 1, &again));
    CU_ASSERT_PTR_NULL(again);
    yoke_text_free(made);
    yoke_text_free(planned);
    yoke_program_free(program);
    yoke_context_free(context);
}

enum { THREADS = 8, CALLS = 200, SIZES = 3 };

typedef struct {
    yoke_context *context;
    yoke_program *program;
    int right;
} Caller;

static void *call_often(void *argument) {
    Caller *caller = argument;
    for (int i = 0; i < CALLS; i++)
        caller->right += squares_rightly(caller->context, caller->program, 10 + 1000 * (i % SIZES));
    return NULL;
}

static void threads_share_a_program(void) {
    for (int d = 1; d < COUNT_OF(DEVICES); d++) {
        yoke_context *context = open_context(DEVICES[d]);
        yoke_program *program = read_square(context);
        pthread_t threads[THREADS];
        Caller callers[THREADS];
        for (int t = 0; t < THREADS; t++) {
            callers[t] = (Caller){context, program};
            CU_ASSERT_FATAL(pthread_create(&threads[t], NULL, call_often, &callers[t]) == 0);
        }
        for (int t = 0; t < THREADS; t++) {
            pthread_join(threads[t], NULL);
            CHECK(callers[t].right == CALLS, "%d right on %s", callers[t].right, DEVICES[d]);
        }
        CU_ASSERT_EQUAL(test_statistic(program, "plans_prepared"), SIZES);
        yoke_program_free(program);
        yoke_context_free(context);
    }
}

TEST_MAIN(TEST(handles_may_be_freed_in_any_order), TEST(wrapped_memory_may_change_between_runs),
          TEST(a_program_describes_itself), TEST(element_numbers_are_fixed),
          TEST(misuse_gets_an_error), TEST(shapes_are_compiled_once_and_the_oldest_are_dropped),
          TEST(compiling_gives_the_plan_that_it_made), TEST(threads_share_a_program))
