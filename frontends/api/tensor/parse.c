// Tensors from literals:
//
//   literal = (size "x")* element "=" (value ("," value)*)?
//
// One value fills the whole tensor. Brackets and spaces around values are ignored. A complex value
// is written as in Python: 1, 2j or 1-2j.
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "frontends/api/tensor/tensor.h"
#include "frontends/api/types.h"

static Error *parse_type(const char *text, size_t length, Dims *dims, yoke_type *type) {
    const char *end = text + length;
    while (isdigit((unsigned char)*text)) {
        char *after;
        errno = 0;
        int64_t size = strtoll(text, &after, 10);
        if (errno || *after != 'x' || dims->count == MAX_RANK)
            return error_new(ERROR_INVALID, "expected a shape and a type, such as 2x3xf32");
        dims_push(dims, size);
        text = after + 1;
    }
    Element element;
    if (strncmp(text, "c64=", 4) == 0 || strncmp(text, "c128=", 5) == 0)
        element = text[1] == '6' ? ELEMENT_C64 : ELEMENT_C128;
    else if (!element_named(text, (size_t)(end - text), &element))
        return error_new(ERROR_INVALID, "'%.*s' is not an element type such as f32, i64, ui8 or i1",
                         (int)(end - text), text);
    *type = type_export((Type){.element = element, .rank = dims->count, .dims = dims->items});
    return NULL;
}

// The three below return false if the word is not a value of the literal's type.

static bool parse_integer(const char *word, Literal *literal, int64_t position) {
    Element element = literal->type.element;
    int width = element_bits(element);
    if (element == ELEMENT_I1)
        word = strcasecmp(word, "true") == 0 ? "1" : strcasecmp(word, "false") == 0 ? "0" : word;
    bool is_signed = element_is(element, KIND_SIGNED);
    char *end;
    errno = 0;
    uint64_t bits = is_signed ? (uint64_t)strtoll(word, &end, 10) : strtoull(word, &end, 10);
    literal_set_bits(literal, position, 0, bits);
    bool fits = is_signed ? sign_extend(bits, width) == (int64_t)bits
                          : low_bits(bits, width) == bits && *word != '-';
    return end != word && !*end && !errno && fits;
}

// Moves `*word` past the number.
static bool parse_part(const char **word, Literal *literal, int64_t position, int part) {
    char *end;
    errno = 0;
    double value = strtod(*word, &end);
    bool is_number = end != *word && !(errno && isinf(value));
    *word = end;
    literal_set_number(literal, position, part, value);
    return is_number && !isfinite(value) == !isfinite(literal_number(literal, position, part));
}

static bool parse_value(const char *word, Literal *literal, int64_t position) {
    if (element_is(literal->type.element, KINDS_BITS))
        return parse_integer(word, literal, position);
    if (element_is(literal->type.element, KIND_FLOAT))
        return parse_part(&word, literal, position, 0) && !*word;
    const char *start = word;
    literal_set_bits(literal, position, 1, 0);
    if (!parse_part(&word, literal, position, 0))
        return false;
    if (*word == 'j') {
        literal_set_bits(literal, position, 0, 0);
        word = start;
    } else if (*word != '+' && *word != '-') {
        return !*word;
    }
    return parse_part(&word, literal, position, 1) && strcmp(word, "j") == 0;
}

typedef LIST(const char *) Words;

static Words split_values(Arena *arena, const char *text) {
    static const char PADDING[] = " \t\n[]";
    Words words = {0};
    char *rest = text[strspn(text, PADDING)] ? arena_string(arena, text, strlen(text)) : NULL;
    while (rest) {
        char *word = strsep(&rest, ",");
        word += strspn(word, PADDING);
        for (size_t length = strlen(word); length && strchr(PADDING, word[length - 1]);)
            word[--length] = '\0';
        LIST_PUSH(arena, &words, word);
    }
    return words;
}

static Error *fill(Words words, Literal *literal) {
    for (int i = 0; i < words.count; i++)
        if (!parse_value(words.items[i], literal, i))
            return error_new(ERROR_INVALID, "'%s' is not a value of type %s", words.items[i],
                             element_name(literal->type.element));
    size_t size = (size_t)element_bytes(literal->type.element);
    for (int64_t i = words.count; i < type_count(literal->type); i++)
        memcpy((char *)literal->data + (size_t)i * size, literal->data, size);
    return NULL;
}

static Error *parse(Arena *arena, yoke_context *context, const char *text, yoke_tensor **tensor) {
    const char *equals = strchr(text, '=');
    if (!equals)
        return error_new(ERROR_INVALID, "expected a literal such as 2x2xf32=1,2,3,4");
    Dims dims = {0};
    yoke_type type = {0};
    Literal literal = {0};
    TRY(parse_type(text, (size_t)(equals - text), &dims, &type));
    TRY(type_import(type, &literal.type));
    Words words = split_values(arena, equals + 1);
    int64_t count = type_count(literal.type);
    if (words.count != count && words.count != 1)
        return error_new(ERROR_INVALID, "the shape holds %" PRId64 " value%s, but got %d", count,
                         count == 1 ? "" : "s", words.count);
    TRY(yoke_tensor_new(context, type, tensor, &literal.data));
    if (count == 0) // the one value that fills it is still checked
        literal.data = literal_new_splat(arena, literal.type)->data;
    return fill(words, &literal);
}

yoke_error *yoke_tensor_parse(yoke_context *context, const char *literal, yoke_tensor **tensor) {
    enum { SHOWN = 40 };
    *tensor = NULL;
    Arena *arena = arena_new();
    // The decimal mark is a point, whatever the caller's locale says.
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), callers = uselocale(plain);
    Error *error = parse(arena, context, literal, tensor);
    uselocale(callers);
    freelocale(plain);
    arena_free(arena);
    if (error) {
        yoke_tensor_free(*tensor);
        *tensor = NULL;
    }
    return error_context(error, "%.*s%s", SHOWN, literal, strlen(literal) > SHOWN ? "..." : "");
}
