// Reductions, whole, windowed and cumulative.
#include "backends/reference/arithmetic/sum.h"
#include "backends/reference/ops/window.h"
#include "backends/reference/step.h"

// The running state of an op that takes (inputs..., inits...). The accumulators are the first
// arguments of the body.
typedef struct {
    const Step *step;
    Body body;
    int count;
    bool *is_sum; // for each input: whether it is a long float sum, kept in `sums` instead
    Sum *sums;
    bool needs_body;
} Fold;

static bool adds_floats(const Region *region, int i) {
    const Op *add = value_from(region->results[i], OP_ADD);
    const Value *a = region->parameters[i], *b = region->parameters[region->result_count + i];
    return add && element_is(a->type.element, KINDS_INEXACT) &&
           ((add->operands[0] == a && add->operands[1] == b) ||
            (add->operands[0] == b && add->operands[1] == a));
}

static Fold fold_of(const Step *s, int64_t terms) {
    int count = s->op->result_count;
    Fold fold = {s, body_of(s, 0), count, ARENA_ARRAY(s->arena, bool, count),
                 ARENA_ARRAY(s->arena, Sum, count)};
    for (int i = 0; i < count; i++) {
        fold.is_sum[i] = terms > SHORT_SUM && adds_floats(fold.body.region, i);
        fold.needs_body |= !fold.is_sum[i];
    }
    return fold;
}

static WideComplex argument_value(const Fold *fold, int parameter) {
    return scalar_value(fold->body.region->parameters[parameter]->type.element,
                        fold->body.arguments[parameter]);
}

enum { INIT = -1 }; // in place of a position

// Passes the inputs at a position as the arguments from `first` on.
static void fold_pass(Fold *fold, int first, int64_t position) {
    for (int i = 0; i < fold->count; i++)
        body_pass(&fold->body, first + i, fold->step->in[position == INIT ? fold->count + i : i],
                  position == INIT ? 0 : position);
}

static void fold_start(Fold *fold) {
    fold_pass(fold, 0, INIT);
    for (int i = 0; i < fold->count; i++)
        if (fold->is_sum[i])
            fold->sums[i] = sum_from(argument_value(fold, i));
}

// Calls the body, and makes its results the arguments from `first` on.
static Error *fold_call(Fold *fold, int first) {
    TRY(body_call(&fold->body));
    for (int i = 0; i < fold->count; i++)
        fold->body.arguments[first + i] = fold->body.results[i];
    return NULL;
}

static void fold_add_to_sums(Fold *fold, int first) {
    for (int i = 0; i < fold->count; i++)
        if (fold->is_sum[i])
            sum_add(&fold->sums[i], argument_value(fold, first + i));
}

static Error *fold_take(Fold *fold, int64_t position) {
    fold_pass(fold, fold->count, position);
    fold_add_to_sums(fold, fold->count);
    return fold->needs_body ? fold_call(fold, 0) : NULL;
}

static void fold_store(const Fold *fold, int64_t position) {
    for (int i = 0; i < fold->count; i++) {
        if (fold->is_sum[i])
            set_value(fold->step->out[i], position, sum_total(&fold->sums[i]));
        else
            scalar_store(fold->step->out[i], position, fold->body.arguments[i]);
    }
}

Error *evaluate_reduce(const Step *s) {
    const Literal *x = s->in[0];
    Dims kept = dims_except(x->type.rank, op_ints(s->op, ATTR_DIMENSIONS), (Ints){0});
    Dims reduced = dims_except(x->type.rank, dims_view(&kept), (Ints){0});
    Dims shape = sizes_at(x, dims_view(&reduced));
    Fold fold = fold_of(s, shape_count(dims_view(&shape)));
    int64_t index[MAX_RANK];
    FOR_EACH_INDEX (out, shape_of(s->out[0])) {
        cursor_place(&out, dims_view(&kept), index);
        fold_start(&fold);
        FOR_EACH_INDEX (term, dims_view(&shape)) {
            cursor_place(&term, dims_view(&reduced), index);
            TRY(fold_take(&fold, position_of(x, index)));
        }
        fold_store(&fold, out.position);
    }
    return NULL;
}

// -1, which is INIT, on padding and on holes.
static int64_t tap_position(const Window *window, const Literal *x, const Cursor *stop,
                            const Cursor *tap) {
    int64_t index[MAX_RANK];
    for (int d = 0; d < x->type.rank; d++)
        index[d] = window_coordinate(window, d, stop->at[d], tap->at[d]);
    return position_of(x, index);
}

Error *evaluate_reduce_window(const Step *s) {
    Window window = window_of(s->op, ATTR_BASE_DILATIONS, ATTR_WINDOW_DILATIONS);
    Ints taps = op_ints(s->op, ATTR_WINDOW_DIMENSIONS);
    Fold fold = fold_of(s, shape_count(taps));
    FOR_EACH_INDEX (stop, shape_of(s->out[0])) {
        fold_start(&fold);
        FOR_EACH_INDEX (tap, taps)
            TRY(fold_take(&fold, tap_position(&window, s->in[0], &stop, &tap)));
        fold_store(&fold, stop.position);
    }
    return NULL;
}

// Cumulative reductions

static Error *fold_prefixes(Fold *fold, Line line) {
    fold_start(fold);
    for (int64_t i = 0; i < line.length; i++) {
        TRY(fold_take(fold, line_at(line, i)));
        fold_store(fold, line_at(line, i));
    }
    return NULL;
}

static Error *fold_short_suffixes(Fold *fold, Line line) {
    for (int64_t i = 0; i < line.length; i++) {
        fold_start(fold);
        for (int64_t j = i; j < line.length; j++)
            TRY(fold_take(fold, line_at(line, j)));
        fold_store(fold, line_at(line, i));
    }
    return NULL;
}

// In linear time, trusting the body to be associative. Its second arguments hold the reduction of
// the suffix, to which the inits are applied last, from the left.
static Error *fold_long_suffixes(Fold *fold, Line line) {
    fold_start(fold);
    for (int64_t i = line.length; i-- > 0;) {
        fold_pass(fold, 0, line_at(line, i));
        fold_add_to_sums(fold, 0);
        if (i == line.length - 1)
            fold_pass(fold, fold->count, line_at(line, i));
        else
            TRY(fold_call(fold, fold->count));
        fold_pass(fold, 0, INIT);
        TRY(fold_call(fold, 0));
        fold_store(fold, line_at(line, i));
    }
    return NULL;
}

Error *evaluate_cumulative(const Step *s) {
    int64_t dimension = op_int(s->op, ATTR_DIMENSION), length = s->in[0]->type.dims[dimension];
    Fold fold = fold_of(s, length);
    Error *(*fold_line)(Fold *, Line) = fold_prefixes;
    if (op_int(s->op, ATTR_IS_REVERSE))
        fold_line = length > SHORT_SUM ? fold_long_suffixes : fold_short_suffixes;
    for (int64_t i = 0, count = line_count(s->in[0], dimension); i < count; i++)
        TRY(fold_line(&fold, line_of(s->in[0], dimension, i)));
    return NULL;
}

// select_and_scatter

// Leaves `chosen` at -1 if the window holds only padding.
static Error *select_in_window(const Step *s, Body *select, const Cursor *stop, int64_t *chosen) {
    Window window = window_of(s->op, ATTR_BASE_DILATIONS, ATTR_WINDOW_DILATIONS);
    *chosen = -1;
    FOR_EACH_INDEX (tap, op_ints(s->op, ATTR_WINDOW_DIMENSIONS)) {
        int64_t position = tap_position(&window, s->in[0], stop, &tap);
        if (position < 0)
            continue;
        if (*chosen >= 0) {
            body_pass(select, 0, s->in[0], *chosen);
            body_pass(select, 1, s->in[0], position);
            TRY(body_call(select));
        }
        if (*chosen < 0 || !select->results[0].part[0])
            *chosen = position;
    }
    return NULL;
}

Error *evaluate_select_and_scatter(const Step *s) {
    Body select = body_of(s, 0), scatter = body_of(s, 1);
    copy_elements(s->out[0], s->in[2]);
    FOR_EACH_INDEX (stop, shape_of(s->in[1])) {
        int64_t chosen;
        TRY(select_in_window(s, &select, &stop, &chosen));
        if (chosen < 0)
            continue;
        body_pass(&scatter, 0, s->out[0], chosen);
        body_pass(&scatter, 1, s->in[1], stop.position);
        TRY(body_call(&scatter));
        scalar_store(s->out[0], chosen, scatter.results[0]);
    }
    return NULL;
}
