// Finds the parameters that must be known by value, and gives them their values.
//
//   func (%n: tensor<i64>), given 6           func (%n: tensor<i64>)
//     %shape = reshape %n               =>      %shape = reshape 6
//     %r = dynamic_iota %shape                  %r = dynamic_iota %shape
#include "passes/rewrite/shapes/variables.h"

#include "ir/graph/build.h"
#include "ir/graph/rewriter.h"
#include "passes/cluster/policy.h"

// Throughout, `needed` says by id which values must be constants for refine_shapes.

static void need_region(bool *needed, const Region *region);

// Only the length of a range matters, so that a slice at a position that the caller chooses does
// not cost a plan for each position.
static void need_slice_extent(bool *needed, const Op *op) {
    const Value *start = op->operands[1], *limit = op->operands[2];
    const Op *sum = value_from(limit, OP_ADD);
    needed[op->operands[3]->id] = true;
    if (type_is_static(op->results[0].type))
        return;
    if (sum && (sum->operands[0] == start || sum->operands[1] == start))
        needed[sum->operands[sum->operands[0] == start]->id] = true;
    else
        needed[start->id] = needed[limit->id] = true;
}

static void need_control(bool *needed, const Op *op, bool any_result) {
    if (op->opcode == OP_CASE)
        needed[op->operands[0]->id] |= any_result;
    for (int r = 0; r < op->region_count; r++) {
        const Region *region = op->regions[r];
        bool is_condition = op->opcode == OP_WHILE && r == 0;
        for (int i = 0; !is_condition && i < region->result_count; i++)
            needed[region->results[i]->id] |= needed[op->results[i].id];
        need_region(needed, region);
        for (int i = 0; i < region->parameter_count; i++)
            needed[op->operands[i]->id] |= needed[region->parameters[i]->id];
    }
}

static void need_op(bool *needed, const Op *op) {
    bool any_result = false;
    for (int i = 0; i < op->result_count; i++)
        any_result |= needed[op->results[i].id];
    if (op_info(op)->class == CLASS_CONTROL) {
        need_control(needed, op, any_result);
    } else if (op->opcode == OP_REAL_DYNAMIC_SLICE && !any_result) {
        need_slice_extent(needed, op);
    } else {
        for (int r = 0; r < op->region_count; r++)
            need_region(needed, op->regions[r]);
        for (int i = 0; i < op->operand_count; i++)
            needed[op->operands[i]->id] |=
                op_constraint(op, i, any_result ? NEEDS_VALUE : NEEDS_RANK) == NEEDS_VALUE;
    }
}

static void need_region(bool *needed, const Region *region) {
    for (int i = region->ops.count; i-- > 0;)
        need_op(needed, region->ops.items[i]);
}

const bool *find_dimension_variables(Arena *arena, const Function *function) {
    const Region *body = function->body;
    Arena *scratch = arena_new();
    bool *needed = ARENA_ARRAY(scratch, bool, function->value_count);
    bool *is_variable = ARENA_ARRAY(arena, bool, body->parameter_count);
    bool any = false;
    need_region(needed, body);
    for (int i = 0; i < body->parameter_count; i++) {
        Type type = body->parameters[i]->type;
        is_variable[i] = needed[body->parameters[i]->id] && type.rank == 0 &&
                         element_is(type.element, KINDS_INTEGER);
        any |= is_variable[i];
    }
    arena_free(scratch);
    return any ? is_variable : NULL;
}

Error *bind_dimension_variables(Arena *arena, const Function *old, const int64_t *values,
                                const Function **new) {
    const Region *body = old->body;
    const bool *is_variable = find_dimension_variables(arena, old);
    *new = old;
    if (!is_variable)
        return NULL;
    Builder b;
    builder_begin(&b, arena);
    const Value **arguments = ARENA_ARRAY(b.scratch, const Value *, body->parameter_count);
    for (int i = 0; i < body->parameter_count; i++) {
        arguments[i] = build_parameter(&b, body->parameters[i]->type);
        if (is_variable[i])
            arguments[i] = build_splat_bits(&b, arguments[i]->type, (uint64_t)values[i]);
    }
    return builder_finish(&b, old, build_inline(&b, body, arguments), body->result_count, new);
}
