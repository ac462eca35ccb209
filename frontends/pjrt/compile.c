// Making executables, from a program or from an earlier one's bytes.
#include <stdlib.h>

#include "frontends/pjrt/executable.h"
#include "frontends/pjrt/protobuf.h"

static TypeList list_types(Arena *arena, const yoke_program *program, int count,
                           yoke_type (*type_at)(const yoke_program *, int),
                           int (*tokens_before)(const yoke_program *, int)) {
    TypeList types = {0};
    for (int i = 0; i <= count; i++) {
        for (int left = tokens_before(program, i); left > 0; left--)
            LIST_PUSH(arena, &types, (yoke_type){YOKE_NO_ELEMENT});
        if (i < count)
            LIST_PUSH(arena, &types, type_at(program, i));
    }
    return types;
}

static void describe(PjrtExecutable *executable) {
    Arena *arena = executable->arena;
    const yoke_program *program = executable->program;
    executable->inputs = list_types(arena, program, yoke_program_input_count(program),
                                    yoke_program_input_type, yoke_program_tokens_before_input);
    TypeList results = executable->results =
        list_types(arena, program, yoke_program_result_count(program), yoke_program_result_type,
                   yoke_program_tokens_before_result);
    executable->result_elements = ARENA_ARRAY(arena, PjrtElement, results.count);
    executable->result_ranks = ARENA_ARRAY(arena, size_t, results.count);
    for (int i = 0; i < results.count; i++) {
        executable->result_elements[i] = element_to_pjrt(results.items[i].element);
        executable->result_ranks[i] = (size_t)max_i64(results.items[i].rank, 0);
        for (int d = 0; d < results.items[i].rank; d++)
            LIST_PUSH(arena, &executable->result_dims, results.items[i].dims[d]);
    }
    int ports = executable->inputs.count + results.count;
    executable->memory_kinds = ARENA_ARRAY(arena, const char *, ports);
    executable->memory_kind_lengths = ARENA_ARRAY(arena, size_t, ports);
    for (int i = 0; i < ports; i++) {
        executable->memory_kinds[i] = memory_kind_name(executable_memory_kind(executable, i));
        executable->memory_kind_lengths[i] = strlen(executable->memory_kinds[i]);
    }
}

static yoke_error *read_program(yoke_context *context, const Assignment *assignment, Arena *scratch,
                                PjrtString source, yoke_program **program) {
    yoke_options *options = yoke_options_new();
    yoke_error *error =
        yoke_options_set(options, "replicas", arena_printf(scratch, "%d", assignment->replicas));
    if (!error)
        error = yoke_options_set(options, "partitions",
                                 arena_printf(scratch, "%d", assignment->partitions));
    if (!error)
        error =
            yoke_program_read(context, "program", source.chars, source.length, options, program);
    yoke_options_free(options);
    return error;
}

static const yoke_type *input_types(Arena *arena, const yoke_program *program) {
    yoke_type *types = ARENA_ARRAY(arena, yoke_type, yoke_program_input_count(program));
    for (int i = 0; i < yoke_program_input_count(program); i++)
        types[i] = yoke_program_input_type(program, i);
    return types;
}

static PjrtError *load(PjrtExecutable *executable, PjrtDevice *device, Arena *scratch,
                       PjrtString source) {
    yoke_context *context;
    Loaded *loaded = executable_on(executable, device);
    if (loaded->program)
        return NULL;
    PJRT_TRY(device_context(device, &context));
    PJRT_TRY(from_yoke(
        read_program(context, &executable->assignment, scratch, source, &loaded->program)));
    yoke_program *program = loaded->program;
    int count = yoke_program_input_count(program);
    loaded->call = yoke_call_new(program);
    loaded->interruptible_call = yoke_call_new(program);
    for (int i = 0; i < count; i++)
        PJRT_TRY(from_yoke(
            yoke_call_set_donated(loaded->call, i, yoke_program_input_is_donor(program, i))));
    return from_yoke(yoke_program_compile_and_plan(program, input_types(scratch, program), count,
                                                   &loaded->plan));
}

static void unload(PjrtExecutable *executable) {
    for (Loaded *loaded = executable->loaded;
         loaded < executable->loaded + executable->loaded_count; loaded++) {
        yoke_call_free(loaded->call);
        yoke_call_free(loaded->interruptible_call);
        yoke_program_free(loaded->program);
        yoke_text_free(loaded->plan);
        *loaded = (Loaded){0};
    }
}

// A process that takes no part must still describe the program.
static PjrtError *load_everywhere(PjrtExecutable *executable, Arena *scratch, PjrtString source) {
    DeviceList devices = executable->assignment.local_devices;
    if (!devices.count)
        devices = (DeviceList){executable->client->local_devices.items, 1};
    for (int i = 0; i < devices.count; i++)
        PJRT_TRY(load(executable, devices.items[i], scratch, source));
    executable->program = executable_on(executable, devices.items[0])->program;
    executable->has_loops = mentions(source, "while");
    executable->needs_caller = handlers_are_mentioned(executable->client->options.handlers, source);
    return NULL;
}

// Few programs call a handler of jax.ffi, so one is looked for only when a call is unknown.
static PjrtError *load_with_handlers(PjrtExecutable *executable, Arena *scratch) {
    PjrtString source = executable->prepared.source;
    PjrtError *error = load_everywhere(executable, scratch, source);
    if (!pjrt_error_is(error, PJRT_UNIMPLEMENTED) || !mentions(source, "custom_call"))
        return error;
    PjrtError *refusal = package_link(scratch, executable->client->options.package, &source);
    if (!refusal && !source.length)
        return error;
    pjrt_error_free(error);
    unload(executable);
    return refusal ? refusal : load_everywhere(executable, scratch, source);
}

yoke_error *executable_plan(const PjrtExecutable *executable, yoke_format format, char **text) {
    Arena *scratch = arena_new();
    yoke_program *program = executable->program;
    yoke_error *error = yoke_program_plan(program, input_types(scratch, program),
                                          yoke_program_input_count(program), format, text);
    arena_free(scratch);
    return error;
}

// JAX asks for this after every compilation.
static void write_plan(PjrtExecutable *executable) {
    for (Loaded *loaded = executable->loaded;
         loaded < executable->loaded + executable->loaded_count; loaded++) {
        if (loaded->program == executable->program)
            hlo_write(executable, loaded->plan
                                      ? loaded->plan
                                      : "the reference device interprets, and has no plan");
        yoke_text_free(loaded->plan);
        loaded->plan = NULL;
    }
}

// A result whose shape a run decides cannot be handed out ahead of the run.
static void note_habits(PjrtExecutable *executable) {
    for (int i = 0; i < yoke_program_input_count(executable->program); i++)
        executable->has_donors |= yoke_program_input_is_donor(executable->program, i);
    for (int i = 0; i < executable->result_dims.count; i++)
        executable->needs_caller |= executable->result_dims.items[i] == YOKE_UNKNOWN;
}

static PjrtString keep(PjrtExecutable *executable, PjrtString bytes) {
    return (PjrtString){
        bytes.length ? arena_copy(executable->arena, bytes.chars, bytes.length) : "", bytes.length};
}

static PjrtError *build(PjrtExecutable *executable, Arena *scratch, Prepared prepared,
                        bool is_prepared) {
    PjrtClient *client = executable->client;
    Assignment *assignment = &executable->assignment;
    PJRT_TRY(assignment_read(executable->arena, client, executable->options, assignment));
    if (!is_prepared)
        PJRT_TRY(package_prepare(scratch, client->options.package, executable->options, assignment,
                                 &prepared));
    executable->prepared =
        (Prepared){keep(executable, prepared.source), keep(executable, prepared.shardings),
                   keep(executable, prepared.memory_kinds)};
    PJRT_TRY(load_with_handlers(executable, scratch));
    describe(executable);
    note_habits(executable);
    write_plan(executable);
    return NULL;
}

void executable_release(PjrtExecutable *executable) {
    if (!executable || --executable->references > 0)
        return;
    unload(executable);
    free(executable->costs);
    text_free(&executable->hlo);
    arena_free(executable->arena);
}

static PjrtError *make(PjrtClient *client, PjrtString options, Prepared prepared, bool is_prepared,
                       PjrtExecutable **made) {
    Arena *arena = arena_new(), *scratch = arena_new();
    int count = client->local_devices.count;
    PjrtExecutable *executable = ARENA_NEW(arena, PjrtExecutable);
    *executable =
        (PjrtExecutable){arena, .references = 1, .client = client,
                         .loaded = ARENA_ARRAY(arena, Loaded, count), .loaded_count = count};
    executable->options = keep(executable, options);
    PjrtError *error = build(executable, scratch, prepared, is_prepared);
    arena_free(scratch);
    if (error)
        executable_release(executable);
    else
        *made = executable;
    return error;
}

static PjrtError *compile(PjrtCompileCall *call) {
    const PjrtProgram *program = call->program;
    PjrtString format = program->format;
    if (format.length != strlen("mlir") || memcmp(format.chars, "mlir", format.length) != 0)
        return pjrt_error(PJRT_UNIMPLEMENTED, "yoke compiles StableHLO, not %.*s",
                          (int)format.length, format.chars);
    return make(call->client, call->options, (Prepared){{program->code, program->size}}, false,
                &call->executable);
}

// The bytes of an executable are a protocol buffer with one device's program. Its machine code
// comes from the kernel cache, or is made again, so they suit any machine and any later release.

enum { SIGNATURE = 1, OPTIONS, SOURCE, SHARDINGS, KINDS };
static const char YOKE_SIGNATURE[] = "yoke executable 1";

static PjrtError *serialize(PjrtLoanQuery *query) {
    const PjrtExecutable *executable = query->subject;
    const PjrtString fields[] = {[SIGNATURE] = STRING(YOKE_SIGNATURE),
                                 [OPTIONS] = executable->options,
                                 [SOURCE] = executable->prepared.source,
                                 [SHARDINGS] = executable->prepared.shardings,
                                 [KINDS] = executable->prepared.memory_kinds};
    Text bytes = {0};
    for (int field = SIGNATURE; field <= KINDS; field++)
        protobuf_put_bytes(&bytes, field, fields[field].chars, fields[field].length);
    query->count = bytes.length;
    query->items = query->owner = text_take(&bytes);
    query->release = free;
    return NULL;
}

static PjrtError *deserialize(PjrtDeserializeCall *call) {
    PjrtString bytes = call->bytes, signature = protobuf_find(bytes, SIGNATURE).bytes;
    if (signature.length != strlen(YOKE_SIGNATURE) || !mentions(signature, YOKE_SIGNATURE))
        return pjrt_error(PJRT_INVALID_ARGUMENT, "yoke: these bytes are no executable of yoke's");
    Prepared prepared = {protobuf_find(bytes, SOURCE).bytes, protobuf_find(bytes, SHARDINGS).bytes,
                         protobuf_find(bytes, KINDS).bytes};
    return make(call->client,
                call->options.length ? call->options : protobuf_find(bytes, OPTIONS).bytes,
                prepared, true, &call->executable);
}

const Entry COMPILE_ENTRIES[] = {
    ENTRY(CLIENT_COMPILE, compile),
    ENTRY(CLIENT_DESERIALIZE, deserialize),
    ENTRY(EXECUTABLE_SERIALIZE, serialize),
    {0},
};
