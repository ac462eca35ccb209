#include "passes/rewrite/widen.h"

#include "ir/graph/build.h"
#include "ir/graph/rewriter.h"

bool region_is_elementwise(const Region *region) {
    for (int i = 0; i < region->parameter_count; i++)
        if (region->parameters[i]->type.rank != 0)
            return false;
    for (int i = 0; i < region->ops.count; i++) {
        const Op *op = region->ops.items[i];
        if (op->opcode != OP_CONSTANT && op_info(op)->class != CLASS_ELEMENTWISE)
            return false;
        if (op->results[0].type.rank != 0 || (op->operand_count && op->operands[0]->type.rank != 0))
            return false;
    }
    return true;
}

static const Value *spread(Builder *b, const Value *x, Type like) {
    return x->type.rank ? x : build_broadcast(b, x, type_dims(like), (Ints){0});
}

static bool widen(Rewriter *r, const Op *old) {
    if (old->opcode == OP_CONSTANT)
        return false;
    Builder *b = r->builder;
    Type type = type_with_element(*(const Type *)r->context, old->results[0].type.element);
    const Value **operands = rewriter_get_all(r, old->operands, old->operand_count);
    for (int i = 0; i < old->operand_count; i++)
        operands[i] = spread(b, operands[i], type);
    OpSpec spec = op_spec(b, old);
    spec.operands = operands;
    spec.types = &type;
    rewriter_set(r, old->results, build_value(b, spec));
    return true;
}

void build_widened(Builder *b, const Region *region, const Value *const *arguments, Type like,
                   const Value **results) {
    Rewriter r = {.builder = b, .visit = widen, .context = &like};
    const Value **values = rewrite_inline(&r, region, arguments);
    for (int i = 0; i < region->result_count; i++)
        results[i] = spread(b, values[i], like);
}
