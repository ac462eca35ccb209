#include "passes/rewrite/indexing/indices.h"

#include <string.h>

#include "ir/graph/build.h"
#include "passes/rewrite/fold/fold.h"

// Single elements

static bool step_into_concatenate(const Op *op, IndexTerm *term) {
    Type type = op->results[0].type;
    if (type.dims[op_int(op, ATTR_DIMENSION)] != type_count(type))
        return false;
    const Value *const *part = op->operands;
    for (; term->position >= type_count((*part)->type); part++)
        term->position -= type_count((*part)->type);
    term->source = *part;
    return true;
}

static bool step_into_sum(const Op *op, IndexTerm *term) {
    for (int side = 1; side >= (op->opcode == OP_ADD ? 0 : 1); side--) {
        const Literal *literal = value_literal(op->operands[side]);
        if (literal) {
            uint64_t constant = (uint64_t)literal_int(literal, term->position);
            term->offset += op->opcode == OP_ADD ? constant : -constant;
            term->source = op->operands[1 - side];
            return true;
        }
    }
    return false;
}

// Moves the term to an operand of the op that defines its source, if it can.
static bool step_back(IndexTerm *term, bool through_sums) {
    const Op *op = term->source->op;
    for (int i = 0; op && i < op->operand_count; i++)
        if (!type_is_static(op->operands[i]->type))
            return false;
    switch (op ? op->opcode : OPCODE_COUNT) {
    case OP_CONCATENATE: return step_into_concatenate(op, term);
    case OP_ADD:
    case OP_SUBTRACT: return through_sums && step_into_sum(op, term);
    case OP_RESHAPE: break;
    case OP_BROADCAST_IN_DIM:
        if (type_count(op->operands[0]->type) != 1)
            return false;
        term->position = 0;
        break;
    default: return false;
    }
    term->source = op->operands[0];
    return true;
}

static IndexTerm trace(const Value *indices, int64_t position, bool through_sums) {
    IndexTerm term = {indices, position};
    while (step_back(&term, through_sums))
        continue;
    const Literal *literal = value_literal(term.source);
    if (!literal)
        return term;
    return (IndexTerm){.offset = term.offset + (uint64_t)literal_int(literal, term.position)};
}

IndexTerm trace_index(const Value *indices, int64_t position) {
    return trace(indices, position, true);
}

const Value *build_index(Builder *b, const Value *indices, int64_t position) {
    IndexTerm term = trace(indices, position, false);
    if (!term.source)
        return build_splat_bits(b, type_rank0(indices->type.element), term.offset);
    const Value *x = term.source;
    if (type_count(x->type) > 1)
        x = build_slice_along(b, build_reshape(b, x, INTS(type_count(x->type))), 0, term.position,
                              term.position + 1);
    return build_reshape(b, x, (Ints){0});
}

// Progressions

// Enough for the way JAX spells x[arange(a, b, c)]. It also bounds the work on shared operands.
enum { MAX_DEPTH = 8 };

static bool analyse(const Value *value, int depth, Progression *p);

// Fills in the bounds. Fails if they are outside the element type, where arithmetic would wrap.
static bool bound(Ints shape, Element element, Progression *p) {
    p->least = p->greatest = p->first;
    for (int d = 0; d < shape.count; d++) {
        int64_t reach, *end = p->steps[d] < 0 ? &p->least : &p->greatest;
        if (!checked_multiply(p->steps[d], shape.items[d] - 1, &reach) ||
            !checked_add(*end, reach, end))
            return false;
        if (shape.items[d] == 1)
            p->steps[d] = 0;
    }
    int64_t most = element_largest_index(element);
    return p->least >= (element_is(element, KIND_SIGNED) ? -most - 1 : 0) && p->greatest <= most;
}

// Fits the part of a literal that has this shape and starts at `origin`.
static bool fit(const Literal *literal, Ints shape, int64_t origin, Progression *p) {
    int64_t strides[MAX_RANK], count = 1, stride = 1;
    *p = (Progression){literal_int(literal, origin)};
    for (int d = shape.count; d-- > 0; stride *= literal->type.dims[d]) {
        strides[d] = stride;
        count *= shape.items[d];
        if (shape.items[d] > 1 &&
            __builtin_sub_overflow(literal_int(literal, origin + stride), p->first, &p->steps[d]))
            return false;
    }
    if (!bound(shape, literal->type.element, p))
        return false;
    for (int64_t i = 0; !literal->splat && i < count; i++) {
        int64_t position = origin, expected = p->first, rest = i;
        for (int d = shape.count; d-- > 0; rest /= shape.items[d]) {
            position += rest % shape.items[d] * strides[d];
            expected += rest % shape.items[d] * p->steps[d];
        }
        if (literal_int(literal, position) != expected)
            return false;
    }
    return true;
}

static bool combine(const Op *op, int depth, Progression *p) {
    Progression x, y;
    if (!analyse(op->operands[0], depth, &x) || !analyse(op->operands[1], depth, &y))
        return false;
    int64_t x_factor = 1, y_factor = op->opcode == OP_SUBTRACT ? -1 : 1;
    if (op->opcode == OP_MULTIPLY) {
        bool y_scales = y.least == y.greatest;
        if (!y_scales && x.least != x.greatest)
            return false;
        x_factor = y_scales ? y.first : 0;
        y_factor = y_scales ? 0 : x.first;
    }
    for (int d = -1; d < op->results[0].type.rank; d++) {
        int64_t left, right;
        if (!checked_multiply(d < 0 ? x.first : x.steps[d], x_factor, &left) ||
            !checked_multiply(d < 0 ? y.first : y.steps[d], y_factor, &right) ||
            !checked_add(left, right, d < 0 ? &p->first : &p->steps[d]))
            return false;
    }
    return true;
}

// select(x < y, ...), where all elements go the same way: JAX wraps negative indices around so.
static bool choose(const Op *op, int depth, Progression *p) {
    const Op *compare = value_from(op->operands[0], OP_COMPARE);
    Progression x, y;
    if (!compare || op_int(compare, ATTR_COMPARISON_DIRECTION) != COMPARE_LT ||
        !analyse(compare->operands[0], depth, &x) || !analyse(compare->operands[1], depth, &y))
        return false;
    bool always = x.greatest < y.least, never = x.least >= y.greatest;
    return (always || never) && analyse(op->operands[always ? 1 : 2], depth, p);
}

// A broadcast, or a reshape that only adds and drops dimensions of size 1.
static bool rearrange(const Op *op, int depth, Progression *p) {
    Type from = op->operands[0]->type, to = op->results[0].type;
    Progression x;
    if (!analyse(op->operands[0], depth, &x))
        return false;
    p->first = x.first;
    for (int d = 0, next = 0; d < from.rank; d++) {
        if (from.dims[d] == 1)
            continue;
        while (op->opcode == OP_RESHAPE && to.dims[next] == 1)
            next++;
        int64_t place = ints_at(op_ints(op, ATTR_BROADCAST_DIMENSIONS), d, next++);
        if (to.dims[place] != from.dims[d])
            return false;
        p->steps[place] = x.steps[d];
    }
    return true;
}

static bool derive(const Op *op, int depth, Progression *p) {
    switch (op->opcode) {
    case OP_IOTA: p->steps[op_int(op, ATTR_IOTA_DIMENSION)] = 1; return true;
    case OP_CONSTANT: return fit(value_literal(op->results), type_dims(op->results->type), 0, p);
    case OP_CONVERT: return analyse(op->operands[0], depth, p);
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY: return combine(op, depth, p);
    case OP_SELECT: return choose(op, depth, p);
    case OP_RESHAPE:
    case OP_BROADCAST_IN_DIM: return rearrange(op, depth, p);
    default: return false;
    }
}

static bool has_integers(Type type) {
    return element_is(type.element, KINDS_INTEGER) && type_is_static(type) && type_count(type);
}

static bool analyse(const Value *value, int depth, Progression *p) {
    *p = (Progression){0};
    return depth < MAX_DEPTH && value->op && has_integers(value->type) &&
           derive(value->op, depth + 1, p) && bound(type_dims(value->type), value->type.element, p);
}

bool find_progression(const Value *indices, int dimension, int64_t index, Progression *found) {
    Type type = indices->type;
    if (dimension >= type.rank || !has_integers(type))
        return analyse(indices, 0, found);
    Dims shape = dims_copy(type_dims(type));
    shape.items[dimension] = 1;
    if (value_literal(indices)) {
        for (int d = dimension + 1; d < type.rank; d++)
            index *= type.dims[d];
        return fit(value_literal(indices), dims_view(&shape), index, found);
    }
    const Op *join = value_from(indices, OP_CONCATENATE);
    for (int i = 0; join && op_int(join, ATTR_DIMENSION) == dimension; i++) {
        indices = join->operands[i];
        if (!type_is_static(indices->type) || index < indices->type.dims[dimension])
            break;
        index -= indices->type.dims[dimension];
    }
    if (!analyse(indices, 0, found))
        return false;
    found->first += index * found->steps[dimension];
    return bound(dims_view(&shape), type.element, found);
}

// Slices

const Value *build_in_range(Builder *b, const Value *indices, int64_t last) {
    last = min_i64(last, element_largest_index(indices->type.element));
    const Value *low = build_splat_bits(b, indices->type, 0);
    const Value *high = build_splat_bits(b, indices->type, (uint64_t)last);
    const Value *clamped = build_value(b, (OpSpec){OP_CLAMP, OPERANDS(low, indices, high)});
    return build_compare(b, COMPARE_EQ, clamped, indices);
}

const Value *build_dynamic_slice(Builder *b, const Value *x, const Value *const *starts,
                                 Ints sizes) {
    Dims firsts = {0}, limits = {0}, strides = {0};
    for (int d = 0; d < sizes.count && type_is_static(x->type) && value_literal(starts[d]); d++) {
        int64_t last = x->type.dims[d] - sizes.items[d];
        dims_push(&firsts, clamped_start(value_literal(starts[d]), last));
        dims_push(&limits, firsts.items[d] + sizes.items[d]);
        dims_push(&strides, 1);
    }
    if (firsts.count == sizes.count)
        return build_slice(b, x, dims_view(&firsts), dims_view(&limits), dims_view(&strides));
    const Value *operands[1 + MAX_RANK] = {x};
    memcpy(operands + 1, starts, (size_t)sizes.count * sizeof *starts);
    return build_value(b, (OpSpec){OP_DYNAMIC_SLICE, operands, 1 + sizes.count,
                                   ATTRIBUTES({ATTR_SLICE_SIZES, .ints = sizes})});
}
