// The checks that reach beyond one op: scopes, calls and returns.
#include "ir/graph/verify.h"

#include <string.h>

#include "ir/graph/typing/typing.h"
#include "support/map.h"

typedef struct {
    Arena *arena;
    const Map *functions; // by name
    int value_count;
    bool *is_taken;        // by id
    const Value **visible; // by id
} Verifier;

static void *find_named(const Map *map, const char *name) {
    return map_find(map, name, strlen(name));
}

static Error *define(Verifier *v, const Value *value, const Op *op, int index) {
    if (value->id < 0 || value->id >= v->value_count || v->is_taken[value->id] || value->op != op ||
        value->index != index)
        return error_new(ERROR_INTERNAL, "value %d has a wrong id or origin", value->id);
    v->is_taken[value->id] = true;
    v->visible[value->id] = value;
    return NULL;
}

static Error *check_uses(const Verifier *v, const Value *const *values, int count) {
    for (int i = 0; i < count; i++)
        REQUIRE(values[i] && values[i]->id >= 0 && values[i]->id < v->value_count &&
                    v->visible[values[i]->id] == values[i],
                "a value is used where its definition is not visible");
    return NULL;
}

static Error *check_passed(const Verifier *v, const Function *function, const char *role, int i,
                           Type wanted, Type type) {
    REQUIRE(types_agree(&(Typing){v->arena}, wanted, type),
            "%s %d of @%s is declared as %s, not %s", role, i, function->name,
            type_string(v->arena, wanted), type_string(v->arena, type));
    return NULL;
}

static Error *check_call(const Verifier *v, const Op *op) {
    const Function *callee = find_named(v->functions, op_callee(op));
    REQUIRE(callee, "there is no function @%s", op_callee(op));
    const Region *body = callee->body;
    REQUIRE(op->operand_count == body->parameter_count && op->result_count == body->result_count,
            "@%s takes %d and returns %d values, not %d and %d", callee->name,
            body->parameter_count, body->result_count, op->operand_count, op->result_count);
    for (int i = 0; i < op->operand_count; i++)
        TRY(check_passed(v, callee, "parameter", i, body->parameters[i]->type,
                         op->operands[i]->type));
    for (int i = 0; i < op->result_count; i++)
        TRY(check_passed(v, callee, "result", i, callee->result_types[i], op->results[i].type));
    return NULL;
}

static Error *verify_region(Verifier *v, const Region *region);

static Error *verify_op(Verifier *v, const Op *op) {
    TRY(check_uses(v, op->operands, op->operand_count));
    Type *types = ARENA_ARRAY(v->arena, Type, op->result_count);
    for (int i = 0; i < op->result_count; i++)
        types[i] = op->results[i].type;
    TRY(infer_types(v->arena, op, types));
    for (int r = 0; r < op->region_count; r++)
        TRY(verify_region(v, op->regions[r]));
    for (int i = 0; i < op->result_count; i++)
        TRY(define(v, &op->results[i], op, i));
    if (op_callee(op))
        TRY(error_context(check_call(v, op), "%s", op_info(op)->name));
    return NULL;
}

static Error *verify_region(Verifier *v, const Region *region) {
    for (int i = 0; i < region->parameter_count; i++) {
        TRY(define(v, region->parameters[i], NULL, i));
        TRY(verify_type(v->arena, region->parameters[i]->type));
    }
    for (int i = 0; i < region->ops.count; i++)
        TRY(error_at(verify_op(v, region->ops.items[i]), region->ops.items[i]->location));
    TRY(check_uses(v, region->results, region->result_count));
    for (int i = 0; i < region->parameter_count; i++)
        v->visible[region->parameters[i]->id] = NULL;
    for (int i = 0; i < region->ops.count; i++)
        for (int j = 0; j < region->ops.items[i]->result_count; j++)
            v->visible[region->ops.items[i]->results[j].id] = NULL;
    return NULL;
}

static Error *check_function(Arena *arena, const Map *functions, const Function *function) {
    Verifier v = {arena, functions, function->value_count,
                  ARENA_ARRAY(arena, bool, function->value_count),
                  ARENA_ARRAY(arena, const Value *, function->value_count)};
    Error *error = verify_region(&v, function->body);
    for (int i = 0; !error && i < function->body->result_count; i++)
        error = check_passed(&v, function, "result", i, function->result_types[i],
                             function->body->results[i]->type);
    return error_at(error, function->location);
}

static Error *name_functions(Arena *arena, const Module *module, Map *functions) {
    for (int i = 0; module && i < module->functions.count; i++) {
        const Function *function = module->functions.items[i];
        if (find_named(functions, function->name))
            return error_at(error_new(ERROR_INVALID, "@%s is defined twice", function->name),
                            function->location);
        map_store(arena, functions, function->name, strlen(function->name), (void *)function);
        for (int r = 0; r < function->body->result_count; r++)
            TRY(error_at(verify_type(arena, function->result_types[r]), function->location));
    }
    return NULL;
}

Error *verify_function(const Module *module, const Function *function) {
    Arena *arena = arena_new();
    Map functions = {0};
    Error *error = name_functions(arena, module, &functions);
    if (!error)
        error = check_function(arena, &functions, function);
    arena_free(arena);
    return error;
}

Error *verify_module(const Module *module) {
    Arena *arena = arena_new();
    Map functions = {0};
    Error *error = name_functions(arena, module, &functions);
    for (int i = 0; !error && i < module->functions.count; i++)
        error = check_function(arena, &functions, module->functions.items[i]);
    arena_free(arena);
    return error;
}

static void find_unrunnable(void *context, const Op *op) {
    Error **error = context;
    for (int i = 0; !*error && op_info(op)->class == CLASS_REDUCTION && i < op->result_count; i++)
        if (op->regions[0]->parameters[i]->type.rank != 0)
            *error = error_at(error_new(ERROR_UNSUPPORTED,
                                        "%s: a body that takes whole tensors is unsupported",
                                        op_info(op)->name),
                              op->location);
}

Error *verify_runnable(const Function *function) {
    Error *error = NULL;
    region_walk(function->body, find_unrunnable, &error);
    return error;
}
