// What the parts of the reader share. Like the lexer's, these functions keep the first failure and
// then return harmless values.
#ifndef YOKE_IR_TEXT_READ_PARSER_H
#define YOKE_IR_TEXT_READ_PARSER_H

#include "ir/read/draft.h"
#include "ir/text/read/lexer.h"
#include "support/map.h"

// An entry of a dictionary. Its value is skipped at first, and parsed only if something asks for
// it, so attributes that yoke does not know may hold anything.
typedef struct {
    Span name;
    const char *value, *end;
} Field;

typedef LIST(Field) Fields;

// The op being read, beside its draft.
typedef struct {
    const char *where;
    Fields fields;
} OpText;

typedef struct {
    Lexer *l;
    Arena *arena;   // the module's
    Arena *scratch; // all else
    Assembler out;
    Map aliases;   // a Field for each #name, and a Type for each !name
    Map bounds;    // the bounds of a type's dimensions, by its `dims`; negative for none
    Map resources; // by name, filled on first use

    // The function being read.
    Map values;
    LIST(Span) names; // of the values in scope, outermost first
    OpText op;
} Parser;

// type.c

Type parse_type(Parser *p);
// One type or more, with commas.
TypeList parse_types(Parser *p);
TypeList parse_result_types(Parser *p);
void parse_function_type(Parser *p, TypeList *inputs, TypeList *results);
void parse_type_alias(Parser *p);

// literal.c

// The bits of one real number, integer or boolean.
uint64_t parse_number(Parser *p, Element element);
const Literal *parse_literal(Parser *p);

// resource.c

typedef struct {
    const char *blob;
    const Literal *literal; // what it was last read as, so that its uses share one copy
} Resource;

// NULL if the file has none of that name.
Resource *find_resource(Parser *p, Span name);

// field.c

// Appends the entries up to `closer`.
void parse_fields(Parser *p, Fields *fields, const char *closer);
// The same for `{...}`, if one is next.
void parse_optional_dictionary(Parser *p, Fields *fields);
// `#dialect.mnemonic<...>` or `<...>`, up to and including the opening bracket.
void open_struct(Parser *p, const char *mnemonic);
Fields parse_struct(Parser *p, const char *mnemonic);
void parse_attribute_alias(Parser *p);

// Moves the cursor to the field's value. NULL if there is no such field.
const Field *enter_field(Parser *p, Fields fields, const char *name);
// The same, for a field that must be there.
const Field *enter_required(Parser *p, Fields fields, const char *name);
// Fails unless all of the field's value, but for its `: type`, has been parsed.
void leave_field(Parser *p, const Field *field);
// If an alias is next, moves the cursor to what it stands for and returns that.
const Field *enter_alias(Parser *p);
int64_t integer_field(Parser *p, Fields fields, const char *name, int64_t absent);
const char *string_field(Parser *p, Fields fields, const char *name, const char *absent);

// attribute.c

Ints parse_ints(Parser *p);
Attribute parse_attribute(Parser *p, AttributeKey key);
void parse_convolution_layouts(Parser *p, Draft *d);
// Refuses malformed dimension numbers among fields that are not otherwise read.
void check_dimension_numbers(Parser *p, Fields fields);
// Sets the keys that are members of the op's dimension numbers.
void decode_structs(Parser *p, Draft *d);
FindAttribute find_in_text;

// dropped.c: refuses what is wrong in the attributes and encodings that the graph does not keep.
void check_dropped(Parser *p, const Draft *d);

// pretty.c: all that follows an op's bare name.
void parse_pretty_op(Parser *p, Draft *d);

// region.c

typedef struct {
    Span name;
    Type type;
    const char *location; // what is inside its loc(...), or NULL
    Fields attributes;
} Argument;

typedef LIST(Argument) ArgumentList;

// Returns what is inside the brackets, or NULL if no location is next.
const char *skip_location(Parser *p);
Argument parse_argument(Parser *p);
// The region's parameters are `arguments`, to which a block label adds its own.
const Region *parse_region(Parser *p, ArgumentList *arguments);
void parse_operand(Parser *p, Draft *d);
// `(` operands `)`
void parse_operand_group(Parser *p, Draft *d);
void resolve_name(Parser *p, const char *where, Span name, Draft *d);

#endif
