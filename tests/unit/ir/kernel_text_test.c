// The kernel IR's printer and verifier.
#include <string.h>

#include "ir/kernel/builder.h"
#include "tests/unit/harness.h"

// A kernel, and instructions of it that tests tamper with.
typedef struct {
    Kernel *kernel;
    Inst *counter, *load, *shuffle, *variable, *sum, *store;
    Array *table;
} Sample;

static Sample sample(bool with_litter) {
    static const float WEIGHTS[] = {1, -2};
    KernelBuilder builder, *k = &builder;
    kernel_begin(k, test_arena(), "sample", 1);
    if (with_litter)
        k_int(k, K_I8, 99);
    const Array *data = k_buffer(k, K_F32, true);
    Sample s = {k->kernel, .table = (Array *)k_table(k, K_F32, WEIGHTS, 2)};
    const Inst *zero = k_int(k, K_I64, 0), *one = k_int(k, K_I64, 1), *count = k_argument(k, 0, 99);
    s.variable = (Inst *)k_variable(k, k_float(k, K_F32, 0.5));
    s.counter = (Inst *)k_for(k, zero, count, one);
    s.load = (Inst *)k_load(k, data, k_ramp(k, k_add(k, s.counter, one), one, 2), NULL);
    s.shuffle = (Inst *)k_shuffle(k, s.load, s.load, (const uint8_t[]){1, 2}, 2);
    k_if(k, k_eq(k, s.counter, one));
    k_set(k, s.variable, k_extract(k, s.shuffle, 1));
    k_else(k);
    k_set(k, s.variable, k_load(k, s.table, one, NULL));
    k_end(k);
    k_end(k);
    const Inst *last = k_get(k, s.variable);
    s.sum = (Inst *)k_add(k, last, last);
    k_store(k, data, zero, NULL, s.sum);
    const Block *body = kernel_finish(k)->body;
    s.store = (Inst *)body->insts.items[body->insts.count - 1];
    return s;
}

static const char *printed(Sample s) {
    Text text = {0};
    kernel_print(&text, s.kernel);
    const char *string = arena_string(test_arena(), text.chars, text.length);
    text_free(&text);
    return string;
}

static void prints_by_position(void) {
    const char *wanted = "kernel sample, group size 1, 1 arguments\n"
                         "  buffer0: f32 writable\n"
                         "  table0: f32[2] = 0x3f800000, 0xc0000000\n"
                         "  %0: i64 = constant 0\n"
                         "  %1: i64 = constant 1\n"
                         "  %2: i64 = argument 0\n"
                         "  %3: f32 = constant 0x3f000000 (0.5)\n"
                         "  %4: f32 = variable %3\n"
                         "  %5: i64 = for %0, %2, %1\n"
                         "    %6: i64 = add never_wraps %5, %1\n"
                         "    %7: f32x2 = load buffer0 %6, _\n"
                         "    %8: f32x2 = shuffle [1 2] %7, %7\n"
                         "    %9: bool = eq %5, %1\n"
                         "    if %9\n"
                         "      %10: f32 = extract 1 %8\n"
                         "      set %4, %10\n"
                         "    else\n"
                         "      %11: f32 = load table0 %1, _\n"
                         "      set %4, %11\n"
                         "  %12: f32 = get %4\n"
                         "  %13: f32 = fadd %12, %12\n"
                         "  store buffer0 %0, _, %13\n";
    for (int litter = 0; litter < 2; litter++)
        CHECK(strcmp(printed(sample(litter)), wanted) == 0, "got\n%s", printed(sample(litter)));
}

#define REFUSES(tampering, complaint)                     \
    do {                                                  \
        Sample s = sample(false);                         \
        tampering;                                        \
        ASSERT_ERROR(kernel_verify(s.kernel), complaint); \
    } while (0)

static void refuses_what_is_ill_formed(void) {
    ASSERT_OK(kernel_verify(sample(false).kernel));
    REFUSES(s.store->args[0] = s.counter, "kernel sample: line 22, store: it does not see");
    REFUSES(s.store->args[2] = s.load, "it does not see");
    REFUSES(s.sum->args[0] = s.sum, "it does not see");
    REFUSES(s.sum->args[0] = s.variable, "a variable for a value");
    REFUSES(s.sum->args[1] = NULL, "wrong number of arguments");
    REFUSES(s.sum->args[1] = s.store->args[0], "its arguments differ in type");
    REFUSES(s.sum->op = K_ADD, "it takes integers");
    REFUSES(s.sum->op = K_FLT, "its result has the wrong type");
    REFUSES((s.sum->op = K_SITOF, s.sum->args[1] = NULL), "cannot convert");
    REFUSES(s.sum->id = 0, "its id");
    REFUSES(s.load->lanes = 3, "not a power of two");
    REFUSES(s.load->scalar = K_I32, "not of the array's type");
    REFUSES(s.shuffle->picks = ((const uint8_t[]){0, 4}), "no such lane");
    REFUSES(s.store->array = s.table, "not writable");
    REFUSES(s.store->array = sample(false).table, "not the kernel's");
    REFUSES(s.store->args[0] = s.sum, "must be i32 or i64");
    REFUSES(s.store->args[1] = s.sum, "its mask");
    REFUSES(s.variable->lanes = 2, "not of the variable's type");
    REFUSES(s.counter->scalar = K_I32, "all i32 or all i64");
    REFUSES(*s.shuffle = ((Inst){K_BREAK_IF, K_VOID, 1, s.shuffle->id, {s.load}}),
            "scalar boolean");
    REFUSES(s.kernel->argument_count = 0, "no such argument");
    REFUSES(s.table->count = 0, "an array is empty");
}

TEST_MAIN(TEST(prints_by_position), TEST(refuses_what_is_ill_formed))
