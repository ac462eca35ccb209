#include "backends/cpu/jit.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/device.h"
#include "backends/cpu/emit.h"

// Lowering has already chosen the loops and the vectors, so this only tidies up.
static const char PIPELINE[] = "function(sroa,early-cse,instcombine<no-verify-fixpoint>,"
                               "simplifycfg,loop-mssa(licm))";

typedef struct {
    LLVMOrcLLJITRef linker;
    Text objects; // each follows its size, as a size_t
} Unit;

// The host

static struct {
    char *triple, *cpu, *features;
    int vector_bytes;
} host;

static void find_host(void) {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    host.triple = LLVMGetDefaultTargetTriple();
    host.cpu = LLVMGetHostCPUName();
    host.features = LLVMGetHostCPUFeatures();
    host.vector_bytes = strstr(host.features, "+avx512f") ? 64
                        : strstr(host.features, "+avx2")  ? 32
                                                          : 16;
}

static void start_llvm(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_host);
}

void jit_describe_host(DeviceInfo *info) {
    start_llvm();
    info->target.vector_bytes = host.vector_bytes;
    info->target.vector_registers =
        strstr(host.triple, "x86_64") && host.vector_bytes < 64 ? 16 : 32;
    unsigned major, minor, patch;
    LLVMGetVersion(&major, &minor, &patch);
    (void)snprintf(info->description, sizeof info->description, "%s, LLVM %u.%u.%u", host.cpu,
                   major, minor, patch);
}

void jit_identity(Text *identity) {
    start_llvm();
    unsigned major, minor, patch;
    LLVMGetVersion(&major, &minor, &patch);
    text_printf(identity, "LLVM %u.%u.%u %s %s %s", major, minor, patch, host.triple, host.cpu,
                host.features);
}

// These two take over what LLVM gave, which is NULL on success.
static Error *from_message(char *message) {
    Error *error = message && *message ? error_new(ERROR_INTERNAL, "LLVM: %s", message) : NULL;
    LLVMDisposeMessage(message);
    return error;
}

static Error *from_llvm(LLVMErrorRef failure) {
    if (!failure)
        return NULL;
    char *message = LLVMGetErrorMessage(failure);
    Error *error = error_new(ERROR_DEVICE, "LLVM: %s", message);
    LLVMDisposeErrorMessage(message);
    return error;
}

// From kernels to object files

typedef struct {
    char chars[32];
} Symbol;

static Symbol symbol_of(int64_t kernel) {
    Symbol symbol;
    (void)snprintf(symbol.chars, sizeof symbol.chars, "kernel_%d", (int)kernel);
    return symbol;
}

static Error *new_machine(LLVMTargetMachineRef *machine) {
    LLVMTargetRef target;
    char *message = NULL;
    if (LLVMGetTargetFromTriple(host.triple, &target, &message))
        return from_message(message);
    *machine = LLVMCreateTargetMachine(target, host.triple, host.cpu, host.features,
                                       LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);
    return NULL;
}

static void set_attributes(LLVMContextRef context, LLVMValueRef function) {
    // Left to itself, LLVM halves 512-bit vectors on processors that slow down for them.
    LLVMAddTargetDependentFunctionAttr(function, "prefer-vector-width", "512");
    LLVMAddTargetDependentFunctionAttr(function, "min-legal-vector-width", "512");
    unsigned nounwind = LLVMGetEnumAttributeKindForName("nounwind", strlen("nounwind"));
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(context, nounwind, 0));
}

static Error *compile_module(LLVMModuleRef module, LLVMTargetMachineRef machine,
                             LLVMMemoryBufferRef *object) {
    char *message = NULL;
#ifdef YOKE_VERIFY
    LLVMVerifyModule(module, LLVMReturnStatusAction, &message);
    TRY(from_message(message));
#endif
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef failure = LLVMRunPasses(module, PIPELINE, machine, options);
    LLVMDisposePassBuilderOptions(options);
    TRY(from_llvm(failure));
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, object))
        return from_message(message);
    return NULL;
}

// Each range of kernels becomes one object, kept at the position of its first.
typedef struct {
    const Kernel *const *kernels;
    LLVMMemoryBufferRef *objects;
    Error **errors;
} Compilation;

static void compile_range(void *argument, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const Compilation *compilation = argument;
    LLVMTargetMachineRef machine = NULL;
    if ((compilation->errors[begin] = new_machine(&machine)))
        return;
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("kernels", context);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    LLVMSetTarget(module, host.triple);
    LLVMSetModuleDataLayout(module, layout);
    for (int64_t i = begin; i < end; i++)
        set_attributes(context, cpu_emit(module, compilation->kernels[i], symbol_of(i).chars,
                                         host.vector_bytes));
    compilation->errors[begin] = compile_module(module, machine, &compilation->objects[begin]);
    LLVMDisposeTargetData(layout);
    LLVMDisposeModule(module);
    LLVMContextDispose(context);
    LLVMDisposeTargetMachine(machine);
}

static Error *compile_objects(Pool *pool, const Kernel *const *kernels, int count, Text *objects) {
    Arena *arena = arena_new();
    Compilation compilation = {kernels, ARENA_ARRAY(arena, LLVMMemoryBufferRef, count),
                               ARENA_ARRAY(arena, Error *, count)};
    pool_run(pool, count, compile_range, &compilation);
    Error *error = NULL;
    for (int i = 0; i < count; i++) {
        if (error)
            error_free(compilation.errors[i]);
        else
            error = compilation.errors[i];
        if (!compilation.objects[i])
            continue;
        size_t size = LLVMGetBufferSize(compilation.objects[i]);
        text_append_bytes(objects, &size, sizeof size);
        text_append_bytes(objects, LLVMGetBufferStart(compilation.objects[i]), size);
        LLVMDisposeMemoryBuffer(compilation.objects[i]);
    }
    arena_free(arena);
    return error;
}

// From object files to functions

// What LLVM calls where the processor has no instruction. The linker could not find these by name
// in a process that loaded yoke privately, as Python does.
static Error *define_runtime(LLVMOrcLLJITRef linker) {
    typedef void (*Function)(void);
#define ENTRY(name) {#name, (Function)(name)}
    static const struct {
        const char *name;
        Function function;
    } RUNTIME[] = {ENTRY(fmod),   ENTRY(fmodf), ENTRY(fma),   ENTRY(fmaf), ENTRY(floor),
                   ENTRY(floorf), ENTRY(ceil),  ENTRY(ceilf), ENTRY(rint), ENTRY(rintf)};
#undef ENTRY
    LLVMOrcCSymbolMapPair symbols[COUNT_OF(RUNTIME)];
    LLVMJITSymbolFlags flags = {LLVMJITSymbolGenericFlagsExported, 0};
    for (int i = 0; i < COUNT_OF(RUNTIME); i++)
        symbols[i] = (LLVMOrcCSymbolMapPair){LLVMOrcLLJITMangleAndIntern(linker, RUNTIME[i].name),
                                             {(uintptr_t)RUNTIME[i].function, flags}};
    return from_llvm(LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(linker),
                                           LLVMOrcAbsoluteSymbols(symbols, COUNT_OF(symbols))));
}

// LLVM would print these. Each also makes a look-up fail, which is reported.
static void stay_silent(void *context, LLVMErrorRef failure) {
    (void)context;
    LLVMConsumeError(failure);
}

// Each is linked when one of its kernels is first looked up.
static Error *add_objects(Unit *unit, const Text *objects) {
    TRY(from_llvm(LLVMOrcCreateLLJIT(&unit->linker, NULL)));
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(unit->linker),
                                            stay_silent, NULL);
    TRY(define_runtime(unit->linker));
    for (size_t at = 0, size; at < objects->length; at += sizeof size + size) {
        memcpy(&size, objects->chars + at, sizeof size);
        LLVMMemoryBufferRef object =
            LLVMCreateMemoryBufferWithMemoryRangeCopy(objects->chars + at + sizeof size, size, "");
        TRY(from_llvm(LLVMOrcLLJITAddObjectFile(
            unit->linker, LLVMOrcLLJITGetMainJITDylib(unit->linker), object)));
    }
    return NULL;
}

static void free_unit(Device *device, void *handle) {
    (void)device;
    Unit *unit = handle;
    if (unit->linker)
        error_free(from_llvm(LLVMOrcDisposeLLJIT(unit->linker)));
    text_free(&unit->objects);
    free(unit);
}

static Error *load_unit(Device *device, const Text *binary, void **unit) {
    *unit = must_allocate(sizeof(Unit));
    Error *error = add_objects(*unit, binary);
    if (error)
        free_unit(device, *unit);
    return error;
}

static Error *build_unit(Device *device, const Kernel *const *kernels, int count, void **unit) {
    Text objects = {0};
    Error *error = compile_objects(cpu_pool(device), kernels, count, &objects);
    if (error || (error = load_unit(device, &objects, unit)))
        text_free(&objects);
    else
        ((Unit *)*unit)->objects = objects;
    return error;
}

static Error *save_unit(Device *device, void *handle, Text *binary) {
    (void)device;
    const Unit *unit = handle;
    text_append_bytes(binary, unit->objects.chars, unit->objects.length);
    return NULL;
}

static Error *look_up(Device *device, void *handle, int index, const Kernel *kernel, void **entry) {
    (void)device, (void)kernel;
    const Unit *unit = handle;
    LLVMOrcExecutorAddress address;
    TRY(from_llvm(LLVMOrcLLJITLookup(unit->linker, &address, symbol_of(index).chars)));
    *entry = (void *)address; // NOLINT(performance-no-int-to-ptr)
    return NULL;
}

const Compiler JIT_COMPILER = {
    .build = build_unit,
    .save = save_unit,
    .load = load_unit,
    .new_entry = look_up,
    .free_unit = free_unit,
};
