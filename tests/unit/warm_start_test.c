// The cache as a user meets it: each run is a process of its own, set up by its environment.
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/folders.h"
#include "tests/unit/harness.h"
#include "yoke.h"

enum { FAILED = 99 };

static const char SQUARE[] = "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {\n"
                             "  %y = stablehlo.multiply %x, %x : tensor<?xf32>\n"
                             "  return %y : tensor<?xf32>\n"
                             "}\n";

// Exits with the number of kernels compiled, if the results are right.
static _Noreturn void square(int64_t count) {
    yoke_context *context;
    yoke_program *program;
    yoke_tensor *input, *result;
    void *x;
    const void *y;
    char *stats;
    if (yoke_context_new(NULL, &context) ||
        yoke_program_read(context, "square", SQUARE, strlen(SQUARE), NULL, &program) ||
        yoke_tensor_new(context, (yoke_type){YOKE_F32, 1, &count}, &input, &x))
        _exit(FAILED);
    for (int i = 0; i < count; i++)
        ((float *)x)[i] = (float)i;
    if (yoke_program_run(program, &input, 1, &result, 1) || yoke_tensor_data(result, &y) ||
        yoke_program_stats(program, &stats))
        _exit(FAILED);
    for (int i = 0; i < count; i++)
        if (((const float *)y)[i] != (float)(i * i))
            _exit(FAILED);
    yoke_tensor_free(input);
    yoke_tensor_free(result);
    yoke_program_free(program);
    yoke_context_free(context);
    _exit((int)strtol(strstr(stats, "kernels_compiled") + strlen("kernels_compiled\":"), NULL, 10));
}

// `variables` holds names and values, and ends with NULL.
static int compiled_with(int64_t count, const char *const *variables) {
    if (fork() == 0) {
        static const char *const UNSET[] = {"YOKE_CACHE", "YOKE_CACHE_DIR", "YOKE_TRUSTED_CACHE",
                                            "XDG_CACHE_HOME", "HOME"};
        for (int i = 0; i < COUNT_OF(UNSET); i++)
            unsetenv(UNSET[i]);
        setenv("YOKE_DEVICE", "cpu", true);
        for (; *variables; variables += 2)
            setenv(variables[0], variables[1], true);
        square(count);
    }
    int status;
    return wait(&status) > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : FAILED;
}

#define COMPILED(count, ...) compiled_with(count, (const char *[]){__VA_ARGS__, NULL})

static void starts_warm_on(const char *device) {
    const char *folder = folder_new();
    // The driver's own cache starts empty each time, so that it cannot stand in for ours.
#define RUN(count)                                                                     \
    COMPILED(count, "YOKE_DEVICE", device, "YOKE_CACHE_DIR", folder, "POCL_CACHE_DIR", \
             path_in(folder, "pocl" #count))
    CU_ASSERT_EQUAL(RUN(100), 1);
    CU_ASSERT_EQUAL(RUN(101), 0);
    PathList files = folder_list(folder, "kernels/*");
    for (int i = 0; i < files.count; i++)
        CU_ASSERT(truncate(files.items[i], 100) == 0);
    CU_ASSERT_EQUAL(RUN(100), 1);
    CU_ASSERT_EQUAL(RUN(333), 0);
#undef RUN
    folder_remove(folder);
}

static void cpu_starts_warm(void) {
    starts_warm_on("cpu");
}

static void opencl_starts_warm(void) {
    starts_warm_on("opencl");
}

static void finds_the_folder_or_does_without(void) {
    const char *home = folder_new();
    CU_ASSERT_EQUAL(COMPILED(100, "HOME", home, "YOKE_CACHE", "off"), 1);
    CU_ASSERT_EQUAL(folder_list(home, ".cache").count, 0);
    CU_ASSERT_EQUAL(COMPILED(100, "HOME", home), 1);
    CU_ASSERT_EQUAL(COMPILED(100, "XDG_CACHE_HOME", path_in(home, ".cache")), 0);
    CU_ASSERT_EQUAL(COMPILED(100, "HOME", home, "XDG_CACHE_HOME", "not/absolute"), 0);
    CU_ASSERT_EQUAL(COMPILED(100, "HOME", ""), 1);
    CU_ASSERT_EQUAL(COMPILED(100, "HOME", home, "YOKE_CACHE_DIR", "/dev/null/yoke"), 1);

    const char *shared = path_in(home, ".cache/yoke");
    CU_ASSERT(chmod(shared, 0777) == 0);
    CU_ASSERT_EQUAL(COMPILED(100, "HOME", home), 1);
    CU_ASSERT_EQUAL(COMPILED(100, "YOKE_TRUSTED_CACHE", shared, "YOKE_CACHE", "off"), 0);
    folder_remove(home);
}

TEST_MAIN(TEST(cpu_starts_warm), TEST(opencl_starts_warm), TEST(finds_the_folder_or_does_without))
