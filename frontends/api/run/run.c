// What is done with a program for given inputs: running it, compiling it ahead, showing its plan.
#include <string.h>

#include "backends/reference/reference.h"
#include "frontends/api/program/program.h"
#include "frontends/api/tensor/tensor.h"
#include "frontends/api/types.h"

// A call with no more inputs and results than this keeps its arrays on the stack.
enum { FEW_TENSORS = 16 };

static Error *interpret(Arena *arena, const yoke_program *program, Tensor *const *inputs,
                        Tensor **results) {
    const Signature *signature = &program->signature;
    const Literal **given = ARENA_ARRAY(arena, const Literal *, signature->slot_count);
    const Literal **got = ARENA_ARRAY(arena, const Literal *, signature->results.count);
    for (int i = 0; i < signature->slot_count; i++) {
        Literal *view = ARENA_NEW(arena, Literal);
        TRY(tensor_as_literal(inputs[i], view));
        given[i] = view;
    }
    TRY(reference_run(arena, program->module, program->entry, given, got));
    for (int i = 0; i < signature->results.count; i++) {
        Type type = type_as_port(got[i]->type);
        Memory *memory;
        Error *error = tensor_new(NULL, type, &results[i], &memory);
        if (error) {
            while (i-- > 0)
                tensor_free(results[i]);
            return error;
        }
        if (memory)
            memcpy(memory, got[i]->data, (size_t)type_bytes(type));
    }
    return NULL;
}

static Error *run_tensors(yoke_program *program, const Type *types, const Run *run) {
    if (program->variants)
        return variants_run(program->variants, types, run);
    Arena *arena = arena_new();
    Error *error = interpret(arena, program, run->inputs, run->results);
    arena_free(arena);
    return error;
}

// `types` and `tensors`, which may be NULL, have an entry for each slot: weights and inputs alike.
static void place_weights(const yoke_program *program, Type *types, Tensor **tensors) {
    for (int slot = 0; slot < program->signature.slot_count; slot++) {
        if (program->weights[slot])
            types[slot] = tensor_type(program->weights[slot]->tensor);
        if (program->weights[slot] && tensors)
            tensors[slot] = program->weights[slot]->tensor;
    }
}

static Error *unwrap_inputs(const yoke_program *program, yoke_tensor *const *inputs, Type *types,
                            Tensor **tensors) {
    place_weights(program, types, tensors);
    for (int i = 0; i < program->signature.inputs.count; i++) {
        TRY(check_input_handle(program->context, inputs[i], i));
        int slot = program->signature.inputs.items[i].slot;
        tensors[slot] = inputs[i]->tensor;
        types[slot] = tensor_type(tensors[slot]);
        TRY(signature_check_input(&program->signature, i, types[slot]));
    }
    return NULL;
}

// `types` has room for the slots, and `tensors` for the slots and then the results.
static Error *run_handles(yoke_program *program, yoke_tensor *const *inputs, yoke_tensor **results,
                          const ResultBuffer *buffers, Type *types, Tensor **tensors) {
    const Signature *signature = &program->signature;
    TRY(unwrap_inputs(program, inputs, types, tensors));
    Tensor **made = tensors + signature->slot_count;
    const yoke_context *context = program->context;
    TRY(run_tensors(program, types,
                    &(Run){tensors, made, buffers, context->budget, context->trace}));
    for (int i = 0; i < signature->results.count; i++)
        results[i] = tensor_handle(program->context, made[i]);
    return NULL;
}

Error *program_run(yoke_program *program, yoke_tensor *const *inputs, int input_count,
                   yoke_tensor **results, int result_count, const ResultBuffer *buffers) {
    const Signature *signature = &program->signature;
    TRY(signature_check_count(signature, input_count));
    if (result_count != signature->results.count)
        return error_new(ERROR_INVALID, "the count of results must be %d for @%s, not %d",
                         signature->results.count, signature->function, result_count);
    int slots = signature->slot_count;
    if (slots + result_count <= FEW_TENSORS) {
        Type types[FEW_TENSORS];
        Tensor *tensors[FEW_TENSORS];
        return run_handles(program, inputs, results, buffers, types, tensors);
    }
    Arena *arena = arena_new();
    Error *error = run_handles(program, inputs, results, buffers, ARENA_ARRAY(arena, Type, slots),
                               ARENA_ARRAY(arena, Tensor *, slots + result_count));
    arena_free(arena);
    return error;
}

yoke_error *yoke_program_run(yoke_program *program, yoke_tensor *const *inputs, int input_count,
                             yoke_tensor **results, int result_count) {
    Error *error = program_run(program, inputs, input_count, results, result_count, NULL);
    for (int i = 0; error && i < result_count; i++)
        results[i] = NULL;
    return error;
}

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
        error = variants_compile(program->variants, types, tensors);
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
    if (!error &&
        !(error = variants_print_plan(program->variants, types, tensors, FORMATS[format], &out)))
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
