// The body of a reduction or a contraction: a loop over its terms. The loop is emitted as far out
// as its index allows, so in a softmax the two reductions run once for each row:
//
//   for row:  max = for j ...;  sum = for j ...;  for j: store exp(x[row, j] - max) / sum
//
// Either each lane runs a reduction of its own, or the lanes share the terms of one and combine
// their parts at the end. On a grid, work-items may share them: see grid/cooperative.c.
#include "codegen/grid/grid.h"
#include "codegen/simd/simd.h"

typedef struct {
    Lowering *l;
    const Op *op;
    const Index *result;
    Type extents;
    Index term;
    int last_loop; // the first of the dimensions that the innermost loop covers
    int lanes;     // with which the innermost loop shares its terms
    int cell_lanes;

    bool reassociates; // then there is one accumulator, and these describe it:
    Opcode opcode;
    Element element;
    bool blocked;
    bool by_keys; // it holds a float as the integer of number_extreme_key
} Reduction;

static bool contracts(const Reduction *r) {
    return op_info(r->op)->class == CLASS_CONTRACTION;
}

static Number to_accumulator(const Reduction *r, Number x) {
    x = number_convert(r->l->k, x, r->element);
    return r->by_keys ? number_extreme_key(r->l->k, r->opcode, x) : x;
}

static Cell identity_cell(const Reduction *r) {
    const Literal *identity = monoid_identity(r->l->arena, r->opcode, r->element);
    return cell_new(r->l, to_accumulator(r, number_constant(r->l->k, identity, 0)), r->cell_lanes);
}

static Number merge(const Reduction *r, Number x, Number y) {
    return number_binary(r->l->k, r->opcode, x, y);
}

static Number add_product(const Reduction *r, Number sum) {
    Number x = body_matmul_operand(r->l, r->op, 0, r->result, &r->term);
    Number y = body_matmul_operand(r->l, r->op, 1, r->result, &r->term);
    return body_multiply_add(r->l, x, y, sum);
}

static void take_term(const Reduction *r, const Cell *cells) {
    Lowering *l = r->l;
    int count = r->op->result_count;
    Number *old = ARENA_ARRAY(l->arena, Number, 2 * count), *terms = old + count, *new = terms;
    for (int i = 0; i < count; i++) {
        old[i] = cell_get(l, cells[i]);
        terms[i] = contracts(r) ? add_product(r, old[i])
                                : body_reduction_term(l, r->op, i, r->result, &r->term);
    }
    if (!contracts(r) && r->reassociates)
        new[0] = merge(r, old[0], to_accumulator(r, terms[0]));
    else if (!contracts(r))
        new = body_combine(l, r->op->regions[0], old, terms, r->result->mask);
    for (int i = 0; i < count; i++)
        cell_set(l, cells[i],
                 r->term.mask ? number_select(l->k, r->term.mask, new[i], old[i]) : new[i]);
}

static void take_dimension(Reduction *r, int d, const Cell *cells);

// Takes the terms whose coordinate in loop `d` is in a range of at most `span`.
static void take_range(Reduction *r, int d, const Inst *begin, const Inst *end, int64_t span,
                       const Cell *cells) {
    Lowering *l = r->l;
    bool is_last = d == r->last_loop;
    int64_t step = is_last ? r->lanes : 1, block = step;
    while (r->blocked && span / block > LONGEST_SUM)
        block *= SUM_BLOCK;
    if (is_last && block == step) {
        Dims dims = dims_range(d, r->extents.rank);
        for (Strip s = {begin, end, r->lanes}; strip_next(l, &s);) {
            index_split(l, s.at, r->extents, dims_view(&dims), &r->term);
            r->term.mask = s.mask;
            if (r->op->opcode == OP_REDUCE && !l->frame->outer && r->lanes == 1 &&
                l->cluster->has_lane_reductions && !layout_has_rows(l->schedule))
                prefetch_next_term(l, r->op, r->result, &r->term);
            take_term(r, cells);
        }
        return;
    }
    const Inst *at = k_for(l->k, begin, end, index_constant(l, block));
    Cell part = r->blocked ? identity_cell(r) : (Cell){0};
    if (block > step) {
        take_range(r, d, at, k_min(l->k, k_add(l->k, at, index_constant(l, block)), end), block,
                   &part);
    } else {
        r->term.at[d] = at;
        take_dimension(r, d + 1, r->blocked ? &part : cells);
    }
    if (r->blocked)
        cell_set(l, cells[0], merge(r, cell_get(l, cells[0]), cell_get(l, part)));
    k_end(l->k);
}

static void take_dimension(Reduction *r, int d, const Cell *cells) {
    while (d < r->last_loop && r->extents.dims[d] == 1)
        d++;
    Size size =
        launch_size_between(r->l, r->extents, d, d == r->last_loop ? r->extents.rank : d + 1);
    // An extent that varies is blocked even when it is short, so that one kernel serves both.
    int64_t least = size.varies ? 2 * LONGEST_SUM * r->lanes : 0;
    take_range(r, d, index_constant(r->l, 0), size.value, max_i64(size.actual, least), cells);
}

static void take_unrolled(Reduction *r, const Cell *cells) {
    for (int64_t i = 0; i < type_count(r->extents); i++) {
        index_split_between(r->l, index_constant(r->l, i), r->extents, 0, r->extents.rank,
                            &r->term);
        take_term(r, cells);
    }
}

Number body_reduce_lanes(Lowering *l, Opcode opcode, Number x, int lanes) {
    for (int half = lanes / 2; half >= 1; half /= 2) {
        uint8_t picks[UINT8_MAX];
        for (int i = 0; i < 2 * half; i++)
            picks[i] = (uint8_t)i;
        x = number_binary(l->k, opcode, number_shuffle(l, x, x, picks, half),
                          number_shuffle(l, x, x, picks + half, half));
    }
    return x;
}

// Lanes can share the terms only if they are not taken up by several results.
static void set_inner_loop(Reduction *r) {
    ReductionLoop loop = layout_reduction_loop(r->l->schedule, r->op);
    r->last_loop = (int)max_i64(shape_minor_dimension(r->extents), 0);
    if (r->cell_lanes > 1 || r->l->frame->outer)
        return;
    r->last_loop = loop.first_dim;
    r->cell_lanes = r->lanes = loop.lanes;
}

static Number first_value(const Reduction *r, int input) {
    if (contracts(r))
        return number_of(r->l->k, r->element, 0);
    return body_scalar(r->l, r->op->operands[r->op->result_count + input]);
}

// The result of a reduction that reassociates, from the total of its terms.
static Number finish_total(const Reduction *r, Number total) {
    KernelBuilder *k = r->l->k;
    total = merge(r, to_accumulator(r, first_value(r, 0)), total);
    if (r->by_keys)
        total = number_from_extreme_key(k, r->opcode, total);
    return number_convert(k, total, r->op->results[0].type.element);
}

static Number *run_reduction(Reduction *r) {
    Lowering *l = r->l;
    int count = r->op->result_count;
    Number *results = ARENA_ARRAY(l->arena, Number, count);
    if (coop_reduce(l, r->op, r->result, results)) {
        results[0] = finish_total(r, to_accumulator(r, results[0]));
        return results;
    }
    Cell *cells = ARENA_ARRAY(l->arena, Cell, count);
    for (int i = 0; i < count; i++)
        cells[i] =
            r->reassociates ? identity_cell(r) : cell_new(l, first_value(r, i), r->cell_lanes);
    if (layout_unrolls_terms(l->schedule, r->op))
        take_unrolled(r, cells);
    else
        take_dimension(r, 0, cells);
    for (int i = 0; i < count; i++) {
        Number x = cell_get(l, cells[i]);
        results[i] = r->reassociates ? finish_total(r, body_reduce_lanes(l, r->opcode, x, r->lanes))
                                     : number_convert(l->k, x, r->op->results[i].type.element);
    }
    return results;
}

Number *body_reduce(Lowering *l, const Op *op, const Index *index) {
    Shape terms = reduction_shape(op);
    Reduction r = {
        .l = l,
        .op = op,
        .result = index,
        .extents = shape_view(&terms),
        .lanes = 1,
        .cell_lanes = body_lanes(l, index),
        .element = accumulator_element(op->results[0].type.element),
    };
    r.term = index_origin(l, r.extents.rank, NULL);
    r.reassociates = reduction_reassociates(op, &r.opcode);
    r.blocked = r.reassociates && r.opcode == OP_ADD && element_is(r.element, KINDS_INEXACT);
    r.by_keys = r.reassociates && (r.opcode == OP_MAXIMUM || r.opcode == OP_MINIMUM) &&
                element_is(r.element, KIND_FLOAT) && l->target->loops == LOOPS_SIMD;

    Block *here = l->k->block;
    if (!l->frame->outer) { // in a region, the terms may depend on its parameters too
        const Inst *inputs[MAX_RANK + 1] = {index->mask};
        for (int d = 0; d < index->rank; d++)
            inputs[1 + d] = index->at[d];
        l->k->block = k_lift(l->k, inputs, 1 + index->rank);
    }
    set_inner_loop(&r);
    Number *results = run_reduction(&r);
    l->k->block = here;
    return results;
}
