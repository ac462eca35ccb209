// Given the parameters' shapes, folds the arithmetic on sizes and makes every op static.
//
//   %x: tensor<?xf32>, given as tensor<6xf32>
//   %n = get_dimension_size %x, dim = 0
//   %shape = concatenate [%n / 2], [2]        =>   %y = reshape %x : tensor<3x2xf32>
//   %y = dynamic_reshape %x, %shape
//
// The typing rules work out the shapes, as each op is rebuilt on operands that are already static.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ir/graph/build.h"
#include "ir/graph/limits.h"
#include "ir/graph/rewriter.h"
#include "ir/graph/verify.h"
#include "passes/passes.h"
#include "passes/rank/rank.h"
#include "passes/rewrite/fold/fold.h"
#include "passes/rewrite/indexing/indices.h"

static bool refuse_data_dependence(Builder *b, const Op *op, const char *what) {
    return builder_fail(
        b, error_new(ERROR_UNSUPPORTED,
                     "%s: %s depends on tensor data, which is unsupported: shapes "
                     "must follow from the inputs' shapes and from scalar integer inputs",
                     op_info(op)->name, what));
}

// A static op that does the same, once the last operands have become attributes. If there is no key
// here, the last operand only gives the last result's shape, which its type now holds.
typedef struct {
    Opcode opcode;
    int key_count;
    AttributeKey keys[5];
} Twin;

static const Twin TWINS[OPCODE_COUNT] = {
    [OP_DYNAMIC_IOTA] = {OP_IOTA},
    [OP_DYNAMIC_BROADCAST_IN_DIM] = {OP_BROADCAST_IN_DIM},
    [OP_DYNAMIC_RESHAPE] = {OP_RESHAPE},
    [OP_DYNAMIC_RNG_BIT_GENERATOR] = {OP_RNG_BIT_GENERATOR},
    [OP_DYNAMIC_PAD] = {OP_PAD,
                        3,
                        {ATTR_EDGE_PADDING_LOW, ATTR_EDGE_PADDING_HIGH, ATTR_INTERIOR_PADDING}},
    [OP_DYNAMIC_GATHER] = {OP_GATHER, 1, {ATTR_SLICE_SIZES}},
    [OP_DYNAMIC_CONV] = {OP_CONVOLUTION, 1, {ATTR_PADDING}},
    [OP_DYNAMIC_TOP_K] = {OP_TOP_K, 1, {ATTR_K}},
    [OP_DYNAMIC_APPROX_TOP_K] = {OP_APPROX_TOP_K, 1, {ATTR_TOP_K}},
    [OP_DYNAMIC_REDUCE_WINDOW] = {OP_REDUCE_WINDOW,
                                  5,
                                  {ATTR_WINDOW_DIMENSIONS, ATTR_WINDOW_STRIDES, ATTR_BASE_DILATIONS,
                                   ATTR_WINDOW_DILATIONS, ATTR_PADDING}},
};

static bool constant_ints(Builder *b, const Value *value, Ints *ints) {
    int count = (int)type_count(value->type);
    int64_t *items = ARENA_ARRAY(b->scratch, int64_t, count);
    const Literal *literal = known_literal(b, value);
    for (int i = 0; literal && i < count; i++)
        items[i] = literal_index(literal, i);
    *ints = (Ints){items, count};
    return literal || !count;
}

static bool build_twin(Builder *b, const Op *op, const Value **results) {
    const Twin *twin = &TWINS[op->opcode];
    Attribute attributes[MAX_ATTRIBUTES];
    OpSpec spec = op_spec(b, op);
    spec.opcode = twin->opcode;
    spec.operand_count -= twin->key_count ? twin->key_count : 1;
    spec.attributes = attributes;
    spec.attribute_count = 0;
    for (const Attribute *a = op->attributes; a < op->attributes + op->attribute_count; a++)
        if (a->key != ATTR_KNOWN_EXPANDING_DIMENSIONS &&
            a->key != ATTR_KNOWN_NONEXPANDING_DIMENSIONS)
            attributes[spec.attribute_count++] = *a;
    for (int i = 0; i < twin->key_count; i++) {
        AttributeKey key = twin->keys[i];
        Ints ints;
        if (!constant_ints(b, op->operands[spec.operand_count + i], &ints))
            return refuse_data_dependence(b, op, attribute_name(key));
        attributes[spec.attribute_count++] = attribute_kind(key) == ATTRIBUTE_INT
                                                 ? (Attribute){key, .integer = ints.items[0]}
                                                 : (Attribute){key, .ints = ints};
    }
    if (!twin->key_count && !type_is_static(op->results[op->result_count - 1].type))
        return refuse_data_dependence(b, op, "the result's shape");
    Error *error = try_build_op(b, spec, results);
    return error ? builder_fail(b, error) : true;
}

// limit - start along one dimension of a real_dynamic_slice, if that is the same whatever the data.
static bool find_extent(const Op *op, int d, int64_t stride, int64_t *extent) {
    IndexTerm start = trace_index(op->operands[1], d), limit = trace_index(op->operands[2], d);
    Element element = op->operands[1]->type.element;
    if (start.source == limit.source && start.position == limit.position) {
        uint64_t difference = limit.offset - start.offset;
        *extent = element_is(element, KIND_SIGNED)
                      ? sign_extend(difference, element_bits(element))
                      : (int64_t)low_bits(difference, element_bits(element));
        return true;
    }
    int64_t size = op->results[0].type.dims[d];
    if (!checked_multiply(max_i64(size - 1, 0), stride, extent) ||
        !checked_add(*extent, size > 0, extent))
        *extent = INT64_MAX;
    return size != UNKNOWN_DIM;
}

static bool build_static_slice(Builder *b, const Op *op, const Value **results) {
    const Value *x = op->operands[0], *starts[MAX_RANK];
    Dims extents = {.count = x->type.rank}, zeros = extents;
    Ints strides;
    if (!constant_ints(b, op->operands[3], &strides))
        return refuse_data_dependence(b, op, "a stride");
    for (int d = 0; d < x->type.rank; d++) {
        int64_t *extent = &extents.items[d], stride = strides.items[d];
        int64_t declared = op->results[0].type.dims[d];
        if (!find_extent(op, d, stride, extent))
            return refuse_data_dependence(b, op, "the result's shape");
        if (stride <= 0 || *extent < 0 || *extent > x->type.dims[d] ||
            (declared != UNKNOWN_DIM && declared != ceil_div(*extent, stride)))
            return builder_fail(b, error_new(ERROR_INVALID,
                                             "%s: a range of length %" PRId64 " and stride %" PRId64
                                             " in dimension %d of %s cannot give %s",
                                             op_info(op)->name, *extent, stride, d,
                                             type_string(b->scratch, x->type),
                                             type_string(b->scratch, op->results[0].type)));
        starts[d] = build_index(b, op->operands[1], d);
    }
    const Value *window = build_dynamic_slice(b, x, starts, dims_view(&extents));
    results[0] = build_slice(b, window, dims_view(&zeros), dims_view(&extents), strides);
    return true;
}

// In the message, {0} stands for the first operand after the condition, and so on.
static Error *failed_assertion(const Op *op) {
    const char *message = op_string(op, ATTR_ERROR_MESSAGE);
    Text text = {0};
    for (const char *at = message ? message : "a shape assertion failed"; *at; at++) {
        char *end = NULL;
        long i = *at == '{' ? strtol(at + 1, &end, 10) : -1;
        bool is_argument = i >= 0 && i < op->operand_count - 1 && end > at + 1 && *end == '}';
        const Literal *argument = is_argument ? value_literal(op->operands[1 + i]) : NULL;
        if (argument) {
            text_printf(&text, "%" PRId64, literal_int(argument, 0));
            at = end;
        } else {
            text_append_bytes(&text, at, 1);
        }
    }
    Error *error = error_new(ERROR_INVALID, "%s", text.chars ? text.chars : "");
    text_free(&text);
    return error;
}

static bool make_static(Builder *b, const Op *op, const Value **results) {
    if (op_info(op)->class != CLASS_DYNAMIC)
        return false;
    int dimension = (int)op_int(op, ATTR_DIMENSION);
    const Value *x = op->operands[0];
    switch (op->opcode) {
    case OP_REAL_DYNAMIC_SLICE: return build_static_slice(b, op, results);
    case OP_GET_DIMENSION_SIZE: // the folder has taken all the others
        return builder_fail(
            b, error_new(ERROR_INVALID, "%s: dimension %d of %s does not fit in i32",
                         op_info(op)->name, dimension, type_string(b->scratch, x->type)));
    case OP_SET_DIMENSION_SIZE:
        if (!value_literal(op->operands[1]))
            return refuse_data_dependence(b, op, "the size");
        results[0] = build_slice_along(b, x, dimension, 0, op->results[0].type.dims[dimension]);
        return true;
    case OP_SHAPE_ASSERTION:
        if (!value_literal(x))
            return refuse_data_dependence(b, op, "the condition");
        return literal_int(value_literal(x), 0) || builder_fail(b, failed_assertion(op));
    default: return build_twin(b, op, results);
    }
}

static bool check_shapes(Builder *b, const Op *op, const Value **results) {
    (void)results;
    for (int i = 0; i < op->result_count; i++) {
        if (!type_is_static(op->results[i].type))
            return refuse_data_dependence(b, op, "a result's shape");
        Error *error = check_element_count(b->scratch, op->results[i].type);
        if (error)
            return builder_fail(b, error);
    }
    return false;
}

// Regions

// Whether a loop carries a constant around unchanged, as it may a size.
static bool is_carried_constant(const Op *old, const Value *const *operands, int i) {
    return old->opcode == OP_WHILE && value_literal(operands[i]) &&
           old->regions[1]->results[i] == old->regions[1]->parameters[i];
}

// A region of a loop takes its operands' types, less the dimension that a scan steps along.
static Type step_type(Builder *b, const Op *old, Type operand, Type parameter) {
    if (old->opcode != OP_SCAN || operand.rank == parameter.rank)
        return operand;
    Dims shape = {0};
    for (int d = 0; d < operand.rank; d++)
        if (d != op_int(old, ATTR_DIMENSION))
            dims_push(&shape, operand.dims[d]);
    return type_tensor(b->arena, operand.element, shape.count, shape.items);
}

static const Region *refine_region(Rewriter *r, const Op *old, const Region *region,
                                   const Value *const *operands) {
    Builder *b = r->builder;
    const Value **arguments = ARENA_ARRAY(b->scratch, const Value *, region->parameter_count);
    begin_region(b);
    for (int i = 0; i < region->parameter_count; i++) {
        arguments[i] =
            build_parameter(b, step_type(b, old, operands[i]->type, region->parameters[i]->type));
        if (is_carried_constant(old, operands, i))
            arguments[i] = operands[i];
    }
    return end_region(b, rewrite_inline(r, region, arguments), region->result_count);
}

// Which branch runs, and how often a loop does, must not decide a shape.
static void check_paths_agree(Builder *b, const Op *old, const OpSpec *spec) {
    bool is_loop = old->opcode == OP_WHILE;
    for (int r = 1; r < spec->region_count && !b->error; r++) {
        for (int i = 0; i < old->result_count && !b->error; i++) {
            Type first = (is_loop ? spec->operands : spec->regions[0]->results)[i]->type;
            Type other = spec->regions[r]->results[i]->type;
            if (!type_equal(first, other))
                refuse_data_dependence(b, old,
                                       arena_printf(b->scratch, "whether result %d is %s or %s", i,
                                                    type_string(b->scratch, first),
                                                    type_string(b->scratch, other)));
        }
    }
}

static bool refine_control(Rewriter *r, const Op *old) {
    if (old->opcode == OP_RANK_CLUSTER) {
        build_rank_variant(r, old, r->context);
        return true;
    }
    if (rewrite_known_branch(r, old)) // the others need not even be valid for these shapes
        return true;
    if (old->opcode != OP_CASE && old->opcode != OP_IF && old->opcode != OP_WHILE &&
        old->opcode != OP_SCAN)
        return false;
    Builder *b = r->builder;
    OpSpec spec = op_spec(b, old);
    const Region **regions = ARENA_ARRAY(b->scratch, const Region *, old->region_count);
    spec.operands = rewriter_get_all(r, old->operands, old->operand_count);
    spec.regions = regions;
    for (int i = 0; i < old->region_count; i++)
        regions[i] = refine_region(r, old, old->regions[i], spec.operands);
    check_paths_agree(b, old, &spec);
    rewrite_op_as(r, old, spec);
    for (int i = 0; i < old->result_count; i++)
        if (is_carried_constant(old, spec.operands, i))
            rewriter_set(r, &old->results[i], spec.operands[i]);
    return true;
}

Error *refine_shapes(Arena *arena, const Function *old, const Type *parameter_types,
                     const Function **new) {
    static Rule *const RULES[] = {fold_constants, make_static, check_shapes, NULL};
    TRY(verify_runnable(old));
    for (int i = 0; i < old->body->parameter_count; i++) {
        Type type = parameter_types ? parameter_types[i] : old->body->parameters[i]->type;
        TRY(verify_type(arena, type));
        TRY(check_element_count(arena, type));
        if (!type_is_static(type))
            return error_new(ERROR_INVALID, "the shape of input %d, %s, must be known", i,
                             type_string(arena, type));
    }
    RankVariants chosen = {0};
    TRY(rewrite_function(arena, old, (Rewrite){RULES, refine_control, &chosen, parameter_types},
                         new));
    Function *noted = ARENA_COPY(arena, Function, *new, 1);
    noted->rank_variants = chosen;
    *new = noted;
    return NULL;
}
