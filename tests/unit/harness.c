#include "tests/unit/harness.h"

#include <stdlib.h>
#include <string.h>

#include "support/text.h"

static Arena *arena;

Arena *test_arena(void) {
    return arena;
}

static void set_up(void) {
    arena = arena_new();
}

static void tear_down(void) {
    arena_free(arena);
}

bool check_that(bool holds, const char *file, int line, const char *format, ...) {
    Text message = {0};
    if (!holds) {
        va_list arguments;
        va_start(arguments, format);
        text_vprintf(&message, format, arguments);
        va_end(arguments);
    }
    CU_assertImplementation(holds, (unsigned)line, holds ? "" : message.chars, file, "", CU_FALSE);
    text_free(&message);
    return holds;
}

void assert_ok(Error *error, const char *file, int line) {
    const char *message = error ? arena_printf(arena, "%s", error->message) : NULL;
    error_free(error);
    CU_assertImplementation(!message, (unsigned)line, message ? message : "", file, "", CU_TRUE);
}

void assert_error(Error *error, const char *fragment, const char *file, int line) {
    check_that(error && strstr(error->message, fragment), file, line,
               "wanted an error with \"%s\", got: %s", fragment, error ? error->message : "none");
    error_free(error);
}

static bool is_chosen(const char *name, int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], name) == 0)
            return true;
    return argc == 1;
}

int run_tests(const Test *tests, int count, int argc, char **argv) {
    // The user's cache is not ours to fill, outside CTest either.
    setenv("YOKE_CACHE", "off", false);
    if (CU_initialize_registry() != CUE_SUCCESS)
        return 1;
    CU_pSuite suite = CU_add_suite_with_setup_and_teardown(argv[0], NULL, NULL, set_up, tear_down);
    for (int i = 0; i < count; i++)
        if (is_chosen(tests[i].name, argc, argv))
            CU_add_test(suite, tests[i].name, tests[i].run);
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    bool passed = CU_get_number_of_asserts() > 0 && CU_get_number_of_failures() == 0;
    CU_cleanup_registry();
    return !passed;
}
