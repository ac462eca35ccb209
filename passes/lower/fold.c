// The body of a reduction or a contraction: a loop over its terms. The loop is emitted as far out
// as its index allows, so in a softmax the two reductions run once for each row:
//
//   for row:  max = for j ...;  sum = for j ...;  for j: store exp(x[row, j] - max) / sum
//
// Either each lane runs a fold of its own, or the lanes (on a grid, the work-items) share the terms
// of one and combine their parts at the end.
#include "passes/lower/lowering.h"

// A float sum adds at most this many terms or partial sums in a row, which bounds its error.
enum { LONGEST_RUN = 128, BLOCK = 64 };

// Shared terms are taken from all dimensions as one, unless the last is this long.
enum { LONG_DIMENSION = 64 };

// A light body gets several accumulators, to hide the latency of combining.
enum { LIGHT_OPS = 12, ACCUMULATORS = 4 };

typedef struct {
    Lowering *l;
    const Op *op;
    const Index *result;
    Type extents;
    Index term;
    int last_loop;   // the first of the dimensions that the innermost loop covers
    int lanes, team; // with which the innermost loop shares its terms
    int cell_lanes;

    bool regroups; // then there is one accumulator, and these describe it:
    Opcode opcode;
    Element element;
    bool blocked;
} Fold;

static bool contracts(const Fold *f) {
    return op_info(f->op)->class == CLASS_CONTRACTION;
}

static Cell identity_cell(const Fold *f) {
    const Literal *identity = monoid_identity(f->l->arena, f->opcode, f->element);
    return cell_new(f->l, number_constant(f->l->k, identity, 0), f->cell_lanes);
}

static Number merge(const Fold *f, Number x, Number y) {
    return number_binary(f->l->k, f->opcode, x, y);
}

static Number add_product(const Fold *f, Number sum) {
    KernelBuilder *k = f->l->k;
    Number x = contraction_factor(f->l, f->op, 0, f->result, &f->term);
    Number y = contraction_factor(f->l, f->op, 1, f->result, &f->term);
    if (element_is(sum.element, KIND_FLOAT))
        return (Number){sum.element, {k_fma(k, x.parts[0], y.parts[0], sum.parts[0])}};
    return number_binary(k, OP_ADD, sum, number_binary(k, OP_MULTIPLY, x, y));
}

static void take_term(const Fold *f, const Cell *cells) {
    Lowering *l = f->l;
    int count = f->op->result_count;
    Number *old = ARENA_ARRAY(l->arena, Number, 2 * count), *terms = old + count, *new = terms;
    for (int i = 0; i < count; i++) {
        old[i] = cell_get(l, cells[i]);
        terms[i] = contracts(f) ? add_product(f, old[i])
                                : reduction_term(l, f->op, i, f->result, &f->term);
    }
    if (!contracts(f) && f->regroups)
        new[0] = merge(f, old[0], number_convert(l->k, terms[0], f->element));
    else if (!contracts(f))
        new = combine(l, f->op->regions[0], old, terms, f->result->mask);
    for (int i = 0; i < count; i++)
        cell_set(l, cells[i],
                 f->term.mask ? number_select(l->k, f->term.mask, new[i], old[i]) : new[i]);
}

static void take_dimension(Fold *f, int d, const Cell *cells);

// Takes the terms whose coordinate in loop `d` is in a range of at most `span`.
static void take_range(Fold *f, int d, const Inst *begin, const Inst *end, int64_t span,
                       const Cell *cells) {
    Lowering *l = f->l;
    bool is_last = d == f->last_loop;
    int64_t step = is_last ? f->lanes * f->team : 1, block = step;
    while (f->blocked && span / block > LONGEST_RUN)
        block *= BLOCK;
    if (is_last && block == step) {
        Dims dims = dims_range(d, f->extents.rank);
        for (Strip s = {begin, end, f->lanes, f->team}; strip_next(l, &s);) {
            split_position(l, s.at, f->extents, dims_view(&dims), &f->term);
            f->term.mask = s.mask;
            take_term(f, cells);
        }
        return;
    }
    const Inst *at = k_for(l->k, begin, end, index_constant(l, block));
    Cell part = f->blocked ? identity_cell(f) : (Cell){0};
    if (block > step) {
        take_range(f, d, at, k_min(l->k, k_add(l->k, at, index_constant(l, block)), end), block,
                   &part);
    } else {
        f->term.at[d] = at;
        take_dimension(f, d + 1, f->blocked ? &part : cells);
    }
    if (f->blocked)
        cell_set(l, cells[0], merge(f, cell_get(l, cells[0]), cell_get(l, part)));
    k_end(l->k);
}

static void take_dimension(Fold *f, int d, const Cell *cells) {
    while (d < f->last_loop && f->extents.dims[d] == 1)
        d++;
    Size size = size_between(f->l, f->extents, d, d == f->last_loop ? f->extents.rank : d + 1);
    // An extent that varies is blocked even when it is short, so that one kernel serves both.
    int64_t least = size.varies ? 2 * LONGEST_RUN * f->lanes * f->team : 0;
    take_range(f, d, index_constant(f->l, 0), size.value, max_i64(size.actual, least), cells);
}

static Number merge_lanes(const Fold *f, Number x) {
    for (int half = f->lanes / 2; half >= 1; half /= 2) {
        uint8_t picks[UINT8_MAX];
        for (int i = 0; i < 2 * half; i++)
            picks[i] = (uint8_t)i;
        x = merge(f, number_shuffle(f->l, x, x, picks, half),
                  number_shuffle(f->l, x, x, picks + half, half));
    }
    return x;
}

// A tree in local memory, whose result every work-item gets.
static Number merge_team(const Fold *f, Number x) {
    Lowering *l = f->l;
    KernelBuilder *k = l->k;
    const Array *parts = k_array(k, SPACE_LOCAL, storage_scalar(f->element), 2 * f->team);
    const Inst *member = k_resize(k, k_local_id(k), l->index);
    number_store(k, parts, member, NULL, x);
    k_barrier(k);
    const Inst *round = begin_counting(l, index_constant(l, __builtin_ctz((unsigned)f->team)));
    const Inst *half = k_binary(k, K_LSHR, index_constant(l, f->team / 2), round);
    k_if(k, k_lt(k, member, half));
    number_store(k, parts, member, NULL,
                 merge(f, number_load(k, f->element, parts, member, NULL),
                       number_load(k, f->element, parts, k_add(k, member, half), NULL)));
    k_end(k);
    k_barrier(k);
    k_end(k);
    return number_load(k, f->element, parts, index_constant(l, 0), NULL);
}

static void choose_sharing(Fold *f) {
    Lowering *l = f->l;
    f->last_loop = (int)max_i64(minor_dimension(f->extents), 0);
    if (f->cell_lanes > 1 || l->frame->outer || !fold_runs_along_rows(f->op))
        return;
    int64_t run = typical_size(f->extents, f->last_loop);
    if (run < LONG_DIMENSION) {
        f->last_loop = 0;
        run = typical_count(f->extents);
    }
    // Only outside all loops and conditions is the whole team sure to be present.
    f->team = l->k->block == l->k->kernel->body ? l->team : 1;
    int64_t lanes = natural_lanes(l);
    if (lanes > 1 && l->cluster->ops.count <= LIGHT_OPS && run >= 2 * ACCUMULATORS * lanes)
        lanes = min_i64(lanes * ACCUMULATORS, l->target->max_lanes);
    f->cell_lanes = f->lanes = (int)min_i64(lanes, floor_power_of_two(run));
}

static Number first_value(const Fold *f, int input) {
    if (contracts(f))
        return number_of(f->l->k, f->element, 0);
    return scalar_element(f->l, f->op->operands[f->op->result_count + input]);
}

static Number *run_fold(Fold *f) {
    Lowering *l = f->l;
    int count = f->op->result_count;
    Cell *cells = ARENA_ARRAY(l->arena, Cell, count);
    for (int i = 0; i < count; i++)
        cells[i] = f->regroups ? identity_cell(f) : cell_new(l, first_value(f, i), f->cell_lanes);
    take_dimension(f, 0, cells);
    Number *results = ARENA_ARRAY(l->arena, Number, count);
    for (int i = 0; i < count; i++) {
        Number x = cell_get(l, cells[i]);
        if (f->regroups) {
            x = merge_lanes(f, x);
            x = f->team > 1 ? merge_team(f, x) : x;
            x = merge(f, number_convert(l->k, first_value(f, i), f->element), x);
        }
        results[i] = number_convert(l->k, x, f->op->results[i].type.element);
    }
    return results;
}

Number *fold_elements(Lowering *l, const Op *op, const Index *index) {
    Shape terms = fold_terms(op);
    Fold f = {
        .l = l,
        .op = op,
        .result = index,
        .extents = shape_view(&terms),
        .lanes = 1,
        .team = 1,
        .cell_lanes = lanes_at(l, index),
        .opcode = OP_ADD,
        .element = accumulator_element(op->results[0].type.element),
    };
    f.term = index_origin(l, f.extents.rank, NULL);
    f.regroups = typical_count(f.extents) > SHORT_REDUCTION &&
                 (contracts(&f) || region_is_monoid(op->regions[0], &f.opcode));
    f.blocked = f.regroups && f.opcode == OP_ADD && element_is(f.element, KINDS_INEXACT);

    Block *here = l->k->block;
    if (!l->frame->outer) { // in a region, the terms may depend on its parameters too
        const Inst *inputs[MAX_RANK + 1] = {index->mask};
        for (int d = 0; d < index->rank; d++)
            inputs[1 + d] = index->at[d];
        l->k->block = k_lift(l->k, inputs, 1 + index->rank);
    }
    choose_sharing(&f);
    Number *results = run_fold(&f);
    l->k->block = here;
    return results;
}
