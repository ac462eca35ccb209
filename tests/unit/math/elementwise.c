#include "tests/unit/math/elementwise.h"

#include <inttypes.h>

#include "ir/graph/builder.h"
#include "passes/math/number.h"
#include "tests/unit/kernels.h"
#include "tests/unit/oracle.h"

// Few kernels compile faster than many, and small ones faster than large ones.
enum { CASES_PER_KERNEL = 12 };

void add_case(CaseList *cases, Case c) {
    LIST_PUSH(test_arena(), cases, c);
}

Literal *new_column(Element element, int64_t count) {
    int64_t padded = round_up(count, WIDEST_SETTING);
    Literal *column;
    ASSERT_OK(literal_new(test_arena(), type_tensor(test_arena(), element, 1, &padded), &column));
    return column;
}

Literal *every_value(Element element) {
    Literal *column = new_column(element, 1 << element_bits(element));
    for (int64_t i = 0; i < type_count(column->type); i++)
        literal_set_bits(column, i, 0, (uint64_t)i);
    return column;
}

void every_pair(const Literal *values, const Literal *columns[2]) {
    int64_t count = type_count(values->type);
    int parts = element_is(values->type.element, KIND_COMPLEX) ? 2 : 1;
    for (int side = 0; side < 2; side++) {
        Literal *column = new_column(values->type.element, count * count);
        for (int64_t i = 0; i < count * count; i++)
            for (int p = 0; p < parts; p++)
                literal_set_bits(column, i, p,
                                 literal_bits(values, side ? i % count : i / count, p));
        columns[side] = column;
    }
}

const Function *case_function(const Case *c) {
    Builder b;
    builder_begin(&b, test_arena());
    const Value *operands[3];
    OpSpec spec = {c->opcode, operands, opcode_info(c->opcode)->operands, c->attributes};
    for (int i = 0; i < spec.operand_count; i++)
        operands[i] = build_parameter(&b, c->operands[i]->type);
    while (spec.attribute_count < 2 && c->attributes[spec.attribute_count].key)
        spec.attribute_count++;
    Type converted = type_with_element(c->operands[0]->type, c->converts_to);
    if (c->opcode == OP_CONVERT || c->opcode == OP_BITCAST_CONVERT)
        spec.types = &converted;
    const Value *result = build_value(&b, spec);
    const Function *function;
    ASSERT_OK(builder_finish(&b, NULL, &result, 1, &function));
    return function;
}

typedef LIST(HostArray) HostArrayList;

static const Array *add_buffer(KernelBuilder *k, HostArrayList *arrays, const Literal *literal,
                               bool writable) {
    LIST_PUSH(test_arena(), arrays, ((HostArray){literal->data, type_bytes(literal->type)}));
    return k_buffer(k, storage_scalar(literal->type.element), writable);
}

static void emit_case(KernelBuilder *k, HostArrayList *arrays, int lanes, Case *c) {
    const Op *op = case_function(c)->body->results[0]->op;
    int64_t count = type_count(op->results[0].type);
    c->result = new_column(op->results[0].type.element, count);
    const Inst *i = k_for(k, k_int(k, K_I64, 0), k_int(k, K_I64, count), k_int(k, K_I64, lanes));
    const Inst *offset = lanes > 1 ? k_ramp(k, i, k_int(k, K_I64, 1), lanes) : i;
    Number operands[3];
    for (int j = 0; j < op->operand_count; j++) {
        const Literal *x = c->operands[j];
        operands[j] = x->splat ? number_constant(k, x, 0)
                               : number_load(k, x->type.element, add_buffer(k, arrays, x, false),
                                             offset, NULL);
    }
    Number result = number_apply(k, op, operands);
    number_store(k, add_buffer(k, arrays, c->result, true), offset, NULL, result);
    k_end(k);
}

void run_cases(Setting setting, CaseList cases) {
    int count = (int)ceil_div(cases.count, CASES_PER_KERNEL);
    const Kernel **kernels = ARENA_ARRAY(test_arena(), const Kernel *, count);
    HostArrayList *arrays = ARENA_ARRAY(test_arena(), HostArrayList, count);
    for (int i = 0; i < count; i++) {
        KernelBuilder k;
        kernel_begin(&k, test_arena(), "elementwise", 1);
        for (int j = i; j < cases.count; j += count)
            emit_case(&k, &arrays[i], setting.lanes, &cases.items[j]);
        kernels[i] = kernel_finish(&k);
    }
    Device *device = test_device(setting.device);
    Code *code = compile_kernels(device, kernels, count);
    for (int i = 0; i < count; i++)
        launch_kernel(device, code, i, kernels[i], 1, arrays[i].items, NULL);
    device->ops->free_code(device, code);
}

static void check_case(Setting setting, const Case *c) {
    const Literal *wanted = oracle_results(NULL, case_function(c), c->operands)[0];
    int64_t position = first_mismatch(c->result, wanted, c->tolerance);
    Text text = {0};
    if (position >= 0) {
        for (int i = 0; i < opcode_info(c->opcode)->operands; i++)
            text_printf(&text, "%s %#" PRIx64 ", ", element_name(c->operands[i]->type.element),
                        literal_bits(c->operands[i], position, 0));
        print_mismatch(&text, c->result, wanted, position);
    }
    CHECK(position < 0, "%s to %s on %s in %d lanes: %s", opcode_info(c->opcode)->name,
          element_name(wanted->type.element), setting.device, setting.lanes, text.chars);
    text_free(&text);
}

void check_cases(Setting setting, CaseList cases) {
    run_cases(setting, cases);
    for (int i = 0; i < cases.count; i++)
        check_case(setting, &cases.items[i]);
}
