#include "passes/cluster/reduction.h"

#include <math.h>

enum {
    SHORTEST_RUN = 8,           // of adjacent terms, for lanes to share them
    FEWEST_TILED = 4,           // rows or columns
    LEAST_TILED_WORK = 8192,    // multiplications
    MOST_TILED_TERMS = 1 << 16, // tiles block a sum on two levels, which is accurate up to here
};

bool region_is_monoid(const Region *region, Opcode *opcode) {
    const Op *op = region->result_count == 1 ? region->results[0]->op : NULL;
    if (!op || !(op_info(op)->flags & OP_COMMUTATIVE) || op->opcode == OP_MULHI)
        return false;
    const Value *x = region->parameters[0], *y = region->parameters[1];
    bool of_parameters = (op->operands[0] == x && op->operands[1] == y) ||
                         (op->operands[0] == y && op->operands[1] == x);
    *opcode = op->opcode;
    return of_parameters && (op->opcode == OP_ADD || !element_is(x->type.element, KIND_COMPLEX));
}

// The bits of the smallest or the largest value of a real type.
static uint64_t extreme_bits(Element element, bool largest) {
    uint64_t top = (uint64_t)1 << (element_bits(element) - 1);
    if (element_is(element, KIND_FLOAT))
        return float_encode(element, largest ? INFINITY : -INFINITY);
    if (element_is(element, KIND_SIGNED))
        return largest ? top - 1 : top;
    return largest ? UINT64_MAX : 0;
}

const Literal *monoid_identity(Arena *arena, Opcode opcode, Element element) {
    assert(!element_is_narrow_float(element)); // some have no infinity, and one has no zero
    Literal *identity = literal_new_splat(arena, type_rank0(element));
    if (opcode == OP_MAXIMUM || opcode == OP_MINIMUM)
        literal_set_bits(identity, 0, 0, extreme_bits(element, opcode == OP_MINIMUM));
    else if (opcode == OP_AND)
        literal_set_bits(identity, 0, 0, UINT64_MAX);
    else
        literal_set_number(identity, 0, 0, opcode == OP_MULTIPLY ? 1 : -0.0);
    if (element_is(element, KIND_COMPLEX))
        literal_set_number(identity, 0, 1, -0.0);
    return identity;
}

Element accumulator_element(Element element) {
    return element_is_narrow_float(element) ? ELEMENT_F32 : element;
}

int64_t extent_product(Ints shape, Ints chosen) {
    int64_t product = 1;
    for (int i = 0; i < chosen.count; i++)
        product *= shape.items[chosen.items[i]];
    return product;
}

int minor_dimension(Type type) {
    int d = type.rank - 1;
    while (d >= 0 && type.dims[d] == 1)
        d--;
    return d;
}

bool op_is_fold(const Op *op) {
    return op->opcode == OP_REDUCE || op->opcode == OP_REDUCE_WINDOW ||
           op_info(op)->class == CLASS_CONTRACTION;
}

Dims fold_terms(const Op *op) {
    Dims terms = {0};
    Type type = op->operands[0]->type;
    if (op->opcode == OP_REDUCE_WINDOW)
        return dims_copy(op_ints(op, ATTR_WINDOW_DIMENSIONS));
    if (op->opcode == OP_REDUCE) {
        for (int d = 0; d < type.rank; d++)
            if (ints_contain(op_ints(op, ATTR_DIMENSIONS), d))
                dims_push(&terms, type.dims[d]);
    } else if (op->opcode == OP_DOT_GENERAL) {
        Ints contracted = op_ints(op, ATTR_LHS_CONTRACTING_DIMENSIONS);
        for (int i = 0; i < contracted.count; i++)
            dims_push(&terms, type.dims[contracted.items[i]]);
    } else {
        Ints layout = op_ints(op, ATTR_KERNEL_LAYOUT);
        for (int i = 2; i <= layout.count; i++)
            dims_push(&terms, op->operands[1]->type.dims[layout.items[i < layout.count ? i : 1]]);
    }
    return terms;
}

int64_t fold_term_count(const Op *op) {
    Dims terms = fold_terms(op);
    int64_t count = 1;
    for (int i = 0; i < terms.count; i++)
        if (!checked_multiply(count, terms.items[i], &count))
            return INT64_MAX; // a window of mostly padding
    return count;
}

// How many terms are adjacent in an operand that is reduced along these dimensions.
static int64_t run_length(Type type, Ints reduced) {
    int64_t run = 1;
    for (int d = type.rank - 1; d >= 0 && (type.dims[d] == 1 || ints_contain(reduced, d)); d--)
        run *= type.dims[d];
    return run;
}

bool fold_runs_along_rows(const Op *op) {
    Opcode opcode = OP_ADD;
    int64_t run = 1;
    if (op->opcode == OP_REDUCE && region_is_monoid(op->regions[0], &opcode)) {
        run = run_length(op->operands[0]->type, op_ints(op, ATTR_DIMENSIONS));
    } else if (op->opcode == OP_DOT_GENERAL) {
        bool right = type_count(op->operands[1]->type) > type_count(op->operands[0]->type);
        run = run_length(
            op->operands[right]->type,
            op_ints(op, right ? ATTR_RHS_CONTRACTING_DIMENSIONS : ATTR_LHS_CONTRACTING_DIMENSIONS));
    }
    return run >= SHORTEST_RUN && fold_term_count(op) > SHORT_REDUCTION;
}

ProductDims product_dims(const Op *op) {
    int rank = op->results[0].type.rank;
    if (op->opcode == OP_CONVOLUTION) {
        Ints feature = {op_ints(op, ATTR_OUTPUT_LAYOUT).items + 1, 1};
        return (ProductDims){.free = {dims_except(rank, feature, (Ints){0}), dims_copy(feature)}};
    }
    int batch = op_ints(op, ATTR_LHS_BATCHING_DIMENSIONS).count;
    int split = op->operands[0]->type.rank - op_ints(op, ATTR_LHS_CONTRACTING_DIMENSIONS).count;
    return (ProductDims){dims_range(0, batch), {dims_range(batch, split), dims_range(split, rank)}};
}

bool contraction_is_tiled(const Op *op) {
    Type type = op->results[0].type;
    if (op_info(op)->class != CLASS_CONTRACTION || !element_is(type.element, KIND_FLOAT) ||
        op_int(op, ATTR_FEATURE_GROUP_COUNT) > 1 || op_int(op, ATTR_BATCH_GROUP_COUNT) > 1)
        return false;
    ProductDims dims = product_dims(op);
    int64_t rows = extent_product(type_dims(type), dims_view(&dims.free[0]));
    int64_t columns = extent_product(type_dims(type), dims_view(&dims.free[1]));
    int64_t terms = fold_term_count(op);
    return min_i64(min_i64(rows, columns), terms) >= FEWEST_TILED && terms <= MOST_TILED_TERMS &&
           rows * columns >= ceil_div(LEAST_TILED_WORK, terms);
}
