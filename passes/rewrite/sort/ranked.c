#include "passes/rewrite/sort/ranked.h"

#include "ir/graph/build.h"
#include "passes/rewrite/sort/positions.h"

bool describe_sorting(const Op *op, Sorting *sorting) {
    for (int i = 0; i < op->result_count; i++)
        if (!type_is_static(op->operands[i]->type) || !type_is_static(op->results[i].type))
            return false;
    bool is_approximate = op->opcode == OP_APPROX_TOP_K;
    int64_t axis = op_int(op, is_approximate ? ATTR_REDUCTION_DIM : ATTR_DIMENSION);
    *sorting = (Sorting){
        .comparator = op->regions[0],
        .operands = op->operands,
        .count = op->result_count,
        .axis = (int)(axis < 0 ? axis + op->operands[0]->type.rank : axis),
        .ignores_nan = is_approximate,
    };
    return true;
}

bool find_ranking(const Sorting *sorting, Ranking *ranking) {
    Type type = sorting->operands[0]->type;
    return type_count(type) > 0 && type.dims[sorting->axis] <= INT32_MAX &&
           analyse_comparator(sorting, ranking);
}

static bool is_reversed(const Value *x, int axis) {
    const Op *reverse = value_from(x, OP_REVERSE);
    return reverse && ints_contain(op_ints(reverse, ATTR_DIMENSIONS), axis) &&
           type_is_static(reverse->operands[0]->type);
}

// Cancels a reverse that is already there.
static const Value *build_reversed(Builder *b, const Value *x, int axis) {
    if (!is_reversed(x, axis))
        return build_reverse(b, x, INTS(axis));
    Dims unchanged = dims_except(x->type.rank, op_ints(x->op, ATTR_DIMENSIONS), (Ints){0});
    Dims others = dims_except(x->type.rank, dims_view(&unchanged), INTS(axis));
    return build_reverse(b, x->op->operands[0], dims_view(&others));
}

// Its own inverse.
static const Value *swap_with_last(Builder *b, const Value *x, int axis) {
    Dims order = dims_range(0, x->type.rank);
    order.items[axis] = x->type.rank - 1;
    order.items[x->type.rank - 1] = axis;
    return build_transpose(b, x, dims_view(&order));
}

static void build_top_k(Builder *b, const Value *keys, int axis, Ranking ranking, int64_t k,
                        const Value *results[2]) {
    Attribute attributes[4] = {{ATTR_K, .integer = k}};
    int count = 1;
    if (ranking.smallest)
        attributes[count++] = (Attribute){ATTR_SMALLEST, .integer = true};
    if (ranking.numeric_order)
        attributes[count++] = (Attribute){ATTR_NUMERIC_ORDER, .integer = true};
    if (ranking.last_tie_first)
        attributes[count++] = (Attribute){ATTR_LAST_TIE_FIRST, .integer = true};
    build_op(b, (OpSpec){OP_TOP_K, OPERANDS(swap_with_last(b, keys, axis)), attributes, count},
             results);
    for (int i = 0; i < 2; i++)
        results[i] = swap_with_last(b, results[i], axis);
}

// The elements of `x` at `indices` along the axis. Of an iota, they follow from the indices alone.
static const Value *build_taken(Builder *b, const Value *x, const Value *indices, int axis) {
    Positions positions = positions_along(x, axis);
    if (positions == POSITIONS_DOWN)
        indices = build_binary(
            b, OP_SUBTRACT, build_splat(b, indices->type, (double)x->type.dims[axis] - 1), indices);
    if (positions != POSITIONS_NONE)
        return build_convert(b, indices, x->type.element);

    Dims batch = dims_except(x->type.rank, INTS(axis), (Ints){0});
    Dims ones = dims_filled(x->type.rank, 1);
    return build_value(
        b, (OpSpec){OP_GATHER, OPERANDS(x, indices),
                    ATTRIBUTES({ATTR_COLLAPSED_SLICE_DIMS, .ints = INTS(axis)},
                               {ATTR_OPERAND_BATCHING_DIMS, .ints = dims_view(&batch)},
                               {ATTR_START_INDICES_BATCHING_DIMS, .ints = dims_view(&batch)},
                               {ATTR_START_INDEX_MAP, .ints = INTS(axis)},
                               {ATTR_INDEX_VECTOR_DIM, .integer = x->type.rank},
                               {ATTR_SLICE_SIZES, .ints = dims_view(&ones)})});
}

void build_ranked(Builder *b, const Sorting *sorting, Ranking ranking, End end, int64_t k,
                  const Value **results) {
    int axis = sorting->axis;
    // JAX sorts downwards by reversing the operands, which only turns the ties around.
    bool unreverses = is_reversed(sorting->operands[ranking.key], axis);
    ranking.last_tie_first ^= unreverses;
    // The last k are the first k of the opposite order, backwards.
    ranking.smallest ^= end == END_LAST;
    ranking.last_tie_first ^= end == END_LAST;

    for (int i = 0; i < sorting->count; i++)
        results[i] =
            unreverses ? build_reversed(b, sorting->operands[i], axis) : sorting->operands[i];
    const Value *top[2];
    build_top_k(b, results[ranking.key], axis, ranking, k, top);
    for (int i = 0; i < sorting->count; i++) {
        results[i] = i == ranking.key ? top[0] : build_taken(b, results[i], top[1], axis);
        if (end == END_LAST && k > 1)
            results[i] = build_reverse(b, results[i], INTS(axis));
    }
}

// Until calls are inlined, an ApproxTopK's region only passes its parameters on.
static const Region *without_call(const Module *module, const Region *region) {
    const Op *call = module ? value_from(region->results[0], OP_CALL) : NULL;
    if (!call || call->result_count != 1 || call->operand_count != region->parameter_count)
        return region;
    for (int i = 0; i < call->operand_count; i++)
        if (call->operands[i] != region->parameters[i])
            return region;
    return module_function(module, op_string(call, ATTR_CALLEE))->body;
}

bool approximate_to_exact(Builder *b, const Op *op, const Value **results) {
    Sorting sorting;
    Ranking ranking;
    if (op->opcode != OP_APPROX_TOP_K || !describe_sorting(op, &sorting))
        return false;
    int64_t k = op->results[0].type.dims[sorting.axis];
    sorting.comparator = without_call(b->context, sorting.comparator);
    if (k > 0 && find_ranking(&sorting, &ranking)) {
        build_ranked(b, &sorting, ranking, END_FIRST, k, results);
        return true;
    }
    build_op(b,
             (OpSpec){OP_SORT, op->operands, sorting.count,
                      ATTRIBUTES({ATTR_DIMENSION, .integer = sorting.axis},
                                 {ATTR_IS_STABLE, .integer = true}),
                      REGIONS(op->regions[0]), .result_count = sorting.count},
             results);
    for (int i = 0; i < sorting.count; i++)
        results[i] = build_slice_along(b, results[i], sorting.axis, 0, k);
    return true;
}
