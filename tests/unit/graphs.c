#include "tests/unit/graphs.h"

#include <string.h>

#include "ir/graph/verify.h"
#include "ir/text/text.h"

const Module *test_module(const char *text) {
    const Module *module;
    ASSERT_OK(read_module(test_arena(), text, strlen(text), (Location){"test", 1, 1}, &module));
    ASSERT_OK(verify_module(module));
    return module;
}

const Function *test_function(const char *text) {
    const Module *module = test_module(text);
    CU_ASSERT_FATAL(module->functions.count > 0);
    return module->functions.items[0];
}

const char *test_print(const Function *function) {
    Text text = {0};
    print_function(&text, function);
    const char *printed = arena_string(test_arena(), text.chars, text.length);
    text_free(&text);
    return printed;
}

static void count_op(void *counts, const Op *op) {
    ((int *)counts)[op->opcode]++;
}

int test_count_ops(const Function *function, Opcode opcode) {
    int counts[OPCODE_COUNT] = {0};
    region_walk(function->body, count_op, counts);
    return counts[opcode];
}
