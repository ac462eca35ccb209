// What can be done with a program short of running it: compiling it ahead, and describing it.
#include <inttypes.h>

#include "frontends/api/compiling.h"
#include "frontends/api/run/examples.h"
#include "frontends/api/run/run.h"
#include "frontends/api/types.h"

static Error *import(Arena *arena, const yoke_program *program, Examples examples, Type **types,
                     Tensor ***tensors) {
    TRY(signature_check_count(&program->signature, examples.count));
    *types = ARENA_ARRAY(arena, Type, program->signature.parameter_count);
    *tensors = ARENA_ARRAY(arena, Tensor *, program->signature.parameter_count);
    if (examples.tensors)
        return unwrap_inputs(program, examples.tensors, *types, *tensors);
    place_weights(program, *types, *tensors);
    for (int i = 0; i < examples.count; i++) {
        Type *type = &(*types)[program->signature.inputs.items[i].parameter];
        TRY(error_context(type_import(examples.types[i], type), "input %d", i));
        TRY(signature_check_input(&program->signature, i, *type));
    }
    return NULL;
}

Error *examples_import(Arena *arena, const yoke_program *program, Examples examples, Type **types,
                       Tensor ***tensors) {
    TRY(import(arena, program, examples, types, tensors));
    PackedInputs packed = {arena};
    return program->variants
               ? pack_inputs(program, program->variants, NULL, *types, *tensors, &packed)
               : NULL;
}

static Error *compile(yoke_program *program, Examples examples, Text *plan) {
    Arena *arena = arena_new();
    Type *types;
    Tensor **tensors;
    Error *error = examples_import(arena, program, examples, &types, &tensors);
    if (!error && program->variants)
        error =
            IN_CONTEXT(program->context, variants_compile(program->variants, types, tensors, plan));
    arena_free(arena);
    return error;
}

yoke_error *yoke_program_compile(yoke_program *program, const yoke_type *inputs, int input_count) {
    return compile(program, (Examples){.types = inputs, .count = input_count}, NULL);
}

yoke_error *yoke_program_compile_and_plan(yoke_program *program, const yoke_type *inputs,
                                          int input_count, char **text) {
    Text plan = {0};
    Error *error = compile(program, (Examples){.types = inputs, .count = input_count}, &plan);
    *text = error || !plan.length ? NULL : text_take(&plan);
    text_free(&plan);
    return error;
}

yoke_error *yoke_program_compile_for(yoke_program *program, yoke_tensor *const *inputs,
                                     int input_count) {
    return compile(program, (Examples){.tensors = inputs, .count = input_count}, NULL);
}

yoke_error *yoke_program_describe(const yoke_program *program, char **text) {
    Text out = {0};
    if (program->saved)
        saved_describe(program->saved, &out);
    *text = text_take(&out);
    return NULL;
}

static Error *print_stats(const yoke_program *program, char **text) {
    Stats stats = program->variants ? variants_stats(program->variants) : (Stats){0};
    api_add_repeats_stats(program->repeats, &stats);
    const DeviceSet *devices = &program->context->runtime.devices;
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
