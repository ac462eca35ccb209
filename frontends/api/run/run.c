#include "frontends/api/run/run.h"

#include "frontends/api/compiling.h"
#include "frontends/api/tensor/tensor.h"
#include "frontends/api/types.h"

// A call with no more inputs and results than this keeps its arrays on the stack.
enum { FEW_TENSORS = 16 };

void place_weights(const yoke_program *program, Type *types, Tensor **tensors) {
    for (int p = 0; p < program->signature.parameter_count; p++) {
        if (program->weights[p])
            types[p] = tensor_type(program->weights[p]->tensor);
        if (program->weights[p])
            tensors[p] = program->weights[p]->tensor;
    }
    if (program->takes_rng_key)
        types[program->signature.parameter_count - 1] = type_rng_key();
}

Error *unwrap_inputs(const yoke_program *program, yoke_tensor *const *inputs, Type *types,
                     Tensor **tensors) {
    place_weights(program, types, tensors);
    for (int i = 0; i < program->signature.inputs.count; i++) {
        TRY(check_input_handle(program->context, inputs[i], i));
        int p = program->signature.inputs.items[i].parameter;
        tensors[p] = inputs[i]->tensor;
        types[p] = tensor_type(tensors[p]);
        TRY(signature_check_input(&program->signature, i, types[p]));
    }
    return NULL;
}

Error *pack_inputs(const yoke_program *program, const Variants *variants,
                   yoke_tensor *const *inputs, Type *types, Tensor **tensors,
                   PackedInputs *packed) {
    const Convention *convention = variants_convention(variants);
    for (int i = 0; convention->packings && i < program->signature.inputs.count; i++) {
        int p = program->signature.inputs.items[i].parameter;
        Packing packing = convention->packings[p];
        if (!packing.width)
            continue;
        if (!packing_fits(packing, types[p]))
            return error_new(ERROR_UNSUPPORTED, "input %d was compiled for another shape", i);
        packed->arena = packed->arena ? packed->arena : arena_new();
        types[p] = packing_type(packing, types[p].element,
                                ARENA_ARRAY(packed->arena, int64_t, PACKED_RANK));
        bool is_kept = true;
        tensors[p] = NULL;
        if (inputs)
            TRY(handle_packed(inputs[i], packing, &tensors[p], &is_kept));
        if (!is_kept)
            LIST_PUSH(packed->arena, &packed->temporaries, tensors[p]);
    }
    return NULL;
}

void packed_inputs_free(PackedInputs *packed) {
    for (int i = 0; i < packed->temporaries.count; i++)
        tensor_free(packed->temporaries.items[i]);
    if (packed->arena)
        arena_free(packed->arena);
}

Error *program_run_variants(const yoke_program *program, Variants *variants,
                            const Arguments *arguments) {
    PackedInputs packed = {0};
    Error *error = pack_inputs(program, variants, arguments->inputs, arguments->types,
                               arguments->tensors, &packed);
    error = error ? error : variants_run(variants, arguments->types, arguments->run);
    packed_inputs_free(&packed);
    return error;
}

Error *program_compile_variants(const yoke_program *program, Variants *variants,
                                const Arguments *arguments) {
    int count = program->signature.parameter_count;
    PackedInputs packed = {arena_new()};
    Type *types = ARENA_COPY(packed.arena, Type, arguments->types, count);
    Tensor **tensors = ARENA_COPY(packed.arena, Tensor *, arguments->tensors, count);
    Error *error = pack_inputs(program, variants, NULL, types, tensors, &packed);
    error = error ? error : variants_compile(variants, types, tensors, NULL);
    packed_inputs_free(&packed);
    return error;
}

// `types` has room for the parameters, and `tensors` for those and then the results.
static Error *run_handles(yoke_program *program, yoke_tensor *const *inputs, yoke_tensor **results,
                          Run *run, Type *types, Tensor **tensors) {
    const Signature *signature = &program->signature;
    TRY(unwrap_inputs(program, inputs, types, tensors));
    run->inputs = tensors;
    run->results = tensors + signature->parameter_count;
    run->budget = program->context->runtime.budget;
    run->trace = trace_if_wanted(program->context->runtime.trace);
    uint64_t key;
    Tensor *key_tensor = NULL;
    if (program->takes_rng_key) {
        TRY(rng_keys_next(&program->rng_keys, &key));
        tensors[signature->parameter_count - 1] = key_tensor = tensor_borrow(type_rng_key(), &key);
    }
    Arguments arguments = {inputs, types, tensors, run};
    Error *error = program->repeats ? api_run_watching_repeats(program, &arguments)
                   : program->variants
                       ? program_run_variants(program, program->variants, &arguments)
                       : api_interpret(program, run);
    tensor_free(key_tensor);
    TRY(error);
    for (int i = 0; i < signature->results.count; i++)
        results[i] = tensor_handle(program->context, run->results[i]);
    return NULL;
}

Error *program_run(yoke_program *program, yoke_tensor *const *inputs, int input_count,
                   yoke_tensor **results, int result_count, Run run) {
    const Signature *signature = &program->signature;
    TRY(signature_check_count(signature, input_count));
    if (result_count != signature->results.count)
        return error_new(ERROR_INVALID, "the count of results must be %d for @%s, not %d",
                         signature->results.count, signature->function, result_count);
    int parameters = signature->parameter_count;
    if (parameters + result_count <= FEW_TENSORS) {
        Type types[FEW_TENSORS];
        Tensor *tensors[FEW_TENSORS];
        return run_handles(program, inputs, results, &run, types, tensors);
    }
    Arena *arena = arena_new();
    Error *error = run_handles(program, inputs, results, &run, ARENA_ARRAY(arena, Type, parameters),
                               ARENA_ARRAY(arena, Tensor *, parameters + result_count));
    arena_free(arena);
    return error;
}

yoke_error *yoke_program_run(yoke_program *program, yoke_tensor *const *inputs, int input_count,
                             yoke_tensor **results, int result_count) {
    Error *error = IN_CONTEXT(program->context, program_run(program, inputs, input_count, results,
                                                            result_count, (Run){0}));
    for (int i = 0; error && i < result_count; i++)
        results[i] = NULL;
    return error;
}
