// Sums of products: the dots, einsum and convolution.
#include <math.h>
#include <string.h>

#include "backends/reference/arithmetic/sum.h"
#include "backends/reference/ops/window.h"
#include "backends/reference/step.h"

// The sum that makes one element of the result.
typedef struct {
    const Literal *lhs, *rhs; // converted to `element`
    Element element;
    bool is_wide;
    Scalar total;
    Sum sum; // in place of the total, if it is wide
} Products;

static Element wider(Element a, Element b) {
    static const ElementKind ORDER[] = {KIND_COMPLEX, KIND_FLOAT, KINDS_INTEGER};
    for (int i = 0; i < COUNT_OF(ORDER); i++)
        if (element_is(a, ORDER[i]) != element_is(b, ORDER[i]))
            return element_is(a, ORDER[i]) ? a : b;
    return element_bits(b) > element_bits(a) ? b : a;
}

static Error *converted(Arena *arena, const Literal *x, Element element, const Literal **result) {
    *result = x;
    if (x->type.element == element)
        return NULL;
    Literal *copy;
    TRY(literal_new(arena, type_with_element(x->type, element), &copy));
    copy_elements(copy, x);
    *result = copy;
    return NULL;
}

static Error *products_of(const Step *s, const Literal *rhs, int64_t terms, Products *p) {
    Element element =
        wider(s->out[0]->type.element, wider(s->in[0]->type.element, rhs->type.element));
    *p = (Products){.element = element_is_narrow_float(element) ? ELEMENT_F32 : element};
    p->is_wide = terms > SHORT_SUM && element_is(element, KINDS_INEXACT);
    TRY(converted(s->arena, s->in[0], p->element, &p->lhs));
    return converted(s->arena, rhs, p->element, &p->rhs);
}

// An `lhs` of -1 stands for a zero. In a short sum, only a real product is fused with its addition.
static void products_add(Products *p, int64_t lhs, int64_t rhs) {
    Element e = p->element;
    Scalar x = lhs < 0 ? (Scalar){0} : scalar_load(p->lhs, lhs), y = scalar_load(p->rhs, rhs);
    if (!p->is_wide && !element_is(e, KIND_FLOAT)) {
        p->total = scalar_arithmetic(OP_ADD, e, p->total, scalar_arithmetic(OP_MULTIPLY, e, x, y));
        return;
    }
    WideComplex a = scalar_value(e, x), b = scalar_value(e, y);
    if (p->is_wide)
        sum_add(&p->sum, element_is(e, KIND_FLOAT) ? (Wide)a * (Wide)b : a * b);
    else if (e == ELEMENT_F32)
        p->total = scalar_of(e, fmaf((float)a, (float)b, (float)scalar_value(e, p->total)));
    else
        p->total = scalar_of(e, fma((double)a, (double)b, (double)scalar_value(e, p->total)));
}

// Also starts the next sum.
static void products_store(Products *p, Literal *out, int64_t position) {
    if (p->is_wide)
        set_value(out, position, sum_total(&p->sum));
    else
        scalar_store(out, position, scalar_convert(p->element, out->type.element, p->total));
    p->total = (Scalar){0};
    p->sum = (Sum){0};
}

// Dots

// A nest of loops, with how far a step of each moves in the two operands.
typedef struct {
    Dims sizes, strides[2];
} Loops;

// The loops over the result, and those over each element's terms.
typedef struct {
    Loops kept, summed;
} Contraction;

static void add_loop(Loops *loops, int64_t size, int64_t lhs_stride, int64_t rhs_stride) {
    dims_push(&loops->sizes, size);
    dims_push(&loops->strides[0], lhs_stride);
    dims_push(&loops->strides[1], rhs_stride);
}

// One loop for each pair of dimensions. One of the lists may be empty.
static void add_loops(Loops *loops, const Step *s, Ints lhs, Ints rhs) {
    for (int i = 0; i < lhs.count || i < rhs.count; i++)
        add_loop(loops,
                 lhs.count ? s->in[0]->type.dims[lhs.items[i]] : s->in[1]->type.dims[rhs.items[i]],
                 lhs.count ? stride_of(s->in[0], lhs.items[i]) : 0,
                 rhs.count ? stride_of(s->in[1], rhs.items[i]) : 0);
}

static int64_t offset_of(const Loops *loops, int operand, const Cursor *cursor) {
    int64_t offset = 0;
    for (int d = 0; d < loops->sizes.count; d++)
        offset += cursor->at[d] * loops->strides[operand].items[d];
    return offset;
}

static Error *contract(const Step *s, const Literal *rhs, const Contraction *c) {
    Products products;
    TRY(products_of(s, rhs, shape_count(dims_view(&c->summed.sizes)), &products));
    FOR_EACH_INDEX (out, dims_view(&c->kept.sizes)) {
        int64_t left = offset_of(&c->kept, 0, &out), right = offset_of(&c->kept, 1, &out);
        FOR_EACH_INDEX (term, dims_view(&c->summed.sizes))
            products_add(&products, left + offset_of(&c->summed, 0, &term),
                         right + offset_of(&c->summed, 1, &term));
        products_store(&products, s->out[0], out.position);
    }
    return NULL;
}

static void add_dot_loops(Contraction *c, const Step *s, Ints lhs_summed, Ints rhs_summed) {
    Ints lhs_batch = op_ints(s->op, ATTR_LHS_BATCHING_DIMENSIONS), none = {0};
    Ints rhs_batch = op_ints(s->op, ATTR_RHS_BATCHING_DIMENSIONS);
    Dims rhs_taken = dims_copy(rhs_batch);
    if (op_ints(s->op, ATTR_RHS_GROUP_DIMENSIONS).count)
        dims_push(&rhs_taken, op_ints(s->op, ATTR_RHS_GROUP_DIMENSIONS).items[0]);
    Dims lhs_free = dims_except(s->in[0]->type.rank, lhs_batch, lhs_summed);
    Dims rhs_free = dims_except(s->in[1]->type.rank, dims_view(&rhs_taken), rhs_summed);
    add_loops(&c->kept, s, lhs_batch, rhs_batch);
    add_loops(&c->kept, s, dims_view(&lhs_free), none);
    add_loops(&c->kept, s, none, dims_view(&rhs_free));
    add_loops(&c->summed, s, lhs_summed, rhs_summed);
}

Error *evaluate_dot(const Step *s) {
    Contraction c = {0};
    if (s->op->opcode == OP_DOT)
        add_dot_loops(&c, s, INTS(s->in[0]->type.rank - 1), INTS(0));
    else
        add_dot_loops(&c, s, op_ints(s->op, ATTR_LHS_CONTRACTING_DIMENSIONS),
                      op_ints(s->op, ATTR_RHS_CONTRACTING_DIMENSIONS));
    return contract(s, s->in[1], &c);
}

// The group that holds an element of a ragged dot's lhs, or -1 if it lies past the last. The group
// sizes may differ along the `outer` dimensions.
static int64_t group_of(const Step *s, Ints outer, int64_t ragged, int64_t position) {
    const Literal *lhs = s->in[0], *sizes = s->in[2];
    int64_t index[MAX_RANK], last = sizes->type.rank - 1;
    for (int d = 0; d < last; d++)
        index[d] = position / stride_of(lhs, outer.items[d]) % lhs->type.dims[outer.items[d]];
    int64_t rest = position / stride_of(lhs, ragged) % lhs->type.dims[ragged];
    for (index[last] = 0; index[last] < sizes->type.dims[last]; index[last]++) {
        rest -= max_i64(literal_index(sizes, position_of(sizes, index)), 0);
        if (rest < 0)
            return index[last];
    }
    return -1;
}

// A group of rows picks its own rhs; a group of terms makes its own result; groups of batches
// change nothing.
Error *evaluate_ragged_dot(const Step *s) {
    int64_t ragged = op_ints(s->op, ATTR_LHS_RAGGED_DIMENSIONS).items[0];
    Ints batch = op_ints(s->op, ATTR_LHS_BATCHING_DIMENSIONS);
    Ints summed = op_ints(s->op, ATTR_LHS_CONTRACTING_DIMENSIONS);
    if (ints_contain(batch, ragged))
        return evaluate_dot(s);
    bool splits_terms = ints_contain(summed, ragged);
    Dims outer = dims_copy(batch);
    Dims peers = splits_terms ? dims_copy(summed) : dims_except(s->in[0]->type.rank, batch, summed);
    for (int i = 0; peers.items[i] != ragged; i++)
        dims_push(&outer, peers.items[i]);
    int64_t group_stride =
        splits_terms ? 0 : stride_of(s->in[1], op_ints(s->op, ATTR_RHS_GROUP_DIMENSIONS).items[0]);

    Contraction c = {0};
    if (splits_terms)
        add_loop(&c.kept, s->out[0]->type.dims[0], 0, 0);
    add_dot_loops(&c, s, summed, op_ints(s->op, ATTR_RHS_CONTRACTING_DIMENSIONS));
    Products products;
    TRY(products_of(s, s->in[1], shape_count(dims_view(&c.summed.sizes)), &products));
    FOR_EACH_INDEX (out, dims_view(&c.kept.sizes)) {
        FOR_EACH_INDEX (term, dims_view(&c.summed.sizes)) {
            int64_t left = offset_of(&c.kept, 0, &out) + offset_of(&c.summed, 0, &term);
            int64_t right = offset_of(&c.kept, 1, &out) + offset_of(&c.summed, 1, &term);
            int64_t group = group_of(s, dims_view(&outer), ragged, left);
            if (splits_terms ? group == out.at[0] : group >= 0)
                products_add(&products, left, right + group * group_stride);
        }
        products_store(&products, s->out[0], out.position);
    }
    return NULL;
}

// Einsum

// A label that an operand repeats walks along its diagonal.
static void add_labelled_loop(Loops *loops, const Step *s, const char *config, char label) {
    int64_t size = 0, strides[2] = {0};
    for (int operand = 0, d = 0; *config != '-'; config++) {
        if (*config == label) {
            size = s->in[operand]->type.dims[d];
            strides[operand] += stride_of(s->in[operand], d);
        }
        operand += *config == ',';
        d = *config == ',' ? 0 : d + 1;
    }
    add_loop(loops, size, strides[0], strides[1]);
}

Error *evaluate_einsum(const Step *s) {
    const char *config = op_string(s->op, ATTR_EINSUM_CONFIG), *arrow = strstr(config, "->");
    Contraction c = {0};
    for (const char *label = arrow + 2; *label; label++)
        add_labelled_loop(&c.kept, s, config, *label);
    for (const char *label = config; label < arrow; label++) {
        if (*label == ',' || strchr(config, *label) != label || strchr(arrow, *label))
            continue;
        if (c.summed.sizes.count == MAX_RANK)
            return error_new(ERROR_UNSUPPORTED, "an einsum sums over too many labels");
        add_labelled_loop(&c.summed, s, config, *label);
    }
    if (s->op->opcode == OP_EINSUM)
        return contract(s, s->in[1], &c);
    Literal *one = literal_new_splat(s->arena, type_rank0(s->in[0]->type.element));
    set_value(one, 0, 1);
    return contract(s, one, &c);
}

// Convolution

Error *evaluate_convolution(const Step *s) {
    const Literal *lhs = s->in[0], *rhs = s->in[1];
    const int64_t *input = op_ints(s->op, ATTR_INPUT_LAYOUT).items;
    const int64_t *kernel = op_ints(s->op, ATTR_KERNEL_LAYOUT).items;
    const int64_t *output = op_ints(s->op, ATTR_OUTPUT_LAYOUT).items;
    int spatial = lhs->type.rank - 2;
    Window window = window_of(s->op, ATTR_LHS_DILATION, ATTR_RHS_DILATION);
    Ints reversal = op_ints(s->op, ATTR_WINDOW_REVERSAL);
    int64_t features = rhs->type.dims[kernel[1]], outputs = rhs->type.dims[kernel[0]];
    int64_t per_feature_group = outputs / op_int(s->op, ATTR_FEATURE_GROUP_COUNT);
    int64_t per_batch_group = outputs / op_int(s->op, ATTR_BATCH_GROUP_COUNT);

    Dims summed = dims_copy((Ints){kernel + 2, spatial});
    dims_push(&summed, kernel[1]);
    Dims taps = sizes_at(rhs, dims_view(&summed));
    Products products;
    TRY(products_of(s, rhs, shape_count(dims_view(&taps)), &products));
    int64_t left[MAX_RANK], right[MAX_RANK];
    FOR_EACH_INDEX (out, shape_of(s->out[0])) {
        int64_t feature = right[kernel[0]] = out.at[output[1]];
        left[input[0]] =
            feature / per_batch_group * s->out[0]->type.dims[output[0]] + out.at[output[0]];
        FOR_EACH_INDEX (tap, dims_view(&taps)) {
            cursor_place(&tap, dims_view(&summed), right);
            left[input[1]] = feature / per_feature_group * features + tap.at[spatial];
            for (int d = 0; d < spatial; d++) {
                int64_t at = ints_at(reversal, d, 0) ? taps.items[d] - 1 - tap.at[d] : tap.at[d];
                left[input[2 + d]] = window_coordinate(&window, d, out.at[output[2 + d]], at);
            }
            products_add(&products, position_of(lhs, left), position_of(rhs, right));
        }
        products_store(&products, s->out[0], out.position);
    }
    return NULL;
}
