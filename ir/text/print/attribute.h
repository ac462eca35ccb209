// Prints attributes.
#ifndef YOKE_IR_TEXT_PRINT_ATTRIBUTE_H
#define YOKE_IR_TEXT_PRINT_ATTRIBUTE_H

#include "ir/graph/graph.h"

void print_string(Text *text, const char *string);
void print_symbol(Text *text, const char *name);
// `dense<...> : type`, or `number : type` for a bare scalar.
void print_literal(Text *text, const Literal *literal, bool is_scalar);

// As it follows a keyword in a pretty form.
void print_bare_attribute(Text *text, const Op *op, AttributeKey key);

// Whether the op has the attribute, or its text must give one all the same.
bool is_printed(const Op *op, AttributeKey key);

// A dictionary that is being printed. Nothing is printed for an empty one.
typedef struct {
    Text *text;
    int count;
} Dictionary;

// Starts an entry; the caller prints its value.
void dictionary_entry(Dictionary *dictionary, const char *name);
// Adds the op's attributes, but for those in `printed`.
void dictionary_add_attributes(Dictionary *dictionary, const Op *op, Ints printed);
void dictionary_close(Dictionary *dictionary);

#endif
