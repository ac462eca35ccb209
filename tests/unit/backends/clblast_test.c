// A product by the installed CLBlast, long enough for two blocks of terms. See gemm_test.c.
#include "tests/unit/backends/rig.h"
#include "tests/unit/backends/wrapper.h"
#include "tests/unit/harness.h"

static void multiplies_with_no_kernel_of_ours(void) {
    Example example = example_of(
        "func.func @main(%a: tensor<21x2100xf32>, %b: tensor<2100x25xf32>) -> tensor<21x25xf32> {\n"
        "  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]\n"
        "    : (tensor<21x2100xf32>, tensor<2100x25xf32>) -> tensor<21x25xf32>\n"
        "  return %c : tensor<21x25xf32>\n"
        "}");
    Wrapper *wrapper = wrap_driver((Wrapper){0});
    ASSERT_OK(rig_run_once(&(Rig){"device=opencl opencl-gemm=clblast"}, &example));
    CU_ASSERT(wrapper->builds == 0 && wrapper->objects == 0);
}

TEST_MAIN(TEST(multiplies_with_no_kernel_of_ours))
