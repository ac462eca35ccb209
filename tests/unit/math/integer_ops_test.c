// Every op on integers and booleans of every width gives the oracle's bits.
#include "tests/unit/math/elementwise.h"

static void add_ops(CaseList *cases, Element element) {
    const Literal *pairs[2];
    every_pair(element_bits(element) == 8 ? every_value(element) : edge_values(element), pairs);
    for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++)
        if (is_plain_op(opcode, element))
            add_case(cases, (Case){opcode, {pairs[0], pairs[1]}});
}

static void every_op_at_every_width(void) {
    CaseList cases = {0};
    for (Element element = 0; element < ELEMENT_COUNT; element++)
        if (element_is(element, KINDS_BITS) && element != ELEMENT_INDEX)
            add_ops(&cases, element);
    check_cases(CPU_VECTOR, cases);
}

static void in_scalars_and_on_opencl(void) {
    CaseList cases = {0};
    add_ops(&cases, ELEMENT_I1);
    add_ops(&cases, ELEMENT_I4);
    add_ops(&cases, ELEMENT_I32);
    add_ops(&cases, ELEMENT_UI64);
    check_cases(CPU_SCALAR, cases);
    check_cases(OPENCL_VECTOR, cases);
}

// Constants meet the builder's folding, and a constant power is unrolled.
static void with_a_constant_operand(void) {
    static const Opcode OPCODES[] = {OP_DIVIDE, OP_REMAINDER, OP_POWER, OP_SHIFT_RIGHT_ARITHMETIC};
    static const Element ELEMENTS[] = {ELEMENT_I32, ELEMENT_UI8};
    static const int POSITIONS[] = {0, 3, 6, 7, 12, 16}; // 0, -1, 3, -3, the width, the top bit
    CaseList cases = {0};
    for (int e = 0; e < COUNT_OF(ELEMENTS); e++) {
        const Literal *x = edge_values(ELEMENTS[e]);
        for (int i = 0; i < COUNT_OF(OPCODES); i++) {
            add_case(&cases, (Case){OPCODES[i], {splat_of(x, 16), x}});
            for (int j = 0; j < COUNT_OF(POSITIONS); j++)
                add_case(&cases, (Case){OPCODES[i], {x, splat_of(x, POSITIONS[j])}});
        }
    }
    check_cases(CPU_VECTOR, cases);
}

TEST_MAIN(TEST(every_op_at_every_width), TEST(in_scalars_and_on_opencl),
          TEST(with_a_constant_operand))
