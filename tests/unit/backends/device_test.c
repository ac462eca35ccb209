#include "ir/kernel/builder.h"
#include "tests/unit/harness.h"
#include "tests/unit/kernels.h"

static void scales_a_vector_with_a_masked_tail(void) {
    KernelBuilder builder, *k = &builder;
    kernel_begin(k, test_arena(), "scale", 1);
    const Array *in = k_buffer(k, K_F32, false), *out = k_buffer(k, K_F32, true);
    const Inst *at =
        k_ramp(k, k_mul(k, k_group_id(k, 7), k_int(k, K_I64, 16)), k_int(k, K_I64, 1), 16);
    const Inst *mask = k_lt(k, at, k_argument(k, 0, 100));
    k_store(k, out, at, mask, k_rem(k, k_load(k, in, at, mask), k_float(k, K_F32, 7)));
    float x[100], y[100] = {0};
    for (int i = 0; i < 100; i++)
        x[i] = (float)i;
    run_kernel(test_device("cpu"), kernel_finish(k), 7, (HostArray[]){HOST_ARRAY(x), HOST_ARRAY(y)},
               (int64_t[]){99});
    for (int i = 0; i < 100; i++)
        CHECK(y[i] == (i < 99 ? i % 7 : 0), "element %d", i);
}

TEST_MAIN(TEST(scales_a_vector_with_a_masked_tail))
