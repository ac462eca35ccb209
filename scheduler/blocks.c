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

static int loop_start(const Plan *plan, int end) {
    return plan->steps.items[end]->targets.items[0];
}

// What one trip reads, the next reads again. A loop goes by its last step here.
static void span_loops(Arena *arena, const Plan *plan, Life *lives) {
    int count = plan->steps.count;
    // The innermost loop that holds each step, short of one that it ends; `count` if there is none.
    int *outer = ARENA_ARRAY(arena, int, count);
    for (int i = count, loop = count; i-- > 0;) {
        while (loop < count && loop_start(plan, loop) > i)
            loop = outer[loop];
        outer[i] = loop;
        loop = step_ends_loop(plan, i) ? i : loop;
    }
    for (Life *life = lives; count && life < lives + plan->slots.count; life++)
        while (outer[life->last] < count && life->first < loop_start(plan, outer[life->last]))
            life->last = outer[life->last];
}

// To write over what a device has yet to read, the host would have to wait for that device. So such
// memory is left alone until the host has used something that came back later.
static void span_uploads(const Plan *plan, Life *lives) {
    int caught_up[MAX_DEVICES];
    for (int d = 0; d < MAX_DEVICES; d++)
        caught_up[d] = plan->steps.count;
    for (int i = plan->steps.count; i-- > 0;) {
        const PlanStep *step = plan->steps.items[i];
        if (!step_is_transfer(step))
            continue;
        const Slot *to = step->slots.items[0], *from = step->slots.items[1];
        if (slot_device(plan, to)->info.is_host)
            caught_up[from->device] = (int)min_i64(caught_up[from->device], lives[to->id].last);
        else if (slot_device(plan, from)->info.is_host)
            lives[from->id].last = (int)max_i64(lives[from->id].last, caught_up[to->device]);
    }
}

// On unified memory a value crosses without a copy if neither side's memory is used again: see
// runtime/sharing.h. So both are kept to the end, for up to a share of the device's memory.
static void span_shared(Arena *arena, const Plan *plan, Life *lives) {
    enum { MEMORY_SHARE = 16 };
    int64_t kept[MAX_DEVICES] = {0};
    bool *is_written_later = ARENA_ARRAY(arena, bool, plan->slots.count);
    for (int i = plan->steps.count, first_in_loop = INT_MAX; i-- > 0;) {
        const PlanStep *step = plan->steps.items[i];
        Slot *const *slots = step->slots.items;
        if (step_ends_loop(plan, i))
            first_in_loop = (int)min_i64(first_in_loop, loop_start(plan, i));
        if (i < first_in_loop && step_is_transfer(step) && !is_written_later[slots[0]->id] &&
            !is_written_later[slots[1]->id] &&
            device_pair_shares(slot_device(plan, slots[0]), slot_device(plan, slots[1]),
                               step->bytes)) {
            const Slot *theirs = slots[slot_device(plan, slots[0])->info.is_host];
            int64_t room = slot_device(plan, theirs)->info.memory_bytes / MEMORY_SHARE;
            if (step->bytes <= room - kept[theirs->device]) {
                kept[theirs->device] += step->bytes;
                lives[slots[0]->id].last = lives[slots[1]->id].last = plan->steps.count;
            }
        }
        for (int s = 0; s < step->slots.count; s++)
            if (slots[s] && step_writes(step, s))
                is_written_later[slots[s]->id] = true;
    }
}

static Life *find_lives(Arena *arena, const Plan *plan) {
    Life *lives = ARENA_ARRAY(arena, Life, plan->slots.count);
    for (int i = 0; i < plan->slots.count; i++)
        lives[i].first = INT_MAX;
    for (int i = 0; i < plan->steps.count; i++) {
        const PlanStep *step = plan->steps.items[i];
        int first = step->kind == STEP_REPEAT ? loop_start(plan, i) : i;
        for (int s = 0; s < step->slots.count; s++) {
            Life *life = step->slots.items[s] ? &lives[step->slots.items[s]->id] : &(Life){0};
            *life = (Life){(int)min_i64(life->first, first), i};
        }
    }
    span_loops(arena, plan, lives);
    span_uploads(plan, lives);
    span_shared(arena, plan, lives);
    return lives;
}

// An input can give its memory only if that is its last use, on any device: another device's may be
// a view of it.
static void confirm_donors(Arena *arena, const Plan *plan, const Life *lives) {
    int *devices = ARENA_ARRAY(arena, int, plan->function->body->parameter_count);
    for (int i = 0; i < plan->slots.count; i++)
        if (plan->slots.items[i]->role == BUFFER_INPUT)
            devices[plan->slots.items[i]->index]++;
    for (int i = 0; i < plan->slots.count; i++) {
        const Slot *donor = plan->slots.items[i]->donor;
        if (donor && (devices[donor->index] > 1 || lives[donor->id].last != lives[i].first))
            plan->slots.items[i]->donor = NULL;
    }
}

// Blocks

// What is true of a range of the blocks that can take more slots.
typedef struct {
    uint32_t devices; // a bit for each that has one
    int64_t least_bytes, most_bytes;
    Life busy; // each has a life that begins by `first`, and ends no sooner than `last`
} Summary;

typedef struct {
    Arena *arena;
    Plan *plan;
    Lives *occupied; // by block
    // A segment tree over the blocks, so that a search passes over ranges where a slot cannot go.
    // Node n has the children 2n and 2n + 1, and block b is node `leaves` + b.
    Summary *tree;
    int leaves;
} Assigner;

static Summary combine(Summary a, Summary b) {
    if (!a.devices || !b.devices)
        return a.devices ? a : b;
    return (Summary){
        a.devices | b.devices,
        min_i64(a.least_bytes, b.least_bytes),
        max_i64(a.most_bytes, b.most_bytes),
        {(int)max_i64(a.busy.first, b.busy.first), (int)min_i64(a.busy.last, b.busy.last)}};
}

static void summarize(Assigner *a, int b, Life latest) {
    const Slot *slot = a->plan->blocks.items[b].slot;
    if (slot->role != BUFFER_TEMPORARY && slot->role != BUFFER_RESULT)
        return;
    int node = a->leaves + b;
    a->tree[node] = (Summary){1u << slot->device, slot->bytes, slot->bytes, latest};
    while (node /= 2)
        a->tree[node] = combine(a->tree[2 * node], a->tree[2 * node + 1]);
}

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
    summarize(a, b, life);
}

static void add_block(Assigner *a, Slot *slot, Life life) {
    int b = a->plan->blocks.count;
    LIST_PUSH(a->arena, &a->plan->blocks, (MemoryBlock){slot, slot->bytes});
    occupy(a, b, slot, life);
}

// The latest block under the node that can take the slot, which is the smallest; or -1. A slot that
// swaps relies on its size.
static int find_block(const Assigner *a, int node, const Slot *slot, Life life) {
    const Summary *all = &a->tree[node];
    if (!(all->devices >> slot->device & 1) || all->most_bytes < slot->bytes ||
        (slot->swaps && all->least_bytes > slot->bytes) ||
        (all->busy.first <= life.last && life.first <= all->busy.last))
        return -1;
    if (node >= a->leaves)
        return find_gap(a->occupied[node - a->leaves], life) >= 0 ? node - a->leaves : -1;
    int later = find_block(a, 2 * node + 1, slot, life);
    return later >= 0 ? later : find_block(a, 2 * node, slot, life);
}

static void share_block(Assigner *a, Slot *slot, Life life) {
    int b = find_block(a, 1, slot, life);
    if (b >= 0)
        occupy(a, b, slot, life);
    else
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
    for (int i = plan->steps.count, first_in_loop = INT_MAX; i-- > 0;) {
        PlanStep *step = plan->steps.items[i];
        Slot *const *slots = step->slots.items;
        if (step_ends_loop(plan, i))
            first_in_loop = (int)min_i64(first_in_loop, loop_start(plan, i));
        if (step_is_transfer(step) && i < first_in_loop)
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
    int leaves = (int)floor_power_of_two(2 * (int64_t)plan->slots.count + 1);
    Assigner a = {arena, plan, ARENA_ARRAY(arena, Lives, plan->slots.count),
                  ARENA_ARRAY(arena, Summary, 2 * (size_t)leaves), leaves};
    Slot **rest = ARENA_ARRAY(arena, Slot *, plan->slots.count);
    size_t count = 0;
    for (int i = 0; i < plan->slots.count; i++) {
        Slot *slot = plan->slots.items[i];
        // Until its first step, a slot with a donor may have no memory to lend.
        Life life = {slot->donor ? 0 : lives[i].first,
                     slot->role == BUFFER_RESULT ? INT_MAX : lives[i].last};
        if (slot->role == BUFFER_TEMPORARY && !slot->donor)
            rest[count++] = slot;
        else
            add_block(&a, slot, life);
    }
    qsort((void *)rest, count, sizeof *rest, largest_first);
    for (size_t i = 0; i < count; i++)
        share_block(&a, rest[i], lives[rest[i]->id]);
    mark_overlaps(&a);
}
