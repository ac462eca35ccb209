// Typing rules of reductions, scans and sorts, and of the regions that they apply to elements.
#include "ir/graph/typing/typing.h"

Error *check_signature(const Region *region, const char *role, int parameters, int results) {
    REQUIRE(region->parameter_count == parameters,
            "the number of parameters of the %s must be %d, but is %d", role, parameters,
            region->parameter_count);
    REQUIRE(region->result_count == results,
            "the number of results of the %s must be %d, but is %d", role, results,
            region->result_count);
    return NULL;
}

Error *check_comparator(const Typing *t, const Region *region, int count) {
    TRY(check_signature(region, "comparator", 2 * count, 1));
    for (int i = 0; i < 2 * count; i++) {
        Type wanted = type_rank0(operand_type(t, i / 2).element);
        REQUIRE(type_equal(region->parameters[i]->type, wanted),
                "parameter %d of the comparator must be %s, but is %s", i, show_type(t, wanted),
                show_type(t, region->parameters[i]->type));
    }
    REQUIRE(types_agree(t, region->results[0]->type, type_rank0(ELEMENT_I1)),
            "the comparator must return tensor<i1>, but returns %s",
            show_type(t, region->results[0]->type));
    return NULL;
}

static bool is_promotable(Element from, Element to) {
    ElementKind kinds = element_is(from, KINDS_INTEGER) ? KINDS_INTEGER : element_info(from)->kind;
    return element_is(to, kinds) && element_bits(from) <= element_bits(to);
}

// Whether the type's sizes are some of these, in order.
static bool has_sizes_among(Type type, Ints sizes) {
    int matched = 0;
    for (int i = 0; i < sizes.count && matched < type.rank; i++)
        matched += dims_agree(type.dims[matched], sizes.items[i]);
    return matched == type.rank;
}

Error *check_combiner(const Typing *t, const Region *region, int count, Ints sizes) {
    TRY(check_signature(region, "body", 2 * count, count));
    for (int i = 0; i < count; i++) {
        Type a = region->parameters[i]->type, b = region->parameters[count + i]->type;
        Type result = region->results[i]->type, input = operand_type(t, i);
        REQUIRE(type_equal(a, b) && types_agree(t, a, result),
                "parameters %d and %d and result %d of the body must have one type, but are %s, %s "
                "and %s",
                i, count + i, i, show_type(t, a), show_type(t, b), show_type(t, result));
        REQUIRE(a.kind == TYPE_TENSOR && has_sizes_among(a, sizes),
                "the body must work on tensors of rank 0, but takes %s", show_type(t, a));
        REQUIRE(is_promotable(input.element, a.element),
                "the elements of %s cannot be promoted to the body's %s", show_type(t, input),
                show_type(t, a));
    }
    return NULL;
}

// Checks the counts of (inputs..., inits..., others...), and gives the inputs' shape.
static Error *check_inputs(const Typing *t, int others, Type *input) {
    int count = (t->op->operand_count - others) / 2;
    REQUIRE(count > 0 && t->op->operand_count == 2 * count + others,
            "needs inputs and as many initial values, but the number of operands is %d",
            t->op->operand_count);
    TRY(check_result_count(t, count));
    return common_shape(t, 0, count, input);
}

// Each result has this shape, and its accumulator's element type. `sizes` is check_combiner's.
static Error *give_accumulated(const Typing *t, Type shape, Ints sizes) {
    int count = t->op->result_count;
    TRY(check_combiner(t, t->op->regions[0], count, sizes));
    for (int i = 0; i < count; i++) {
        Type accumulator = t->op->regions[0]->parameters[i]->type;
        Type wanted = type_with_element(accumulator, operand_type(t, i).element);
        Type init = operand_type(t, count + i);
        REQUIRE(types_agree(t, init, wanted), "the initial value must be %s, but is %s",
                show_type(t, wanted), show_type(t, init));
        TRY(give_type(t, i, type_with_element(shape, accumulator.element)));
    }
    return NULL;
}

Error *infer_reduce(const Typing *t) {
    Type input;
    TRY(check_inputs(t, 0, &input));
    TRY(check_dimensions(t, ATTR_DIMENSIONS, ATTR_NONE, input.rank));
    if (!is_ranked(input))
        return give_accumulated(t, input, (Ints){0});
    Dims kept = dims_except(input.rank, op_ints(t->op, ATTR_DIMENSIONS), (Ints){0}), shape = {0};
    TRY(append_sizes_at(&shape, input, dims_view(&kept)));
    return give_accumulated(t, type_tensor(t->arena, input.element, shape.count, shape.items),
                            dims_view(&shape));
}

Error *infer_cumulative(const Typing *t) {
    Type input;
    TRY(check_inputs(t, 0, &input));
    TRY(check_dimension(t, ATTR_DIMENSION, input.rank));
    return give_accumulated(t, input, (Ints){0});
}

// The type with an element for each position of the op's window over `input`.
static Error *window_positions(const Typing *t, Type input, Type *type) {
    Window window = {op_ints(t->op, ATTR_WINDOW_DIMENSIONS), op_ints(t->op, ATTR_PADDING),
                     ATTR_BASE_DILATIONS, ATTR_WINDOW_DILATIONS};
    if (!is_ranked(input))
        TRY(operand_of_rank(t, 0, "input", window.sizes.count, &input));
    TRY(check_length(t, ATTR_WINDOW_DIMENSIONS, input.rank));
    Dims positions;
    TRY(slide_window(t, window, type_dims(input), &positions));
    *type = type_tensor(t->arena, input.element, positions.count, positions.items);
    return NULL;
}

Error *infer_reduce_window(const Typing *t) {
    Type input, result;
    TRY(check_inputs(t, 0, &input));
    TRY(window_positions(t, input, &result));
    return give_accumulated(t, result, op_ints(t->op, ATTR_WINDOW_DIMENSIONS));
}

// The last operands are the window's sizes, strides, two kinds of dilation, and padding.
Error *infer_dynamic_reduce_window(const Typing *t) {
    Type input;
    TRY(check_inputs(t, 5, &input));
    int first = 2 * t->op->result_count;
    IntsOperand list;
    for (int i = first; i < first + 4; i++) {
        TRY(ints_operand(t, i, "window", &list));
        REQUIRE(!is_ranked(input) || list.values.count == input.rank,
                "operand %d must have an entry for each dimension of %s", i, show_type(t, input));
    }
    int rank = list.values.count;
    Type padding = operand_type(t, first + 4);
    TRY(check_integer(t, first + 4, "padding"));
    REQUIRE(
        type_same_shape(padding, type_tensor(t->arena, padding.element, 2, INTS(rank, 2).items)),
        "the padding must have %d pairs, but is %s", rank, show_type(t, padding));
    Dims sizes = dims_filled(rank, UNKNOWN_DIM);
    return give_accumulated(t, type_tensor(t->arena, input.element, rank, sizes.items), (Ints){0});
}

Error *infer_select_and_scatter(const Typing *t) {
    Type x = operand_type(t, 0), source;
    TRY(check_comparator(t, t->op->regions[0], 1));
    TRY(check_combiner(t, t->op->regions[1], 1, (Ints){0}));
    TRY(check_scalar(t, 2, "initial value", x.element));
    TRY(window_positions(t, x, &source));
    REQUIRE(types_agree(t, source, operand_type(t, 1)), "the source must be %s, but is %s",
            show_type(t, source), show_type(t, operand_type(t, 1)));
    return give_type(t, 0, type_with_element(x, t->op->regions[1]->parameters[0]->type.element));
}

// Each result has this shape, and its operand's element type.
static Error *give_ordered(const Typing *t, Type shape) {
    for (int i = 0; i < t->op->result_count; i++)
        TRY(give_type(t, i, type_with_element(shape, operand_type(t, i).element)));
    return NULL;
}

Error *infer_sort(const Typing *t) {
    int count = t->op->operand_count;
    Type input;
    REQUIRE(count, "needs at least one operand");
    TRY(check_result_count(t, count));
    TRY(common_shape(t, 0, count, &input));
    TRY(check_dimension(t, ATTR_DIMENSION,
                        input.rank)); // readers count a negative one from the end
    TRY(check_comparator(t, t->op->regions[0], count));
    return give_ordered(t, input);
}

// Keeps the first k elements along a dimension.
static Error *keep_first(const Typing *t, int64_t k, int64_t dimension, Type *type) {
    REQUIRE(k >= 0 && dim_fits(k, dim_size(*type, dimension)),
            "cannot take %" PRId64 " elements from each row of %s", k, show_type(t, *type));
    *type = with_dim_size(t, *type, dimension, k);
    return NULL;
}

// The same, where the last operand is k.
static Error *keep_dynamic(const Typing *t, int64_t dimension, Type *type) {
    int last = t->op->operand_count - 1;
    TRY(check_integer(t, last, "k"));
    TRY(check_scalar(t, last, "k", operand_type(t, last).element));
    *type = with_dim_size(t, *type, dimension, UNKNOWN_DIM);
    return NULL;
}

Error *infer_top_k(const Typing *t) {
    Type x = operand_type(t, 0);
    REQUIRE(x.rank != 0 && !element_is(x.element, KIND_COMPLEX), "%s has no ordered rows",
            show_type(t, x));
    REQUIRE(dim_size(x, x.rank - 1) <= INT32_MAX, "the rows of %s are too long for i32 indices",
            show_type(t, x));
    TRY(t->op->opcode == OP_DYNAMIC_TOP_K ? keep_dynamic(t, x.rank - 1, &x)
                                          : keep_first(t, op_int(t->op, ATTR_K), x.rank - 1, &x));
    TRY(give_type(t, 0, x));
    return give_type(t, 1, type_with_element(x, ELEMENT_I32));
}

// Without aggregation the results are declared longer than k.
Error *infer_approx_top_k(const Typing *t) {
    int count = t->op->result_count;
    bool is_dynamic = t->op->opcode == OP_DYNAMIC_APPROX_TOP_K;
    Type input;
    TRY(check_inputs(t, is_dynamic, &input));
    TRY(check_dimension(t, ATTR_REDUCTION_DIM, input.rank));
    TRY(check_comparator(t, t->op->regions[0], count));
    for (int i = 0; i < count; i++)
        TRY(check_scalar(t, count + i, "initial value", operand_type(t, i).element));
    int64_t dimension = op_int(t->op, ATTR_REDUCTION_DIM), k = op_int(t->op, ATTR_TOP_K);
    if (k >= 0 && t->results[0].rank > dimension)
        k = max_i64(k, t->results[0].dims[dimension]);
    TRY(is_dynamic ? keep_dynamic(t, dimension, &input) : keep_first(t, k, dimension, &input));
    return give_ordered(t, input);
}
