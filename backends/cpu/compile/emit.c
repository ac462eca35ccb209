#include "backends/cpu/compile/emit.h"

#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>
#include <string.h>

#include "backends/cpu/compile/dot.h"
#include "backends/cpu/processor.h"
#include "support/host.h"

enum { MAX_LANES = 256 }; // a shuffle's picks are bytes

typedef struct {
    LLVMValueRef address;
    LLVMValueRef alias_tag;
} Place;

typedef struct {
    Arena *arena;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMValueRef function;
    LLVMBuilderRef builder;
    LLVMBuilderRef entry; // for what is done once in a call, ahead of the loop over groups
    LLVMValueRef group;
    LLVMBasicBlockRef loop_exit;
    LLVMValueRef *values; // by id; for a variable, its address
    Place *buffers, *arrays;
    const Processor *processor;
    const Target *target;
    bool has_masked_loads, is_aarch64;
    int unfenced; // wide instructions since the last fence
} Emitter;

// The instructions that LLVM has one of its own for: an opcode, with its predicate if it compares,
// or else an intrinsic.
static const struct {
    LLVMOpcode opcode;
    int predicate;
    const char *intrinsic;
} SPELLINGS[INSTRUCTION_COUNT] = {
    [K_ADD] = {LLVMAdd},
    [K_SUB] = {LLVMSub},
    [K_MUL] = {LLVMMul},
    [K_SDIV] = {LLVMSDiv},
    [K_UDIV] = {LLVMUDiv},
    [K_SREM] = {LLVMSRem},
    [K_UREM] = {LLVMURem},
    [K_SMIN] = {.intrinsic = "llvm.smin"},
    [K_SMAX] = {.intrinsic = "llvm.smax"},
    [K_UMIN] = {.intrinsic = "llvm.umin"},
    [K_UMAX] = {.intrinsic = "llvm.umax"},
    [K_SHL] = {LLVMShl},
    [K_LSHR] = {LLVMLShr},
    [K_ASHR] = {LLVMAShr},
    [K_POPCOUNT] = {.intrinsic = "llvm.ctpop"},
    [K_AND] = {LLVMAnd},
    [K_OR] = {LLVMOr},
    [K_XOR] = {LLVMXor},
    [K_EQ] = {LLVMICmp, LLVMIntEQ},
    [K_NE] = {LLVMICmp, LLVMIntNE},
    [K_SLT] = {LLVMICmp, LLVMIntSLT},
    [K_SLE] = {LLVMICmp, LLVMIntSLE},
    [K_ULT] = {LLVMICmp, LLVMIntULT},
    [K_ULE] = {LLVMICmp, LLVMIntULE},
    [K_FADD] = {LLVMFAdd},
    [K_FSUB] = {LLVMFSub},
    [K_FMUL] = {LLVMFMul},
    [K_FDIV] = {LLVMFDiv},
    [K_FREM] = {LLVMFRem},
    [K_FMA] = {.intrinsic = "llvm.fma"},
    [K_FABS] = {.intrinsic = "llvm.fabs"},
    [K_SQRT] = {.intrinsic = "llvm.sqrt"},
    [K_FLOOR] = {.intrinsic = "llvm.floor"},
    [K_CEIL] = {.intrinsic = "llvm.ceil"},
    [K_ROUND_EVEN] = {.intrinsic = "llvm.rint"},
    [K_FEQ] = {LLVMFCmp, LLVMRealOEQ},
    [K_FNE] = {LLVMFCmp, LLVMRealUNE},
    [K_FLT] = {LLVMFCmp, LLVMRealOLT},
    [K_FLE] = {LLVMFCmp, LLVMRealOLE},
    [K_SEXT] = {LLVMSExt},
    [K_ZEXT] = {LLVMZExt},
    [K_TRUNCATE] = {LLVMTrunc},
    [K_SITOF] = {LLVMSIToFP},
    [K_UITOF] = {LLVMUIToFP},
    [K_FTOSI] = {LLVMFPToSI},
    [K_FTOUI] = {LLVMFPToUI},
    [K_BITCAST] = {LLVMBitCast},
};

static const LLVMAtomicRMWBinOp ATOMICS[INSTRUCTION_COUNT] = {
    [K_ADD] = LLVMAtomicRMWBinOpAdd,   [K_SMIN] = LLVMAtomicRMWBinOpMin,
    [K_SMAX] = LLVMAtomicRMWBinOpMax,  [K_UMIN] = LLVMAtomicRMWBinOpUMin,
    [K_UMAX] = LLVMAtomicRMWBinOpUMax, [K_AND] = LLVMAtomicRMWBinOpAnd,
    [K_OR] = LLVMAtomicRMWBinOpOr,     [K_XOR] = LLVMAtomicRMWBinOpXor,
};

// Types and constants

static LLVMTypeRef with_lanes(LLVMTypeRef type, int lanes) {
    return lanes == 1 ? type : LLVMVectorType(type, (unsigned)lanes);
}

static LLVMTypeRef integer_type(const Emitter *e, int bits) {
    return LLVMIntTypeInContext(e->context, (unsigned)bits);
}

static LLVMTypeRef scalar_type(const Emitter *e, Scalar scalar) {
    switch (scalar) {
    case K_F32: return LLVMFloatTypeInContext(e->context);
    case K_F64: return LLVMDoubleTypeInContext(e->context);
    default: return integer_type(e, scalar_bits(scalar));
    }
}

static LLVMTypeRef type_of(const Emitter *e, const Inst *inst) {
    return with_lanes(scalar_type(e, inst->scalar), inst->lanes);
}

static LLVMValueRef integer(const Emitter *e, int bits, uint64_t value) {
    return LLVMConstInt(integer_type(e, bits), low_bits(value, bits), false);
}

static LLVMValueRef splat(const Emitter *e, LLVMValueRef x, int lanes) {
    if (lanes == 1)
        return x;
    LLVMValueRef blank = LLVMGetPoison(with_lanes(LLVMTypeOf(x), lanes));
    LLVMValueRef first = LLVMBuildInsertElement(e->builder, blank, x, integer(e, 32, 0), "");
    LLVMValueRef zeros = LLVMConstNull(with_lanes(integer_type(e, 32), lanes));
    return LLVMBuildShuffleVector(e->builder, first, blank, zeros, "");
}

// The vector of `picks`, or of 0, 1, 2 and so on if that is NULL.
static LLVMValueRef lane_numbers(const Emitter *e, int bits, const uint8_t *picks, int lanes) {
    LLVMValueRef numbers[MAX_LANES];
    assert(lanes <= MAX_LANES);
    for (int i = 0; i < lanes; i++)
        numbers[i] = integer(e, bits, picks ? picks[i] : (uint64_t)i);
    return lanes == 1 ? numbers[0] : LLVMConstVector(numbers, (unsigned)lanes);
}

static LLVMValueRef constant(const Emitter *e, const Inst *inst) {
    LLVMValueRef x = integer(e, scalar_bits(inst->scalar), inst->immediate);
    return splat(e, LLVMConstBitCast(x, scalar_type(e, inst->scalar)), inst->lanes);
}

static LLVMValueRef argument(const Emitter *e, const Inst *inst, int index) {
    return inst->args[index] ? e->values[inst->args[index]->id] : NULL;
}

// Arithmetic

// `types` are those that the intrinsic is overloaded on.
static LLVMValueRef call(const Emitter *e, const char *intrinsic, LLVMTypeRef *types,
                         int type_count, LLVMValueRef *arguments) {
    unsigned id = LLVMLookupIntrinsicID(intrinsic, strlen(intrinsic));
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(e->module, id, types, (size_t)type_count);
    return LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(callee), callee, arguments,
                          LLVMCountParams(callee), "");
}

static LLVMValueRef arithmetic(const Emitter *e, InstOp op, LLVMValueRef *x) {
    LLVMTypeRef type = LLVMTypeOf(x[0]);
    if (SPELLINGS[op].intrinsic)
        return call(e, SPELLINGS[op].intrinsic, &type, 1, x);
    switch (SPELLINGS[op].opcode) {
    case LLVMICmp: return LLVMBuildICmp(e->builder, SPELLINGS[op].predicate, x[0], x[1], "");
    case LLVMFCmp: return LLVMBuildFCmp(e->builder, SPELLINGS[op].predicate, x[0], x[1], "");
    default: return LLVMBuildBinOp(e->builder, SPELLINGS[op].opcode, x[0], x[1], "");
    }
}

static LLVMValueRef wrapping(const Emitter *e, const Inst *inst, LLVMValueRef *x) {
    LLVMValueRef result = arithmetic(e, inst->op, x);
    if (inst->facts.never_wraps && LLVMIsAInstruction(result))
        LLVMSetNSW(result, true);
    return result;
}

static LLVMValueRef high_product(const Emitter *e, const Inst *inst, LLVMValueRef *x) {
    int bits = scalar_bits(inst->scalar);
    LLVMTypeRef wide = with_lanes(integer_type(e, 2 * bits), inst->lanes);
    LLVMValueRef left = LLVMBuildZExt(e->builder, x[0], wide, "");
    LLVMValueRef right = LLVMBuildZExt(e->builder, x[1], wide, "");
    LLVMValueRef product = LLVMBuildNUWMul(e->builder, left, right, "");
    LLVMValueRef shift = splat(e, integer(e, 2 * bits, (uint64_t)bits), inst->lanes);
    return LLVMBuildTrunc(e->builder, LLVMBuildLShr(e->builder, product, shift, ""),
                          type_of(e, inst), "");
}

// No vector instruction divides integers. A float with digits to spare does: its quotient cannot
// round up to the next whole number. LLVM itself multiplies in place of dividing by a constant.
static LLVMValueRef integer_division(const Emitter *e, const Inst *inst, LLVMValueRef *x) {
    int bits = scalar_bits(inst->scalar);
    if (inst->lanes == 1 || bits == 64 || LLVMIsConstant(x[1]))
        return arithmetic(e, inst->op, x);
    bool is_signed = inst->op == K_SDIV || inst->op == K_SREM;
    LLVMTypeRef real = with_lanes(scalar_type(e, bits == 32 ? K_F64 : K_F32), inst->lanes);
    LLVMOpcode to_real = is_signed ? LLVMSIToFP : LLVMUIToFP;
    LLVMValueRef ratio =
        LLVMBuildFDiv(e->builder, LLVMBuildCast(e->builder, to_real, x[0], real, ""),
                      LLVMBuildCast(e->builder, to_real, x[1], real, ""), "");
    LLVMValueRef quotient =
        LLVMBuildCast(e->builder, is_signed ? LLVMFPToSI : LLVMFPToUI, ratio, type_of(e, inst), "");
    if (inst->op == K_SDIV || inst->op == K_UDIV)
        return quotient;
    return LLVMBuildSub(e->builder, x[0], LLVMBuildMul(e->builder, quotient, x[1], ""), "");
}

static LLVMValueRef leading_zeros(const Emitter *e, LLVMValueRef x) {
    LLVMTypeRef type = LLVMTypeOf(x);
    LLVMValueRef zero_is_poison = integer(e, 1, false);
    return call(e, "llvm.ctlz", &type, 1, (LLVMValueRef[]){x, zero_is_poison});
}

static LLVMValueRef scale(const Emitter *e, const Inst *inst, LLVMValueRef *x) {
    enum { CURRENT_ROUNDING = 4 };
    const char *name =
        arena_printf(e->arena, "llvm.x86.avx512.mask.scalef.p%c.%d",
                     inst->scalar == K_F32 ? 's' : 'd', inst->lanes * scalar_bits(inst->scalar));
    LLVMValueRef all = integer(e, (int)max_i64(inst->lanes, 8), UINT64_MAX);
    return call(e, name, NULL, 0,
                (LLVMValueRef[]){x[0], x[1], x[0], all, integer(e, 32, CURRENT_ROUNDING)});
}

static LLVMValueRef convert_each_lane(const Emitter *e, const Inst *inst, LLVMValueRef x) {
    LLVMValueRef result = LLVMGetPoison(type_of(e, inst));
    for (int i = 0; i < inst->lanes; i++) {
        LLVMValueRef index = integer(e, 32, (uint64_t)i);
        LLVMValueRef lane = LLVMBuildCast(e->builder, SPELLINGS[inst->op].opcode,
                                          LLVMBuildExtractElement(e->builder, x, index, ""),
                                          scalar_type(e, inst->scalar), "");
        result = LLVMBuildInsertElement(e->builder, result, lane, index, "");
    }
    return result;
}

// Keeps LLVM from moving arithmetic into f16, most of which it would then do lane by lane.
static LLVMValueRef opaque(const Emitter *e, LLVMValueRef x) {
    LLVMTypeRef type = LLVMTypeOf(x);
    return call(e, "llvm.arithmetic.fence", &type, 1, &x);
}

static LLVMValueRef convert_f16(const Emitter *e, const Inst *inst, LLVMValueRef x) {
    LLVMTypeRef half = with_lanes(LLVMHalfTypeInContext(e->context), inst->lanes);
    if (inst->op == K_TO_F16)
        return LLVMBuildBitCast(e->builder, LLVMBuildFPTrunc(e->builder, opaque(e, x), half, ""),
                                type_of(e, inst), "");
    x = LLVMBuildBitCast(e->builder, x, half, "");
    return opaque(e, LLVMBuildFPExt(e->builder, x, type_of(e, inst), ""));
}

static LLVMValueRef convert(const Emitter *e, const Inst *inst, LLVMValueRef x) {
    // For NEON, LLVM 19 takes a vector of i64 to f32 by way of f64, and so rounds twice.
    if (e->is_aarch64 && (inst->op == K_SITOF || inst->op == K_UITOF) && inst->lanes > 1 &&
        inst->args[0]->scalar == K_I64 && inst->scalar == K_F32)
        return convert_each_lane(e, inst, x);
    if (inst->op == K_FCONVERT)
        return LLVMBuildFPCast(e->builder, x, type_of(e, inst), "");
    x = LLVMBuildCast(e->builder, SPELLINGS[inst->op].opcode, x, type_of(e, inst), "");
    // Out of range, LLVM gives poison, which would spread to all that is computed from it.
    return inst->op == K_FTOSI || inst->op == K_FTOUI ? LLVMBuildFreeze(e->builder, x, "") : x;
}

// Lanes

// Shuffles and masked accesses take only vectors, so a scalar poses as a vector of one lane.
static LLVMValueRef as_vector(const Emitter *e, LLVMValueRef x) {
    if (LLVMGetTypeKind(LLVMTypeOf(x)) == LLVMVectorTypeKind)
        return x;
    return LLVMBuildBitCast(e->builder, x, LLVMVectorType(LLVMTypeOf(x), 1), "");
}

static LLVMValueRef extract(const Emitter *e, LLVMValueRef x, uint64_t lane) {
    return LLVMBuildExtractElement(e->builder, as_vector(e, x), integer(e, 32, lane), "");
}

static LLVMValueRef ramp(const Emitter *e, const Inst *inst, LLVMValueRef *x) {
    LLVMValueRef numbers = lane_numbers(e, scalar_bits(inst->scalar), NULL, inst->lanes);
    LLVMValueRef steps = LLVMBuildMul(e->builder, splat(e, x[1], inst->lanes), numbers, "");
    return LLVMBuildAdd(e->builder, splat(e, x[0], inst->lanes), steps, "");
}

static LLVMValueRef shuffle(const Emitter *e, const Inst *inst, LLVMValueRef *x) {
    LLVMValueRef picks = as_vector(e, lane_numbers(e, 32, inst->picks, inst->lanes));
    LLVMValueRef left = as_vector(e, x[0]), right = as_vector(e, x[1]);
    LLVMValueRef picked = LLVMBuildShuffleVector(e->builder, left, right, picks, "");
    return LLVMBuildBitCast(e->builder, picked, type_of(e, inst), "");
}

// LLVM has no instruction for it, but knows this spelling.
static LLVMValueRef permute(const Emitter *e, const Inst *inst, LLVMValueRef *x) {
    LLVMValueRef last = integer(e, scalar_bits(inst->scalar), (uint64_t)inst->lanes - 1);
    LLVMValueRef picks = LLVMBuildAnd(e->builder, x[1], splat(e, last, inst->lanes), "");
    LLVMValueRef result = LLVMGetPoison(type_of(e, inst));
    for (int i = 0; i < inst->lanes; i++) {
        LLVMValueRef lane =
            LLVMBuildExtractElement(e->builder, x[0], extract(e, picks, (uint64_t)i), "");
        result = LLVMBuildInsertElement(e->builder, result, lane, integer(e, 32, (uint64_t)i), "");
    }
    return result;
}

static LLVMValueRef any(const Emitter *e, LLVMValueRef mask, int lanes) {
    LLVMValueRef bits = LLVMBuildBitCast(e->builder, mask, integer_type(e, lanes), "");
    return LLVMBuildIsNotNull(e->builder, bits, "");
}

// Memory

static const Place *place_of(const Emitter *e, const Array *array) {
    return &(array->space == SPACE_BUFFER ? e->buffers : e->arrays)[array->index];
}

static unsigned scalar_bytes(const Array *array) {
    return (unsigned)scalar_bits(array->scalar) / 8;
}

// Not `inbounds`, since the offset of a cleared lane may point anywhere.
static LLVMValueRef address_of(const Emitter *e, const Inst *inst) {
    LLVMValueRef offset = argument(e, inst, 0);
    return LLVMBuildGEP2(e->builder, scalar_type(e, inst->array->scalar),
                         place_of(e, inst->array)->address, &offset, 1, "");
}

static LLVMValueRef tagged(const Emitter *e, const Array *array, LLVMValueRef access) {
    unsigned kind = LLVMGetMDKindIDInContext(e->context, "tbaa", (unsigned)strlen("tbaa"));
    LLVMSetMetadata(access, kind, place_of(e, array)->alias_tag);
    return access;
}

static LLVMValueRef plain(const Emitter *e, const Array *array, LLVMValueRef access) {
    LLVMSetAlignment(access, scalar_bytes(array));
    return tagged(e, array, access);
}

// The masked intrinsics take (address, alignment, mask, cleared lanes) to read, and (value,
// address, alignment, mask) to write. From LLVM 22 the alignment is an attribute, and byte
// alignment, its default, serves as well.
static LLVMValueRef masked(const Emitter *e, const Inst *inst, LLVMValueRef data) {
    static const char *const INTRINSICS[2][2] = {{"llvm.masked.load", "llvm.masked.gather"},
                                                 {"llvm.masked.store", "llvm.masked.scatter"}};
    bool writes = inst->op == K_STORE;
    int offset_lanes = inst->args[0]->lanes;
    LLVMValueRef address = address_of(e, inst), mask = argument(e, inst, 1), arguments[4];
    int count = 0;
    data = as_vector(e, data);
    if (writes)
        arguments[count++] = data;
    arguments[count++] = address;
    if (LLVM_VERSION_MAJOR < 22)
        arguments[count++] = integer(e, 32, scalar_bytes(inst->array));
    arguments[count++] = mask ? as_vector(e, mask) : splat(e, integer(e, 1, true), offset_lanes);
    if (!writes)
        arguments[count] = data;
    LLVMTypeRef types[] = {LLVMTypeOf(data), LLVMTypeOf(address)};
    return tagged(e, inst->array,
                  call(e, INTRINSICS[writes][offset_lanes > 1], types, 2, arguments));
}

static bool is_plain(const Inst *access) {
    return access->args[0]->lanes == 1 && !access->args[1];
}

// Without mask registers, a processor's gather is no faster than a load for each lane, and none has
// one for narrow elements. LLVM would spell that with a vector of addresses, and a branch for each
// lane of a mask.
static bool goes_by_lanes(const Emitter *e, const Inst *access) {
    const Inst *offset = access->args[0];
    return offset->lanes > 1 &&
           (!e->target->has_mask_registers || scalar_bytes(access->array) < 4 ||
            (offset->op == K_RAMP && !access->args[1]));
}

// `offsets` stands in for the access's own, unless it is NULL.
static LLVMValueRef lane_address(const Emitter *e, const Inst *access, LLVMValueRef offsets,
                                 int lane) {
    const Inst *own = access->args[0];
    LLVMTypeRef type = scalar_type(e, access->array->scalar), i64 = integer_type(e, 64);
    LLVMValueRef address = place_of(e, access->array)->address, offset;
    if (!offsets && own->op == K_RAMP && own->facts.never_wraps) {
        LLVMValueRef base = argument(e, own, 0);
        address = LLVMBuildGEP2(e->builder, type, address, &base, 1, "");
        offset = LLVMBuildMul(e->builder, LLVMBuildSExt(e->builder, argument(e, own, 1), i64, ""),
                              integer(e, 64, (uint64_t)lane), "");
    } else {
        offset = extract(e, offsets ? offsets : argument(e, access, 0), (uint64_t)lane);
    }
    return LLVMBuildGEP2(e->builder, type, address, &offset, 1, "");
}

// A lane that the mask clears reads the array's first element.
static LLVMValueRef load_by_lanes(const Emitter *e, const Inst *inst) {
    LLVMValueRef mask = argument(e, inst, 1), offsets = NULL;
    LLVMValueRef zeros = LLVMConstNull(type_of(e, inst)), result = zeros;
    if (mask)
        offsets = LLVMBuildSelect(e->builder, mask, argument(e, inst, 0),
                                  LLVMConstNull(type_of(e, inst->args[0])), "");
    for (int i = 0; i < inst->lanes; i++) {
        LLVMValueRef x = LLVMBuildLoad2(e->builder, scalar_type(e, inst->scalar),
                                        lane_address(e, inst, offsets, i), "");
        result = LLVMBuildInsertElement(e->builder, result, plain(e, inst->array, x),
                                        integer(e, 32, (uint64_t)i), "");
    }
    return mask ? LLVMBuildSelect(e->builder, mask, result, zeros, "") : result;
}

static LLVMValueRef load(const Emitter *e, const Inst *inst) {
    LLVMTypeRef type = type_of(e, inst);
    if (is_plain(inst))
        return plain(e, inst->array, LLVMBuildLoad2(e->builder, type, address_of(e, inst), ""));
    if (goes_by_lanes(e, inst))
        return load_by_lanes(e, inst);
    return LLVMBuildBitCast(e->builder, masked(e, inst, LLVMConstNull(type)), type, "");
}

static void store(const Emitter *e, const Inst *inst, LLVMValueRef value) {
    if (is_plain(inst))
        plain(e, inst->array, LLVMBuildStore(e->builder, value, address_of(e, inst)));
    else if (inst->args[1] || !goes_by_lanes(e, inst))
        masked(e, inst, value);
    else
        for (int i = 0; i < inst->lanes; i++)
            plain(e, inst->array,
                  LLVMBuildStore(e->builder, extract(e, value, (uint64_t)i),
                                 lane_address(e, inst, NULL, i)));
}

// Only buffers are seen by other threads.
static LLVMValueRef atomic(const Emitter *e, const Inst *inst, LLVMValueRef value) {
    InstOp op = (InstOp)inst->immediate;
    LLVMValueRef address = address_of(e, inst);
    if (inst->array->space == SPACE_BUFFER)
        return LLVMBuildAtomicRMW(e->builder, ATOMICS[op], address, value,
                                  LLVMAtomicOrderingMonotonic, false);
    LLVMValueRef old = LLVMBuildLoad2(e->builder, LLVMTypeOf(value), address, "");
    value = arithmetic(e, op, (LLVMValueRef[]){plain(e, inst->array, old), value});
    return plain(e, inst->array, LLVMBuildStore(e->builder, value, address));
}

static LLVMValueRef prefetch(const Emitter *e, const Inst *inst) {
    LLVMValueRef address = address_of(e, inst);
    LLVMTypeRef type = LLVMTypeOf(address);
    // A line that is about to be written must first be taken from any other core that has it.
    LLVMValueRef to_write = integer(e, 32, inst->array->writable),
                 locality = integer(e, 32, inst->immediate == CACHE_NEAR ? 3 : 2);
    LLVMValueRef as_data = integer(e, 32, 1);
    return call(e, "llvm.prefetch", &type, 1,
                (LLVMValueRef[]){address, to_write, locality, as_data});
}

static LLVMValueRef variable(const Emitter *e, LLVMValueRef first) {
    LLVMValueRef address = LLVMBuildAlloca(e->entry, LLVMTypeOf(first), "");
    LLVMBuildStore(e->builder, first, address);
    return address;
}

// Element `index` of the array that a parameter points to.
static LLVMValueRef parameter_element(const Emitter *e, unsigned parameter, LLVMTypeRef type,
                                      uint64_t index) {
    LLVMValueRef offset = integer(e, 64, index);
    return LLVMBuildGEP2(e->entry, type, LLVMGetParam(e->function, parameter), &offset, 1, "");
}

static LLVMValueRef read_parameter(const Emitter *e, unsigned parameter, LLVMTypeRef type,
                                   uint64_t index) {
    return LLVMBuildLoad2(e->entry, type, parameter_element(e, parameter, type, index), "");
}

static LLVMValueRef operation(const Emitter *e, const Inst *inst) {
    LLVMValueRef x[] = {argument(e, inst, 0), argument(e, inst, 1), argument(e, inst, 2)};
    switch (inst->op) {
    case K_CONSTANT: return constant(e, inst);
    case K_ARGUMENT:
        return read_parameter(e, PARAMETER_ARGUMENTS, type_of(e, inst), inst->immediate);
    case K_GROUP_ID: return e->group;
    case K_LOCAL_ID: return integer(e, 64, 0);
    case K_ADD:
    case K_SUB:
    case K_MUL: return wrapping(e, inst, x);
    case K_UMULHI: return high_product(e, inst, x);
    case K_SDIV:
    case K_UDIV:
    case K_SREM:
    case K_UREM: return integer_division(e, inst, x);
    case K_FROM_F16:
    case K_TO_F16: return convert_f16(e, inst, x[0]);
    case K_CLZ: return leading_zeros(e, x[0]);
    case K_SCALE: return scale(e, inst, x);
    case K_FNEG: return LLVMBuildFNeg(e->builder, x[0], "");
    case K_DOT_I16:
    case K_DOT_I8:
    case K_DOT_U8_I8:
    case K_DOT_BF16: return cpu_emit_dot(e->module, e->builder, e->processor, inst, x);
    case K_WORDS: return LLVMBuildBitCast(e->builder, x[0], type_of(e, inst), "");
    case K_SELECT: return LLVMBuildSelect(e->builder, x[0], x[1], x[2], "");
    case K_SPLAT: return splat(e, x[0], inst->lanes);
    case K_RAMP: return ramp(e, inst, x);
    case K_EXTRACT: return extract(e, x[0], inst->immediate);
    case K_SHUFFLE: return shuffle(e, inst, x);
    case K_PERMUTE: return permute(e, inst, x);
    case K_ANY: return any(e, x[0], inst->args[0]->lanes);
    case K_LOAD: return load(e, inst);
    case K_ATOMIC: return atomic(e, inst, x[1]);
    case K_PREFETCH: return prefetch(e, inst);
    case K_VARIABLE: return variable(e, x[0]);
    case K_GET: return LLVMBuildLoad2(e->builder, type_of(e, inst), x[0], "");
    case K_SET: return LLVMBuildStore(e->builder, x[1], x[0]);
    default:
        return inst_info(inst->op)->form == FORM_CONVERSION ? convert(e, inst, x[0])
                                                            : arithmetic(e, inst->op, x);
    }
}

// Control

static void emit_block(Emitter *e, const Block *block);

static LLVMBasicBlockRef new_label(const Emitter *e) {
    return LLVMAppendBasicBlockInContext(e->context, e->function, "");
}

static void place_label(const Emitter *e, LLVMBasicBlockRef label) {
    LLVMMoveBasicBlockAfter(label, LLVMGetInsertBlock(e->builder));
    LLVMPositionBuilderAtEnd(e->builder, label);
}

// Tests at the bottom, which is the form that LLVM's loop passes expect. `range` is (begin, end,
// step).
static void emit_counted(Emitter *e, const Block *body, LLVMValueRef *range,
                         LLVMValueRef *counter) {
    LLVMBasicBlockRef before = LLVMGetInsertBlock(e->builder);
    LLVMBasicBlockRef top = new_label(e), after = new_label(e);
    LLVMBuildCondBr(e->builder, arithmetic(e, K_SLT, range), top, after);
    place_label(e, top);
    *counter = LLVMBuildPhi(e->builder, LLVMTypeOf(range[0]), "");
    emit_block(e, body);
    LLVMValueRef next = LLVMBuildNSWAdd(e->builder, *counter, range[2], "");
    LLVMBuildCondBr(e->builder, arithmetic(e, K_SLT, (LLVMValueRef[]){next, range[1]}), top, after);
    LLVMAddIncoming(*counter, (LLVMValueRef[]){range[0], next},
                    (LLVMBasicBlockRef[]){before, LLVMGetInsertBlock(e->builder)}, 2);
    place_label(e, after);
}

static void emit_for(Emitter *e, const Inst *inst) {
    LLVMValueRef range[] = {argument(e, inst, 0), argument(e, inst, 1), argument(e, inst, 2)};
    emit_counted(e, inst->body, range, &e->values[inst->id]);
}

static void emit_branch(Emitter *e, LLVMBasicBlockRef label, const Block *block,
                        LLVMBasicBlockRef next) {
    place_label(e, label);
    emit_block(e, block);
    LLVMBuildBr(e->builder, next);
}

static void emit_if(Emitter *e, const Inst *inst) {
    LLVMBasicBlockRef yes = new_label(e), after = new_label(e);
    LLVMBasicBlockRef no = inst->otherwise ? new_label(e) : after;
    LLVMBuildCondBr(e->builder, argument(e, inst, 0), yes, no);
    emit_branch(e, yes, inst->body, after);
    if (inst->otherwise)
        emit_branch(e, no, inst->otherwise, after);
    place_label(e, after);
}

// A masked access to consecutive elements.
static bool is_masked_vector(const Inst *access) {
    return access->args[1] && access->args[0]->lanes == 1 && access->lanes > 1;
}

// Where the processor lacks the instruction, a masked access is many times slower than a plain one,
// even if it clears no lane. So this branches to a plain one when it can. It stores `value`, or
// loads if that is NULL.
static LLVMValueRef access_by_mask(Emitter *e, const Inst *inst, LLVMValueRef value) {
    LLVMTypeRef type = value ? NULL : type_of(e, inst);
    LLVMBasicBlockRef ways[] = {new_label(e), new_label(e)}, after = new_label(e);
    LLVMValueRef cleared = LLVMBuildNot(e->builder, argument(e, inst, 1), ""), results[2];
    LLVMBuildCondBr(e->builder, any(e, cleared, inst->lanes), ways[1], ways[0]);
    place_label(e, ways[0]);
    results[0] = plain(e, inst->array,
                       value ? LLVMBuildStore(e->builder, value, address_of(e, inst))
                             : LLVMBuildLoad2(e->builder, type, address_of(e, inst), ""));
    LLVMBuildBr(e->builder, after);
    place_label(e, ways[1]);
    results[1] = masked(e, inst, value ? value : LLVMConstNull(type));
    LLVMBuildBr(e->builder, after);
    place_label(e, after);
    if (value)
        return NULL;
    LLVMValueRef loaded = LLVMBuildPhi(e->builder, type, "");
    LLVMAddIncoming(loaded, results, ways, 2);
    return loaded;
}

// AVX masks only lanes of 32 and 64 bits.
static bool lacks_masked_load(const Emitter *e, const Inst *inst) {
    return inst->op == K_LOAD && is_masked_vector(inst) && !e->target->has_mask_registers &&
           (!e->has_masked_loads || scalar_bits(inst->scalar) < 32);
}

// AVX has a masked store, but it is slow.
static void emit_store(Emitter *e, const Inst *inst) {
    if (is_masked_vector(inst) && !e->target->has_mask_registers)
        access_by_mask(e, inst, argument(e, inst, 2));
    else
        store(e, inst, argument(e, inst, 2));
}

static void emit_loop(Emitter *e, const Inst *inst) {
    LLVMBasicBlockRef outer_exit = e->loop_exit, top = new_label(e);
    e->loop_exit = new_label(e);
    LLVMBuildBr(e->builder, top);
    emit_branch(e, top, inst->body, top);
    place_label(e, e->loop_exit);
    e->loop_exit = outer_exit;
}

static void emit_break_if(Emitter *e, const Inst *inst) {
    LLVMBasicBlockRef onward = new_label(e);
    LLVMBuildCondBr(e->builder, argument(e, inst, 0), e->loop_exit, onward);
    place_label(e, onward);
}

// LLVM's scheduler moves nothing past a label, and this intrinsic is a label and no more.
static void emit_fence(Emitter *e) {
    e->unfenced = 0;
    LLVMValueRef note = LLVMMetadataAsValue(e->context, LLVMMDNodeInContext2(e->context, NULL, 0));
    call(e, "llvm.codeview.annotation", NULL, 0, &note);
}

// A vector wider than a register is several chains of instructions, which lowering wants side by
// side. To save registers, LLVM's scheduler would run them one after another.
static void keep_interleaved(Emitter *e, const Inst *inst) {
    enum { FENCE_EVERY = 8 };
    if (inst->scalar == K_VOID || inst->op == K_CONSTANT ||
        inst->lanes * scalar_bits(inst->scalar) <= 8 * e->target->vector_bytes ||
        ++e->unfenced < FENCE_EVERY)
        return;
    emit_fence(e);
}

static void emit_block(Emitter *e, const Block *block) {
    for (int i = 0; i < block->insts.count; i++) {
        const Inst *inst = block->insts.items[i];
        switch (inst->op) {
        case K_FOR: emit_for(e, inst); break;
        case K_IF: emit_if(e, inst); break;
        case K_LOOP: emit_loop(e, inst); break;
        case K_BREAK_IF: emit_break_if(e, inst); break;
        case K_STORE: emit_store(e, inst); break;
        case K_FENCE: emit_fence(e); break;
        case K_BARRIER: break; // a group is one work-item
        default:
            e->values[inst->id] =
                lacks_masked_load(e, inst) ? access_by_mask(e, inst, NULL) : operation(e, inst);
            keep_interleaved(e, inst);
        }
    }
}

// The function

static int64_t array_bytes(const Array *array) {
    return array->count * scalar_bytes(array);
}

// Where a local array starts: after those before it.
static int64_t local_offset(const Kernel *kernel, int index) {
    int64_t offset = 0;
    for (int i = 0; i < index; i++)
        if (kernel->arrays.items[i]->space == SPACE_LOCAL)
            offset += round_up(array_bytes(kernel->arrays.items[i]), CACHE_LINE_BYTES);
    return offset;
}

// A launch that has any local memory has enough for every kernel, so a driver can lend its own.
int64_t cpu_local_bytes(const Kernel *kernel) {
    return kernel->driver ? CACHE_LINE_BYTES : local_offset(kernel, kernel->arrays.count);
}

static LLVMValueRef table(const Emitter *e, const Array *array) {
    LLVMValueRef bytes =
        LLVMConstStringInContext2(e->context, array->data, (size_t)array_bytes(array), true);
    LLVMValueRef global = LLVMAddGlobal(e->module, LLVMTypeOf(bytes), "");
    LLVMSetInitializer(global, bytes);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetAlignment(global, CACHE_LINE_BYTES);
    return global;
}

static LLVMValueRef array_address(const Emitter *e, const Kernel *kernel, const Array *array) {
    switch (array->space) {
    case SPACE_BUFFER:
        return read_parameter(e, PARAMETER_BUFFERS, LLVMPointerTypeInContext(e->context, 0),
                              (uint64_t)array->index);
    case SPACE_LOCAL:
        return parameter_element(e, PARAMETER_LOCAL, integer_type(e, 8),
                                 (uint64_t)local_offset(kernel, array->index));
    case SPACE_PRIVATE:
        return LLVMBuildAlloca(
            e->entry, LLVMArrayType2(scalar_type(e, array->scalar), (uint64_t)array->count), "");
    case SPACE_CONSTANT: return table(e, array);
    }
    UNREACHABLE();
}

static LLVMMetadataRef metadata_string(const Emitter *e, const char *string) {
    return LLVMMDStringInContext2(e->context, string, strlen(string));
}

// Each array poses as a type of its own, which tells LLVM that no two overlap. Unlike `noalias`,
// this holds for pointers that were loaded.
static LLVMValueRef alias_tag(const Emitter *e, const Array *array) {
    LLVMMetadataRef root_name = metadata_string(e, "arrays");
    LLVMMetadataRef root = LLVMMDNodeInContext2(e->context, &root_name, 1);
    LLVMMetadataRef name =
        metadata_string(e, arena_printf(e->arena, "%d.%d", (int)array->space, array->index));
    LLVMMetadataRef zero = LLVMValueAsMetadata(integer(e, 64, 0));
    LLVMMetadataRef type =
        LLVMMDNodeInContext2(e->context, (LLVMMetadataRef[]){name, root, zero}, 3);
    return LLVMMetadataAsValue(
        e->context, LLVMMDNodeInContext2(e->context, (LLVMMetadataRef[]){type, type, zero}, 3));
}

static Place *place_arrays(const Emitter *e, const Kernel *kernel, const Array *const *arrays,
                           int count) {
    Place *places = ARENA_ARRAY(e->arena, Place, count);
    for (int i = 0; i < count; i++)
        places[i] = (Place){array_address(e, kernel, arrays[i]), alias_tag(e, arrays[i])};
    return places;
}

static LLVMTypeRef function_type(const Emitter *e) {
    LLVMTypeRef pointer = LLVMPointerTypeInContext(e->context, 0), i64 = integer_type(e, 64);
    LLVMTypeRef parameters[] = {pointer, pointer, pointer, i64, i64};
    return LLVMFunctionType(LLVMVoidTypeInContext(e->context), parameters, COUNT_OF(parameters),
                            false);
}

static bool asks_for_group(const Block *block) {
    for (int i = 0; block && i < block->insts.count; i++) {
        const Inst *inst = block->insts.items[i];
        if (inst->op == K_GROUP_ID || asks_for_group(inst->body) || asks_for_group(inst->otherwise))
            return true;
    }
    return false;
}

// A kernel that never asks which group it is has only one. Out of a loop around it, LLVM would
// hoist all that it could, and then have to spill it.
static void emit_groups(Emitter *e, const Block *body) {
    LLVMValueRef groups[] = {LLVMGetParam(e->function, PARAMETER_BEGIN),
                             LLVMGetParam(e->function, PARAMETER_END), integer(e, 64, 1)};
    if (asks_for_group(body))
        emit_counted(e, body, groups, &e->group);
    else
        emit_block(e, body);
}

LLVMValueRef cpu_emit(LLVMModuleRef module, const Kernel *kernel, const char *symbol,
                      const DeviceInfo *device) {
    Emitter e = {.arena = arena_new(),
                 .context = LLVMGetModuleContext(module),
                 .module = module,
                 .processor = &device->processor,
                 .target = &device->target,
                 .has_masked_loads = device->processor.features & X86_AVX,
                 .is_aarch64 = device->processor.architecture == ARCHITECTURE_AARCH64};
    e.function = LLVMAddFunction(module, symbol, function_type(&e));
    if (kernel->driver) {
        cpu_emit_driver(e.function, kernel->driver);
        arena_free(e.arena);
        return e.function;
    }
    e.entry = LLVMCreateBuilderInContext(e.context);
    e.builder = LLVMCreateBuilderInContext(e.context);
    LLVMBasicBlockRef entry = new_label(&e), start = new_label(&e);
    LLVMPositionBuilderAtEnd(e.entry, entry);
    LLVMPositionBuilderAtEnd(e.builder, start);

    e.values = ARENA_ARRAY(e.arena, LLVMValueRef, kernel->inst_count);
    e.buffers = place_arrays(&e, kernel, kernel->buffers.items, kernel->buffers.count);
    e.arrays = place_arrays(&e, kernel, kernel->arrays.items, kernel->arrays.count);
    emit_groups(&e, kernel->body);
    LLVMBuildRetVoid(e.builder);
    LLVMBuildBr(e.entry, start);

    LLVMDisposeBuilder(e.builder);
    LLVMDisposeBuilder(e.entry);
    arena_free(e.arena);
    return e.function;
}
