// A cluster's key holds all that lowering may read: its schedule, its fields, its ops with their
// types, attributes and regions, and of each value from outside what write_origin says. Values, ops
// and symbols go by the order in which they first appear, so ids, names and locations play no part.
//
// With YOKE_VERIFY, every hit is lowered afresh and compared.
#include "codegen/memo.h"

#include <string.h>

#include "passes/schedule/layout.h"

// A larger literal goes by its address.
enum { LARGEST_COMPARED_LITERAL = 1024 };

typedef struct {
    Arena *arena;
    Map numbers; // by the address of a value or an op, or by a symbol; they count from 1
    LIST(int64_t) words;
} Writer;

static void write_word(Writer *w, int64_t word) {
    LIST_PUSH(w->arena, &w->words, word);
}

static void write_bytes(Writer *w, const void *bytes, size_t count) {
    write_word(w, (int64_t)count);
    for (size_t at = 0; at < count; at += sizeof(int64_t)) {
        int width = (int)min_i64((int64_t)(count - at), sizeof(int64_t));
        write_word(w, (int64_t)read_little_endian((const char *)bytes + at, width));
    }
}

// Writes the thing's number. Returns true if it is new, and so is still to be described.
static bool introduce(Writer *w, const void *key, size_t key_bytes) {
    int **number = (int **)map_entry(w->arena, &w->numbers, key, key_bytes);
    bool is_new = !*number;
    if (is_new)
        *number = ARENA_COPY(w->arena, int, &(int){(int)w->numbers.count}, 1);
    write_word(w, **number);
    return is_new;
}

static void write_type(Writer *w, Type type) {
    write_word(w, (int64_t)type.rank << 32 | type.element << 8 | type.kind);
    for (int d = 0; d < type.rank; d++) {
        bool has_symbol = type.symbols && type.symbols[d];
        write_word(w, has_symbol ? ~type.dims[d] : type.dims[d]);
        if (has_symbol)
            introduce(w, &type.symbols[d], sizeof *type.symbols);
    }
}

static void write_literal(Writer *w, const Literal *literal) {
    int64_t bytes =
        literal->splat ? element_bytes(literal->type.element) : type_bytes(literal->type);
    write_type(w, literal->type);
    write_word(w, literal->splat);
    if (bytes <= LARGEST_COMPARED_LITERAL)
        write_bytes(w, literal->data, (size_t)bytes);
    else
        write_word(w, (intptr_t)literal);
}

// Even of a value in memory, lowering looks at the elements of a splat or a short table, and at
// what a reshape or a dynamic slice was taken from. That is returned, if there is one.
static const Value *write_origin(Writer *w, const Value *value) {
    bool is_part = value_from(value, OP_RESHAPE) || value_from(value, OP_DYNAMIC_SLICE);
    bool is_built_in = value_is_splat(value) || value_is_short_table(value);
    write_word(w, is_part ? 2 + (int64_t)value->op->opcode : is_built_in);
    if (is_built_in)
        write_literal(w, value_literal(value));
    return is_part ? value->op->operands[0] : NULL;
}

static void write_value(Writer *w, const Value *value) {
    while (value && introduce(w, (const void *)&value, sizeof(void *))) {
        write_type(w, value->type);
        write_word(w, value->varies);
        value = write_origin(w, value);
    }
}

static void write_values(Writer *w, const Value *const *values, int count) {
    write_word(w, count);
    for (int i = 0; i < count; i++)
        write_value(w, values[i]);
}

static void write_attribute(Writer *w, const Attribute *attribute) {
    write_word(w, attribute->key);
    switch (attribute_kind(attribute->key)) {
    case ATTRIBUTE_INT:
    case ATTRIBUTE_BOOL:
    case ATTRIBUTE_ENUM: write_word(w, attribute->integer); break;
    case ATTRIBUTE_INTS:
    case ATTRIBUTE_ENUMS:
        write_word(w, attribute->ints.count);
        for (int i = 0; i < attribute->ints.count; i++)
            write_word(w, attribute->ints.items[i]);
        break;
    case ATTRIBUTE_FLOAT: write_bytes(w, &attribute->real, sizeof attribute->real); break;
    case ATTRIBUTE_STRING: write_bytes(w, attribute->string, strlen(attribute->string)); break;
    case ATTRIBUTE_LITERAL: write_literal(w, attribute->literal); break;
    }
}

static void write_ops(Writer *w, OpList ops);

static void write_op(Writer *w, const Op *op) {
    if (!introduce(w, (const void *)&op, sizeof(void *)))
        return;
    write_word(w, op->opcode);
    write_values(w, op->operands, op->operand_count);
    write_word(w, op->attribute_count);
    for (int i = 0; i < op->attribute_count; i++)
        write_attribute(w, &op->attributes[i]);
    write_word(w, op->region_count);
    for (int r = 0; r < op->region_count; r++) {
        const Region *region = op->regions[r];
        write_values(w, region->parameters, region->parameter_count);
        write_ops(w, region->ops);
        write_values(w, region->results, region->result_count);
    }
    write_word(w, op->result_count);
    for (int i = 0; i < op->result_count; i++)
        write_value(w, &op->results[i]);
}

static void write_ops(Writer *w, OpList ops) {
    write_word(w, ops.count);
    for (int i = 0; i < ops.count; i++)
        write_op(w, ops.items[i]);
}

#define CLEAR(field) memset((void *)&(field), 0, sizeof(field))

static void take_values(Writer *w, ValueList *values) {
    write_values(w, values->items, values->count);
    CLEAR(*values);
}

// Each pointer is written by what it points to, and cleared. The rest goes as it is, so a field
// that is added to Cluster can make keys differ needlessly, but never agree wrongly.
static void write_cluster(Writer *w, const Cluster *cluster) {
    Cluster rest;
    memcpy(&rest, cluster, sizeof rest);
    write_ops(w, rest.ops);
    write_op(w, rest.anchor);
    take_values(w, &rest.inputs);
    take_values(w, &rest.outputs);
    take_values(w, &rest.destinations);
    take_values(w, &rest.row_cached);
    write_values(w, &rest.transposed, rest.transposed != NULL);
    write_type(w, rest.shape);
    for (int r = 0; cluster->regions && r < cluster->anchor->region_count; r++) {
        write_word(w, cluster->regions[r].count);
        for (int i = 0; i < cluster->regions[r].count; i++)
            write_cluster(w, cluster->regions[r].items[i]);
    }
    CLEAR(rest.ops), CLEAR(rest.shape);
    rest.anchor = NULL, rest.transposed = NULL, rest.regions = NULL;
    // These are for people, or follow from the ops.
    rest.id = 0, rest.name = rest.label = NULL, rest.constraints = NULL;
    rest.unseen_fills = NULL;
    write_bytes(w, &rest, sizeof rest);
}

static Lowered copy_lowered(Arena *arena, const Lowered *old) {
    Lowered new = *old;
    CLEAR(new.calls), CLEAR(new.temporaries);
    for (int i = 0; i < old->calls.count; i++)
        LIST_PUSH(arena, &new.calls, call_copy(arena, old->calls.items[i]));
    for (int i = 0; i < old->temporaries.count; i++)
        LIST_PUSH(arena, &new.temporaries, old->temporaries.items[i]);
    return new;
}

#ifdef YOKE_VERIFY
#define APPEND_LIST(text, list)                                  \
    (text_append_bytes(text, &(list).count, sizeof(list).count), \
     text_append_bytes(text, (list).items, (size_t)(list).count * sizeof *(list).items))

static Text spell(const Lowered *lowered) {
    Text text = {0};
    text_append_bytes(&text, &lowered->repeat, sizeof lowered->repeat);
    APPEND_LIST(&text, lowered->temporaries);
    for (int i = 0; i < lowered->calls.count; i++) {
        const Call *call = &lowered->calls.items[i];
        if (call->kernel)
            kernel_key(&text, call->kernel);
        else
            text_append(&text, call->routine);
        text_append_bytes(&text, &call->groups, sizeof call->groups);
        APPEND_LIST(&text, call->buffers);
        APPEND_LIST(&text, call->arguments);
    }
    return text;
}

static Error *verify_hit(const Cluster *cluster, const Target *target, const Schedule *schedule,
                         const Lowered *known) {
    Arena *scratch = arena_new();
    Lowered fresh;
    Error *error = lower_cluster(scratch, cluster, target, schedule, &fresh);
    if (!error) {
        Text a = spell(known), b = spell(&fresh);
        if (a.length != b.length || memcmp(a.chars, b.chars, a.length) != 0)
            error = error_new(ERROR_INTERNAL, "%s has the key of a cluster that lowers differently",
                              cluster->name);
        text_free(&a);
        text_free(&b);
    }
    arena_free(scratch);
    return error;
}
#endif

Error *memo_lower_cluster(Arena *arena, LoweringMemo *memo, const Cluster *cluster,
                          const Target *target, const Schedule *schedule, Lowered *lowered) {
    Writer w = {arena_new()};
    write_cluster(&w, cluster);
    write_bytes(&w, schedule, sizeof *schedule);
    if (schedule->narrow_dot) // this goes by how an operand was made, even in another cluster
        write_word(&w, layout_left_bias(cluster->anchor, (DotKind)schedule->narrow_dot));
    void **known = map_entry(arena, &memo->known, w.words.items,
                             (size_t)w.words.count * sizeof *w.words.items);
    arena_free(w.arena);
#ifdef YOKE_VERIFY
    if (*known)
        TRY(verify_hit(cluster, target, schedule, *known));
#endif
    if (!*known) {
        TRY(lower_cluster(arena, cluster, target, schedule, lowered));
        *known = ARENA_COPY(arena, Lowered, lowered, 1);
    }
    *lowered = copy_lowered(arena, *known);
    return NULL;
}
