#include "ir/graph/graph.h"

#include <string.h>

const Function *module_function(const Module *module, const char *name) {
    for (int i = 0; i < module->functions.count; i++)
        if (strcmp(module->functions.items[i]->name, name) == 0)
            return module->functions.items[i];
    return NULL;
}

const Attribute *op_attribute(const Op *op, AttributeKey key) {
    for (int i = 0; i < op->attribute_count; i++)
        if (op->attributes[i].key == key)
            return &op->attributes[i];
    return NULL;
}

int64_t op_int(const Op *op, AttributeKey key) {
    const Attribute *attribute = op_attribute(op, key);
    return attribute ? attribute->integer : 0;
}

Ints op_ints(const Op *op, AttributeKey key) {
    const Attribute *attribute = op_attribute(op, key);
    return attribute ? attribute->ints : (Ints){0};
}

double op_real(const Op *op, AttributeKey key) {
    const Attribute *attribute = op_attribute(op, key);
    return attribute ? attribute->real : 0;
}

const char *op_string(const Op *op, AttributeKey key) {
    const Attribute *attribute = op_attribute(op, key);
    return attribute ? attribute->string : NULL;
}

const char *op_callee(const Op *op) {
    return op_string(op, op->opcode == OP_COMPOSITE ? ATTR_DECOMPOSITION : ATTR_CALLEE);
}

bool op_has_effect(const Op *op) {
    if (op_info(op)->flags & OP_HAS_EFFECT || op_int(op, ATTR_HAS_SIDE_EFFECT) ||
        op->opcode == OP_CALL || op->opcode == OP_COMPOSITE)
        return true;
    for (int r = 0; r < op->region_count; r++)
        for (int i = 0; i < op->regions[r]->ops.count; i++)
            if (op_has_effect(op->regions[r]->ops.items[i]))
                return true;
    return false;
}

bool op_is_static(const Op *op) {
    for (int i = 0; i < op->operand_count; i++)
        if (!type_is_static(op->operands[i]->type))
            return false;
    for (int i = 0; i < op->result_count; i++)
        if (!type_is_static(op->results[i].type))
            return false;
    return true;
}

const Op *value_from(const Value *value, Opcode opcode) {
    return value->op && value->op->opcode == opcode ? value->op : NULL;
}

const Literal *value_literal(const Value *value) {
    const Op *constant = value_from(value, OP_CONSTANT);
    return constant ? op_attribute(constant, ATTR_VALUE)->literal : NULL;
}

void region_walk(const Region *region, void (*visit)(void *context, const Op *op), void *context) {
    for (int i = 0; i < region->ops.count; i++) {
        const Op *op = region->ops.items[i];
        for (int r = 0; r < op->region_count; r++)
            region_walk(op->regions[r], visit, context);
        visit(context, op);
    }
}

typedef struct {
    Arena *arena;
    Map names;
} Callees;

static void note_callee(void *context, const Op *op) {
    Callees *callees = context;
    const char *name = op_callee(op);
    if (name)
        map_store(callees->arena, &callees->names, name, strlen(name), callees);
}

Map module_callees(Arena *arena, const Module *module) {
    Callees callees = {arena};
    for (int i = 0; i < module->functions.count; i++)
        region_walk(module->functions.items[i]->body, note_callee, &callees);
    return callees.names;
}

typedef struct {
    Arena *arena;
    Map seen; // defined inside, or already listed
    ValueList captures;
} CaptureSearch;

static void note_uses(CaptureSearch *search, const Value *const *values, int count) {
    for (int i = 0; i < count; i++) {
        if (map_get(&search->seen, values[i]))
            continue;
        map_put(search->arena, &search->seen, values[i], search);
        LIST_PUSH(search->arena, &search->captures, values[i]);
    }
}

static void find_captures(CaptureSearch *search, const Op *op) {
    for (int r = 0; r < op->region_count; r++) {
        const Region *region = op->regions[r];
        for (int i = 0; i < region->parameter_count; i++)
            map_put(search->arena, &search->seen, region->parameters[i], search);
        for (int i = 0; i < region->ops.count; i++) {
            const Op *inner = region->ops.items[i];
            note_uses(search, inner->operands, inner->operand_count);
            find_captures(search, inner);
            for (int j = 0; j < inner->result_count; j++)
                map_put(search->arena, &search->seen, &inner->results[j], search);
        }
        note_uses(search, region->results, region->result_count);
    }
}

ValueList op_captures(Arena *arena, const Op *op) {
    CaptureSearch search = {.arena = arena};
    find_captures(&search, op);
    return search.captures;
}
