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

// Lowering has already chosen the loops and the vectors, so this only tidies up.
static const char PIPELINE[] = "function(sroa,early-cse,instcombine<no-verify-fixpoint>,"
                               "simplifycfg,loop-mssa(licm))";

struct Jit {
    LLVMOrcLLJITRef linker;
};

// The host

static struct {
    char *triple, *cpu, *features;
} host;

static void find_host(void) {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    host.triple = LLVMGetDefaultTargetTriple();
    host.cpu = LLVMGetHostCPUName();
    host.features = LLVMGetHostCPUFeatures();
}

static void start_llvm(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_host);
}

void jit_describe_host(DeviceInfo *info) {
    start_llvm();
    bool is_x86 = strstr(host.triple, "x86_64"), has_avx512 = strstr(host.features, "+avx512f");
    info->target.vector_bytes = has_avx512 ? 64 : strstr(host.features, "+avx2") ? 32 : 16;
    info->target.vector_registers = is_x86 && !has_avx512 ? 16 : 32;
    unsigned major, minor, patch;
    LLVMGetVersion(&major, &minor, &patch);
    (void)snprintf(info->description, sizeof info->description, "%s, LLVM %u.%u.%u", host.cpu,
                   major, minor, patch);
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
        set_attributes(context, cpu_emit(module, compilation->kernels[i], symbol_of(i).chars));
    compilation->errors[begin] = compile_module(module, machine, &compilation->objects[begin]);
    LLVMDisposeTargetData(layout);
    LLVMDisposeModule(module);
    LLVMContextDispose(context);
    LLVMDisposeTargetMachine(machine);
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

// Takes what it uses out of `compilation`.
static Error *link_objects(Jit *jit, Compilation *compilation, int count,
                           KernelFunction *functions) {
    TRY(from_llvm(LLVMOrcCreateLLJIT(&jit->linker, NULL)));
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit->linker),
                                            stay_silent, NULL);
    TRY(define_runtime(jit->linker));
    LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(jit->linker);
    for (int i = 0; i < count; i++) {
        Error *error = compilation->errors[i];
        LLVMMemoryBufferRef object = compilation->objects[i];
        compilation->errors[i] = NULL;
        compilation->objects[i] = NULL;
        TRY(error);
        if (object)
            TRY(from_llvm(LLVMOrcLLJITAddObjectFile(jit->linker, library, object)));
        LLVMOrcExecutorAddress address;
        TRY(from_llvm(LLVMOrcLLJITLookup(jit->linker, &address, symbol_of(i).chars)));
        functions[i] = (KernelFunction)address; // NOLINT(performance-no-int-to-ptr)
    }
    return NULL;
}

Error *jit_compile(Pool *pool, const Kernel *const *kernels, int count, KernelFunction *functions,
                   Jit **jit) {
    start_llvm();
    Arena *arena = arena_new();
    Compilation compilation = {kernels, ARENA_ARRAY(arena, LLVMMemoryBufferRef, count),
                               ARENA_ARRAY(arena, Error *, count)};
    pool_run(pool, count, compile_range, &compilation);
    *jit = must_allocate(sizeof **jit);
    Error *error = link_objects(*jit, &compilation, count, functions);
    for (int i = 0; i < count; i++) {
        error_free(compilation.errors[i]);
        LLVMDisposeMemoryBuffer(compilation.objects[i]);
    }
    arena_free(arena);
    if (error)
        jit_free(*jit);
    return error;
}

void jit_free(Jit *jit) {
    if (jit->linker)
        error_free(from_llvm(LLVMOrcDisposeLLJIT(jit->linker)));
    free(jit);
}
