// A kernel can be given only so many buffers, so a loop with more values shares a few among them.
#include "codegen/small_loop/small_loop.h"

int64_t scalar_count(Type type) {
    return type_bytes(type) * 8 / scalar_bits(storage_scalar(type.element));
}

// A short copy has no loop, so that its arrays can be registers.
void copy_array(Lowering *l, const Array *to, const Array *from, Type type) {
    enum { MOST_UNROLLED = 8 };
    int64_t count = scalar_count(type), done = 0;
    int lanes = (int)clamp_i64(8 * l->target->vector_bytes / scalar_bits(to->scalar), 1,
                               l->schedule->lanes);
    if (count > (int64_t)MOST_UNROLLED * lanes) {
        done = count / lanes * lanes;
        for (Strip s = {index_constant(l, 0), index_constant(l, done), lanes}; strip_next(l, &s);)
            k_store(l->k, to, s.at, NULL, k_load(l->k, from, s.at, NULL));
    }
    for (; done < count; done += lanes) {
        lanes = (int)min_i64(lanes, floor_power_of_two(count - done));
        const Inst *at = index_vector(l, index_constant(l, done), lanes);
        k_store(l->k, to, at, NULL, k_load(l->k, from, at, NULL));
    }
}

Packed pack_reserve(Lowering *l, Packs *packs, Type type) {
    Scalar scalar = storage_scalar(type.element);
    Packed packed = {type, packs->of[scalar].count};
    if (!packed.first)
        packs->of[scalar].buffer = lower_add_temporary(l, 1);
    packs->of[scalar].count += scalar_count(type);
    int temporary = packs->of[scalar].buffer - l->cluster->inputs.count - l->cluster->outputs.count;
    l->lowered->temporaries.items[temporary] = packs->of[scalar].count * scalar_bits(scalar) / 8;
    return packed;
}

const Array *pack_array(Lowering *l, Packs *packs, Packed packed) {
    Scalar scalar = storage_scalar(packed.type.element);
    if (packs->of[scalar].kernel != l->k->kernel) {
        packs->of[scalar].kernel = l->k->kernel;
        packs->of[scalar].array =
            lower_add_buffer(l, packs->of[scalar].buffer, packed.type.element, true);
    }
    return k_subarray(l->k, packs->of[scalar].array, packed.first);
}

// On a grid, the work-items of one group take turns.
static void transfer_one(Lowering *l, const Array *to, const Array *from, Type type) {
    KernelBuilder *k = l->k;
    if (!l->schedule->max_group_size) {
        copy_array(l, to, from, type);
        return;
    }
    const Inst *at =
        k_for(k, k_resize(k, k_local_id(k), l->index), index_constant(l, scalar_count(type)),
              index_constant(l, l->schedule->max_group_size));
    k_store(k, to, at, NULL, k_load(k, from, at, NULL));
    k_end(k);
}

void pack_transfer(Lowering *l, Packs *packs, PackedList list, bool are_inputs) {
    for (int i = 0; i < list.count; i++) {
        Packed packed = list.items[i];
        if (!l->call.groups)
            launch_begin_groups(l, 1, false, (int)max_i64(l->schedule->max_group_size, 1));
        const Array *inside = pack_array(l, packs, packed);
        if (are_inputs)
            transfer_one(l, inside, lower_input_array(l, packed.outside), packed.type);
        else
            transfer_one(l, lower_output_array(l, packed.outside), inside, packed.type);
        if (l->call.buffers.count >= SMALL_LOOP_BUFFERS || i == list.count - 1)
            lower_add_call(l, lower_end_kernel(l));
    }
}
