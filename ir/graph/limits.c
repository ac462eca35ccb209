#include "ir/graph/limits.h"

#include <string.h>

Error *check_element_count(Arena *arena, Type type) {
    for (int i = 0; i < type.member_count; i++)
        TRY(check_element_count(arena, type.members[i]));
    if (!type_is_static(type) || type_count(type) <= (int64_t)1 << MAX_COUNT_BITS)
        return NULL;
    return error_new(ERROR_UNSUPPORTED, "%s is too large: the limit is 2^%d elements",
                     type_string(arena, type), MAX_COUNT_BITS);
}

// Once calls are inlined. Both stop just past their limits.
typedef struct {
    int64_t ops; // counting the calls too
    int64_t depth;
} Size;

// A function in a depth-first search of the calls, which keeps its own stack.
typedef struct Frame {
    const Function *function;
    enum { UNSEEN, OPEN, MEASURED } state;
    struct Frame *caller;
    OpList calls; // those yet to be followed
    Size size;
} Frame;

typedef struct {
    Arena *arena;
    Map frames; // by name
    Frame *top;
} Search;

static Frame *callee_of(const Search *s, const Op *op) {
    const char *name = op_callee(op);
    return name ? map_find(&s->frames, name, strlen(name)) : NULL;
}

static void include(Size *size, Size inner) {
    size->ops = min_i64(size->ops + inner.ops, MAX_INLINED_OPS + 1);
    size->depth = clamp_i64(inner.depth + 1, size->depth, MAX_INLINED_DEPTH + 1);
}

// Its callees have been measured.
static Size measure(const Search *s, const Region *region) {
    Size size = {region->ops.count};
    for (int i = 0; i < region->ops.count; i++) {
        const Op *op = region->ops.items[i];
        for (int r = 0; r < op->region_count; r++)
            include(&size, measure(s, op->regions[r]));
        if (op_callee(op))
            include(&size, callee_of(s, op)->size);
    }
    return size;
}

static void note_call(void *context, const Op *op) {
    Search *s = context;
    if (op_callee(op))
        LIST_PUSH(s->arena, &s->top->calls, op);
}

static void enter(Search *s, Frame *frame) {
    frame->state = OPEN;
    frame->caller = s->top;
    s->top = frame;
    region_walk(frame->function->body, note_call, s);
}

static Error *measure_with_callees(Search *s, Frame *root) {
    if (root->state == UNSEEN)
        enter(s, root);
    for (Frame *frame; (frame = s->top);) {
        if (!frame->calls.count) {
            frame->size = measure(s, frame->function->body);
            frame->state = MEASURED;
            s->top = frame->caller;
            continue;
        }
        const Op *call = frame->calls.items[--frame->calls.count];
        Frame *callee = callee_of(s, call);
        if (callee->state == OPEN)
            return error_at(error_new(ERROR_UNSUPPORTED,
                                      "the call of @%s is recursive, which is unsupported",
                                      callee->function->name),
                            call->location);
        if (callee->state == UNSEEN)
            enter(s, callee);
    }
    return NULL;
}

static Error *check_tensors(Arena *arena, const Region *region) {
    for (int i = 0; i < region->parameter_count; i++)
        TRY(check_element_count(arena, region->parameters[i]->type));
    for (int i = 0; i < region->ops.count; i++) {
        const Op *op = region->ops.items[i];
        for (int j = 0; j < op->result_count; j++)
            TRY(error_at(check_element_count(arena, op->results[j].type), op->location));
        for (int r = 0; r < op->region_count; r++)
            TRY(error_at(check_tensors(arena, op->regions[r]), op->location));
    }
    return NULL;
}

static Error *check_function(Search *s, Frame *frame) {
    const Function *function = frame->function;
    TRY(measure_with_callees(s, frame));
    if (frame->size.depth > MAX_INLINED_DEPTH)
        return error_new(ERROR_UNSUPPORTED, "@%s nests calls and regions more than %d deep",
                         function->name, MAX_INLINED_DEPTH);
    if (frame->size.ops > MAX_INLINED_OPS)
        return error_new(ERROR_UNSUPPORTED, "@%s has more than %d ops once its calls are inlined",
                         function->name, MAX_INLINED_OPS);
    return check_tensors(s->arena, function->body);
}

Error *check_limits(const Module *module) {
    Search s = {arena_new()};
    Frame *frames = ARENA_ARRAY(s.arena, Frame, module->functions.count);
    for (int i = 0; i < module->functions.count; i++) {
        const Function *function = frames[i].function = module->functions.items[i];
        map_store(s.arena, &s.frames, function->name, strlen(function->name), &frames[i]);
    }
    Error *error = NULL;
    for (int i = 0; !error && i < module->functions.count; i++)
        error = error_at(check_function(&s, &frames[i]), frames[i].function->location);
    arena_free(s.arena);
    return error;
}
