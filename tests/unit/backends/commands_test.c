// The memory and the commands of every backend, through the device interface.
#include <pthread.h>
#include <string.h>

#include "ir/kernel/builder.h"
#include "tests/unit/harness.h"
#include "tests/unit/kernels.h"

#define I64(n) k_int(k, K_I64, n)

enum { CELLS = 64, CALLERS = 4, ROUNDS = 25 };

// Adds its argument times the table's entry to each cell, by way of local memory.
static const Kernel *adding_kernel(const char *name, const int64_t *factor) {
    KernelBuilder builder, *k = &builder;
    kernel_begin(k, test_arena(), name, 1);
    const Array *cells = k_buffer(k, K_I64, true), *held = k_array(k, SPACE_LOCAL, K_I64, 2);
    const Inst *at = k_group_id(k, CELLS), *amount = k_argument(k, 0, INT32_MAX);
    k_store(k, held, k_and(k, amount, I64(1)), NULL, k_load(k, cells, at, NULL));
    amount = k_mul(k, amount, k_load(k, k_table(k, K_I64, factor, 1), I64(0), NULL));
    k_store(k, cells, at, NULL, k_add(k, k_load(k, held, k_and(k, amount, I64(1)), NULL), amount));
    return kernel_finish(k);
}

typedef struct {
    Device *device;
    const Code *code;
    int64_t amount, cells[CELLS];
} Caller;

// Nothing waits until the last command has been given.
static Error *add_in_rounds(Caller *c) {
    Device *device = c->device;
    const DeviceOps *ops = device->ops;
    Extent sides[] = {{.bytes = sizeof c->cells}, {.bytes = sizeof c->cells}};
    Event *written, *launched, *read;
    for (int i = 0; i < COUNT_OF(sides); i++)
        TRY(ops->allocate(device, sides[i].bytes, &sides[i].memory));
    TRY(ops->write(device, sides[0], c->cells, &written));
    for (int round = 0; round < ROUNDS; round++) {
        Operands operands = {&sides[round % 2].memory, 1, &c->amount, 1};
        for (int kernel = 0; kernel < 3; kernel++)
            TRY(ops->launch(device, c->code, kernel, CELLS, operands,
                            round + kernel == 0 ? &launched : NULL));
        TRY(ops->copy(device, sides[(round + 1) % 2], sides[round % 2], NULL));
    }
    TRY(ops->read(device, c->cells, sides[ROUNDS % 2], &read));
    TRY(ops->wait(device, written, NULL));
    TRY(ops->wait(device, launched, NULL));
    TRY(ops->wait(device, read, NULL));
    for (int i = 0; i < COUNT_OF(sides); i++)
        ops->free(device, sides[i].memory, sides[i].bytes);
    return NULL;
}

static void *call(void *caller) {
    return add_in_rounds(caller);
}

static void check_callers(Device *device, int count) {
    static const int64_t FACTORS[] = {1, 101};
    const Kernel *kernels[] = {adding_kernel("first", &FACTORS[0]),
                               adding_kernel("first", &FACTORS[1]),
                               adding_kernel("repeat", &FACTORS[0])};
    Code *code = compile_kernels(device, kernels, COUNT_OF(kernels));
    Caller callers[CALLERS];
    pthread_t threads[CALLERS];
    for (int t = 0; t < count; t++) {
        callers[t] = (Caller){device, code, t + 1};
        for (int i = 0; i < CELLS; i++)
            callers[t].cells[i] = i;
        CU_ASSERT_FATAL(t == 0 || pthread_create(&threads[t], NULL, call, &callers[t]) == 0);
    }
    void *errors[CALLERS] = {call(&callers[0])};
    for (int t = 1; t < count; t++)
        pthread_join(threads[t], &errors[t]);
    for (int t = 0; t < count; t++) {
        ASSERT_OK(errors[t]);
        for (int i = 0; i < CELLS; i++)
            CHECK(callers[t].cells[i] == i + ROUNDS * 103 * (t + 1), "caller %d, cell %d", t, i);
    }
    device->ops->free_code(device, code);
}

static void commands_keep_their_order(Device *device) {
    check_callers(device, 1);
}

static void concurrent_callers(Device *device) {
    check_callers(device, CALLERS);
}

static void large_copies_and_limits(Device *device) {
    enum { BYTES = (3 << 20) + 5 };
    const DeviceOps *ops = device->ops;
    uint8_t *sent = arena_allocate(test_arena(), BYTES),
            *back = arena_allocate(test_arena(), BYTES + 1);
    for (int i = 0; i < BYTES; i++)
        sent[i] = (uint8_t)(i % 251 + 1);
    Memory *first, *second;
    ASSERT_OK(ops->allocate(device, BYTES, &first));
    ASSERT_OK(ops->allocate(device, BYTES, &second));
    ASSERT_OK(ops->write(device, (Extent){first, BYTES}, sent, NULL));
    ASSERT_OK(ops->copy(device, (Extent){second, BYTES}, (Extent){first, BYTES}, NULL));
    ASSERT_OK(ops->read(device, back, (Extent){second, BYTES}, NULL));
    ASSERT_OK(ops->wait(device, NULL, NULL));
    CU_ASSERT(memcmp(sent, back, BYTES) == 0 && back[BYTES] == 0);
    ops->free(device, first, BYTES);
    ops->free(device, second, BYTES);

    ASSERT_ERROR(ops->allocate(device, INT64_MAX, &first), "out of memory");
    ops->free_code(device, compile_kernels(device, NULL, 0));
}

static void parts_of_a_buffer(Device *device) {
    char text[] = "abcdefgh", back[] = "........";
    Memory *memory;
    ASSERT_OK(device->ops->allocate(device, sizeof text, &memory));
    ASSERT_OK(device_write(device, (Extent){memory, sizeof text}, text));
    ASSERT_OK(device_write(device, (Extent){memory, 2, 1}, "XY"));
    ASSERT_OK(device->ops->copy(device, (Extent){memory, 2, 5}, (Extent){memory, 2, 2}, NULL));
    ASSERT_OK(device_read(device, back, (Extent){memory, 7, 1}));
    CU_ASSERT_STRING_EQUAL(back, "XYdeYdh.");
    device->ops->free(device, memory, sizeof text);
}

#define ON_EACH_BACKEND(X)       \
    X(commands_keep_their_order) \
    X(concurrent_callers) X(large_copies_and_limits) X(parts_of_a_buffer)

ON_EACH_BACKEND(DEFINE_FOR_BACKENDS)
TEST_MAIN(ON_EACH_BACKEND(TESTS_FOR_BACKENDS))
