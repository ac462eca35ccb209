// `dead-code`, `unroll` and `simplify-loops`.
#include "ir/graph/build.h"
#include "ir/graph/verify.h"
#include "passes/passes.h"
#include "tests/unit/oracle.h"
#include "tests/unit/passes/outline.h"

// Three steps on the state (%i, %a, %b), of which %a is returned. The body sets %c and %d.
static const char *loop(const char *body) {
    return main_text(
        "%x: <4xf32>, %y: <4xf32>", "<4xf32>",
        FORMAT("%%zero = constant dense<0> : <i32>\n"
               "%%n, %%r, %%s = while(%%i = %%zero, %%a = %%x, %%b = %%y) : <i32>, <4xf32>, "
               "<4xf32>\ncond {\n%%end = constant dense<3> : <i32>\n"
               "%%more = compare LT, %%i, %%end : (<i32>, <i32>) -> <i1>\n"
               "stablehlo.return %%more : <i1>\n} do {\n%%one = constant dense<1> : <i32>\n"
               "%%next = add %%i, %%one : <i32>\n%s : <i32>, <4xf32>, <4xf32>\n}",
               body));
}

#define COUNTING "{compare($0, 3)}{add($0, 1), "

static void state_that_feeds_only_itself_goes(void) {
    CHECK_PASSES("dead-code",
                 loop("%c = negate %a : <4xf32>\n%d = add %b, %a : <4xf32>\n"
                      "stablehlo.return %next, %c, %d"),
                 "while(0, %0)" COUNTING "negate($1)}#1");
    CHECK_PASSES("dead-code", loop("stablehlo.return %next, %b, %a"),
                 "while(0, %0, %1)" COUNTING "$2, $1}#1");
}

static void effects_keep_what_they_use(void) {
    const Function *after =
        CHECK_PASSES("dead-code",
                     loop("check.expect_eq %b, %y : <4xf32>\n%unused = abs %a : <4xf32>\n"
                          "stablehlo.return %next, %a, %b"),
                     "while(0, %0, %1)" COUNTING "$1, $2}#1");
    CU_ASSERT(test_count_ops(after, OP_EXPECT_EQ) == 1 && test_count_ops(after, OP_ABS) == 0);
}

static void unused_results_of_a_case_go(void) {
    CHECK_PASSES(
        "dead-code",
        main_text("%i: <i32>, %x: <f32>", "<f32>",
                  "%s, %r = \"stablehlo.case\"(%i) ({\n%0 = abs %x : <f32>\n"
                  "stablehlo.return %0, %x : <f32>, <f32>\n}, {\n%1 = negate %x : <f32>\n"
                  "stablehlo.return %x, %1 : <f32>, <f32>\n}) : (<i32>) -> (<f32>, <f32>)"),
        "case(%0){%1}{negate(%1)}");
}

static void a_sort_keeps_its_keys_and_the_arrays_that_are_used(void) {
    CHECK_PASSES(
        "dead-code",
        main_text("%x: <9xi32>, %y: <9xi32>, %z: <9xi32>", "<9xi32>",
                  "%s, %t, %r = \"stablehlo.sort\"(%x, %y, %z) ({\n"
                  "^bb0(%a: <i32>, %b: <i32>, %c: <i32>, %d: <i32>, %e: <i32>, %f: <i32>):\n"
                  "%p = compare LT, %c, %d : (<i32>, <i32>) -> <i1>\nstablehlo.return %p : <i1>\n"
                  "}) {dimension = 0 : i64, is_stable = true} : (<9xi32>, <9xi32>, <9xi32>) -> "
                  "(<9xi32>, <9xi32>, <9xi32>)"),
        "sort(%1, %2){compare($0, $1)}#1");
}

static void a_reduce_keeps_the_accumulators_that_are_used(void) {
    const char *body =
        "%%s, %%r = reduce(%%x init: %%i), (%%y init: %%i) across dimensions = [0] : "
        "(<9xi32>, <9xi32>, <i32>, <i32>) -> (<i32>, <i32>)\n"
        "reducer(%%a: <i32>, %%c: <i32>) (%%b: <i32>, %%d: <i32>) {\n"
        "%%0 = add %%a, %%c : <i32>\n%%1 = maximum %%b, %s : <i32>\n"
        "stablehlo.return %%0, %%1 : <i32>, <i32>\n}";
    const char *parameters = "%x: <9xi32>, %y: <9xi32>, %i: <i32>";
    CHECK_PASSES("dead-code", main_text(parameters, "<i32>", FORMAT(body, "%d")),
                 "reduce(%1, %2){maximum($0, $1)}");
    CHECK_PASSES("dead-code", main_text(parameters, "<i32>", FORMAT(body, "%c")),
                 "reduce(%0, %1, %2, %2){add($0, $2), maximum($1, $2)}#1");
}

static void invariants_leave_the_loop(void) {
    CHECK_PASSES("simplify-loops",
                 loop("%e = abs %b : <4xf32>\n%c = add %a, %e : <4xf32>\n"
                      "stablehlo.return %next, %c, %b"),
                 "while(0, %0)" COUNTING "add($1, ^abs(%1))}#1");
    CHECK_PASSES("simplify-loops",
                 loop("%e = abs %b : <4xf32>\n%c = add %a, %e : <4xf32>\n"
                      "stablehlo.return %next, %c, %a"),
                 "while(0, %0, %1)" COUNTING "add($1, abs($2)), $1}#1");
}

static void data_movement_stays_unless_an_invariant_needs_it(void) {
    CHECK_PASSES("simplify-loops",
                 loop("%e = reverse %b, dims = [0] : <4xf32>\n%f = abs %e : <4xf32>\n"
                      "%g = reverse %f, dims = [0] : <4xf32>\n%c = add %a, %g : <4xf32>\n"
                      "stablehlo.return %next, %c, %b"),
                 "while(0, %0)" COUNTING "add($1, reverse(^abs(reverse(%1))))}#1");
}

// It would never end, but the outer loop never runs it.
static void an_inner_loop_is_not_run_early(void) {
    CHECK_PASSES(
        "simplify-loops",
        main_text("%x: <f32>", "<f32>",
                  "%r = while(%a = %x) : <f32>\ncond {\n%no = constant dense<false> : <i1>\n"
                  "stablehlo.return %no : <i1>\n} do {\n%s = while(%b = %x) : <f32>\n"
                  "cond {\n%yes = constant dense<true> : <i1>\n"
                  "stablehlo.return %yes : <i1>\n} do {\n%e = abs %x : <f32>\n"
                  "%c = add %b, %e : <f32>\nstablehlo.return %c : <f32>\n}\n"
                  "stablehlo.return %s : <f32>\n}"),
        "while(%0){0}{while(%0){1}{add($0, ^abs(%0))}}");
}

// Random nests of loops and cases over integers.

enum { SLOTS = 4 };

typedef struct {
    Builder b;
    Random random;
    const Value *visible[256];
    int count;
} Nest;

static const Value *pick(Nest *n) {
    int64_t among = random_below(&n->random, 2) ? n->count : min_i64(n->count, 6);
    return n->visible[n->count - 1 - random_below(&n->random, among)];
}

static void add_ops(Nest *n, int depth);

static const Region *random_region(Nest *n, int depth, bool is_body) {
    Type type = type_rank0(ELEMENT_I32);
    int outer = n->count;
    const Value *results[SLOTS] = {0};
    begin_region(&n->b);
    for (int i = 0; is_body && i < SLOTS; i++)
        results[i] = n->visible[n->count++] = build_parameter(&n->b, type);
    add_ops(n, depth);
    for (int i = is_body; i < SLOTS; i++)
        results[i] = is_body && random_below(&n->random, 3) == 0 ? results[i] : pick(n);
    if (is_body)
        results[0] = build_binary(&n->b, OP_ADD, results[0], build_splat(&n->b, type, 1));
    n->count = outer;
    return end_region(&n->b, results, SLOTS);
}

static const Region *counting_to(Builder *b, int64_t end) {
    begin_region(b);
    const Value *counter = build_parameter(b, type_rank0(ELEMENT_I32));
    for (int i = 1; i < SLOTS; i++)
        build_parameter(b, counter->type);
    const Value *more =
        build_compare(b, COMPARE_LT, counter, build_splat(b, counter->type, (double)end));
    return end_region(b, &more, 1);
}

static void add_ops(Nest *n, int depth) {
    for (int i = 0; i < 4; i++) {
        int64_t kind = random_below(&n->random, depth ? 5 : 3);
        const Value *operands[SLOTS];
        for (int j = 0; j < SLOTS; j++)
            operands[j] = pick(n);
        if (kind < 3) {
            n->visible[n->count++] =
                build_binary(&n->b, kind ? OP_SUBTRACT : OP_MULTIPLY, operands[0], operands[1]);
            continue;
        }
        bool is_loop = kind == 3;
        const Region *regions[2];
        regions[0] = is_loop ? counting_to(&n->b, random_below(&n->random, 4))
                             : random_region(n, depth - 1, false);
        regions[1] = random_region(n, depth - 1, is_loop);
        operands[0] = is_loop ? build_splat(&n->b, operands[0]->type, 0) : operands[0];
        build_op(&n->b,
                 (OpSpec){is_loop ? OP_WHILE : OP_CASE, operands, is_loop ? SLOTS : 1,
                          .regions = regions, 2, .result_count = SLOTS},
                 n->visible + n->count);
        n->count += SLOTS;
    }
}

static void random_nests_keep_their_results(void) {
    static Pass *const PASSES[] = {pass_simplify_loops, pass_dead_code, pass_canonicalize};
    for (int seed = 0; seed < 400; seed++) {
        Nest n = {.random = {(uint64_t)seed}};
        builder_begin(&n.b, test_arena());
        while (n.count < 3)
            n.visible[n.count++] = build_parameter(&n.b, type_rank0(ELEMENT_I32));
        add_ops(&n, 3);
        const Function *before, *after;
        ASSERT_OK(builder_finish(&n.b, NULL, n.visible + n.count - 2, 2, &before));
        for (int i = 0; i < COUNT_OF(PASSES); i++, before = after) {
            ASSERT_OK(PASSES[i](test_arena(), NULL, before, &after));
            ASSERT_OK(verify_function(NULL, after));
            CHECK(CHECK_SAME_RESULTS(before, after, .trials = 2), "seed %d, pass %d", seed, i);
        }
    }
}

static const char *large_loop(int trips, const char *step) {
    return main_text(
        "%x: <4096xf32>", "<4096xf32>",
        FORMAT("%%zero = constant dense<0> : <i32>\n"
               "%%n, %%r = while(%%i = %%zero, %%a = %%x) : <i32>, <4096xf32>\n"
               "cond {\n%%end = constant dense<%d> : <i32>\n"
               "%%more = compare LT, %%i, %%end : (<i32>, <i32>) -> <i1>\n"
               "stablehlo.return %%more : <i1>\n} do {\n%%one = constant dense<1> : <i32>\n"
               "%%next = add %%i, %%one : <i32>\n%%b = %s : <4096xf32>\n"
               "stablehlo.return %%next, %%b : <i32>, <4096xf32>\n}",
               trips, step));
}

static void short_elementwise_loops_are_unrolled(void) {
    CHECK_PASSES("unroll", large_loop(3, "negate %a"), "negate(negate(negate(%0)))");
    CHECK_PASSES("unroll", large_loop(0, "negate %a"), "%0");
    CHECK_PASSES("unroll", large_loop(9, "negate %a"),
                 "while(0, %0){compare($0, 9)}{add($0, 1), negate($1)}#1");
    CHECK_PASSES("unroll", large_loop(3, "reverse %a, dims = [0]"),
                 "while(0, %0)" COUNTING "reverse($1)}#1");
}

TEST_MAIN(TEST(short_elementwise_loops_are_unrolled), TEST(state_that_feeds_only_itself_goes),
          TEST(effects_keep_what_they_use), TEST(unused_results_of_a_case_go),
          TEST(a_sort_keeps_its_keys_and_the_arrays_that_are_used),
          TEST(a_reduce_keeps_the_accumulators_that_are_used), TEST(invariants_leave_the_loop),
          TEST(data_movement_stays_unless_an_invariant_needs_it),
          TEST(an_inner_loop_is_not_run_early), TEST(random_nests_keep_their_results))
