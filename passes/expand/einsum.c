// An einsum takes diagonals, sums the labels that only one operand has, contracts, and transposes.
//
//   einsum "iij,kj->k" %a, %b    becomes    dot_general(reduce(diagonal(%a), over i), %b)
#include "passes/expand/expand.h"

// A tensor with a letter for each dimension.
typedef struct {
    const Value *value;
    Dims labels;
} Term;

static Dims read_labels(const char **config) {
    Dims labels = {0};
    for (; **config && **config != ',' && **config != '-'; ++*config)
        dims_push(&labels, **config);
    while (**config == ',' || **config == '-' || **config == '>')
        ++*config;
    return labels;
}

// Two dimensions become one, the last: every (n + 1)th element of their square.
static Term take_diagonal(Builder *b, Term term, int first, int second) {
    const Value *x = term.value;
    int64_t n = x->type.dims[first];
    Dims order = dims_except(x->type.rank, INTS(first, second), (Ints){0});
    dims_push(&order, first);
    Dims shape = dims_compose(shape_of(x), dims_view(&order));
    Dims labels = dims_compose(dims_view(&term.labels), dims_view(&order));
    dims_push(&order, second);
    int64_t rows = type_count(x->type) / n / n;
    x = build_reshape(b, build_transpose(b, x, dims_view(&order)), INTS(rows, n * n));
    x = build_slice(b, x, INTS(0, 0), shape_of(x), INTS(1, n + 1));
    return (Term){build_reshape(b, x, dims_view(&shape)), labels};
}

static Term take_diagonals(Builder *b, Term term) {
    for (int d = 0; d < term.labels.count; d++) {
        int first = ints_find(dims_view(&term.labels), term.labels.items[d]);
        if (first < d)
            return take_diagonals(b, take_diagonal(b, term, first, d));
    }
    return term;
}

// Sums over the labels that are in neither list.
static Term sum_others(Builder *b, Term term, Ints wanted, Ints shared, Element element) {
    Dims summed = {0}, kept = {0};
    for (int d = 0; d < term.labels.count; d++) {
        int64_t label = term.labels.items[d];
        if (ints_contain(wanted, label) || ints_contain(shared, label))
            dims_push(&kept, label);
        else
            dims_push(&summed, d);
    }
    if (!summed.count)
        return term;
    const Value *x = build_convert(b, term.value, element);
    const Value *zero = build_splat(b, type_rank0(element), 0);
    return (Term){build_reduce(b, OP_ADD, x, zero, dims_view(&summed)), kept};
}

static Term contract(Builder *b, Term lhs, Term rhs, Ints wanted, Element element) {
    Dims batching[2] = {0}, contracting[2] = {0};
    for (int d = 0; d < lhs.labels.count; d++) {
        int twin = ints_find(dims_view(&rhs.labels), lhs.labels.items[d]);
        Dims *pair = ints_contain(wanted, lhs.labels.items[d]) ? batching : contracting;
        if (twin >= 0) {
            dims_push(&pair[0], d);
            dims_push(&pair[1], twin);
        }
    }
    Dims labels = dims_compose(dims_view(&lhs.labels), dims_view(&batching[0]));
    for (int side = 0; side < 2; side++) {
        const Dims *own = side ? &rhs.labels : &lhs.labels;
        Dims free =
            dims_except(own->count, dims_view(&batching[side]), dims_view(&contracting[side]));
        for (int i = 0; i < free.count; i++)
            dims_push(&labels, own->items[free.items[i]]);
    }
    DotDimensions dimensions = {dims_view(&batching[0]), dims_view(&batching[1]),
                                dims_view(&contracting[0]), dims_view(&contracting[1])};
    return (Term){build_dot(b, lhs.value, rhs.value, dimensions, element), labels};
}

bool expand_einsum(Builder *b, const Op *op, const Value **results) {
    const char *config = op_string(op, ATTR_EINSUM_CONFIG);
    Element result = op->results[0].type.element;
    Element element = working_element(sum_element(
        op->operands[0]->type.element, op->operands[op->operand_count - 1]->type.element, result));
    Term terms[2] = {0};
    for (int i = 0; i < op->operand_count; i++) {
        if (!type_count(op->operands[i]->type)) {
            results[0] = build_splat(b, op->results[0].type, 0);
            return true;
        }
        terms[i] = take_diagonals(b, (Term){op->operands[i], read_labels(&config)});
    }
    Dims output = read_labels(&config);
    Ints wanted = dims_view(&output);
    for (int i = 0; i < op->operand_count; i++)
        terms[i] = sum_others(b, terms[i], wanted, dims_view(&terms[1 - i].labels), element);
    Term term =
        op->operand_count == 2 ? contract(b, terms[0], terms[1], wanted, element) : terms[0];

    Dims permutation = {0};
    for (int d = 0; d < wanted.count; d++)
        dims_push(&permutation, ints_find(dims_view(&term.labels), wanted.items[d]));
    results[0] = build_convert(b, build_transpose(b, term.value, dims_view(&permutation)), result);
    return true;
}
