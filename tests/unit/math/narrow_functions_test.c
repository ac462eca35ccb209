// Every unary op, on every value of every narrow float format.
#include <math.h>

#include "tests/unit/math/elementwise.h"
#include "tests/unit/math/exact.h"
#include "tests/unit/oracle.h"

// A result is rounded from an f32 that may be two last places off, so it may miss the nearest
// number only if the exact value is that close to a tie.
static bool is_near_tie(const Case *c, int64_t i) {
    Element element = c->result->type.element;
    double exact = (double)exact_result(c->opcode, c->operands[0], NULL, i);
    double slack = fmax(fabs(exact) * 0x1p-22, 0x1p-148);
    uint64_t got = literal_bits(c->result, i, 0);
    return got == float_encode(element, exact - slack) ||
           got == float_encode(element, exact + slack);
}

static void check_every_value(const Case *c) {
    const Literal *wanted = oracle_results(NULL, case_function(c), c->operands)[0];
    for (int64_t i = 0; i < type_count(wanted->type); i++) {
        double got = literal_number(c->result, i, 0), want = literal_number(wanted, i, 0);
        if (got == want ? !signbit(got) == !signbit(want)
                        : (isnan(got) && isnan(want)) || is_near_tie(c, i))
            continue;
        CHECK(false, "%s of %s %g gives %g, not %g", opcode_info(c->opcode)->name,
              element_name(c->operands[0]->type.element), literal_number(c->operands[0], i, 0), got,
              want);
        return;
    }
}

static void check_formats(int fewest_bits, int most_bits) {
    CaseList cases = {0};
    for (Element element = 0; element < ELEMENT_COUNT; element++) {
        int bits = element_bits(element);
        if (!element_is(element, KIND_FLOAT) || bits < fewest_bits || bits > most_bits)
            continue;
        const Literal *x = every_value(element);
        for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++)
            if (is_plain_op(opcode, element) && opcode_info(opcode)->operands == 1)
                add_case(&cases, (Case){opcode, {x}});
    }
    run_cases(CPU_VECTOR, cases);
    for (int i = 0; i < cases.count; i++)
        check_every_value(&cases.items[i]);
}

static void formats_of_up_to_8_bits(void) {
    check_formats(4, 8);
}

static void formats_of_16_bits(void) {
    check_formats(16, 16);
}

TEST_MAIN(TEST(formats_of_up_to_8_bits), TEST(formats_of_16_bits))
