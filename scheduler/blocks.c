// Shares memory among slots whose lives do not overlap, the largest first. A result's memory serves
// temporaries until the result is made. Each block is an allocation of its own, since a device may
// limit the size of one.
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "scheduler/plan.h"

// The first and the last step in which something is needed.
typedef struct {
    int first, last;
} Life;

typedef LIST(Life) Lives; // in order, and apart

// Lives

static bool ends_loop(const Plan *plan, int i) {
    const Step *step = plan->steps.items[i];
    return step->targets.count == 1 && step->targets.items[0] <= i;
}

// What one trip reads, the next reads again.
static void span_loops(const Plan *plan, Life *lives) {
    for (int i = 0; i < plan->steps.count; i++) {
        int start = ends_loop(plan, i) ? plan->steps.items[i]->targets.items[0] : 0;
        for (Life *life = lives; start && life < lives + plan->slots.count; life++)
            if (life->first < start && start <= life->last && life->last < i)
                life->last = i;
    }
}

// To write over what a device has yet to read, the host would have to wait for that device. So such
// memory is left alone until the host has used something that came back later.
static void span_uploads(const Plan *plan, Life *lives) {
    int caught_up[MAX_DEVICES];
    for (int d = 0; d < MAX_DEVICES; d++)
        caught_up[d] = plan->steps.count;
    for (int i = plan->steps.count; i-- > 0;) {
        const Step *step = plan->steps.items[i];
        if (!step_is_transfer(step))
            continue;
        const Slot *to = step->slots.items[0], *from = step->slots.items[1];
        if (slot_device(plan, to)->info.is_host)
            caught_up[from->device] = (int)min_i64(caught_up[from->device], lives[to->id].last);
        else if (slot_device(plan, from)->info.is_host)
            lives[from->id].last = (int)max_i64(lives[from->id].last, caught_up[to->device]);
    }
}

static Life *find_lives(Arena *arena, const Plan *plan) {
    Life *lives = ARENA_ARRAY(arena, Life, plan->slots.count);
    for (int i = 0; i < plan->slots.count; i++)
        lives[i].first = INT_MAX;
    for (int i = 0; i < plan->steps.count; i++) {
        const Step *step = plan->steps.items[i];
        for (int s = 0; s < step->slots.count; s++) {
            Life *life = step->slots.items[s] ? &lives[step->slots.items[s]->id] : &(Life){0};
            *life = (Life){(int)min_i64(life->first, i), i};
        }
    }
    span_loops(plan, lives);
    span_uploads(plan, lives);
    return lives;
}

// An input can give its memory only if that is its last use, on any device: another device's may be
// a view of it.
static void confirm_donors(Arena *arena, const Plan *plan, const Life *lives) {
    int *devices = ARENA_ARRAY(arena, int, plan->function->body->parameter_count);
    for (int i = 0; i < plan->slots.count; i++)
        if (plan->slots.items[i]->role == SLOT_INPUT)
            devices[plan->slots.items[i]->index]++;
    for (int i = 0; i < plan->slots.count; i++) {
        const Slot *donor = plan->slots.items[i]->donor;
        if (donor && (devices[donor->index] > 1 || lives[donor->id].last != lives[i].first))
            plan->slots.items[i]->donor = NULL;
    }
}

// Blocks

typedef struct {
    Arena *arena;
    Plan *plan;
    Lives *occupied;  // by block
    LIST(int) shared; // the blocks that can take more slots
} Assigner;

// Where the life would go among the others; -1 if it overlaps one.
static int find_gap(Lives lives, Life life) {
    int low = 0, high = lives.count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (lives.items[middle].last < life.first)
            low = middle + 1;
        else
            high = middle;
    }
    return low < lives.count && lives.items[low].first <= life.last ? -1 : low;
}

static void occupy(Assigner *a, int b, Slot *slot, Life life) {
    Lives *lives = &a->occupied[b];
    int gap = find_gap(*lives, life);
    LIST_PUSH(a->arena, lives, life);
    memmove(&lives->items[gap + 1], &lives->items[gap],
            (size_t)(lives->count - 1 - gap) * sizeof life);
    lives->items[gap] = life;
    MemoryBlock *block = &a->plan->blocks.items[b];
    block->swaps |= slot->swaps;
    block->is_lent |= slot != block->slot;
    slot->block = b;
}

static void add_block(Assigner *a, Slot *slot, Life life) {
    int b = a->plan->blocks.count;
    LIST_PUSH(a->arena, &a->plan->blocks, (MemoryBlock){slot, slot->bytes});
    if (slot->role == SLOT_TEMPORARY || slot->role == SLOT_RESULT)
        LIST_PUSH(a->arena, &a->shared, b);
    occupy(a, b, slot, life);
}

// The latest block is the smallest. A slot that swaps relies on its size.
static void share_block(Assigner *a, Slot *slot, Life life) {
    for (int n = a->shared.count; n-- > 0;) {
        int b = a->shared.items[n];
        const MemoryBlock *block = &a->plan->blocks.items[b];
        if (block->slot->device == slot->device &&
            (slot->swaps ? block->bytes == slot->bytes : block->bytes >= slot->bytes) &&
            find_gap(a->occupied[b], life) >= 0) {
            occupy(a, b, slot, life);
            return;
        }
    }
    add_block(a, slot, life);
}

static int largest_first(const void *first, const void *second) {
    const Slot *a = *(Slot *const *)first, *b = *(Slot *const *)second;
    return a->bytes != b->bytes ? (a->bytes < b->bytes ? 1 : -1) : a->id - b->id;
}

// A transfer may run beside its device's kernels if none before it uses the block that it fills, or
// none after it writes the block that it reads. In a loop, any might.
static void mark_overlaps(const Assigner *a) {
    const Plan *plan = a->plan;
    bool *is_written = ARENA_ARRAY(a->arena, bool, plan->blocks.count);
    for (int i = plan->steps.count, loop_start = INT_MAX; i-- > 0;) {
        Step *step = plan->steps.items[i];
        Slot *const *slots = step->slots.items;
        if (ends_loop(plan, i))
            loop_start = (int)min_i64(loop_start, step->targets.items[0]);
        if (step_is_transfer(step) && i < loop_start)
            step->overlaps = slot_device(plan, slots[1])->info.is_host
                                 ? a->occupied[slots[0]->block].items[0].first == i
                                 : !is_written[slots[1]->block];
        for (int s = 0; s < step->slots.count; s++)
            if (slots[s] && step_writes(step, s))
                is_written[slots[s]->block] = true;
    }
}

void assign_blocks(Arena *arena, Plan *plan) {
    const Life *lives = find_lives(arena, plan);
    confirm_donors(arena, plan, lives);
    Assigner a = {arena, plan, ARENA_ARRAY(arena, Lives, plan->slots.count)};
    Slot **rest = ARENA_ARRAY(arena, Slot *, plan->slots.count);
    size_t count = 0;
    for (int i = 0; i < plan->slots.count; i++) {
        Slot *slot = plan->slots.items[i];
        // Until its first step, a slot with a donor may have no memory to lend.
        Life life = {slot->donor ? 0 : lives[i].first,
                     slot->role == SLOT_RESULT ? INT_MAX : lives[i].last};
        if (slot->role == SLOT_TEMPORARY && !slot->donor)
            rest[count++] = slot;
        else
            add_block(&a, slot, life);
    }
    qsort((void *)rest, count, sizeof *rest, largest_first);
    for (size_t i = 0; i < count; i++)
        share_block(&a, rest[i], lives[rest[i]->id]);
    mark_overlaps(&a);
}
