// Regions, the names of their values, and ops in the generic form.
#include <string.h>

#include "ir/text/read/parser.h"

static void bind(Parser *p, Span name, const Value **values, int count) {
    if (map_find(&p->values, name.chars, (size_t)name.length))
        fail_at(p->l, name.chars, "%.*s is already defined", SPAN(name));
    ValueList group = {values, count};
    map_store(p->scratch, &p->values, name.chars, (size_t)name.length,
              ARENA_COPY(p->scratch, ValueList, &group, 1));
    LIST_PUSH(p->scratch, &p->names, name);
}

// operand ::= `%` name (`#` integer)?
void parse_operand(Parser *p, Draft *d) {
    Span name = lex_name(p->l, '%', "a value");
    int64_t index = accept(p->l, "#") ? lex_integer(p->l) : 0;
    const ValueList *group = map_find(&p->values, name.chars, (size_t)name.length);
    if (!group)
        fail_at(p->l, name.chars, "%.*s is not defined", SPAN(name));
    else if (index < 0 || index >= group->count)
        fail_at(p->l, name.chars, "%.*s has only %d values", SPAN(name), group->count);
    else
        LIST_PUSH(p->scratch, &d->operands, group->items[index]);
}

void parse_operand_group(Parser *p, Draft *d) {
    expect(p->l, "(");
    for (int i = 0; next_item(p->l, i, ")"); i++)
        parse_operand(p, d);
}

// location ::= `loc` `(` anything `)`
const char *skip_location(Parser *p) {
    if (!accept(p->l, "loc"))
        return NULL;
    const char *open = p->l->at;
    skip_group(p->l, "(");
    return p->l->error ? NULL : open + 1;
}

static ValueList new_values(Parser *p, const Op *op, TypeList types) {
    Value *values = ARENA_ARRAY(p->arena, Value, types.count);
    ValueList list = {ARENA_ARRAY(op ? p->scratch : p->arena, const Value *, types.count),
                      types.count};
    for (int i = 0; i < types.count; i++) {
        values[i] = (Value){types.items[i], op, i, p->value_count++};
        list.items[i] = &values[i];
    }
    return list;
}

ValueList emit(Parser *p, const Draft *d) {
    Attribute attributes[MAX_ATTRIBUTES];
    int count = 0;
    const AttributeKey *keys = opcode_info(d->opcode)->attributes;
    for (int i = 0; i < MAX_ATTRIBUTES && keys[i]; i++)
        if (draft_has(d, keys[i]))
            attributes[count++] = d->attributes[keys[i]];

    Op *op = ARENA_NEW(p->arena, Op);
    ValueList results = new_values(p, op, d->result_types);
    *op = (Op){
        .opcode = d->opcode,
        .location = d->location,
        .operand_count = d->operands.count,
        .result_count = results.count,
        .region_count = d->regions.count,
        .attribute_count = count,
        .operands = ARENA_COPY(p->arena, const Value *, d->operands.items, d->operands.count),
        .results = results.count ? results.items[0] : NULL,
        .regions = ARENA_COPY(p->arena, const Region *, d->regions.items, d->regions.count),
        .attributes = ARENA_COPY(p->arena, Attribute, attributes, count),
    };
    LIST_PUSH(p->arena, &p->region->ops, op);
    return results;
}

static Region *new_region(Parser *p, ValueList parameters) {
    Region *region = ARENA_NEW(p->arena, Region);
    region->parameters = parameters.items;
    region->parameter_count = parameters.count;
    return region;
}

static void set_results(Parser *p, ValueList results) {
    p->region->results = ARENA_COPY(p->arena, const Value *, results.items, results.count);
    p->region->result_count = results.count;
}

const Region *region_of_op(Parser *p, Draft *d) {
    d->operands = new_values(p, NULL, d->operand_types);
    Region *outer = p->region, *region = new_region(p, d->operands);
    p->region = region;
    set_results(p, emit(p, d));
    p->region = outer;
    return region;
}

// generic ::= string `(` operands `)` (`<` dictionary `>`)? (`(` region (`,` region)* `)`)?
//             dictionary? `:` function-type
static void parse_generic_op(Parser *p, Draft *d) {
    Lexer *l = p->l;
    parse_operand_group(p, d);
    if (accept(l, "<")) {
        parse_optional_dictionary(p, &d->fields);
        expect(l, ">");
    }
    if (accept(l, "("))
        for (int i = 0; next_item(l, i, ")"); i++)
            LIST_PUSH(p->scratch, &d->regions, parse_region(p, &(ArgumentList){0}));
    parse_optional_dictionary(p, &d->fields);
    expect(l, ":");
    parse_function_type(p, &d->operand_types, &d->result_types);
}

static bool check_types(Parser *p, const Draft *d, TypeList types) {
    if (types.count != d->operands.count)
        return fail_at(p->l, d->where, "%d types for %d operands", types.count, d->operands.count);
    for (int i = 0; i < types.count; i++)
        if (!type_equal(types.items[i], d->operands.items[i]->type))
            return fail_at(p->l, d->where, "operand %d is a %s, but is used as a %s", i,
                           type_string(p->scratch, d->operands.items[i]->type),
                           type_string(p->scratch, types.items[i]));
    return true;
}

static void add_expected_constant(Parser *p, Draft *d) {
    if (!draft_has(d, ATTR_VALUE) && enter_required(p, d->fields, "value"))
        decode_field(p, d, d->fields, ATTR_VALUE);
    if (p->l->error)
        return;
    Draft constant = {.opcode = OP_CONSTANT, .location = d->location};
    draft_set(&constant, d->attributes[ATTR_VALUE]);
    LIST_PUSH(p->scratch, &constant.result_types, d->attributes[ATTR_VALUE].literal->type);
    LIST_PUSH(p->scratch, &d->operands, emit(p, &constant).items[0]);
}

// TopK as XLA calls it gives its two results in a tuple.
static ValueList emit_as_tuple(Parser *p, Draft *d) {
    Draft tuple = {.opcode = OP_TUPLE, .location = d->location, .result_types = d->result_types};
    Type type = d->result_types.items[0];
    d->result_types = (TypeList){ARENA_COPY(p->scratch, Type, type.members, type.member_count),
                                 type.member_count};
    tuple.operands = emit(p, d);
    return emit(p, &tuple);
}

// Turns the op's text into what it stands for in the graph, and returns its results.
static ValueList finish_op(Parser *p, Draft *d) {
    if (p->l->error || !check_types(p, d, d->operand_types))
        return (ValueList){0};
    if (d->opcode == OP_CUSTOM_CALL)
        resolve_custom_call(p, d);
    switch (d->role) {
    case ROLE_RETURN: set_results(p, d->operands); return (ValueList){0};
    case ROLE_IDENTITY: check_types(p, d, d->result_types); return d->operands;
    case ROLE_EXPECT_CONST: add_expected_constant(p, d); break;
    case ROLE_OP: break;
    }
    decode_attributes(p, d);
    check_dropped(p, d);
    bool gives_tuple = d->result_types.count == 1 && d->result_types.items[0].kind == TYPE_TUPLE;
    return d->opcode == OP_TOP_K && gives_tuple ? emit_as_tuple(p, d) : emit(p, d);
}

typedef struct {
    Span name;
    int64_t count;
} ResultName;

typedef LIST(ResultName) ResultNames;

// result-names ::= (`%` name (`:` integer)? (`,` `%` name (`:` integer)?)* `=`)?
static ResultNames parse_result_names(Parser *p) {
    ResultNames names = {0};
    for (int i = 0; (i > 0 || peek(p->l, "%")) && next_item(p->l, i, "="); i++) {
        Span name = lex_name(p->l, '%', "a result's name");
        int64_t count = accept(p->l, ":") ? clamp_i64(lex_integer(p->l), 0, INT32_MAX) : 1;
        LIST_PUSH(p->scratch, &names, (ResultName){name, count});
    }
    return names;
}

static void bind_results(Parser *p, const Draft *d, ResultNames names, ValueList results) {
    int64_t named = 0;
    for (int i = 0; i < names.count; i++)
        named += names.items[i].count;
    if (names.count && named != results.count)
        fail_at(p->l, d->where, "%lld names for %d results", (long long)named, results.count);
    for (int i = 0, first = 0; i < names.count && !p->l->error; first += names.items[i++].count)
        bind(p, names.items[i].name, results.items + first, (int)names.items[i].count);
}

// op ::= result-names (generic | word pretty) location?
static Role parse_op(Parser *p) {
    Lexer *l = p->l;
    ResultNames names = parse_result_names(p);
    Draft d = {.where = l->at, .location = locate(l, l->at)};
    bool is_generic = peek(l, "\"");
    Span name = is_generic ? lex_quoted(l) : lex_word(l, "an op");
    resolve_op_name(p, name, &d);
    l->subject = name;
    if (is_generic)
        parse_generic_op(p, &d);
    else
        parse_pretty_op(p, &d);
    skip_location(p);
    const char *next = l->at;
    bind_results(p, &d, names, finish_op(p, &d));
    seek(l, next);
    l->subject = (Span){0};
    return d.role;
}

// argument ::= `%` name `:` type dictionary? location?
Argument parse_argument(Parser *p) {
    Argument argument = {.name = lex_name(p->l, '%', "an argument")};
    expect(p->l, ":");
    argument.type = parse_type(p);
    parse_optional_dictionary(p, &(Fields){0});
    argument.location = skip_location(p);
    return argument;
}

// label ::= `^` name (`(` (argument (`,` argument)*)? `)`)? `:`
static void parse_label(Parser *p, ArgumentList *arguments) {
    lex_name(p->l, '^', "a label");
    if (accept(p->l, "("))
        for (int i = 0; next_item(p->l, i, ")"); i++)
            LIST_PUSH(p->scratch, arguments, parse_argument(p));
    expect(p->l, ":");
}

static Region *open_region(Parser *p, ArgumentList arguments) {
    TypeList types = {0};
    for (int i = 0; i < arguments.count; i++) {
        LIST_PUSH(p->scratch, &types, arguments.items[i].type);
        if (p->region && types.items[i].kind == TYPE_SCALAR)
            fail_at(p->l, p->l->subject.chars, "a region's parameter cannot be a bare %s",
                    element_name(types.items[i].element));
    }
    ValueList parameters = new_values(p, NULL, types);
    for (int i = 0; i < arguments.count; i++)
        bind(p, arguments.items[i].name, &parameters.items[i], 1);
    return new_region(p, parameters);
}

// block ::= op* return `}`
static void parse_block(Parser *p) {
    Lexer *l = p->l;
    Span owner = l->subject;
    l->subject = (Span){0};
    bool has_returned = false;
    while (!has_returned && !l->error && !peek(l, "}") && !peek(l, "^"))
        has_returned = parse_op(p) == ROLE_RETURN;
    l->subject = owner;
    if (peek(l, "^"))
        fail_at(l, l->at, "a region may have only one block");
    if (!has_returned)
        fail_at(l, owner.chars, "a region must end with a return");
    expect(l, "}");
}

// region ::= `{` label? block
const Region *parse_region(Parser *p, ArgumentList *arguments) {
    expect(p->l, "{");
    if (peek(p->l, "^"))
        parse_label(p, arguments);
    int outer_names = p->names.count;
    Region *outer = p->region, *region = open_region(p, *arguments);
    p->region = region;
    if (descend(p->l)) {
        parse_block(p);
        ascend(p->l);
    }
    p->region = outer;
    while (p->names.count > outer_names) {
        Span name = p->names.items[--p->names.count];
        map_store(p->scratch, &p->values, name.chars, (size_t)name.length, NULL);
    }
    return region;
}
