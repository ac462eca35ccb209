// Long and crowded use of one process.
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cache/cache.h"
#include "support/random.h"
#include "tests/unit/backends/rig.h"
#include "tests/unit/contexts.h"
#include "tests/unit/folders.h"

// Flat memory

typedef struct {
    long heap_bytes, code_bytes, files, threads;
} Holdings;

// Compiled kernels are in executable mappings that have no file.
static long code_bytes(void) {
    FILE *maps = fopen("/proc/self/maps", "re");
    CU_ASSERT_PTR_NOT_NULL_FATAL(maps);
    long bytes = 0;
    for (char line[1024], *rest; fgets(line, sizeof line, maps);) {
        long start = (long)strtoul(line, &rest, 16), end = (long)strtoul(rest + 1, &rest, 16);
        bytes += rest[3] == 'x' && !strchr(rest, '/') ? end - start : 0;
    }
    (void)fclose(maps);
    return bytes;
}

static Holdings holdings(void) {
    Holdings now = {.files = folder_list("/proc/self/fd", "*").count,
                    .threads = folder_list("/proc/self/task", "*").count,
                    .code_bytes = code_bytes()};
    struct mallinfo2 heap = mallinfo2();
    now.heap_bytes = (long)(heap.uordblks + heap.hblkhd);
    return now;
}

// The slack is for what the allocator keeps at hand for each thread, and what the test itself uses.
static void check_flat(void (*step)(Rig *rig, int number), Rig *rig, int warm_up, int count) {
    enum { SLACK_BYTES = 192 << 10 };
    for (int i = 0; i < warm_up; i++)
        step(rig, i);
    Holdings before = holdings();
    for (int i = warm_up; i < warm_up + count; i++)
        step(rig, i);
    Holdings after = holdings();
    long heap = after.heap_bytes - before.heap_bytes, code = after.code_bytes - before.code_bytes;
    printf("\n    %s, %d times: heap %+ld, code %+ld bytes ", rig->options, count, heap, code);
    CU_ASSERT(heap < SLACK_BYTES && code <= 0);
    // A thread that has been joined may be listed for a moment more.
    CU_ASSERT(after.files == before.files && after.threads <= before.threads + 1);
}

static const char SCALE[] = "func.func @main(%%x: tensor<64xi32>) -> tensor<64xi32> {\n"
                            "  %%factor = stablehlo.constant dense<%d> : tensor<64xi32>\n"
                            "  %%y = stablehlo.multiply %%x, %%factor : tensor<64xi32>\n"
                            "  return %%y : tensor<64xi32>\n"
                            "}";

static void call_once(Rig *rig, int number) {
    (void)number;
    ASSERT_OK(rig_start(rig));
    ASSERT_OK(rig_run(rig));
}

static void call_many_times(const char *options, int count) {
    Example example = example_of(arena_printf(test_arena(), SCALE, 3));
    Rig rig = {options};
    ASSERT_OK(rig_open(&rig, &example));
    check_flat(call_once, &rig, 100, count);
    rig_close(&rig);
}

static void memory_is_flat_over_calls(void) {
    call_many_times("device=cpu", 100000);
    call_many_times("device=reference", test_count(10000, 100000));
    call_many_times("device=opencl", test_count(2000, 100000));
}

// Each number has a kernel of its own.
static void compile_and_destroy(yoke_context *context, int number) {
    char text[sizeof SCALE + 16];
    (void)snprintf(text, sizeof text, SCALE, number + 2);
    yoke_program *program;
    ASSERT_OK(yoke_program_read(context, "scale", text, strlen(text), NULL, &program));
    yoke_tensor *input = test_ramp(context, 64, 0), *result;
    ASSERT_OK(yoke_program_run(program, &input, 1, &result, 1));
    CU_ASSERT_EQUAL(test_integers(result)[63], 63 * (number + 2));
    yoke_tensor_free(input);
    yoke_tensor_free(result);
    yoke_program_free(program);
}

static void cycle_a_program(Rig *rig, int number) {
    compile_and_destroy(rig->context, number % test_count(4, INT32_MAX));
}

static void cycle_a_context(Rig *rig, int number) {
    yoke_context *context;
    yoke_options *options = yoke_options_new();
    ASSERT_OK(yoke_options_set(options, "device", strchr(rig->options, '=') + 1));
    ASSERT_OK(yoke_context_new(options, &context));
    compile_and_destroy(context, number);
    yoke_context_free(context);
    yoke_options_free(options);
}

// A context keeps some kernels that no program holds, so it grows until it has that many.
static void memory_is_flat_over_compilations(void) {
    Rig rig = {"device=cpu", .context = test_context("device=cpu")};
    check_flat(cycle_a_program, &rig, test_count(4, MAX_IDLE_KERNELS + 16), 2000);
    rig_close(&rig);
    check_flat(cycle_a_context, &(Rig){"device=cpu"}, 4, test_count(50, 2000));
}

// Threads

enum { THREADS = 8, ROWS = 96, COLUMNS = 1000 };

// Sums of fractions, whose bits depend on the order of adding.
static const char SUMS[] =
    "func.func @main(%x: tensor<96x1000xf32>, %at: tensor<96x1000x1xi32>) -> tensor<96x96xf32> {\n"
    "  %zero = stablehlo.constant dense<0.0> : tensor<f32>\n"
    "  %e = stablehlo.exponential %x : tensor<96x1000xf32>\n"
    "  %rows = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]\n"
    "    : (tensor<96x1000xf32>, tensor<f32>) -> tensor<96xf32>\n"
    "  %bins = \"stablehlo.scatter\"(%rows, %at, %x) <{scatter_dimension_numbers =\n"
    "    #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0],\n"
    "    index_vector_dim = 2>}> ({\n"
    "  ^bb0(%a: tensor<f32>, %b: tensor<f32>):\n"
    "    %sum = stablehlo.add %a, %b : tensor<f32>\n"
    "    stablehlo.return %sum : tensor<f32>\n"
    "  }) : (tensor<96xf32>, tensor<96x1000x1xi32>, tensor<96x1000xf32>) -> tensor<96xf32>\n"
    "  %wide = stablehlo.broadcast_in_dim %bins, dims = [0]\n"
    "    : (tensor<96xf32>) -> tensor<96x1000xf32>\n"
    "  %scaled = stablehlo.divide %e, %wide : tensor<96x1000xf32>\n"
    "  %r = stablehlo.dot_general %scaled, %x, contracting_dims = [1] x [1]\n"
    "    : (tensor<96x1000xf32>, tensor<96x1000xf32>) -> tensor<96x96xf32>\n"
    "  return %r : tensor<96x96xf32>\n"
    "}";

typedef struct {
    yoke_context *context;
    yoke_program *program; // NULL to read one's own
    yoke_tensor *const *inputs;
    int rounds;
    float *wanted; // the first run of all fills it
    bool is_first;
} Caller;

static Error *run_sums(const Caller *caller, yoke_program *program) {
    enum { BYTES = sizeof(float[ROWS][ROWS]) };
    yoke_tensor *result;
    TRY(yoke_program_run(program, caller->inputs, 2, &result, 1));
    const void *data;
    Error *error = yoke_tensor_data(result, &data);
    if (!error && caller->is_first)
        memcpy(caller->wanted, data, BYTES);
    if (!error && memcmp((const void *)caller->wanted, data, BYTES) != 0)
        error = error_new(ERROR_INTERNAL, "the bits differ");
    yoke_tensor_free(result);
    return error;
}

static void *call_sums(void *argument) {
    const Caller *caller = argument;
    yoke_program *own = NULL;
    if (!caller->program)
        TRY(yoke_program_read(caller->context, "sums", SUMS, strlen(SUMS), NULL, &own));
    Error *error = NULL;
    for (int i = 0; !error && i < caller->rounds; i++)
        error = run_sums(caller, own ? own : caller->program);
    yoke_program_free(own);
    return error;
}

// Half of the threads share a program too. All start cold.
static void share_a_context(const char *options, int threads, int rounds, float *wanted) {
    yoke_context *context = test_context(options);
    yoke_program *program = test_read(context, SUMS, "");
    yoke_tensor *inputs[2];
    void *data[2];
    for (int i = 0; i < 2; i++)
        ASSERT_OK(
            yoke_tensor_new(context, yoke_program_input_type(program, i), &inputs[i], &data[i]));
    Random random = {1};
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        ((float *)data[0])[i] = (float)random_fraction(&random);
        ((int32_t *)data[1])[i] = (int32_t)random_below(&random, ROWS);
    }
    Caller callers[THREADS];
    pthread_t handles[THREADS];
    for (int t = 0; t < threads; t++) {
        callers[t] =
            (Caller){context, t % 2 ? program : NULL, inputs, rounds, wanted, threads == 1};
        CU_ASSERT_FATAL(pthread_create(&handles[t], NULL, call_sums, &callers[t]) == 0);
    }
    void *errors[THREADS];
    for (int t = 0; t < threads; t++)
        pthread_join(handles[t], &errors[t]);
    for (int t = 0; t < threads; t++)
        ASSERT_OK(errors[t]);
    yoke_tensor_free(inputs[0]);
    yoke_tensor_free(inputs[1]);
    yoke_program_free(program);
    yoke_context_free(context);
}

static void eight_threads_get_the_bits_of_one(void) {
    static const char *const OPTIONS[][2] = {
        {"device=cpu threads=1", "device=cpu threads=4"},
        {"device=cpu,opencl pin=*=cpu,reduce=opencl threads=4",
         "device=cpu,opencl pin=*=cpu,reduce=opencl threads=4"},
    };
    float *wanted = ARENA_ARRAY(test_arena(), float, ROWS *ROWS);
    for (int i = 0; i < COUNT_OF(OPTIONS); i++) {
        share_a_context(OPTIONS[i][0], 1, 1, wanted);
        CU_ASSERT(wanted[0] > 0);
        share_a_context(OPTIONS[i][1], THREADS, test_count(10, 500), wanted);
    }
}

TEST_MAIN(TEST(memory_is_flat_over_calls), TEST(memory_is_flat_over_compilations),
          TEST(eight_threads_get_the_bits_of_one))
