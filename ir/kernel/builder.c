// Where instructions go: blocks, reuse and lifting, memory, variables and control flow.
#include <string.h>

#include "ir/kernel/internal.h"

// A loop or a condition joins its outer block only when it is closed, so that what is lifted out of
// it in the meantime lands before it.
typedef struct {
    Block block;
    Inst *owner;
    int inlined; // open loops of one trip, whose code goes straight into this block
} OwnedBlock;

static Block *open_block(KernelBuilder *k, Inst *owner) {
    OwnedBlock *owned = ARENA_NEW(k->arena, OwnedBlock);
    owned->owner = owner;
    owned->block.outer = k->block;
    owned->block.depth = k->block ? k->block->depth + 1 : 0;
    owned->block.repeats = owner && owner->op != K_IF;
    return k->block = &owned->block;
}

// Returns the instruction that owns the block.
static Inst *close_block(KernelBuilder *k) {
    Inst *owner = ((OwnedBlock *)k->block)->owner;
    k->block = (Block *)k->block->outer;
    return owner;
}

void kernel_begin(KernelBuilder *k, Arena *arena, const char *name, int group_size) {
    *k = (KernelBuilder){.arena = arena, .kernel = ARENA_NEW(arena, Kernel)};
    *k->kernel = (Kernel){.name = name, .group_size = group_size, .body = open_block(k, NULL)};
}

void kernel_aim(KernelBuilder *k, const Target *target) {
    k->converts_f16 = target->converts_f16;
    k->has_f16_arithmetic = target->has_f16_arithmetic;
    k->emulates_fma = target->emulates_fma;
    k->dots = target->dots;
    k->has_mask_registers = target->has_mask_registers;
    k->has_scale = target->has_scale;
    k->vector_bytes = target->vector_bytes;
    k->permuted_bytes = target_permuted_bytes(target);
}

const Kernel *kernel_finish(KernelBuilder *k) {
    assert(k->block == k->kernel->body);
    sweep_kernel(k->arena, k->kernel);
    return k->kernel;
}

bool k_sees(const KernelBuilder *k, const Block *block) {
    const Block *open = k->block;
    while (open->depth > block->depth)
        open = open->outer;
    return open == block;
}

Block *k_lift(const KernelBuilder *k, const Inst *const *values, int count) {
    int depth = 0;
    for (int i = 0; i < count; i++)
        if (values[i] && values[i]->block->depth > depth)
            depth = values[i]->block->depth;
    const Block *block = k->block;
    while (block->repeats && block->depth > depth)
        block = block->outer;
    return (Block *)block;
}

static Inst *make(KernelBuilder *k, Inst inst, const Block *block) {
    for (int i = 0; i < COUNT_OF(inst.args); i++)
        assert(!inst.args[i] || k_sees(k, inst.args[i]->block));
    assert(!inst.array || !inst.array->whole);
    inst.id = k->kernel->inst_count++;
    inst.lanes = inst.lanes ? inst.lanes : 1;
    inst.block = block;
    inst.facts = derive_facts(&inst);
    return ARENA_COPY(k->arena, Inst, &inst, 1);
}

static const Inst *append(KernelBuilder *k, Inst inst, Block *block) {
    const Inst *made = make(k, inst, block);
    LIST_PUSH(k->arena, &block->insts, made);
    return made;
}

static const Inst *emit_here(KernelBuilder *k, Inst inst) {
    return append(k, inst, k->block);
}

const Inst *emit_pure(KernelBuilder *k, Inst inst) {
    uint64_t key[] = {
        (uint64_t)inst.op << 32 | (uint64_t)inst.scalar << 16 | (uint64_t)inst.lanes,
        (uintptr_t)inst.args[0],
        (uintptr_t)inst.args[1],
        (uintptr_t)inst.args[2],
        inst.immediate,
        (uintptr_t)inst.array | (uintptr_t)inst.picks,
    };
    const Inst *known = map_find(&k->pure, key, sizeof key);
    if (known && k_sees(k, known->block))
        return known;
    bool is_leaf = inst_info(inst.op)->form == FORM_LEAF;
    Block *block = is_leaf ? (Block *)k->kernel->body : k_lift(k, inst.args, COUNT_OF(inst.args));
    known = append(k, inst, block);
    map_store(k->arena, &k->pure, key, sizeof key, (void *)known);
    return known;
}

// What a launch provides

static const Inst *launch_value(KernelBuilder *k, InstOp op, int index, int64_t min, int64_t max) {
    if (min == max && op != K_ARGUMENT)
        return k_int(k, K_I64, min);
    return emit_pure(k, (Inst){op, K_I64, 1, .immediate = (uint64_t)index, .facts = {min, max, 1}});
}

const Inst *k_argument(KernelBuilder *k, int64_t min, int64_t max) {
    return launch_value(k, K_ARGUMENT, k->kernel->argument_count++, min, max);
}

const Inst *k_group_id(KernelBuilder *k, int64_t count) {
    return launch_value(k, K_GROUP_ID, 0, 0, count - 1);
}

const Inst *k_local_id(KernelBuilder *k) {
    return launch_value(k, K_LOCAL_ID, 0, 0, k->kernel->group_size - 1);
}

// Memory

const Array *k_buffer(KernelBuilder *k, Scalar scalar, bool writable) {
    Array *array = ARENA_NEW(k->arena, Array);
    *array = (Array){SPACE_BUFFER, scalar, k->kernel->buffers.count, writable};
    LIST_PUSH(k->arena, &k->kernel->buffers, array);
    return array;
}

static const Array *add_array(KernelBuilder *k, Space space, Scalar scalar, int64_t count,
                              const void *data) {
    Array *array = ARENA_NEW(k->arena, Array);
    *array = (Array){space, scalar, k->kernel->arrays.count, !data, count, data};
    LIST_PUSH(k->arena, &k->kernel->arrays, array);
    return array;
}

const Array *k_array(KernelBuilder *k, Space space, Scalar scalar, int64_t count) {
    return add_array(k, space, scalar, count, NULL);
}

const Array *k_subarray(KernelBuilder *k, const Array *whole, int64_t first) {
    Array *part = ARENA_COPY(k->arena, Array, whole, 1);
    part->whole = whole;
    part->first = first;
    return part;
}

const Array *k_read_only(KernelBuilder *k, const Array *array) {
    Array *view = (Array *)k_subarray(k, array, 0);
    view->writable = false;
    return view;
}

// Turns an offset in a subarray into one in the whole.
static void resolve(KernelBuilder *k, const Array **array, const Inst **offset) {
    for (; (*array)->whole; *array = (*array)->whole)
        *offset = k_add(k, *offset, k_int(k, (*offset)->scalar, (*array)->first));
}

const Array *k_table(KernelBuilder *k, Scalar scalar, const void *data, int64_t count) {
    for (int i = 0; i < k->kernel->arrays.count; i++)
        if (k->kernel->arrays.items[i]->data == data)
            return k->kernel->arrays.items[i];
    return add_array(k, SPACE_CONSTANT, scalar, count, data);
}

// The offset as a memory instruction takes it: a scalar, if the lanes are consecutive.
static const Inst *address(KernelBuilder *k, const Inst *offset) {
    int64_t step;
    bool consecutive = offset->op == K_RAMP && inst_is_int(offset->args[1], &step) && step == 1;
    if (consecutive)
        return offset->args[0];
    // A gather with narrow offsets takes half the instructions.
    bool is_narrow =
        offset->lanes > 1 && offset->facts.min >= INT32_MIN && offset->facts.max <= INT32_MAX;
    return is_narrow && offset->scalar == K_I64 ? k_resize(k, offset, K_I32) : offset;
}

// The mask as a memory instruction takes it.
static const Inst *access_mask(KernelBuilder *k, const Inst *mask, int lanes) {
    int64_t set;
    if (!mask || (inst_is_int(mask, &set) && set))
        return NULL;
    return lanes == 1 ? k_any(k, mask) : k_splat(k, mask, lanes);
}

const Inst *k_load(KernelBuilder *k, const Array *array, const Inst *offset, const Inst *mask) {
    const Inst *at = inst_unsplat(offset),
               *shuffled = load_shuffled(k, array, at, access_mask(k, mask, at->lanes));
    if (shuffled)
        return shuffled;
    bool is_pure = !array->writable;
    resolve(k, &array, &at);
    Inst load = {K_LOAD, array->scalar, at->lanes,
                 .args = {address(k, at), access_mask(k, mask, at->lanes)}, .array = array};
    return k_splat(k, is_pure ? emit_pure(k, load) : emit_here(k, load), offset->lanes);
}

const Inst *k_load_between(KernelBuilder *k, const Array *array, const Inst *offset, int64_t min,
                           int64_t max) {
    resolve(k, &array, &offset);
    return emit_here(k, (Inst){K_LOAD, array->scalar, 1, .args = {offset}, .array = array,
                               .facts = {min, max, 1}});
}

void k_store(KernelBuilder *k, const Array *array, const Inst *offset, const Inst *mask,
             const Inst *value) {
    assert(array->writable && value->scalar == array->scalar);
    int lanes = offset->lanes;
    resolve(k, &array, &offset);
    emit_here(k, (Inst){K_STORE, K_VOID, lanes, .array = array,
                        .args = {address(k, offset), access_mask(k, mask, lanes),
                                 k_splat(k, lanes == 1 ? inst_unsplat(value) : value, lanes)}});
}

void k_atomic(KernelBuilder *k, InstOp op, const Array *array, const Inst *offset,
              const Inst *value) {
    resolve(k, &array, &offset);
    emit_here(k, (Inst){K_ATOMIC, .args = {offset, value}, .immediate = op, .array = array});
}

void k_prefetch(KernelBuilder *k, const Array *array, const Inst *offset, CacheLevel level) {
    resolve(k, &array, &offset);
    emit_here(k, (Inst){K_PREFETCH, .args = {k_extract(k, offset, 0)}, .immediate = level,
                        .array = array});
}

// Variables and control flow

const Inst *k_variable(KernelBuilder *k, const Inst *first) {
    return emit_here(k, (Inst){K_VARIABLE, first->scalar, first->lanes, .args = {first}});
}

const Inst *k_get(KernelBuilder *k, const Inst *variable) {
    return emit_here(k, (Inst){K_GET, variable->scalar, variable->lanes, .args = {variable}});
}

void k_set(KernelBuilder *k, const Inst *variable, const Inst *value) {
    assert(value->scalar == variable->scalar);
    emit_here(k,
              (Inst){K_SET, .args = {variable, k_splat(k, inst_unsplat(value), variable->lanes)}});
}

static Inst *open_control(KernelBuilder *k, Inst inst) {
    Inst *owner = make(k, inst, k->block);
    owner->body = open_block(k, owner);
    return owner;
}

const Inst *k_for(KernelBuilder *k, const Inst *begin, const Inst *end, const Inst *step) {
    int64_t from, to, by;
    if (inst_is_int(begin, &from) && inst_is_int(end, &to) && inst_is_int(step, &by) && from >= 0 &&
        from < to && to - from <= by) {
        ((OwnedBlock *)k->block)->inlined++;
        return begin;
    }
    Inst *loop = open_control(k, (Inst){K_FOR, begin->scalar, .args = {begin, end, step}});
    loop->block = loop->body;
    if (k->unrolled_end && end->facts.max <= k->unrolled_end)
        loop->immediate = UNROLL_WHOLE;
    return loop;
}

void k_unroll(KernelBuilder *k, int times) {
    OwnedBlock *open = (OwnedBlock *)k->block;
    if (!open->inlined)
        open->owner->immediate = (uint64_t)times;
}

void k_if(KernelBuilder *k, const Inst *condition) {
    open_control(k, (Inst){K_IF, .args = {inst_unsplat(condition)}});
}

void k_else(KernelBuilder *k) {
    Inst *owner = close_block(k);
    owner->otherwise = open_block(k, owner);
}

void k_loop(KernelBuilder *k) {
    open_control(k, (Inst){K_LOOP});
}

void k_end(KernelBuilder *k) {
    OwnedBlock *open = (OwnedBlock *)k->block;
    if (open->inlined) {
        open->inlined--;
        return;
    }
    const Inst *owner = close_block(k);
    LIST_PUSH(k->arena, &k->block->insts, owner);
}

void k_break_if(KernelBuilder *k, const Inst *condition) {
    emit_here(k, (Inst){K_BREAK_IF, .args = {inst_unsplat(condition)}});
}

void k_barrier(KernelBuilder *k) {
    emit_here(k, (Inst){K_BARRIER});
}

void k_fence(KernelBuilder *k) {
    emit_here(k, (Inst){K_FENCE});
}
