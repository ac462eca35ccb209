#include "tests/unit/oracle.h"

#include "backends/reference/reference.h"

enum { DEFAULT_TRIALS = 4 };

typedef LIST(Type) TypeList;

static void add_leaves(TypeList *leaves, Type type) {
    for (int i = 0; i < type.member_count; i++)
        add_leaves(leaves, type.members[i]);
    if (type.kind == TYPE_TENSOR || type.kind == TYPE_SCALAR)
        LIST_PUSH(test_arena(), leaves, type);
}

static TypeList leaves_of(const Value *const *values, int count) {
    TypeList leaves = {0};
    for (int i = 0; i < count; i++)
        add_leaves(&leaves, values[i]->type);
    return leaves;
}

const Literal **oracle_inputs(const Function *function, Random *random, SampleKind kind) {
    TypeList types = leaves_of(function->body->parameters, function->body->parameter_count);
    const Literal **inputs = ARENA_ARRAY(test_arena(), const Literal *, types.count + 1);
    for (int i = 0; i < types.count; i++) {
        CU_ASSERT_FATAL(type_is_static(types.items[i]));
        ASSERT_OK(sample_literal(test_arena(), random, types.items[i], kind, &inputs[i]));
    }
    return inputs;
}

const Literal **oracle_results(const Module *module, const Function *function,
                               const Literal *const *inputs) {
    int count = leaves_of(function->body->results, function->body->result_count).count;
    const Literal **results = ARENA_ARRAY(test_arena(), const Literal *, count + 1);
    ASSERT_OK(reference_run(test_arena(), module, function, inputs, results));
    return results;
}

// Writes nothing if the lists match.
static void print_difference(Text *text, const Literal *const *got, const Literal *const *wanted,
                             Tolerance tolerance) {
    for (int i = 0; (got[i] || wanted[i]) && !text->length; i++) {
        int64_t position = -1;
        if (!got[i] || !wanted[i]) {
            text_append(text, "the number of results changed");
        } else if (got[i]->type.element != wanted[i]->type.element ||
                   !type_same_shape(got[i]->type, wanted[i]->type)) {
            text_printf(text, "result %d is a %s, not a %s", i,
                        type_string(test_arena(), got[i]->type),
                        type_string(test_arena(), wanted[i]->type));
        } else if ((position = first_mismatch(got[i], wanted[i], tolerance)) >= 0) {
            text_printf(text, "result %d ", i);
            print_mismatch(text, got[i], wanted[i], position);
        }
    }
}

bool check_same_results(const Function *before, const Function *after, Comparison comparison,
                        const char *file, int line) {
    int trials = comparison.inputs ? 1 : comparison.trials ? comparison.trials : DEFAULT_TRIALS;
    Random random = {comparison.seed};
    Text difference = {0};
    for (int trial = 0; trial < trials && !difference.length; trial++) {
        const Literal *const *inputs = comparison.inputs;
        if (!inputs)
            inputs = oracle_inputs(before, &random, comparison.sample);
        print_difference(&difference, oracle_results(comparison.module, after, inputs),
                         oracle_results(comparison.module, before, inputs), comparison.tolerance);
    }
    bool same =
        check_that(!difference.length, file, line, "%s", difference.length ? difference.chars : "");
    text_free(&difference);
    return same;
}
