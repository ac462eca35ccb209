// A small loop as one kernel, on one work-item. Its clusters are lowered one after another, and
// hand their values on in arrays of the kernel's own; the smallest end up in registers.
//
// To pause in an inner loop, the kernel sets the variable `paused` to that loop's number, skips all
// that follows, and saves its arrays. The next launch skips all that comes before that loop.
#include "codegen/small_loop/small_loop.h"
#include "passes/rewrite/loops/trips.h"

// The numbers of the loops in a cluster, itself included. They count from 1, in order of position.
typedef struct {
    int first, end;
} Numbers;

typedef struct {
    Lowering *l;
    const LoopMemory *memory;
    Map arrays;   // by LoopArray
    Map by_value; // for the skeletons
    Packs packs;
    Map packed;            // by LoopArray
    Map at_home;           // the same, for those that the kernel has no copy of
    Map counters;          // Inductions, by value
    Map numbers;           // by cluster, for those that may pause
    const Inst *allowance; // NULL if no loop pauses
    const Inst *paused;    // NULL if no inner one does
} Nest;

static const Array *array_of(const Nest *n, const Value *value) {
    return map_get(&n->arrays, map_get(&n->memory->array_of, value));
}

static const Inst *load_scalar(const Nest *n, const Value *value) {
    Lowering *l = n->l;
    return number_load(l->k, value->type.element, array_of(n, value), index_constant(l, 0), NULL)
        .parts[0];
}

static void make_copies(const Nest *n, const void *where) {
    const LoopCopies *copies = map_get(&n->memory->copies, where);
    for (int i = 0; copies && i < copies->count; i++) {
        const LoopCopy *copy = &copies->items[i];
        copy_array(n->l, map_get(&n->arrays, copy->to), map_get(&n->arrays, copy->from),
                   copy->to->value->type);
    }
}

static void show_arrays(Nest *n, const Cluster *inner) {
    Lowering *l = n->l;
    for (int i = 0; i < inner->inputs.count; i++)
        map_put(l->arena, &n->by_value, inner->inputs.items[i],
                (void *)k_read_only(l->k, array_of(n, inner->inputs.items[i])));
    for (int i = 0; i < inner->outputs.count; i++)
        map_put(l->arena, &n->by_value, inner->outputs.items[i],
                (void *)array_of(n, inner->outputs.items[i]));
}

// Counters

// With bounds that vary, each plan of a dynamic program would need a kernel of its own.
static void note_counters(Nest *n, const Op *loop, const Value *const *values, int count) {
    for (int i = 0; i < count; i++) {
        Element element = values[i]->type.element;
        Induction counter;
        if ((element == ELEMENT_I32 || element == ELEMENT_I64) &&
            loop_induction(loop, values[i], &counter) && !counter.varies)
            map_put(n->l->arena, &n->counters, values[i],
                    ARENA_COPY(n->l->arena, Induction, &counter, 1));
    }
}

// An index that is made from a counter of known range need not be wrapped or clamped.
static void bind_counters(const Nest *n, ValueList inputs) {
    Lowering *l = n->l;
    for (int i = 0; i < inputs.count; i++) {
        const Value *input = inputs.items[i];
        const Induction *c = map_get(&n->counters, input);
        if (!c)
            continue;
        const Inst *now = k_load_between(l->k, array_of(n, input), index_constant(l, 0),
                                         min_i64(c->first, c->last), max_i64(c->first, c->last));
        body_bind(l, input, (Number){input->type.element, {now}});
    }
}

// Skeletons

static void inline_skeleton(Nest *n, const Cluster *inner) {
    Lowering *l = n->l;
    const Cluster *loop = l->cluster;
    const Schedule *outer = l->schedule;
    Schedule own = schedule_in_loop(inner, l->target);
    show_arrays(n, inner);
    l->cluster = inner;
    l->schedule = &own;
    l->memory = &n->by_value;
    l->elements = l->frame->numbers = (Map){0};
    // Nothing is lifted out of a condition, or reused after it. So this one keeps each load and
    // each reduction inside the loop that changes its input.
    k_if(l->k, k_int(l->k, K_BOOL, true));
    bind_counters(n, inner->inputs);
    lower_skeleton(l);
    k_end(l->k); // of its groups
    k_end(l->k);
    l->memory = NULL;
    l->cluster = loop;
    l->schedule = outer;
}

// Pausing

static int number_loops(Nest *n, const Cluster *control, int first) {
    if (!loop_may_pause(n->l, control))
        return first;
    int end = first + (control->anchor->opcode == OP_WHILE);
    for (int r = 0; r < control->anchor->region_count; r++)
        for (int c = 0; c < control->regions[r].count; c++)
            end = number_loops(n, control->regions[r].items[c], end);
    map_put(n->l->arena, &n->numbers, control,
            ARENA_COPY(n->l->arena, Numbers, (&(Numbers){first, end}), 1));
    return end;
}

static Numbers numbers_in(const Nest *n, ClusterList clusters) {
    Numbers all = {0};
    for (int c = 0; c < clusters.count; c++) {
        const Numbers *own = map_get(&n->numbers, clusters.items[c]);
        if (own)
            all = (Numbers){all.first ? all.first : own->first, own->end};
    }
    return all;
}

static const Inst *is_paused_in(const Nest *n, Numbers numbers) {
    KernelBuilder *k = n->l->k;
    const Inst *position = k_sub(k, k_get(k, n->paused), k_int(k, K_I32, numbers.first));
    return k_binary(k, K_ULT, position, k_int(k, K_I32, numbers.end - numbers.first));
}

static const Inst *is_running(const Nest *n) {
    return is_paused_in(n, (Numbers){0, 1});
}

// Opens a block that is skipped on the way to or from a pause, if one can pass by here.
static void begin_running(const Nest *n, bool may_be_passed) {
    k_if(n->l->k, may_be_passed ? is_running(n) : k_int(n->l->k, K_BOOL, true));
}

// Control flow

static void lower_control(Nest *n, const Cluster *control);

// Leaves a block open, in which the region has run to its end. `sought` are the loops that the
// kernel may be on its way back to when it comes here.
static void begin_region_end(Nest *n, ClusterList clusters, Numbers sought) {
    KernelBuilder *k = n->l->k;
    begin_running(n, sought.first);
    for (int c = 0; c < clusters.count; c++) {
        const Cluster *inner = clusters.items[c];
        const Numbers *numbers = map_get(&n->numbers, inner);
        make_copies(n, inner);
        if (numbers) {
            k_end(k);
            bool holds_all = numbers->first == sought.first && numbers->end == sought.end;
            k_if(k, holds_all ? k_int(k, K_BOOL, true)
                              : k_or(k, is_running(n), is_paused_in(n, *numbers)));
            lower_control(n, inner);
            k_end(k);
            begin_running(n, true);
        } else if (inner->regions) {
            lower_control(n, inner);
        } else if (inner->kind != CLUSTER_VIEW) {
            inline_skeleton(n, inner);
        }
    }
}

static void lower_while(Nest *n, const Cluster *loop) {
    Lowering *l = n->l;
    KernelBuilder *k = l->k;
    const Op *op = loop->anchor;
    const Numbers *numbers = map_get(&n->numbers, loop);
    Numbers in_condition = numbers_in(n, loop->regions[0]),
            in_body = numbers_in(n, loop->regions[1]);
    bool holds_pauses = in_condition.first || in_body.first;
    const Inst *zero = k_int(k, K_I32, 0), *own = numbers ? k_int(k, K_I32, numbers->first) : NULL;
    if (numbers && n->paused) {
        const Inst *paused = k_get(k, n->paused);
        k_set(k, n->paused, holds_pauses ? k_select(k, k_eq(k, paused, own), zero, paused) : zero);
    }
    note_counters(n, op, op->regions[1]->parameters, op->result_count);
    for (int c = 0; c < loop->regions[1].count; c++)
        note_counters(n, op, loop->regions[1].items[c]->outputs.items,
                      loop->regions[1].items[c]->outputs.count);
    k_loop(k);
    const Inst *goes_on = k_variable(k, k_int(k, K_BOOL, false));
    // A condition changes no state, so one that cannot pause may run needlessly.
    begin_region_end(n, loop->regions[0],
                     in_condition.first ? (Numbers){numbers->first + 1, numbers->end}
                                        : (Numbers){0});
    k_set(k, goes_on, load_scalar(n, op->regions[0]->results[0]));
    k_end(k);
    const Inst *enters = k_get(k, goes_on);
    if (in_body.first)
        enters = k_or(k, enters, is_paused_in(n, in_body));
    k_break_if(k, k_not(k, enters));
    begin_region_end(n, loop->regions[1], in_body);
    make_copies(n, op->regions[1]);
    if (numbers)
        allowance_spend(l, n->allowance, loop);
    k_end(k);
    if (numbers)
        k_break_if(k, allowance_is_spent(l, n->allowance));
    k_end(k);
    if (numbers && n->paused)
        k_set(k, n->paused,
              k_select(k, k_and(k, is_running(n), allowance_is_spent(l, n->allowance)), own,
                       k_get(k, n->paused)));
}

// Bisects the branches from `first` up to `end`.
static void lower_branches(Nest *n, const Cluster *cluster, const Inst *which, int first, int end) {
    KernelBuilder *k = n->l->k;
    if (end - first == 1) {
        ClusterList clusters = cluster->regions[first];
        begin_region_end(n, clusters, numbers_in(n, clusters));
        make_copies(n, cluster->anchor->regions[first]);
    } else {
        int middle = (first + end) / 2;
        k_if(k, k_binary(k, K_ULT, which, k_int(k, K_I32, middle)));
        lower_branches(n, cluster, which, first, middle);
        k_else(k);
        lower_branches(n, cluster, which, middle, end);
    }
    k_end(k);
}

// A branch may have overwritten the index before it paused.
static void lower_case(Nest *n, const Cluster *cluster) {
    KernelBuilder *k = n->l->k;
    const Op *op = cluster->anchor;
    const Inst *which = load_scalar(n, op->operands[0]);
    for (int r = 0; r < op->region_count; r++) {
        Numbers numbers = numbers_in(n, cluster->regions[r]);
        if (numbers.first)
            which = k_select(k, is_paused_in(n, numbers), k_int(k, K_I32, r), which);
    }
    lower_branches(n, cluster, which, 0, op->region_count);
}

static void lower_control(Nest *n, const Cluster *control) {
    (control->anchor->opcode == OP_WHILE ? lower_while : lower_case)(n, control);
}

// Memory

// Where the array is between launches.
static const Array *home_of(Nest *n, const LoopArray *array) {
    const Packed *packed = map_get(&n->packed, array);
    if (packed)
        return pack_array(n->l, &n->packs, *packed);
    return (array->role == ARRAY_CAPTURE ? lower_input_array : lower_output_array)(n->l,
                                                                                   array->value);
}

static Packed *reserve(Nest *n, const LoopArray *array) {
    Packed packed = pack_reserve(n->l, &n->packs, array->value->type);
    Packed *kept = ARENA_COPY(n->l->arena, Packed, &packed, 1);
    map_put(n->l->arena, &n->packed, array, kept);
    return kept;
}

static void pack_values(Nest *n, PackedList *inputs, PackedList *outputs) {
    Lowering *l = n->l;
    const Op *op = l->cluster->anchor;
    for (int i = 0; i < n->memory->arrays.count; i++) {
        const LoopArray *array = n->memory->arrays.items[i];
        if (array->role == ARRAY_TEMPORARY || !small_loop_packs(l->cluster, array->value->type))
            continue;
        Packed packed = *reserve(n, array);
        packed.outside = array->value;
        LIST_PUSH(l->arena, array->role == ARRAY_CAPTURE ? inputs : outputs, packed);
        if (array->role == ARRAY_RESULT && op->opcode == OP_WHILE &&
            !cluster_ignores_operand(l->cluster, array->value->index)) {
            packed.outside = op->operands[array->value->index];
            LIST_PUSH(l->arena, inputs, packed);
        }
    }
}

static bool outlasts_a_pause(const LoopArray *array) {
    return array->role == ARRAY_RESULT || (array->role == ARRAY_TEMPORARY && array->spans_a_loop);
}

// An array that outlasts an inner loop's pause is live on every path through the kernel. Those of
// the deepest loops gain the most from registers.
static void choose_arrays_at_home(Nest *n) {
    const Schedule *s = n->l->schedule;
    int64_t room = s->kept_vectors;
    for (int depth = n->memory->depth; depth >= 0; depth--) {
        for (int i = 0; i < n->memory->arrays.count; i++) {
            const LoopArray *array = n->memory->arrays.items[i];
            if (array->depth != depth)
                continue;
            bool stays = loop_array_stays_in_buffer(array);
            if (!stays && n->paused && outlasts_a_pause(array)) {
                int64_t vectors = ceil_div(scalar_count(array->value->type), s->lanes);
                stays = vectors > room;
                room -= stays ? 0 : vectors;
            }
            if (stays)
                map_put(n->l->arena, &n->at_home, array, n);
        }
    }
}

static void make_arrays(Nest *n) {
    Lowering *l = n->l;
    for (int i = 0; i < n->memory->arrays.count; i++) {
        const LoopArray *array = n->memory->arrays.items[i];
        Type type = array->value->type;
        Space space = type_bytes(type) <= l->schedule->private_bytes ? SPACE_PRIVATE : SPACE_LOCAL;
        if (n->paused && array->role == ARRAY_TEMPORARY && outlasts_a_pause(array))
            reserve(n, array);
        const Array *made =
            map_get(&n->at_home, array)
                ? home_of(n, array)
                : k_array(l->k, space, storage_scalar(type.element), scalar_count(type));
        map_put(l->arena, &n->arrays, array, (void *)made);
    }
}

// Copies the state, or else the temporaries that outlast a pause, to their homes or from them.
static void exchange(Nest *n, bool is_state, bool goes_home) {
    for (int i = 0; i < n->memory->arrays.count; i++) {
        const LoopArray *array = n->memory->arrays.items[i];
        bool is_wanted = is_state ? array->role == ARRAY_RESULT
                                  : array->role == ARRAY_TEMPORARY && map_get(&n->packed, array);
        if (!is_wanted || map_get(&n->at_home, array))
            continue;
        const Array *own = map_get(&n->arrays, array), *home = home_of(n, array);
        copy_array(n->l, goes_home ? home : own, goes_home ? own : home, array->value->type);
    }
}

// The kernel

static void lower_with_inner_pauses(Nest *n, const Inst *is_resumed) {
    Lowering *l = n->l;
    KernelBuilder *k = l->k;
    const Array *note =
        pack_array(l, &n->packs, pack_reserve(l, &n->packs, type_rank0(ELEMENT_I32)));
    k_if(k, is_resumed);
    k_set(k, n->paused, k_load(k, note, index_constant(l, 0), NULL));
    exchange(n, false, false);
    k_end(k);
    lower_control(n, l->cluster);
    k_if(k, allowance_is_spent(l, n->allowance));
    k_store(k, note, index_constant(l, 0), NULL, k_get(k, n->paused));
    exchange(n, false, true);
    k_end(k);
}

static void lower_main_kernel(Nest *n) {
    Lowering *l = n->l;
    KernelBuilder *k = l->k;
    const Cluster *loop = l->cluster;
    int pausing = number_loops(n, loop, 1) - 1, first_call = l->lowered->calls.count;
    l->call.groups = 1;
    n->allowance = pausing ? allowance_new(l) : NULL;
    if (pausing > (loop->anchor->opcode == OP_WHILE))
        n->paused = k_variable(k, k_int(k, K_I32, 0));
    const Inst *is_resumed = n->paused ? launch_value(l, 0, true) : NULL; // argument 0
    choose_arrays_at_home(n);
    make_arrays(n);
    exchange(n, true, false);
    if (n->paused)
        lower_with_inner_pauses(n, k_ne(k, is_resumed, index_constant(l, 0)));
    else
        lower_control(n, loop);
    exchange(n, true, true);
    if (pausing)
        allowance_report(l, n->allowance);
    lower_add_call(l, lower_end_kernel(l));
    if (pausing)
        lower_repeat_calls(l, first_call);
    if (n->paused)
        l->lowered->calls.items[l->lowered->repeat.first].arguments.items[0] = 1;
}

void lower_small_loop(Lowering *l) {
    if (l->schedule->group_size) {
        lower_spread_loop(l);
        return;
    }
    Nest n = {l, small_loop_memory(l->arena, l->cluster)};
    PackedList inputs = {0}, outputs = {0};
    pack_values(&n, &inputs, &outputs);
    pack_transfer(l, &n.packs, inputs, true);
    lower_main_kernel(&n);
    pack_transfer(l, &n.packs, outputs, false);
}
