#include "passes/cluster/stacks.h"

#include "passes/cluster/cluster.h"
#include "passes/rewrite/loops/trips.h"
#include "support/map.h"

// Whether the windows of the trips lie end to end along one dimension, and fill the whole array.
static bool windows_cover(const Op *loop, const Op *update) {
    Type whole = update->operands[0]->type, window = update->operands[1]->type;
    int cut = 0;
    for (int d = 0; d < whole.rank; d++) {
        int64_t last = whole.dims[d] - window.dims[d];
        Induction start;
        if (last == 0)
            continue;
        if (cut++ || !loop_induction(loop, update->operands[2 + d], &start) ||
            whole.dims[d] % window.dims[d] || whole.dims[d] / window.dims[d] != loop_trips(loop) ||
            min_i64(start.first, start.last) != 0 || max_i64(start.first, start.last) != last)
            return false;
    }
    return cut == 1;
}

static bool is_filled_by_trips(const Op *loop, int i) {
    const Region *body = loop->regions[1];
    const Op *update = value_from(body->results[i], OP_DYNAMIC_UPDATE_SLICE);
    return value_is_splat(loop->operands[i]) && update &&
           update->operands[0] == body->parameters[i] && windows_cover(loop, update);
}

// `uses` has a count for each value that is of interest.
static void count_values(const Map *uses, const Value *const *values, int count) {
    for (int i = 0; i < count; i++) {
        int *known = map_get(uses, values[i]);
        if (known)
            ++*known;
    }
}

static void count_uses(void *uses, const Op *op) {
    count_values(uses, op->operands, op->operand_count);
    for (int r = 0; r < op->region_count; r++)
        count_values(uses, op->regions[r]->results, op->regions[r]->result_count);
}

// A stack has two uses in all: the update takes it, and the body returns what that gives.
const bool *find_unseen_fills(Arena *arena, const Op *loop) {
    Arena *scratch = arena_new();
    Map uses = {0};
    int *counts = ARENA_ARRAY(scratch, int, loop->result_count);
    Indices filled = {0};
    for (int i = 0; i < loop->result_count; i++) {
        if (!is_filled_by_trips(loop, i))
            continue;
        LIST_PUSH(scratch, &filled, i);
        map_put(scratch, &uses, loop->regions[0]->parameters[i], &counts[i]);
        map_put(scratch, &uses, loop->regions[1]->parameters[i], &counts[i]);
        map_put(scratch, &uses, loop->regions[1]->results[i], &counts[i]);
    }
    bool *is_unseen = NULL;
    if (filled.count) {
        region_walk(&(Region){.ops = {&loop, 1}}, count_uses, &uses);
        is_unseen = ARENA_ARRAY(arena, bool, loop->result_count);
    }
    for (int i = 0; i < filled.count; i++)
        is_unseen[filled.items[i]] = counts[filled.items[i]] == 2;
    arena_free(scratch);
    return is_unseen;
}
