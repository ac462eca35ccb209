#include "passes/rewrite/loops/trips.h"
#include "support/random.h"
#include "tests/unit/graphs.h"

typedef struct {
    const char *type, *direction, *step_op;
    bool limit_first;
    int first, limit, step;
} Loop;

static int64_t trips_of(Loop l) {
    const char *t = arena_printf(test_arena(), "tensor<%s>", l.type);
    const Function *function = test_function(
        arena_printf(test_arena(),
                     "func.func @main() -> %s {\n"
                     "  %%first = stablehlo.constant dense<%d> : %s\n"
                     "  %%limit = stablehlo.constant dense<%d> : %s\n"
                     "  %%step = stablehlo.constant dense<%d> : %s\n"
                     "  %%end = stablehlo.while(%%i = %%first) : %s cond {\n"
                     "    %%more = stablehlo.compare %s, %s : (%s, %s) -> tensor<i1>\n"
                     "    stablehlo.return %%more : tensor<i1>\n"
                     "  } do {\n"
                     "    %%next = stablehlo.%s %%i, %%step : %s\n"
                     "    stablehlo.return %%next : %s\n"
                     "  }\n"
                     "  return %%end : %s\n"
                     "}",
                     t, l.first, t, l.limit, t, l.step, t, t, l.direction,
                     l.limit_first ? "%limit, %i" : "%i, %limit", t, t, l.step_op, t, t, t));
    return loop_trips(function->body->ops.items[function->body->ops.count - 1]);
}

// By running it on four bits. A loop that wraps has no count.
static int64_t true_trips(Loop l, Direction direction, int lowest) {
    for (int i = l.first, trips = 0;; i += *l.step_op == 'a' ? l.step : -l.step, trips++) {
        int gap = l.limit_first ? l.limit - i : i - l.limit;
        const bool holds[] = {
            [COMPARE_EQ] = gap == 0, [COMPARE_NE] = gap != 0, [COMPARE_GE] = gap >= 0,
            [COMPARE_GT] = gap > 0,  [COMPARE_LE] = gap <= 0, [COMPARE_LT] = gap < 0};
        if (i < lowest || i >= lowest + 16)
            return UNKNOWN_TRIPS;
        if (!holds[direction])
            return trips;
    }
}

static void counts_are_those_of_running_the_loop(void) {
    static const char *const DIRECTIONS[] = {"EQ", "NE", "GE", "GT", "LE", "LT"};
    Random random = {1};
    for (int n = 0; n < 2000; n++) {
        Direction direction = (Direction)random_below(&random, COUNT_OF(DIRECTIONS));
        int lowest = n & 1 ? -8 : 0;
        Loop l = {lowest ? "i4" : "ui4", DIRECTIONS[direction], n & 2 ? "add" : "subtract", n & 4};
        l.first = lowest + (int)random_below(&random, 16);
        l.limit = lowest + (int)random_below(&random, 16);
        l.step = (1 + (int)random_below(&random, 3)) * (lowest && n & 8 ? -1 : 1);
        CHECK(trips_of(l) == true_trips(l, direction, lowest), "loop %d", n);
    }
}

static void other_loops_have_no_count(void) {
    CU_ASSERT_EQUAL(trips_of((Loop){"i32", "LT", "add", false, 0, 5, 0}), UNKNOWN_TRIPS);
    CU_ASSERT_EQUAL(trips_of((Loop){"i32", "LT", "multiply", false, 1, 5, 2}), UNKNOWN_TRIPS);
}

TEST_MAIN(TEST(counts_are_those_of_running_the_loop), TEST(other_loops_have_no_count))
