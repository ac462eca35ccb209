// Replaces a cluster by its ops at the lowest rank that its operands' shapes allow, so that many
// shapes come to the same kernel.
//
//   rank_cluster(%x: 2x3x4, %y: 4) { add }   =>   %a = reshape %x : 6x4
//                                                 %b = broadcast (reshape %y : 1x4) : 6x4
//                                                 reshape (add %a, %b) : 2x3x4
//
// Above the highest rank, all is flat, and each operand is gathered through a table of strides.
#include "ir/graph/build.h"
#include "passes/rank/rank.h"

enum { DEFAULT_MAX_RANK = 5, DEFAULT_MAX_RANK_WITH_SELECT = 8 };

static bool is_indexing(const Region *body) {
    return op_info(body->ops.items[0])->class == CLASS_INDEXING;
}

static int rank_limit(const Region *body, int max_rank) {
    for (int i = 0; !max_rank && i < body->ops.count; i++)
        if (body->ops.items[i]->opcode == OP_SELECT ||
            body->ops.items[i]->opcode == OP_BROADCAST_SELECT)
            return DEFAULT_MAX_RANK_WITH_SELECT;
    return max_rank ? max_rank : DEFAULT_MAX_RANK;
}

static int64_t count_classes(const Literal *classes) {
    int64_t count = 0;
    for (int i = 0; i < type_count(classes->type); i++)
        count = max_i64(count, literal_int(classes, i) + 1);
    return count;
}

const char *list_rank_variants(Arena *arena, const Region *body, const Literal *classes,
                               int max_rank) {
    if (is_indexing(body))
        return "by rank";
    if (count_classes(classes) < 2)
        return "flat";
    return arena_printf(arena, "flat, %srank 1 to %d, strided",
                        count_classes(classes) == 2 ? "single 0, single 1, " : "",
                        rank_limit(body, max_rank));
}

// The part of a cluster that gives its results of one shape. Most clusters have only one.
typedef struct {
    Builder *b;
    const Op *cluster;
    const Value *const *operands; // static
    Type shape;
    Map used;  // the values of the body that the part needs
    Dims form; // the shape in minimum broadcast form
} Part;

static bool is_used(const Part *p, int operand) {
    return map_get(&p->used, p->cluster->regions[0]->parameters[operand]);
}

static int64_t class_of(const Part *p, int operand) {
    return literal_int(op_attribute(p->cluster, ATTR_SHAPE_CLASSES)->literal, operand);
}

static bool broadcasts(const Part *p, int operand) {
    return is_used(p, operand) && class_of(p, operand) != SCALAR_CLASS;
}

// An operand's size along a dimension of the part's shape. They line up at the end.
static int64_t size_along(const Part *p, int operand, int d) {
    Type type = p->operands[operand]->type;
    d -= p->shape.rank - type.rank;
    return d < 0 ? 1 : type.dims[d];
}

static bool stretch_alike(const Part *p, int d, int e) {
    for (int i = 0; i < p->cluster->operand_count; i++)
        if (broadcasts(p, i) && (size_along(p, i, d) == 1) != (size_along(p, i, e) == 1))
            return false;
    return true;
}

// Dimensions of size 1 go, and neighbours merge if the same operands stretch along both. Rank 0
// becomes rank 1. Operand -1 stands for the part's own shape.
static Dims minimum_form(const Part *p, int operand) {
    Dims form = {{1}, 1};
    for (int d = 0, previous = -1; d < p->shape.rank; d++) {
        if (p->shape.dims[d] == 1)
            continue;
        if (previous >= 0 && !stretch_alike(p, previous, d))
            dims_push(&form, 1);
        form.items[form.count - 1] *= operand < 0 ? p->shape.dims[d] : size_along(p, operand, d);
        previous = d;
    }
    return form;
}

// Choosing

typedef enum { FLAT, SINGLE, RANKED, STRIDED } VariantKind;

typedef struct {
    VariantKind kind;
    int64_t single; // the class that has one element
} Variant;

static bool are_whole_except(const Part *p, int64_t single) {
    for (int i = 0; i < p->cluster->operand_count; i++) {
        int64_t count = type_count(p->operands[i]->type);
        if (broadcasts(p, i) && count != (class_of(p, i) == single ? 1 : type_count(p->shape)))
            return false;
    }
    return true;
}

static Variant choose(const Part *p) {
    int64_t count = type_count(p->shape);
    if (!count || are_whole_except(p, SCALAR_CLASS)) // there is nothing to gather from an empty one
        return (Variant){FLAT};
    if (count_classes(op_attribute(p->cluster, ATTR_SHAPE_CLASSES)->literal) == 2)
        for (int class = 0; class < 2; class ++)
            if (are_whole_except(p, class))
                return (Variant){SINGLE, class};
    int limit = rank_limit(p->cluster->regions[0], (int)op_int(p->cluster, ATTR_MAX_RANK));
    return (Variant){p->form.count <= limit ? RANKED : STRIDED};
}

static const char *variant_name(const Part *p, Variant variant) {
    switch (variant.kind) {
    case FLAT: return "flat";
    case SINGLE: return variant.single ? "single 1" : "single 0";
    case RANKED: return arena_printf(p->b->arena, "rank %d", p->form.count);
    case STRIDED: return "strided";
    }
    UNREACHABLE();
}

// Building

// Tables are padded to a multiple of this, so that one kernel serves many ranks.
enum { TABLE_STEP = 8 };

// A row for each position of the flat result, with an entry for each dimension.
static const Value *build_table(Builder *b, Type rows, const Dims *entries, int64_t padding) {
    int64_t *items = ARENA_ARRAY(b->arena, int64_t, rows.dims[1]);
    for (int d = 0; d < rows.dims[1]; d++)
        items[d] = ints_at(dims_view(entries), d, padding);
    Literal *literal = ARENA_NEW(b->arena, Literal);
    *literal = (Literal){type_tensor(b->arena, ELEMENT_I64, 1, rows.dims + 1), false, items};
    return build_broadcast(b, build_constant(b, literal), type_dims(rows), INTS(1));
}

// Row-major, and 0 along a dimension of size 1.
static Dims strides_of(Dims form) {
    int64_t stride = 1;
    for (int d = form.count; d-- > 0;) {
        int64_t size = form.items[d];
        form.items[d] = size == 1 ? 0 : stride;
        stride *= size;
    }
    return form;
}

static const Value *build_strided(const Part *p, const Value *x, Dims form) {
    Builder *b = p->b;
    Ints sizes = INTS(type_count(p->shape), ceil_div(form.count, TABLE_STEP) * TABLE_STEP);
    Type rows = type_tensor(b->arena, ELEMENT_I64, 2, sizes.items);
    Dims steps = strides_of(p->form), strides = strides_of(form);
    const Value *index = build_iota(b, rows, 0);
    index = build_binary(b, OP_DIVIDE, index, build_table(b, rows, &steps, 1));
    index = build_binary(b, OP_REMAINDER, index, build_table(b, rows, &p->form, 1));
    index = build_binary(b, OP_MULTIPLY, index, build_table(b, rows, &strides, 0));
    index = build_reduce(b, OP_ADD, index, build_splat(b, type_rank0(ELEMENT_I64), 0), INTS(1));
    return build_value(b, (OpSpec){OP_GATHER,
                                   OPERANDS(build_reshape(b, x, INTS(type_count(x->type))), index),
                                   ATTRIBUTES({ATTR_COLLAPSED_SLICE_DIMS, .ints = INTS(0)},
                                              {ATTR_START_INDEX_MAP, .ints = INTS(0)},
                                              {ATTR_INDEX_VECTOR_DIM, .integer = 1},
                                              {ATTR_SLICE_SIZES, .ints = INTS(1)})});
}

// The operand, stretched to the type that the variant works on.
static const Value *build_operand(const Part *p, Variant variant, Type type, int operand) {
    Builder *b = p->b;
    const Value *x = p->operands[operand];
    if (!type_count(type))
        return build_splat_bits(b, type_with_element(type, x->type.element), 0);
    if (type_count(x->type) == 1)
        return build_broadcast(b, build_reshape(b, x, (Ints){0}), type_dims(type), (Ints){0});
    if (type_count(x->type) == type_count(type))
        return build_reshape(b, x, type_dims(type));
    Dims form = minimum_form(p, operand), all = dims_range(0, type.rank);
    if (variant.kind == STRIDED)
        return build_strided(p, x, form);
    return build_broadcast(b, build_reshape(b, x, dims_view(&form)), type_dims(type),
                           dims_view(&all));
}

// Leaves the part's values in `inner`.
static void build_part(const Part *p, Variant variant, Rewriter *inner) {
    Builder *b = p->b;
    const Region *body = p->cluster->regions[0];
    Ints sizes = variant.kind == RANKED ? dims_view(&p->form) : INTS(type_count(p->shape));
    Type type = type_tensor(b->arena, p->shape.element, sizes.count, sizes.items);
    for (int i = 0; i < body->parameter_count; i++)
        if (is_used(p, i))
            rewriter_set(inner, body->parameters[i], build_operand(p, variant, type, i));
    for (int i = 0; i < body->ops.count; i++) {
        const Op *op = body->ops.items[i];
        b->location = op->location;
        if (map_get(&p->used, op->results))
            rewrite_op(inner, op);
    }
}

// `exact` has the results at their own shapes. The part is for those shaped like the first.
static void find_part(Part *p, const Value *const *exact, int first) {
    const Region *body = p->cluster->regions[0];
    for (int i = first; i < body->result_count; i++)
        if (exact[i] && type_same_shape(exact[i]->type, p->shape))
            map_put(p->b->scratch, &p->used, body->results[i], p);
    for (int i = body->ops.count; i-- > 0;) {
        const Op *op = body->ops.items[i];
        for (int j = 0; map_get(&p->used, op->results) && j < op->operand_count; j++)
            map_put(p->b->scratch, &p->used, op->operands[j], p);
    }
    p->form = minimum_form(p, -1);
}

static const char *name_by_ranks(Arena *arena, const Value *const *operands, int count) {
    const char *name = "ranks";
    for (int i = 0; i < count; i++)
        name = arena_printf(arena, "%s%s %d", name, i ? "," : "", operands[i]->type.rank);
    return name;
}

void build_rank_variant(Rewriter *r, const Op *cluster, RankVariants *chosen) {
    Builder *b = r->builder;
    const Region *body = cluster->regions[0];
    const Value **operands = rewriter_get_all(r, cluster->operands, cluster->operand_count);
    // The ops at the operands' own shapes check those, and give the results' shapes.
    const Value **exact = rewrite_inline(r, body, operands);
    if (b->error)
        return;
    if (is_indexing(body)) {
        const char *name = name_by_ranks(b->arena, operands, cluster->operand_count);
        LIST_PUSH(b->arena, chosen, (RankVariant){cluster->location, name});
        rewriter_set_results(r, cluster, exact);
        return;
    }
    for (int first = 0; first < cluster->result_count; first++) {
        if (!exact[first])
            continue;
        Part part = {b, cluster, operands, exact[first]->type};
        find_part(&part, exact, first);
        Variant variant = choose(&part);
        LIST_PUSH(b->arena, chosen, (RankVariant){cluster->location, variant_name(&part, variant)});
        Rewriter inner = {.builder = b};
        build_part(&part, variant, &inner);
        for (int i = first; i < cluster->result_count && !b->error; i++) {
            if (!exact[i] || !type_same_shape(exact[i]->type, part.shape))
                continue;
            const Value *result = rewriter_get(&inner, body->results[i]);
            rewriter_set(r, &cluster->results[i], build_reshape(b, result, type_dims(part.shape)));
            exact[i] = NULL;
        }
    }
}
