#include "ir/kernel/builder.h"
#include "support/random.h"
#include "tests/unit/harness.h"

static KernelBuilder begin(void) {
    KernelBuilder k;
    kernel_begin(&k, test_arena(), "test", 1);
    return k;
}

static const Inst *number(KernelBuilder *k, int64_t value) {
    return k_int(k, K_I64, value);
}

static void an_aligned_ramp_stays_contiguous_through_division(void) {
    KernelBuilder k = begin();
    const Array *x = k_buffer(&k, K_F32, false);
    const Inst *i = k_for(&k, number(&k, 0), number(&k, 640), number(&k, 16));
    const Inst *at = k_ramp(&k, i, number(&k, 1), 16);
    CU_ASSERT_EQUAL(inst_unsplat(k_div(&k, at, number(&k, 64)))->lanes, 1);
    const Inst *load = k_load(&k, x, k_rem(&k, at, number(&k, 64)), NULL);
    CU_ASSERT(load->lanes == 16 && load->args[0]->lanes == 1);
    // Sixteen lanes straddle a row of 40.
    CU_ASSERT_EQUAL(k_load(&k, x, k_rem(&k, at, number(&k, 40)), NULL)->args[0]->lanes, 16);
}

static void pure_code_leaves_loops_but_not_conditions(void) {
    KernelBuilder k = begin();
    const Array *in = k_buffer(&k, K_F32, false), *out = k_buffer(&k, K_F32, true);
    const Inst *n = k_argument(&k, 0, 100);
    const Inst *i = k_for(&k, number(&k, 0), n, number(&k, 1));
    CU_ASSERT_PTR_EQUAL(k_load(&k, in, n, NULL)->block, k.kernel->body);
    CU_ASSERT_PTR_EQUAL(k_load(&k, out, n, NULL)->block, k.block);
    k_if(&k, k_lt(&k, i, number(&k, 7)));
    const Inst *inside = k_mul(&k, n, n);
    CU_ASSERT_PTR_EQUAL(inside->block, k.block);
    k_end(&k);
    CU_ASSERT_PTR_NOT_EQUAL(k_mul(&k, n, n), inside);
    CU_ASSERT_PTR_EQUAL(k_mul(&k, n, n), k_mul(&k, n, n));
}

static void what_never_reaches_memory_is_dropped(void) {
    KernelBuilder k = begin();
    const Inst *sum = k_variable(&k, number(&k, 0));
    const Inst *i = k_for(&k, number(&k, 0), k_argument(&k, 0, 9), number(&k, 1));
    k_set(&k, sum, k_add(&k, k_get(&k, sum), i));
    k_end(&k);
    CU_ASSERT_EQUAL(kernel_finish(&k)->body->insts.count, 0);
}

enum { LANES = 4 };

// An integer with the value that it must have in each lane, in 32-bit arithmetic.
typedef struct {
    const Inst *inst;
    int32_t lanes[LANES];
} Known;

static int32_t compute(InstOp op, int32_t a, int32_t b) {
    switch (op) {
    case K_ADD: return (int32_t)((uint32_t)a + (uint32_t)b);
    case K_SUB: return (int32_t)((uint32_t)a - (uint32_t)b);
    case K_MUL: return (int32_t)((uint32_t)a * (uint32_t)b);
    case K_SDIV: return a / b;
    case K_SREM: return a % b;
    case K_UDIV: return (int32_t)((uint32_t)a / (uint32_t)b);
    case K_UREM: return (int32_t)((uint32_t)a % (uint32_t)b);
    case K_SMIN: return a < b ? a : b;
    case K_SMAX: return a > b ? a : b;
    case K_UMIN: return (uint32_t)a < (uint32_t)b ? a : b;
    case K_AND: return a & b;
    default: UNREACHABLE();
    }
}

static int32_t evaluate(const Inst *x, const int32_t *arguments, int lane) {
    switch (x->op) {
    case K_CONSTANT: return (int32_t)x->immediate;
    case K_ARGUMENT: return arguments[x->immediate];
    case K_TRUNCATE:
    case K_SPLAT: return evaluate(x->args[0], arguments, lane);
    case K_RAMP:
        return compute(K_ADD, evaluate(x->args[0], arguments, 0),
                       compute(K_MUL, lane, evaluate(x->args[1], arguments, 0)));
    default:
        return compute(x->op, evaluate(x->args[0], arguments, lane),
                       evaluate(x->args[1], arguments, lane));
    }
}

static Known uniform(const Inst *inst, int32_t value) {
    return (Known){inst, {value, value, value, value}};
}

static Known random_step(KernelBuilder *k, Random *random, const Known *pool, int count) {
    static const InstOp OPS[] = {K_ADD,  K_ADD,  K_SUB,  K_MUL,  K_MUL,  K_SDIV, K_SREM,
                                 K_UDIV, K_UREM, K_SMIN, K_SMAX, K_UMIN, K_AND};
    static const int32_t CONSTANTS[] = {1, 2, 3, 4, 8, 12, 16, 64, 1 << 28, 0, -1, -4};
    InstOp op = OPS[random_below(random, COUNT_OF(OPS))];
    bool divides = op == K_SDIV || op == K_SREM || op == K_UDIV || op == K_UREM;
    int32_t c = CONSTANTS[random_below(random, COUNT_OF(CONSTANTS) - (divides ? 3 : 0))];
    Known x = pool[random_below(random, count)];
    Known y = divides || random_below(random, 2) ? uniform(k_int(k, K_I32, c), c)
                                                 : pool[random_below(random, count)];
    Known z = {k_binary(k, op, x.inst, y.inst)};
    for (int lane = 0; lane < LANES; lane++)
        z.lanes[lane] = compute(op, x.lanes[lane], y.lanes[lane]);
    return z;
}

static void simplified_integers_keep_their_values_and_their_facts(void) {
    Random random = {1};
    for (int trial = 0; trial < 2000; trial++) {
        KernelBuilder k = begin();
        int32_t arguments[] = {(int32_t)random_below(&random, 10),
                               (int32_t)random_below(&random, 60) - 20};
        Known pool[12] = {uniform(k_resize(&k, k_argument(&k, 0, 9), K_I32), arguments[0])};
        pool[1] = uniform(k_resize(&k, k_argument(&k, -20, 39), K_I32), arguments[1]);
        pool[2] =
            (Known){k_ramp(&k, k_int(&k, K_I32, 0), k_int(&k, K_I32, 1), LANES), {0, 1, 2, 3}};
        for (int i = 3; i < COUNT_OF(pool); i++) {
            pool[i] = random_step(&k, &random, pool, i);
            Facts facts = pool[i].inst->facts;
            for (int lane = 0; lane < LANES; lane++) {
                int32_t wanted = pool[i].lanes[lane];
                CHECK(evaluate(pool[i].inst, arguments, lane) == wanted && facts.min <= wanted &&
                          wanted <= facts.max &&
                          (facts.multiple ? wanted % facts.multiple : wanted) == 0,
                      "trial %d, value %d, lane %d", trial, i, lane);
            }
        }
    }
}

TEST_MAIN(TEST(an_aligned_ramp_stays_contiguous_through_division),
          TEST(pure_code_leaves_loops_but_not_conditions),
          TEST(what_never_reaches_memory_is_dropped),
          TEST(simplified_integers_keep_their_values_and_their_facts))
