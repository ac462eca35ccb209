#include "ir/type.h"

#include <inttypes.h>

Type type_tensor(Arena *arena, Element element, int rank, const int64_t *dims) {
    Type type = {.kind = TYPE_TENSOR, .element = element, .rank = rank};
    if (rank > 0)
        type.dims = ARENA_COPY(arena, int64_t, dims, rank);
    return type;
}

bool type_same_shape(Type a, Type b) {
    if (a.rank != b.rank)
        return false;
    for (int d = 0; d < a.rank; d++)
        if (a.dims[d] != b.dims[d])
            return false;
    return true;
}

bool type_equal(Type a, Type b) {
    if (a.kind != b.kind || a.element != b.element || a.member_count != b.member_count)
        return false;
    for (int i = 0; i < a.member_count; i++)
        if (!type_equal(a.members[i], b.members[i]))
            return false;
    return type_same_shape(a, b);
}

bool type_is_static(Type type) {
    for (int i = 0; i < type.member_count; i++)
        if (!type_is_static(type.members[i]))
            return false;
    for (int d = 0; d < type.rank; d++)
        if (type.dims[d] == UNKNOWN_DIM)
            return false;
    return type.rank != UNKNOWN_RANK;
}

int64_t type_count(Type type) {
    uint64_t count = 1; // unsigned, since the other dimensions of an empty tensor may be huge
    for (int d = 0; d < type.rank; d++)
        count *= (uint64_t)type.dims[d];
    return (int64_t)count;
}

int64_t type_bytes(Type type) {
    return type_count(type) * element_bytes(type.element);
}

static void print_tensor(Text *text, Type type) {
    text_append(text, type.rank == UNKNOWN_RANK ? "tensor<*x" : "tensor<");
    for (int d = 0; d < type.rank; d++) {
        if (type.dims[d] == UNKNOWN_DIM)
            text_append(text, "?x");
        else
            text_printf(text, "%" PRId64 "x", type.dims[d]);
    }
    text_printf(text, "%s>", element_name(type.element));
}

static void print_tuple(Text *text, Type type) {
    text_append(text, "tuple<");
    for (int i = 0; i < type.member_count; i++) {
        text_append(text, i ? ", " : "");
        type_print(text, type.members[i]);
    }
    text_append(text, ">");
}

void type_print(Text *text, Type type) {
    switch (type.kind) {
    case TYPE_UNSET: text_append(text, "<unset>"); break;
    case TYPE_TENSOR: print_tensor(text, type); break;
    case TYPE_SCALAR: text_append(text, element_name(type.element)); break;
    case TYPE_TUPLE: print_tuple(text, type); break;
    case TYPE_TOKEN: text_append(text, "!stablehlo.token"); break;
    }
}

const char *type_string(Arena *arena, Type type) {
    Text text = {0};
    type_print(&text, type);
    const char *string = arena_string(arena, text.chars, text.length);
    text_free(&text);
    return string;
}
