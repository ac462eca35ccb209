// A tensor's type, and its elements as NumPy would show them:
//
//   2x1000xf32
//   [[    0   0.5     1 ... 498.5   499 499.5]
//    [  500 500.5   501 ... 998.5   999 999.5]]
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "frontends/api/tensor/tensor.h"

enum {
    MAX_SHOWN = 1000, // past this many elements, each dimension shows only its edges
    EDGE = 3,
    LINE_WIDTH = 100,
};

// With the fewest digits that read back to the same number.
static void print_float(Text *text, const Literal *literal, int64_t position, int part) {
    enum { MAX_DIGITS = 17 };
    Element element = element_part(literal->type.element);
    double value = literal_number(literal, position, part);
    if (isnan(value)) {
        text_append(text, part ? "+nan" : "nan");
        return;
    }
    // No fewer than its whole part has, so that 100 is not 1e+02.
    int count = fabs(value) >= 1 && fabs(value) < 1e9 ? (int)log10(fabs(value)) + 1 : 1;
    for (char digits[32]; count < MAX_DIGITS; count++) {
        (void)snprintf(digits, sizeof digits, "%.*g", count, value);
        if (float_encode(element, strtod(digits, NULL)) == literal_bits(literal, position, part))
            break;
    }
    text_printf(text, part ? "%+.*g" : "%.*g", count, value);
}

static void print_element(Text *text, const Literal *literal, int64_t position) {
    switch (element_info(literal->type.element)->kind) {
    case KIND_BOOL: text_append(text, literal_int(literal, position) ? "true" : "false"); break;
    case KIND_SIGNED: text_printf(text, "%" PRId64, literal_int(literal, position)); break;
    case KIND_UNSIGNED: text_printf(text, "%" PRIu64, literal_bits(literal, position, 0)); break;
    case KIND_FLOAT: print_float(text, literal, position, 0); break;
    default:
        print_float(text, literal, position, 0);
        print_float(text, literal, position, 1);
        text_append(text, "j");
    }
}

typedef struct {
    const Literal *literal;
    Text text;
    int width; // of the widest element so far
    size_t line_start;
} Printer;

static void start_line(Printer *p, int blank_lines, int indent) {
    for (int i = 0; i <= blank_lines; i++)
        text_append(&p->text, "\n");
    p->line_start = p->text.length;
    text_printf(&p->text, "%*s", indent, "");
}

static void print_separator(Printer *p, int dimension) {
    int inner = p->literal->type.rank - 1 - dimension;
    if (inner || p->text.length - p->line_start + (size_t)p->width >= LINE_WIDTH)
        start_line(p, inner > 1, dimension + 1);
    else
        text_append(&p->text, " ");
}

// `position` is the row-major position of the indices before `dimension`.
static void print_from(Printer *p, int dimension, int64_t position) {
    Type type = p->literal->type;
    if (dimension == type.rank) {
        Text element = {0};
        print_element(&element, p->literal, position);
        p->width = (int)max_i64(p->width, (int64_t)element.length);
        text_printf(&p->text, "%*s", p->width, element.chars);
        text_free(&element);
        return;
    }
    int64_t size = type.dims[dimension];
    text_append(&p->text, "[");
    for (int64_t i = 0; i < size; i++) {
        if (i)
            print_separator(p, dimension);
        if (i == EDGE && size > 2 * EDGE && type_count(type) > MAX_SHOWN) {
            text_append(&p->text, "...");
            i = size - EDGE - 1;
        } else {
            print_from(p, dimension + 1, position * size + i);
        }
    }
    text_append(&p->text, "]");
}

yoke_error *yoke_tensor_print(yoke_tensor *tensor, char **text) {
    *text = NULL;
    Literal literal;
    TRY(handle_as_literal(tensor, &literal));
    Type type = literal.type;
    Printer p = {.literal = &literal};
    if (type_count(type))
        print_from(&p, 0, 0); // a trial, which finds the width of the columns
    text_free(&p.text);
    for (int d = 0; d < type.rank; d++)
        text_printf(&p.text, "%" PRId64 "x", type.dims[d]);
    text_append(&p.text, element_name(type.element));
    start_line(&p, 0, 0);
    if (type_count(type))
        print_from(&p, 0, 0);
    else
        text_append(&p.text, "[]");
    text_append(&p.text, "\n");
    *text = text_take(&p.text);
    return NULL;
}
