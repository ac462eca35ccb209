#include "backends/cpu/compile/llvm.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/compile/emit.h"
#include "backends/cpu/processor.h"
#include "support/fork.h"
#include "support/memory.h"
#include "support/pool.h"

// Lowering has already chosen the loops and the vectors, so this only tidies up.
static const char PIPELINE[] = "function(sroa,early-cse,instcombine<no-verify-fixpoint>,"
                               "simplifycfg,loop-mssa(licm))";

// A module takes time to set up, so small kernels share one, up to this many instructions in all.
enum { MODULE_INSTRUCTIONS = 400 };

// LLVM ends the process if an allocation fails, so it starts on a module only if there is room. In
// bytes, and about three times what it takes.
enum {
    ROOM_PER_MODULE = 16 << 20,
    ROOM_PER_INSTRUCTION = 4 << 10,
    ROOM_PER_THREAD = 144 << 20,      // addresses for its stack, and for a heap of its own
    ROOM_PER_LINKED_INSTRUCTION = 64, // in the image and its copies
};

// Round every use of LLVM, whose locks are the whole process's.
static ForkGuard guard;
static const char COMPILING[] = "compiling";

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

// Machines

LlvmVersion llvm_version(void) {
    unsigned major, minor, patch;
    LLVMGetVersion(&major, &minor, &patch);
    LlvmVersion version;
    (void)snprintf(version.chars, sizeof version.chars, "LLVM %u.%u.%u", major, minor, patch);
    return version;
}

Error *llvm_tune_for_host(Processor *processor) {
    if (!fork_guard_enter(&guard))
        return fork_refusal(COMPILING);
    char *name = LLVMGetHostCPUName();
    (void)snprintf(processor->tuning, sizeof processor->tuning, "%s", name);
    LLVMDisposeMessage(name);
    return fork_guard_leave(&guard, NULL);
}

static void register_targets(void) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
}

static const char *triple_of(const Processor *processor) {
    return processor->architecture == ARCHITECTURE_AARCH64 ? "aarch64-unknown-linux-gnu"
                                                           : "x86_64-unknown-linux-gnu";
}

// Given a real CPU's name here, LLVM would use all that it has. So it gets the baseline and a list
// of features, which the image then asks of whatever loads it.
static Error *new_machine(const Processor *processor, LLVMTargetMachineRef *machine) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_targets);
    LLVMTargetRef target;
    char *message = NULL;
    if (LLVMGetTargetFromTriple(triple_of(processor), &target, &message))
        return from_message(message);
    const char *baseline = processor->architecture == ARCHITECTURE_AARCH64 ? "generic" : "x86-64";
    Text features = {0};
    processor_print_features(&features, processor, "+");
    // The default level adds a second scheduling of instructions on some processors, which is slow
    // and gains nothing on a core that runs them out of order.
    *machine = LLVMCreateTargetMachine(target, triple_of(processor), baseline, features.chars,
                                       LLVMCodeGenLevelLess, LLVMRelocPIC, LLVMCodeModelSmall);
    text_free(&features);
    return NULL;
}

// Modules

static void add_attribute(LLVMContextRef context, LLVMValueRef function, const char *name) {
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(context, kind, 0));
}

static void set_attributes(LLVMContextRef context, LLVMValueRef function, const Kernel *kernel,
                           const char *tuning) {
    if (*tuning)
        LLVMAddTargetDependentFunctionAttr(function, "tune-cpu", tuning);
    // Left to itself, LLVM halves 512-bit vectors on processors that slow down for them.
    LLVMAddTargetDependentFunctionAttr(function, "prefer-vector-width", "512");
    LLVMAddTargetDependentFunctionAttr(function, "min-legal-vector-width", "512");
    add_attribute(context, function, "nounwind");
    if (kernel->driver) { // it only loads, stores and calls, so optimising it would be time lost
        add_attribute(context, function, "noinline");
        add_attribute(context, function, "optnone");
    }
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

// Consecutive kernels that become one module, and so one file.
typedef struct {
    int begin, end;
    int64_t instructions;
    LLVMMemoryBufferRef file;
    Error *error;
} Job;

typedef struct {
    const DeviceInfo *device;
    const Kernel *const *kernels;
    LIST(Job) jobs;
    Job **queue;                    // the longest first, so that the threads end together
    _Atomic int taken;              // of those
    LLVMTargetMachineRef *machines; // by thread, made when first needed
    _Atomic int64_t room;           // that the running jobs need, and linking after them
} Compilation;

static Error *run_job(const Compilation *c, Job *job, LLVMTargetMachineRef *machine) {
    const Processor *processor = &c->device->processor;
    if (!*machine)
        TRY(new_machine(processor, machine));
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("kernels", context);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(*machine);
    LLVMSetTarget(module, triple_of(processor));
    LLVMSetModuleDataLayout(module, layout);
    for (int i = job->begin; i < job->end; i++) {
        char symbol[32];
        (void)snprintf(symbol, sizeof symbol, KERNEL_SYMBOL_PREFIX "%d", i);
        set_attributes(context, cpu_emit(module, c->kernels[i], symbol, c->device), c->kernels[i],
                       processor->tuning);
    }
    Error *error = compile_module(module, *machine, &job->file);
    LLVMDisposeTargetData(layout);
    LLVMDisposeModule(module);
    LLVMContextDispose(context);
    return error;
}

// Each thread goes on until the queue is empty.
static void run_jobs(void *argument, int64_t begin, int64_t end, int thread) {
    (void)begin, (void)end;
    Compilation *c = argument;
    for (int i = c->taken++; i < c->jobs.count; i = c->taken++) {
        Job *job = c->queue[i];
        int64_t room = ROOM_PER_MODULE + ROOM_PER_INSTRUCTION * job->instructions;
        job->error = memory_has_room(c->room += room) ? run_job(c, job, &c->machines[thread])
                                                      : memory_shortage(COMPILING);
        c->room -= room;
    }
}

// The jobs depend on the kernels alone, so that the files do. A small program still gets a few
// jobs, for the threads to share.
static void divide_into_jobs(Arena *arena, Compilation *c, int count) {
    enum { FEW_JOBS = 3 };
    int64_t total = 0;
    for (int i = 0; i < count; i++)
        total += c->kernels[i]->inst_count;
    int64_t most = min_i64(total / FEW_JOBS, MODULE_INSTRUCTIONS);
    for (int begin = 0, end = 0; begin < count; begin = end) {
        int64_t instructions = c->kernels[end++]->inst_count;
        while (end < count && instructions + c->kernels[end]->inst_count <= most)
            instructions += c->kernels[end++]->inst_count;
        LIST_PUSH(arena, &c->jobs, (Job){begin, end, instructions});
        c->room += ROOM_PER_LINKED_INSTRUCTION * instructions;
    }
}

static int compare_lengths(const void *left, const void *right) {
    const Job *a = *(Job *const *)left, *b = *(Job *const *)right;
    return (a->instructions < b->instructions) - (a->instructions > b->instructions);
}

static void queue_jobs(Arena *arena, Compilation *c) {
    c->queue = ARENA_ARRAY(arena, Job *, c->jobs.count);
    for (int i = 0; i < c->jobs.count; i++)
        c->queue[i] = &c->jobs.items[i];
    qsort(c->queue, (size_t)c->jobs.count, sizeof *c->queue, compare_lengths);
}

static Error *collect_files(Arena *arena, const Compilation *c, ElfFileList *files) {
    Error *error = NULL;
    for (int i = 0; i < c->jobs.count; i++) {
        LLVMMemoryBufferRef file = c->jobs.items[i].file;
        error = error_first(error, c->jobs.items[i].error);
        if (file) {
            LIST_PUSH(arena, files,
                      arena_copy(arena, LLVMGetBufferStart(file), LLVMGetBufferSize(file)));
            LLVMDisposeMemoryBuffer(file);
        }
    }
    return error;
}

Error *llvm_compile(Arena *arena, const DeviceInfo *device, const Kernel *const *kernels, int count,
                    int threads, ElfFileList *files) {
    if (!fork_guard_enter(&guard))
        return fork_refusal(COMPILING);
    Compilation c = {device, kernels};
    divide_into_jobs(arena, &c, count);
    queue_jobs(arena, &c);
    threads = (int)clamp_i64(c.jobs.count, 1, threads);
    while (threads > 1 && !memory_has_room(c.room + (int64_t)threads * ROOM_PER_THREAD))
        threads /= 2;
    c.machines = ARENA_ARRAY(arena, LLVMTargetMachineRef, threads);
    Pool *pool = pool_new(threads);
    pool_run(pool, threads, run_jobs, &c);
    pool_free(pool);
    for (int i = 0; i < threads; i++)
        if (c.machines[i])
            LLVMDisposeTargetMachine(c.machines[i]);
    return fork_guard_leave(&guard, collect_files(arena, &c, files));
}
