// Shares memory among temporaries by liveness. Each block is an allocation of its own, since a
// device may limit the size of one.
#include "scheduler/plan.h"

typedef struct {
    int busy_until;
    bool is_fixed; // a slot that swaps relies on its size
} Occupancy;

// What it would cost to give the block to the slot, in bytes wasted or added; -1 if it cannot.
static int64_t misfit(const MemoryBlock *block, Occupancy occupancy, const Slot *slot) {
    if (block->slot->role != SLOT_TEMPORARY || block->slot->device != slot->device ||
        occupancy.busy_until >= slot->first)
        return -1;
    if (block->bytes < slot->bytes)
        return occupancy.is_fixed ? -1 : 2 * (slot->bytes - block->bytes);
    return slot->swaps && block->bytes != slot->bytes ? -1 : block->bytes - slot->bytes;
}

void assign_blocks(Arena *arena, Plan *plan) {
    Occupancy *occupancy = ARENA_ARRAY(arena, Occupancy, plan->slots.count);
    LIST(int) shared = {0};
    for (int i = 0; i < plan->slots.count; i++) { // in the order of their first steps
        Slot *slot = plan->slots.items[i];
        int64_t least = 2 * slot->bytes; // beyond this, a new block is better
        slot->block = plan->blocks.count;
        for (int n = 0; slot->role == SLOT_TEMPORARY && n < shared.count; n++) {
            int b = shared.items[n];
            int64_t cost = misfit(&plan->blocks.items[b], occupancy[b], slot);
            if (cost >= 0 && cost < least) {
                least = cost;
                slot->block = b;
            }
        }
        if (slot->block == plan->blocks.count) {
            LIST_PUSH(arena, &plan->blocks, (MemoryBlock){slot});
            if (slot->role == SLOT_TEMPORARY)
                LIST_PUSH(arena, &shared, slot->block);
        }
        MemoryBlock *block = &plan->blocks.items[slot->block];
        block->bytes = max_i64(block->bytes, slot->bytes);
        occupancy[slot->block].busy_until = slot->last;
        occupancy[slot->block].is_fixed |= slot->swaps;
    }
}
