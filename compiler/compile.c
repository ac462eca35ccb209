// The whole pipeline, in order:
//
//   module -> prepare -> bind -> specialise -> cluster -> place -> schedule -> lower -> order
//          -> assign memory -> generate code -> Executable
//
// Only the first two leave a graph behind. What the later stages make lives in one arena, which is
// freed as soon as the executable has been copied out of it.
#include "compiler/compile.h"

#include <string.h>

#include "compiler/assemble.h"
#include "ir/graph/rewriter.h"
#include "passes/pipeline.h"
#include "passes/rank/rank.h"
#include "passes/rewrite/pack_weights.h"
#include "passes/rewrite/shapes/variables.h"
#include "runtime/custom_call.h"
#include "scheduler/plan.h"
#include "support/memory.h"

// Once for each program, on shapes that may be unknown

typedef struct {
    Arena *arena;
    Prepared *prepared;
} Survey;

static void survey_op(void *context, const Op *op) {
    Survey *survey = context;
    survey->prepared->convention.has_side_effects |=
        op_int(op, ATTR_HAS_SIDE_EFFECT) || op_info(op)->class == CLASS_COLLECTIVE;
    if (op->opcode == OP_CONSTANT)
        map_put(survey->arena, &survey->prepared->constants, value_literal(op->results)->data,
                survey->prepared);
}

static bool mark_handled(Builder *b, const Op *op, const Value **results) {
    if (op->opcode != OP_CUSTOM_CALL || op_attribute(op, ATTR_HAS_HANDLER) ||
        !call_library_offering(b->context, op_string(op, ATTR_CALL_TARGET_NAME)))
        return false;
    Attribute attributes[MAX_ATTRIBUTES] = {{ATTR_HAS_HANDLER, .integer = true}};
    memcpy(attributes + 1, op->attributes, (size_t)op->attribute_count * sizeof *attributes);
    OpSpec spec = op_spec(b, op);
    spec.attributes = attributes;
    spec.attribute_count++;
    build_op(b, spec, results);
    return true;
}

static Error *prepare(Arena *arena, const Module *module, const Function *entry, int max_rank,
                      const CallLibrary *handlers, Prepared *prepared) {
    static Rule *const RULES[] = {mark_handled, NULL};
    const Function *function;
    TRY(prepare_function(arena, module, entry, &function));
    if (handlers)
        TRY(rewrite_if_needed(arena, function, (Rewrite){RULES, .context = (void *)handlers},
                              &function));
    if (max_rank)
        TRY(form_rank_clusters(arena, function, max_rank, &function));
    *prepared = (Prepared){function,
                           {.rest = function},
                           .convention = {function->body->parameter_count,
                                          find_dimension_variables(arena, function),
                                          function->takes_rng_key}};
    region_walk(function->body, survey_op, &(Survey){arena, prepared});
    return NULL;
}

Error *compile_prepare(Arena *arena, const Module *module, const Function *entry, int max_rank,
                       const CallLibrary *handlers, Prepared *prepared) {
    RETURN_MEMORY_GUARDED("rewriting the program",
                          prepare(arena, module, entry, max_rank, handlers, prepared));
}

// Once for each binding of weights

// Quantised inputs are weights in all but name, so calls take them packed even if none is bound.
static const Packing *parameter_packings(Arena *arena, const Prepared *prepared,
                                         Tensor *const *weights, const Packing *given) {
    int count = prepared->convention.parameter_count;
    bool *may_pack = ARENA_ARRAY(arena, bool, count);
    Packing *packings = ARENA_ARRAY(arena, Packing, count);
    for (int i = 0; i < count; i++)
        may_pack[i] = !weights || !weights[i];
    if (prepared->packs)
        choose_packings(prepared->whole, may_pack, PACK_QUANTIZED, packings);
    for (int i = 0; given && i < count; i++)
        packings[i] = may_pack[i] ? packings[i] : given[i];
    return packings;
}

// The parameters are packed as given, and the setup's results will be. NULL if nothing is.
static const Packing *all_packings(Arena *arena, const Prepared *prepared, const Function *rest,
                                   const Packing *given) {
    int first = prepared->convention.parameter_count, count = rest->body->parameter_count;
    bool *is_weight = ARENA_ARRAY(arena, bool, count), has_any = false;
    Packing *packings = ARENA_ARRAY(arena, Packing, count);
    for (int i = 0; i < count; i++)
        is_weight[i] = i >= first || given[i].width;
    if (prepared->packs && count > first)
        choose_packings(rest, is_weight, PACK_ANY, packings);
    for (int i = 0; i < count; i++) {
        packings[i] = i < first ? given[i] : packings[i];
        has_any |= packings[i].width > 0;
    }
    return has_any ? packings : NULL;
}

static Error *bind(Arena *arena, Tensor *const *weights, const Packing *packings,
                   Prepared *prepared) {
    Convention *convention = &prepared->convention;
    packings = parameter_packings(arena, prepared, weights, packings);
    // What is made of a packed weight stays with its matmul.
    bool *is_plain = ARENA_ARRAY(arena, bool, convention->parameter_count);
    for (int i = 0; weights && i < convention->parameter_count; i++)
        is_plain[i] = weights[i] && !packings[i].width &&
                      !(convention->decides_shapes && convention->decides_shapes[i]);
    Hoisted parts;
    TRY(hoist_weights(arena, prepared->whole, is_plain, prepared->packs, &parts));
    packings = all_packings(arena, prepared, parts.rest, packings);
    if (packings)
        TRY(take_packed(arena, parts.rest, packings, &parts.rest));
    prepared->parts = parts;
    convention->setup_inputs = parts.setup_inputs;
    convention->setup_result_count = parts.setup ? parts.setup->body->result_count : 0;
    convention->packings = packings;
    return NULL;
}

Error *compile_bind(Arena *arena, Tensor *const *weights, const Packing *packings,
                    Prepared *prepared) {
    RETURN_MEMORY_GUARDED("binding weights", bind(arena, weights, packings, prepared));
}

// Once for each set of shapes

// A copy of `given`, with zeros for the rest of `count` items. NULL gives NULL.
static void *extend(Arena *arena, const void *given, size_t item_bytes, int given_count,
                    int count) {
    return given ? memcpy(arena_allocate(arena, item_bytes * (size_t)count), given,
                          item_bytes * (size_t)given_count)
                 : NULL;
}

static void extend_homes(Arena *arena, PlanOptions *options, int given_count, int count) {
    int8_t *homes = extend(arena, options->homes, sizeof *homes, given_count, count);
    for (int i = given_count; homes && i < count; i++)
        homes[i] = HOME_ANYWHERE;
    options->homes = homes;
}

static void note_attention(void *found, const Op *op) {
    *(bool *)found |= op->opcode == OP_ATTENTION;
}

// Random schedules are there to try every skeleton, so they keep all attention fused.
static Error *specialize_for(Arena *arena, const Function *prepared, const Type *types,
                             const int64_t *values, PlanOptions *options,
                             const Function **function) {
    TRY(specialize_function_as(arena, prepared, types, values, SPECIALIZE_FOR_CPU, function));
    extend_homes(arena, options, prepared->body->parameter_count,
                 (*function)->body->parameter_count);
    bool attends = false;
    region_walk((*function)->body, note_attention, &attends);
    if (attends && options->schedules.kind != SCHEDULES_RANDOM &&
        plan_would_use_gpu(arena, *function, options))
        TRY(specialize_function_as(arena, prepared, types, values, SPECIALIZE_FOR_GRID, function));
    return NULL;
}

Error *compile_specialize(Arena *arena, const Prepared *prepared, const Request *request,
                          PlanOptions *options, const Function **function) {
    memcpy(options->limits, request->limits, sizeof options->limits);
    if (request->is_setup) { // the rules name the clusters and the inputs of calls
        options->pins = options->resident = options->results = NULL;
        return specialize_function(arena, prepared->parts.setup, request->types, NULL, function);
    }
    // The setup's results follow the parameters. Like weights, they settle wherever they are read.
    const Region *body = prepared->parts.rest->body;
    int given = prepared->convention.parameter_count, count = body->parameter_count;
    Type *types = extend(arena, request->types, sizeof *types, given, count);
    int64_t *values = extend(arena, request->values, sizeof *values, given, count);
    for (int i = given; i < count; i++)
        types[i] = body->parameters[i]->type;
    options->homes = request->homes;
    extend_homes(arena, options, given, count);
    RETURN_MEMORY_GUARDED(
        "planning", specialize_for(arena, prepared->parts.rest, types, values, options, function));
}

static Error *plan_in_stages(Arena *arena, const Function *function, const PlanOptions *options,
                             const Plan **result) {
    Plan *plan;
    TRY(plan_clusters(arena, function, options, &plan)); // fuses ops into clusters
    TRY(place_clusters(arena, plan));                    // gives each a device
    schedule_clusters(plan);                             // and its loops, tiles and vectors
    TRY(sequence_steps(arena, plan->clusters, plan));    // lowers each, and adds copies and jumps
    overlap_steps(arena, plan);                          // so that devices work at once
    assign_blocks(arena, plan);                          // shares memory among values
    add_drivers(arena, plan);                            // makes loop nests native code
    *result = plan;
    return NULL;
}

Error *compile_plan(Arena *arena, const Function *function, const PlanOptions *options,
                    const Plan **plan) {
    RETURN_MEMORY_GUARDED("planning", plan_in_stages(arena, function, options, plan));
}

Error *compile_code(const Plan *plan, KernelCache *const *caches, const Map *shared,
                    Executable **executable, int *compiled) {
    Arena *arena = arena_new();
    KernelCode *code[MAX_DEVICES] = {0};
    Error *error = NULL;
    *compiled = 0;
    for (int d = 0; d < plan->options.device_count; d++) {
        int count = plan->kernels[d].count, built = 0;
        code[d] = ARENA_ARRAY(arena, KernelCode, count);
        if (count && !error)
            error = kernel_cache_compile(caches[d], plan->kernels[d].items, count, code[d], &built);
        *compiled += built;
    }
    error = error ? error : assemble_executable(plan, code, shared, executable);
    for (int d = 0; d < plan->options.device_count; d++)
        kernel_code_release(code[d], plan->kernels[d].count);
    arena_free(arena);
    return error;
}

static Error *print_table(const Plan *plan, Text *text) {
    plan_print(text, plan, PLAN_TABLE);
    return NULL;
}

static Error *print_plan(const Plan *plan, Text *text) {
    RETURN_MEMORY_GUARDED("printing the plan", print_table(plan, text));
}

static Error *compile_in(Arena *arena, const Prepared *prepared, const Request *request,
                         PlanOptions options, KernelCache *const *caches, Executable **executable,
                         int *compiled) {
    const Function *function;
    const Plan *plan;
    TRY(compile_specialize(arena, prepared, request, &options, &function));
    TRY(compile_plan(arena, function, &options, &plan));
    if (request->plan)
        TRY(print_plan(plan, request->plan));
    TRY(compile_code(plan, caches, &prepared->constants, executable, compiled));
    for (int i = 0; request->values && i < prepared->convention.parameter_count; i++)
        (*executable)->values[i] = request->values[i];
    return NULL;
}

Error *compile_executable(const Prepared *prepared, const Request *request,
                          const PlanOptions *options, KernelCache *const *caches,
                          Executable **executable, int *compiled) {
    Arena *arena = arena_new();
    Error *error = compile_in(arena, prepared, request, *options, caches, executable, compiled);
    arena_free(arena);
    return error;
}
