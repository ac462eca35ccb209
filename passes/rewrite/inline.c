// Replaces calls and composites by the bodies of their functions. A composite that stands for a
// CHLO op becomes that op, which is faster and more accurate than its decomposition.
//
//   %0 = call @twice(%x)                         %0 = add %x, %x
//   %1 = composite "chlo.erf" %0          =>     %1 = chlo.erf %0
#include <string.h>

#include "ir/graph/rewriter.h"
#include "passes/passes.h"

// Twenty lines of calls can stand for a million ops. The depth bounds the recursion of every later
// walk.
enum { MAX_OPS = 1 << 20, MAX_DEPTH = 256 };

typedef struct {
    int64_t ops; // once inlined, counting the calls too
    int depth;   // of calls and regions together
} Size;

typedef struct {
    const Function *function;
    bool measured;
    Size size;
} Callee;

static Callee *callee_of(const Map *callees, const Op *op) {
    const char *name = op_callee(op);
    return name ? map_find(callees, name, strlen(name)) : NULL;
}

static void include(Size *size, Size inner) {
    size->ops = min_i64(size->ops + inner.ops, MAX_OPS + 1);
    size->depth = (int)max_i64(size->depth, inner.depth + 1);
}

// Once `depth`, that of the region itself, is past the limit, the size is no longer exact.
static Size measure(const Map *callees, const Region *region, int depth) {
    Size size = {region->ops.count};
    for (int i = 0; i < region->ops.count && depth <= MAX_DEPTH; i++) {
        const Op *op = region->ops.items[i];
        for (int r = 0; r < op->region_count; r++)
            include(&size, measure(callees, op->regions[r], depth + 1));
        Callee *callee = callee_of(callees, op);
        if (callee && !callee->measured) {
            callee->size = measure(callees, callee->function->body, depth + 1);
            callee->measured = true;
        }
        if (callee)
            include(&size, callee->size);
    }
    return size;
}

static Error *check_size(const Map *callees, const Function *function) {
    Size size = measure(callees, function->body, 0);
    Error *error = NULL;
    if (size.depth > MAX_DEPTH)
        error = error_new(ERROR_UNSUPPORTED, "@%s nests calls and regions more than %d deep",
                          function->name, MAX_DEPTH);
    else if (size.ops > MAX_OPS)
        error = error_new(ERROR_UNSUPPORTED, "@%s has more than %d ops once its calls are inlined",
                          function->name, MAX_OPS);
    return error_at(error, function->location);
}

static bool find_chlo_op(const Op *composite, Opcode *opcode) {
    const char *name = op_string(composite, ATTR_NAME);
    if (!name || strncmp(name, "chlo.", strlen("chlo.")) != 0)
        return false;
    *opcode = OP_TOP_K;
    if (strcmp(name, "chlo.top_k") == 0)
        return op_attribute(composite, ATTR_K) != NULL;
    for (*opcode = 0; *opcode < OPCODE_COUNT; ++*opcode)
        if (opcode_info(*opcode)->class == CLASS_ELEMENTWISE &&
            strcmp(opcode_info(*opcode)->name, name) == 0)
            return true;
    return false;
}

// NULL if it names no op that we have, or does not fit that op's types.
static const Value **build_chlo_op(Builder *b, const Op *composite, const Value *const *operands) {
    OpSpec spec = op_spec(b, composite);
    if (!find_chlo_op(composite, &spec.opcode) ||
        opcode_info(spec.opcode)->results != composite->result_count)
        return NULL;
    spec.operands = operands;
    spec.attributes = op_attribute(composite, ATTR_K);
    spec.attribute_count = spec.opcode == OP_TOP_K;
    const Value **results = ARENA_ARRAY(b->scratch, const Value *, spec.result_count);
    Error *error = try_build_op(b, spec, results);
    if (!error)
        return results;
    error_free(error);
    return NULL;
}

static bool inline_call(Rewriter *r, const Op *old) {
    const Callee *callee = callee_of(r->context, old);
    if (!callee)
        return false;
    const Value **arguments = rewriter_get_all(r, old->operands, old->operand_count);
    const Value **results = build_chlo_op(r->builder, old, arguments);
    if (!results)
        results = rewrite_inline(r, callee->function->body, arguments);
    for (int i = 0; i < old->result_count; i++)
        rewriter_set(r, &old->results[i], results[i]);
    return true;
}

Error *pass_inline(Arena *arena, const Module *module, const Function *old, const Function **new) {
    Arena *scratch = arena_new();
    Map callees = {0};
    for (int i = 0; module && i < module->functions.count; i++) {
        Callee *callee = ARENA_NEW(scratch, Callee);
        callee->function = module->functions.items[i];
        map_store(scratch, &callees, callee->function->name, strlen(callee->function->name),
                  callee);
    }
    Error *error = check_size(&callees, old);
    if (!error)
        error =
            rewrite_function(arena, old, (Rewrite){.visit = inline_call, .context = &callees}, new);
    arena_free(scratch);
    return error;
}
