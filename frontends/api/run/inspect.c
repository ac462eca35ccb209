// What can be done with a program short of running it: compiling it ahead, and showing its plan and
// its statistics.
#include <inttypes.h>

#include "frontends/api/run/run.h"
#include "frontends/api/types.h"

// The inputs of a call that is only compiled or planned: their types, or example tensors.
typedef struct {
    const yoke_type *types;
    yoke_tensor *const *tensors;
    int count;
} Examples;

// Leaves `*tensors` NULL if there are only types.
static Error *import_examples(Arena *arena, const yoke_program *program, Examples examples,
                              Type **types, Tensor ***tensors) {
    TRY(signature_check_count(&program->signature, examples.count));
    *types = ARENA_ARRAY(arena, Type, program->signature.slot_count);
    *tensors =
        examples.tensors ? ARENA_ARRAY(arena, Tensor *, program->signature.slot_count) : NULL;
    if (examples.tensors)
        return unwrap_inputs(program, examples.tensors, *types, *tensors);
    place_weights(program, *types, NULL);
    for (int i = 0; i < examples.count; i++) {
        Type *type = &(*types)[program->signature.inputs.items[i].slot];
        TRY(error_context(type_import(examples.types[i], type), "input %d", i));
        TRY(signature_check_input(&program->signature, i, *type));
    }
    return NULL;
}

static Error *compile(yoke_program *program, Examples examples) {
    Arena *arena = arena_new();
    Type *types;
    Tensor **tensors;
    Error *error = import_examples(arena, program, examples, &types, &tensors);
    if (!error && program->variants)
        error = IN_CONTEXT(program->context, variants_compile(program->variants, types, tensors));
    arena_free(arena);
    return error;
}

yoke_error *yoke_program_compile(yoke_program *program, const yoke_type *inputs, int input_count) {
    return compile(program, (Examples){.types = inputs, .count = input_count});
}

yoke_error *yoke_program_compile_for(yoke_program *program, yoke_tensor *const *inputs,
                                     int input_count) {
    return compile(program, (Examples){.tensors = inputs, .count = input_count});
}

static Error *plan(yoke_program *program, Examples examples, yoke_format format, char **text) {
    static const PlanFormat FORMATS[] = {
        [YOKE_TEXT] = PLAN_TABLE, [YOKE_JSON] = PLAN_JSON, [YOKE_DOT] = PLAN_DOT};
    *text = NULL;
    if ((unsigned)format >= COUNT_OF(FORMATS))
        return error_new(ERROR_INVALID, "%d is not a format", (int)format);
    if (!program->variants)
        return error_new(ERROR_UNSUPPORTED, "the reference device interprets, and has no plan");
    Arena *arena = arena_new();
    Type *types;
    Tensor **tensors;
    Text out = {0};
    Error *error = import_examples(arena, program, examples, &types, &tensors);
    if (!error)
        error = IN_CONTEXT(program->context, variants_print_plan(program->variants, types, tensors,
                                                                 FORMATS[format], &out));
    if (!error)
        *text = text_take(&out);
    arena_free(arena);
    return error;
}

yoke_error *yoke_program_plan(yoke_program *program, const yoke_type *inputs, int input_count,
                              yoke_format format, char **text) {
    return plan(program, (Examples){.types = inputs, .count = input_count}, format, text);
}

yoke_error *yoke_program_plan_for(yoke_program *program, yoke_tensor *const *inputs,
                                  int input_count, yoke_format format, char **text) {
    return plan(program, (Examples){.tensors = inputs, .count = input_count}, format, text);
}

static Error *print_stats(const yoke_program *program, char **text) {
    Stats stats = program->variants ? variants_stats(program->variants) : (Stats){0};
    const DeviceSet *devices = &program->context->devices;
    Text out = {0};
    text_printf(&out,
                "{\"kernels_compiled\": %" PRId64 ", \"plans_prepared\": %" PRId64
                ", \"launches\": {",
                stats.kernels_compiled, stats.plans_prepared);
    for (int i = 0; i < devices->count; i++) {
        text_append(&out, i ? ", " : "");
        text_append_json(&out, devices->items[i]->info.name);
        text_printf(&out, ": %" PRId64, stats.launches[i]);
    }
    text_printf(&out, "}, \"transfer_bytes\": %" PRId64 "}\n", stats.transfer_bytes);
    *text = text_take(&out);
    return NULL;
}

yoke_error *yoke_program_stats(yoke_program *program, char **text) {
    *text = NULL;
    return IN_CONTEXT(program->context, print_stats(program, text));
}
