// Each *_test.c is a program: it defines its tests, and ends with TEST_MAIN(TEST(a), TEST(b)).
// Given arguments, the program runs only the tests of those names.
#ifndef YOKE_TESTS_UNIT_HARNESS_H
#define YOKE_TESTS_UNIT_HARNESS_H

#include <CUnit/Basic.h>

#include "support/arena.h"
#include "support/error.h"

typedef struct {
    const char *name;
    void (*run)(void);
} Test;

#define TEST(function) {#function, function}
#define TEST_MAIN(...)                                        \
    int main(int argc, char **argv) {                         \
        static const Test TESTS[] = {__VA_ARGS__};            \
        return run_tests(TESTS, COUNT_OF(TESTS), argc, argv); \
    }

int run_tests(const Test *tests, int count, int argc, char **argv);

// Freed after each test.
Arena *test_arena(void);

// Ends the test, showing the message, if the call fails.
#define ASSERT_OK(call) assert_ok(call, __FILE__, __LINE__)
// The call must fail with a message that holds `fragment`.
#define ASSERT_ERROR(call, fragment) assert_error(call, fragment, __FILE__, __LINE__)
// Like CU_ASSERT, with a message that says what was being checked.
#define CHECK(condition, ...) check_that(condition, __FILE__, __LINE__, __VA_ARGS__)

void assert_ok(Error *error, const char *file, int line);
void assert_error(Error *error, const char *fragment, const char *file, int line);
bool check_that(bool holds, const char *file, int line, const char *format, ...) PRINTF_LIKE(4, 5);

#endif
