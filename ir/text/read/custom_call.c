// The custom calls that have a meaning of their own.
#include <string.h>

#include "ir/text/read/parser.h"

static const struct {
    const char *target;
    Opcode opcode;
    Attribute tolerance; // the default, which differs from that of the op of the same name
} TARGETS[] = {
    {"TopK", OP_TOP_K},
    {"mhlo.topk", OP_TOP_K},
    {"ApproxTopK", OP_APPROX_TOP_K},
    {"mhlo.erf", OP_ERF},
    {"mhlo.tan", OP_TAN},
    {"shape_assertion", OP_SHAPE_ASSERTION},
    {"check.expect_eq", OP_EXPECT_EQ},
    {"check.expect_almost_eq", OP_EXPECT_ALMOST_EQ, {ATTR_TOLERANCE, .real = 1e-3}},
    {"check.expect_close", OP_EXPECT_CLOSE, {ATTR_MAX_ULP_DIFFERENCE, .integer = 3}},
};

// These calls keep their attributes in a dictionary of their own.
static void lift_fields(Parser *p, Draft *d) {
    static const char *const NESTED[] = {"mhlo.attributes", "mhlo.backend_config",
                                         "backend_config"};
    for (int i = 0; i < COUNT_OF(NESTED); i++)
        if (enter_field(p, d->fields, NESTED[i]))
            parse_optional_dictionary(p, &d->fields);
}

// XLA's own TopK has no attribute: k is the length of its results.
static void take_k_from_result(Draft *d) {
    Type type = d->result_types.count ? d->result_types.items[0] : (Type){0};
    if (type.member_count)
        type = type.members[0];
    if (type.rank > 0 && type.dims[type.rank - 1] != UNKNOWN_DIM)
        draft_set(d, (Attribute){ATTR_K, .integer = type.dims[type.rank - 1]});
}

// called-computations ::= `[` symbol `]`
static void add_comparator(Parser *p, Draft *d) {
    Draft call = {.opcode = OP_CALL, .location = d->location};
    enter_required(p, d->fields, "called_computations");
    expect(p->l, "[");
    draft_set(&call, parse_attribute(p, ATTR_CALLEE));
    expect(p->l, "]");
    for (int i = 0; i < d->operands.count / 2 * 2; i++)
        LIST_PUSH(p->scratch, &call.operand_types,
                  type_rank0(d->operands.items[i / 2]->type.element));
    LIST_PUSH(p->scratch, &call.result_types, type_rank0(ELEMENT_I1));
    LIST_PUSH(p->scratch, &d->regions, region_of_op(p, &call));
}

void resolve_custom_call(Parser *p, Draft *d) {
    decode_field(p, d, d->fields, ATTR_CALL_TARGET_NAME);
    if (!draft_has(d, ATTR_CALL_TARGET_NAME))
        return;
    const char *target = d->attributes[ATTR_CALL_TARGET_NAME].string;
    if (strcmp(target, "Sharding") == 0)
        d->role = ROLE_IDENTITY;
    for (int i = 0; i < COUNT_OF(TARGETS); i++) {
        if (strcmp(target, TARGETS[i].target) == 0) {
            d->opcode = TARGETS[i].opcode;
            draft_set(d, TARGETS[i].tolerance);
            lift_fields(p, d);
        }
    }
    if (d->opcode == OP_TOP_K)
        take_k_from_result(d);
    if (d->opcode == OP_APPROX_TOP_K && !d->regions.count)
        add_comparator(p, d);
}
