// Sorts, and TopK as the start of a sort.
#include <math.h>
#include <string.h>

#include "backends/reference/step.h"

typedef struct Sorter Sorter;

struct Sorter {
    const Step *step;
    // Whether the element at position `a` must come before that at `b`.
    Error *(*precedes)(Sorter *sorter, int64_t a, int64_t b, bool *answer);
    Body comparator;
    int64_t *positions, *spare;
};

// A stable merge sort.
static Error *sort_positions(Sorter *sorter, int64_t *positions, int64_t count) {
    if (count < 2)
        return NULL;
    int64_t half = count / 2;
    TRY(sort_positions(sorter, positions, half));
    TRY(sort_positions(sorter, positions + half, count - half));
    int64_t *left = memcpy(sorter->spare, positions, (size_t)half * sizeof *positions);
    for (int64_t i = 0, j = half, filled = 0; i < half; filled++) {
        bool takes_right = false;
        if (j < count)
            TRY(sorter->precedes(sorter, positions[j], left[i], &takes_right));
        positions[filled] = takes_right ? positions[j++] : left[i++];
    }
    return NULL;
}

// Fills the results with as much of each sorted line as they have room for. A result that has no
// operand of its own gets the indices.
static Error *sort_lines(Sorter *sorter, int64_t dimension) {
    const Step *s = sorter->step;
    TRY(ALLOCATE(s->arena, &sorter->positions, s->in[0]->type.dims[dimension]));
    TRY(ALLOCATE(s->arena, &sorter->spare, s->in[0]->type.dims[dimension]));
    for (int64_t n = 0, count = line_count(s->in[0], dimension); n < count; n++) {
        Line from = line_of(s->in[0], dimension, n), to = line_of(s->out[0], dimension, n);
        for (int64_t i = 0; i < from.length; i++)
            sorter->positions[i] = line_at(from, i);
        TRY(sort_positions(sorter, sorter->positions, from.length));
        for (int r = 0; r < s->op->result_count; r++) {
            for (int64_t i = 0; i < to.length; i++) {
                if (r < s->op->operand_count)
                    copy_element(s->out[r], line_at(to, i), s->in[r], sorter->positions[i]);
                else
                    set_value(s->out[r], line_at(to, i), sorter->positions[i] - from.first);
            }
        }
    }
    return NULL;
}

static Error *precedes_by_comparator(Sorter *sorter, int64_t a, int64_t b, bool *answer) {
    Body *comparator = &sorter->comparator;
    for (int i = 0; i < comparator->region->parameter_count; i++)
        body_pass(comparator, i, sorter->step->in[i / 2], i % 2 ? b : a);
    TRY(body_call(comparator));
    *answer = comparator->results[0].part[0];
    return NULL;
}

// ApproxTopK too, which is exact here.
Error *evaluate_sort(const Step *s) {
    int64_t dimension =
        op_int(s->op, s->op->opcode == OP_SORT ? ATTR_DIMENSION : ATTR_REDUCTION_DIM);
    Sorter sorter = {s, precedes_by_comparator, body_of(s, 0)};
    return sort_lines(&sorter, dimension < 0 ? dimension + s->in[0]->type.rank : dimension);
}

static uint64_t top_k_key(const Step *s, int64_t position) {
    Element element = s->in[0]->type.element;
    Scalar x = scalar_load(s->in[0], position);
    if (element_is(element, KIND_FLOAT) && op_int(s->op, ATTR_NUMERIC_ORDER)) {
        Wide value = (Wide)scalar_value(element, x);
        if (isnan(value))
            return UINT64_MAX;
        if (value == 0)
            x = (Scalar){0};
    }
    return scalar_rank(element, x);
}

static Error *precedes_in_top_k(Sorter *sorter, int64_t a, int64_t b, bool *answer) {
    const Op *op = sorter->step->op;
    uint64_t x = top_k_key(sorter->step, a), y = top_k_key(sorter->step, b);
    if (x == y)
        *answer = op_int(op, ATTR_LAST_TIE_FIRST) ? a > b : a < b;
    else
        *answer = op_int(op, ATTR_SMALLEST) ? x < y : x > y;
    return NULL;
}

Error *evaluate_top_k(const Step *s) {
    return sort_lines(&(Sorter){s, precedes_in_top_k}, s->in[0]->type.rank - 1);
}
