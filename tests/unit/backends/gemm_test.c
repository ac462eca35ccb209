// Products by CLBlast. PoCL takes ten seconds to build its kernels, so these tests give its place
// to plain loops on the host. clblast_test.c runs the real one.
#include <stdlib.h>

#include "backends/opencl/gemm/clblast.h"
#include "frontends/api/context.h"
#include "tests/unit/backends/rig.h"
#include "tests/unit/backends/wrapper.h"
#include "tests/unit/folders.h"
#include "tests/unit/graphs.h"
#include "tests/unit/oracle.h"

static struct StandIn {
    enum { WORKS, IS_ABSENT, IS_WRONG, FAILS_AFTER_TRIAL } behaviour;
    int openings, clearings, products, batches, doubles;
    size_t most_terms;
    cl_mem scratch; // the last
} stand_in;

typedef struct {
    cl_mem buffer;
    CLBlastTranspose transpose;
    size_t offset, row_step, batch_step;
} Operand;

typedef struct {
    Element element;
    size_t batches, m, n, k;
    double beta;
    Operand a, b, c;
} Product;

static size_t position(Operand x, size_t batch, size_t row, size_t column) {
    bool is_transposed = x.transpose == CLBlastTransposeYes;
    return x.offset + batch * x.batch_step +
           (is_transposed ? column * x.row_step + row : row * x.row_step + column);
}

// All of a buffer up to a matrix's last element, which the driver refuses if there is none.
static Literal *fetch(cl_command_queue queue, Element element, Operand x, size_t last) {
    Literal *host;
    int64_t count = (int64_t)last + 1;
    ASSERT_OK(literal_new(test_arena(), type_tensor(test_arena(), element, 1, &count), &host));
    ASSERT_OK(CL_CALL(real_driver(), EnqueueReadBuffer, queue, x.buffer, CL_TRUE, 0,
                      (size_t)type_bytes(host->type), host->data, 0, NULL, NULL));
    return host;
}

static double number(const Literal *x, size_t at) {
    return x->type.element == ELEMENT_F32 ? ((float *)x->data)[at] : ((double *)x->data)[at];
}

// The terms of each row, or of each column, side by side.
static const double *gather(const Literal *host, Operand x, size_t batch, size_t lines,
                            size_t terms, bool by_columns) {
    double *dense = ARENA_ARRAY(test_arena(), double, lines *terms);
    for (size_t i = 0; i < lines; i++)
        for (size_t t = 0; t < terms; t++)
            dense[i * terms + t] =
                number(host, position(x, batch, by_columns ? t : i, by_columns ? i : t));
    return dense;
}

static double inner_product(const double *x, const double *y, size_t count) {
    double sum = 0;
    for (size_t t = 0; t < count; t++)
        sum += x[t] * y[t];
    return sum;
}

static CLBlastStatusCode multiply(Product p, cl_command_queue queue, cl_event *event) {
    if (stand_in.behaviour == FAILS_AFTER_TRIAL && stand_in.products)
        return CLBlastInvalidLocalMemUsage;
    stand_in.products++;
    stand_in.batches += p.batches > 1;
    stand_in.doubles += p.element == ELEMENT_F64;
    stand_in.most_terms = p.k > stand_in.most_terms ? p.k : stand_in.most_terms;
    Literal *a = fetch(queue, p.element, p.a, position(p.a, p.batches - 1, p.m - 1, p.k - 1));
    Literal *b = fetch(queue, p.element, p.b, position(p.b, p.batches - 1, p.k - 1, p.n - 1));
    Literal *c = fetch(queue, p.element, p.c, position(p.c, p.batches - 1, p.m - 1, p.n - 1));
    for (size_t batch = 0; batch < p.batches; batch++) {
        const double *rows = gather(a, p.a, batch, p.m, p.k, false);
        const double *columns = gather(b, p.b, batch, p.n, p.k, true);
        for (size_t i = 0; i < p.m * p.n; i++) {
            size_t at = position(p.c, batch, i / p.n, i % p.n);
            double sum = inner_product(rows + i / p.n * p.k, columns + i % p.n * p.k, p.k);
            bool spoils = stand_in.behaviour == IS_WRONG && i == p.m * p.n - 1;
            literal_set_number(c, (int64_t)at, 0,
                               sum + (p.beta ? p.beta * number(c, at) : 0) + spoils);
        }
    }
    cl_int status = real_driver()->EnqueueWriteBuffer(
        queue, p.c.buffer, CL_TRUE, 0, (size_t)type_bytes(c->type), c->data, 0, NULL, event);
    return (CLBlastStatusCode)status;
}

// NOLINTBEGIN(readability-non-const-parameter): the signatures are CLBlast's
#define STAND_INS(P, Real, element)                                                           \
    static CLBlastStatusCode P##_single(                                                      \
        CLBlastLayout layout, CLBlastTranspose ta, CLBlastTranspose tb, size_t m, size_t n,   \
        size_t k, Real alpha, cl_mem a, size_t a0, size_t a1, cl_mem b, size_t b0, size_t b1, \
        Real beta, cl_mem c, size_t c0, size_t c1, cl_command_queue *queue, cl_event *event,  \
        cl_mem scratch) {                                                                     \
        CU_ASSERT(layout == CLBlastLayoutRowMajor && alpha == 1 && scratch);                  \
        stand_in.scratch = scratch;                                                           \
        Product p = {element,                                                                 \
                     1,                                                                       \
                     m,                                                                       \
                     n,                                                                       \
                     k,                                                                       \
                     beta,                                                                    \
                     {a, ta, a0, a1},                                                         \
                     {b, tb, b0, b1},                                                         \
                     {c, CLBlastTransposeNo, c0, c1}};                                        \
        return multiply(p, *queue, event);                                                    \
    }                                                                                         \
    static CLBlastStatusCode P##_batched(                                                     \
        CLBlastLayout layout, CLBlastTranspose ta, CLBlastTranspose tb, size_t m, size_t n,   \
        size_t k, Real alpha, cl_mem a, size_t a0, size_t a1, size_t a2, cl_mem b, size_t b0, \
        size_t b1, size_t b2, Real beta, cl_mem c, size_t c0, size_t c1, size_t c2,           \
        size_t batches, cl_command_queue *queue, cl_event *event) {                           \
        CU_ASSERT(layout == CLBlastLayoutRowMajor && alpha == 1);                             \
        Product p = {element,                                                                 \
                     batches,                                                                 \
                     m,                                                                       \
                     n,                                                                       \
                     k,                                                                       \
                     beta,                                                                    \
                     {a, ta, a0, a1, a2},                                                     \
                     {b, tb, b0, b1, b2},                                                     \
                     {c, CLBlastTransposeNo, c0, c1, c2}};                                    \
        return multiply(p, *queue, event);                                                    \
    }

STAND_INS(f32, float, ELEMENT_F32)
STAND_INS(f64, double, ELEMENT_F64)

static CLBlastStatusCode no_scratch(CLBlastLayout layout, CLBlastTranspose ta, CLBlastTranspose tb,
                                    size_t m, size_t n, size_t k, size_t a0, size_t a1, size_t b0,
                                    size_t b1, size_t c0, size_t c1, cl_command_queue *queue,
                                    size_t *bytes) {
    (void)layout, (void)ta, (void)tb, (void)m, (void)n, (void)k, (void)queue;
    (void)a0, (void)a1, (void)b0, (void)b1, (void)c0, (void)c1;
    *bytes = 0;
    return CLBlastSuccess;
}
// NOLINTEND(readability-non-const-parameter)

static CLBlastStatusCode clear(void) {
    stand_in.clearings++;
    return CLBlastSuccess;
}

static Error *open_stand_in(const ClBlastApi **api) {
    static const ClBlastApi TABLE = {f32_single, f64_single, f32_batched, f64_batched,
                                     no_scratch, no_scratch, clear};
    stand_in.openings++;
    *api = &TABLE;
    return stand_in.behaviour == IS_ABSENT ? clblast_load("libAbsent.so.1", &(ClBlastApi){0})
                                           : NULL;
}

static Wrapper *use_stand_in(struct StandIn start) {
    stand_in = start;
    Wrapper *wrapper = wrap_driver((Wrapper){.is_gpu = true});
    wrapper->inner.clblast = open_stand_in;
    return wrapper;
}

// A program of one dot_general on its arguments.
static const char *dot(const char *dimensions, const char *a, const char *b, const char *c) {
    return arena_printf(
        test_arena(),
        "func.func @main(%%a: tensor<%s>, %%b: tensor<%s>) -> tensor<%s> {\n"
        "  %%c = stablehlo.dot_general %%a, %%b, %s : (tensor<%s>, tensor<%s>) -> tensor<%s>\n"
        "  return %%c : tensor<%s>\n"
        "}",
        a, b, c, dimensions, a, b, c, c);
}

#define PLAIN "contracting_dims = [1] x [0]"
#define BATCHED "batching_dims = [0] x [0], contracting_dims = "

static const char FORCED[] = "device=opencl opencl-gemm=clblast";

static void reads_matrices_where_they_are(void) {
    const char *const programs[] = {
        dot(PLAIN, "21x23xf32", "23x25xf32", "21x25xf32"),
        dot("contracting_dims = [0] x [1]", "23x21xf64", "25x23xf64", "21x25xf64"),
        dot("contracting_dims = [2, 3] x [0, 1]", "3x7x4x6xf32", "4x6x5x5xf32", "3x7x5x5xf32"),
        dot(BATCHED "[2] x [2]", "3x21x23xf32", "3x25x23xf32", "3x21x25xf32"),
        dot(BATCHED "[1] x [1]", "3x23x21xf64", "3x23x25xf64", "3x21x25xf64"),
    };
    Wrapper *wrapper = use_stand_in((struct StandIn){WORKS});
    for (int i = 0; i < COUNT_OF(programs); i++) {
        Example example = example_of(programs[i]);
        ASSERT_OK(rig_run_once(&(Rig){FORCED}, &example));
    }
    // Each is tried first.
    CU_ASSERT(stand_in.products == 10 && stand_in.batches == 4 && stand_in.doubles == 4);
    CU_ASSERT(wrapper->builds == 0 && wrapper->objects == 0 && stand_in.clearings == 5);
}

static void cuts_long_sides_into_blocks(void) {
    const char *const programs[] = {
        dot(PLAIN, "5x4500xf32", "4500x4xf32", "5x4xf32"),
        dot("contracting_dims = [0] x [0]", "4x33000xf32", "4x5xf32", "33000x5xf32"),
        dot("contracting_dims = [1] x [1]", "5x4xf32", "33000x4xf32", "5x33000xf32"),
        dot(BATCHED "[2] x [1]", "2x5x2100xf32", "2x2100x4xf32", "2x5x4xf32"),
    };
    for (int i = 0; i < COUNT_OF(programs); i++) {
        use_stand_in((struct StandIn){WORKS});
        Example example = example_of(programs[i]);
        ASSERT_OK(rig_run_once(&(Rig){FORCED}, &example));
        CHECK(stand_in.products > 2 && stand_in.most_terms <= 2048, "program %d", i);
    }
}

static const char FUSED[] =
    "func.func @main(%a: tensor<21x3x23xbf16>, %b: tensor<3x23x25xbf16>, %bias: "
    "tensor<3x21x25xf32>,\n"
    "    %x: tensor<2x5x9x10xf32>, %w: tensor<6x5x3x3xf32>)\n"
    "    -> (tensor<3x21x25xf32>, tensor<2x6x5x10xf32>) {\n"
    "  %n = stablehlo.abs %a : tensor<21x3x23xbf16>\n"
    "  %d = stablehlo.dot_general %n, %b, batching_dims = [1] x [0], contracting_dims = [2] x [1]\n"
    "    : (tensor<21x3x23xbf16>, tensor<3x23x25xbf16>) -> tensor<3x21x25xf32>\n"
    "  %e = stablehlo.add %d, %bias : tensor<3x21x25xf32>\n"
    "  %c = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1],\n"
    "    window = {stride = [2, 1], pad = [[1, 1], [1, 1]]}\n"
    "    {batch_group_count = 1 : i64, feature_group_count = 1 : i64}\n"
    "    : (tensor<2x5x9x10xf32>, tensor<6x5x3x3xf32>) -> tensor<2x6x5x10xf32>\n"
    "  return %e, %c : tensor<3x21x25xf32>, tensor<2x6x5x10xf32>\n"
    "}";

static void packs_factors_and_maps_results(void) {
    static const char *const OPTIONS[] = {"device=opencl opencl-gemm=clblast opencl-loops=grid",
                                          "device=opencl opencl-gemm=clblast opencl-loops=simd"};
    Example example = example_of(FUSED);
    for (int i = 0; i < COUNT_OF(OPTIONS); i++) {
        use_stand_in((struct StandIn){WORKS});
        ASSERT_OK(rig_run_once(&(Rig){OPTIONS[i]}, &example));
        CU_ASSERT_EQUAL(stand_in.products, 4);
    }
}

static void makes_four_real_products_of_a_complex_one(void) {
    Example example =
        example_of(dot(PLAIN, "21x23xcomplex<f32>", "23x25xcomplex<f32>", "21x25xcomplex<f32>"));
    use_stand_in((struct StandIn){WORKS});
    ASSERT_OK(rig_run_once(&(Rig){FORCED}, &example));
    CU_ASSERT_EQUAL(stand_in.products, 1 + 4);
    ASSERT_OK(rig_run_once(&(Rig){"device=cpu"}, &example));
}

static void tries_once_and_reuses_its_scratch(void) {
    Example example = example_of(dot(PLAIN, "21x23xf32", "23x25xf32", "21x25xf32"));
    Wrapper *wrapper = use_stand_in((struct StandIn){WORKS});
    wrapper->function = "CreateBuffer";
    Rig rig = {FORCED};
    ASSERT_OK(rig_open(&rig, &example));
    ASSERT_OK(rig_run(&rig));
    long buffers = wrapper->calls;
    cl_mem scratch = stand_in.scratch;
    ASSERT_OK(rig_run(&rig));
    CU_ASSERT(stand_in.products == 3 && stand_in.scratch == scratch && wrapper->calls == buffers);
    rig_close(&rig);
}

// Just large enough for the library. The oracle would take too long over it.
static Example large_example(void) {
    enum { SIDE = 512 };
    const char *text = dot(PLAIN, "512x512xf32", "512x512xf32", "512x512xf32");
    const Literal **inputs = oracle_inputs(test_function(text), &(Random){1}, SAMPLE_SMALL);
    Literal *result;
    ASSERT_OK(literal_new(test_arena(), inputs[0]->type, &result));
    const float *a = inputs[0]->data, *b = inputs[1]->data;
    float *c = result->data;
    for (int i = 0; i < SIDE; i++)
        for (int t = 0; t < SIDE; t++)
            for (int j = 0; j < SIDE; j++)
                c[i * SIDE + j] += a[i * SIDE + t] * b[t * SIDE + j];
    return (Example){text, inputs, ARENA_COPY(test_arena(), const Literal *, &result, 1)};
}

static void opens_it_only_for_a_large_product(void) {
    Example small = example_of(dot(PLAIN, "21x23xf32", "23x25xf32", "21x25xf32"));
    Example large = large_example();
    use_stand_in((struct StandIn){WORKS});
    ASSERT_OK(rig_run_once(&(Rig){"device=opencl"}, &small));
    ASSERT_OK(
        rig_run_once(&(Rig){"device=opencl opencl-loops=simd opencl-gemm=generated"}, &large));
    CU_ASSERT_EQUAL(stand_in.openings, 0);
    ASSERT_OK(rig_run_once(&(Rig){"device=opencl"}, &large));
    CU_ASSERT_EQUAL(stand_in.products, 2);
}

static void goes_by_the_recorded_rates(void) {
    Example large = large_example();
    for (int is_faster = 0; is_faster < 2; is_faster++) {
        use_stand_in((struct StandIn){WORKS})->is_gpu = !is_faster; // against the default
        const char *folder = folder_new();
        Rig rig = {
            arena_printf(test_arena(), "device=opencl opencl-loops=simd cache-dir=%s", folder)};
        ASSERT_OK(rig_open(&rig, &large));
        Profile profile = profile_default(&rig.context->devices.items[0]->info);
        profile.rates[RATE_LIBRARY_MULTIPLY_ADDS] =
            profile.rates[RATE_MULTIPLY_ADDS] * (is_faster ? 2 : 0.5);
        ASSERT_OK(
            machine_store(&(Machine){1, 1e9, {&profile, 1}}, rig.context->settings.profile_folder));
        rig_close(&rig);
        ASSERT_OK(rig_run_once(&rig, &large));
        CU_ASSERT_EQUAL(stand_in.openings, is_faster);
        folder_remove(folder);
    }
}

static void falls_back_on_the_generated_kernel(void) {
    static const struct {
        struct StandIn start;
        const char *message;
    } CASES[] = {
        {{IS_ABSENT}, "CLBlast is not installed"},
        {{IS_WRONG}, "CLBlast got a known product wrong"},
        {{FAILS_AFTER_TRIAL}, "CLBlastgemmWithTempBuffer failed with status -2046"},
    };
    Example small = example_of(dot(PLAIN, "21x23xf32", "23x25xf32", "21x25xf32"));
    Example large = large_example();
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        use_stand_in(CASES[i].start);
        ASSERT_ERROR(rig_run_once(&(Rig){FORCED}, &small), CASES[i].message);
        Wrapper *wrapper = use_stand_in(CASES[i].start);
        Rig rig = {"device=opencl opencl-loops=simd"};
        ASSERT_OK(rig_run_once(&rig, &large));
        CU_ASSERT(stand_in.openings == 1 && wrapper->objects == 0);
        CU_ASSERT_EQUAL(rig.warning_count, CASES[i].start.behaviour != IS_ABSENT);
    }
}

TEST_MAIN(TEST(reads_matrices_where_they_are), TEST(cuts_long_sides_into_blocks),
          TEST(packs_factors_and_maps_results), TEST(makes_four_real_products_of_a_complex_one),
          TEST(tries_once_and_reuses_its_scratch), TEST(opens_it_only_for_a_large_product),
          TEST(goes_by_the_recorded_rates), TEST(falls_back_on_the_generated_kernel))
