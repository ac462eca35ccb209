// A bitcast between widths goes by way of unsigned words, which are cut up or joined with shifts.
// The lowest bits come first.
//
//   bitcast_convert %x : tensor<5xf32> -> tensor<5x2xf16>
// becomes
//   bitcast(convert(broadcast(bitcast(%x) : ui32) >> [0, 16]) : ui16) : f16
#include "passes/expand/expand.h"

static const Value *build_bitcast(Builder *b, const Value *x, Element element) {
    if (x->type.element == element)
        return x;
    Type type = type_with_element(x->type, element);
    return build_value(b, (OpSpec){OP_BITCAST_CONVERT, OPERANDS(x), .types = &type});
}

static Element unsigned_element(int bits) {
    return element_integer(KIND_UNSIGNED, bits == 1 ? 8 : bits);
}

static const Value *to_bits(Builder *b, const Value *x) {
    Element word = unsigned_element(element_bits(x->type.element));
    return x->type.element == ELEMENT_I1 ? build_convert(b, x, word) : build_bitcast(b, x, word);
}

const Value *build_from_bits(Builder *b, const Value *words, Element element) {
    if (element == ELEMENT_I1)
        return build_convert(b, build_with_number(b, OP_AND, words, 1), element);
    words = build_convert(b, words, unsigned_element(element_bits(element)));
    return build_bitcast(b, words, element);
}

// [count] words to [count, pieces], each with its piece in the low bits.
static const Value *cut_words(Builder *b, const Value *words, int pieces, int piece_bits) {
    Ints shape = INTS(words->type.dims[0], pieces);
    const Value *positions = build_indices(b, words->type.element, shape, 1);
    const Value *shifts = build_with_number(b, OP_MULTIPLY, positions, piece_bits);
    return build_binary(b, OP_SHIFT_RIGHT_LOGICAL, build_broadcast(b, words, shape, INTS(0)),
                        shifts);
}

// [count * pieces] to [count, 1] words.
static const Value *join_words(Builder *b, const Value *x, int pieces, int piece_bits) {
    x = build_reshape(b, x, INTS(x->type.dims[0] / pieces, pieces));
    x = build_convert(b, x, unsigned_element(pieces * piece_bits));
    const Value *words = build_slice_along(b, x, 1, 0, 1);
    for (int i = 1; i < pieces; i++) {
        const Value *piece = build_slice_along(b, x, 1, i, i + 1);
        piece = build_with_number(b, OP_SHIFT_LEFT, piece, i * piece_bits);
        words = build_binary(b, OP_OR, words, piece);
    }
    return words;
}

// The same bits as real elements of another width, in whatever shape.
static const Value *regroup(Builder *b, const Value *x, Element element) {
    int from = element_bits(x->type.element), to = element_bits(element);
    x = build_reshape(b, to_bits(b, x), INTS(type_count(x->type)));
    x = from > to ? cut_words(b, x, from / to, to) : join_words(b, x, to / from, from);
    return build_from_bits(b, x, element);
}

static const Value *regroup_complex(Builder *b, const Value *x, Element element) {
    x = build_reshape(b, x, INTS(type_count(x->type), 1));
    const Value *parts[] = {build_unary(b, OP_REAL, x), build_unary(b, OP_IMAG, x)};
    x = regroup(b, build_concatenate(b, parts, 2, 1), element_part(element));
    x = build_reshape(b, x, INTS(type_count(x->type) / 2, 2));
    const Value *real = build_slice_along(b, x, 1, 0, 1);
    return build_binary(b, OP_COMPLEX, real, build_slice_along(b, x, 1, 1, 2));
}

bool expand_bitcast(Builder *b, const Op *op, const Value **results) {
    const Value *x = op->operands[0];
    Element from = x->type.element, to = op->results[0].type.element;
    if (from == to) {
        results[0] = x;
        return true;
    }
    if (element_bits(from) == element_bits(to))
        return false;
    if (element_bits(from) == 6 || element_bits(to) == 6)
        return refuse_op(b, op, "a 6-bit float can only be cast to a type of the same width");
    x = element_is(to, KIND_COMPLEX) ? regroup_complex(b, x, to) : regroup(b, x, to);
    results[0] = build_reshape(b, x, shape_of(op->results));
    return true;
}
