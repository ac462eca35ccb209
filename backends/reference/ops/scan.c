// chlo.scan: (inputs..., inits...) -> (outputs..., carries...). The body takes one slice of each
// input and the carries, and gives one slice of each output and the next carries.
#include "backends/reference/step.h"

typedef struct {
    int inputs, outputs, carries;
    int64_t dimension;
} Scan;

static Scan scan_of(const Step *s) {
    const Region *body = s->op->regions[0];
    Scan scan = {.dimension = op_int(s->op, ATTR_DIMENSION)};
    while (scan.inputs < body->parameter_count &&
           body->parameters[scan.inputs]->type.rank == s->in[scan.inputs]->type.rank - 1)
        scan.inputs++;
    scan.carries = body->parameter_count - scan.inputs;
    scan.outputs = body->result_count - scan.carries;
    return scan;
}

static Error *take_slice(Arena *arena, const Literal *x, int64_t dimension, int64_t at,
                         const Literal **slice) {
    Dims others = dims_except(x->type.rank, INTS(dimension), (Ints){0});
    Dims shape = sizes_at(x, dims_view(&others));
    Literal *copy;
    TRY(literal_new(arena, type_tensor(arena, x->type.element, shape.count, shape.items), &copy));
    for (int64_t i = 0, count = type_count(copy->type); i < count; i++)
        copy_element(copy, i, x, line_at(line_of(x, dimension, i), at));
    *slice = copy;
    return NULL;
}

static Error *run_slice(const Step *s, Arena *arena, Scan scan, int64_t at) {
    const Literal **arguments = ARENA_ARRAY(arena, const Literal *, s->op->operand_count);
    const Literal **results = ARENA_ARRAY(arena, const Literal *, s->op->result_count);
    for (int i = 0; i < scan.inputs; i++)
        TRY(take_slice(arena, s->in[i], scan.dimension, at, &arguments[i]));
    for (int i = 0; i < scan.carries; i++)
        arguments[scan.inputs + i] = s->out[scan.outputs + i];
    TRY(run_region_apart(s->frame, arena, s->op->regions[0], arguments, results));
    for (int i = 0; i < s->op->result_count; i++) {
        Literal *out = s->out[i];
        int64_t count = i < scan.outputs ? line_count(out, scan.dimension) : type_count(out->type);
        if (type_count(results[i]->type) != count)
            return error_new(ERROR_INVALID, "result %d of a scan's body changes its shape", i);
        for (int64_t j = 0; j < count; j++)
            copy_element(out, i < scan.outputs ? line_at(line_of(out, scan.dimension, j), at) : j,
                         results[i], j);
    }
    return NULL;
}

Error *evaluate_scan(const Step *s) {
    Scan scan = scan_of(s);
    int64_t length = (scan.inputs ? s->in[0] : s->out[0])->type.dims[scan.dimension];
    for (int i = 0; i < scan.carries; i++)
        copy_elements(s->out[scan.outputs + i], s->in[scan.inputs + i]);
    for (int64_t i = 0; i < length; i++) {
        Arena *arena = arena_new();
        Error *error =
            run_slice(s, arena, scan, op_int(s->op, ATTR_IS_REVERSE) ? length - 1 - i : i);
        arena_free(arena);
        TRY(error);
    }
    return NULL;
}
