// A flatbuffer starts with the offset of its root table. A table starts with the distance back to a
// list of where its fields are; a field that is a vector holds the offset to a count and the items.
#include "ir/bytecode/export.h"

#include <string.h>

#include "ir/bytecode/bytecode.h"

// The fields of the root table. JAX only ever adds to them.
enum {
    FIELD_ARGUMENT_TYPES = 3,
    FIELD_PLATFORMS = 9,
    FIELD_BYTECODE = 13,
    FIELD_KEPT_ARGUMENTS = 15,
    FIELD_ARGUMENT_TYPE_INDICES = 22, // in newer files, in place of the types
};

// Whose branches to take, best first. Those for GPUs call their vendors' libraries.
static const char *const PLATFORMS[] = {"cpu", "tpu"};

typedef struct {
    const uint8_t *bytes;
    int64_t size;
    bool is_damaged;
} Buffer;

typedef struct {
    int64_t start, count;
} Vector;

static bool has_range(Buffer *b, int64_t at, int64_t size) {
    b->is_damaged |= at < 0 || size > b->size - at;
    return !b->is_damaged;
}

static int64_t number_at(Buffer *b, int64_t at, int width) {
    return has_range(b, at, width) ? (int64_t)read_little_endian(b->bytes + at, width) : 0;
}

static Vector follow(Buffer *b, int64_t at, int item_bytes) {
    at += number_at(b, at, 4);
    Vector vector = {at + 4, number_at(b, at, 4)};
    return has_range(b, vector.start, vector.count * item_bytes) ? vector : (Vector){0};
}

// Empty if the field is absent.
static Vector root_vector(Buffer *b, int64_t field, int item_bytes) {
    int64_t table = number_at(b, 0, 4);
    int64_t list = table - sign_extend((uint64_t)number_at(b, table, 4), 32), slot = 4 + 2 * field;
    int64_t offset = slot < number_at(b, list, 2) ? number_at(b, list + slot, 2) : 0;
    return offset ? follow(b, table + offset, item_bytes) : (Vector){0};
}

// The format has no magic number, but the root table comes early, and no text has NULs.
bool is_export(const void *source, size_t size) {
    uint64_t root = size < 4 ? 0 : read_little_endian(source, 4);
    return root > 0 && root < 256 && root % 4 == 0;
}

static int choose_platform(Buffer *b) {
    Vector platforms = root_vector(b, FIELD_PLATFORMS, 4);
    if (platforms.count < 2)
        return -1;
    for (int best = 0; best < COUNT_OF(PLATFORMS); best++) {
        for (int i = 0; i < platforms.count; i++) {
            Vector name = follow(b, platforms.start + 4 * (int64_t)i, 1);
            if ((size_t)name.count == strlen(PLATFORMS[best]) &&
                memcmp(b->bytes + name.start, PLATFORMS[best], (size_t)name.count) == 0)
                return i;
        }
    }
    return 0;
}

static void read_arguments(Arena *arena, Buffer *b, Export *export) {
    export->argument_count = (int)max_i64(root_vector(b, FIELD_ARGUMENT_TYPES, 4).count,
                                          root_vector(b, FIELD_ARGUMENT_TYPE_INDICES, 4).count);
    Vector kept = root_vector(b, FIELD_KEPT_ARGUMENTS, 2);
    for (int64_t i = 0, last = -1; i < kept.count && !b->is_damaged; i++) {
        int64_t position = number_at(b, kept.start + 2 * i, 2);
        b->is_damaged |= position <= last || position >= export->argument_count;
        LIST_PUSH(arena, &export->kept, (int)(last = position));
    }
}

Error *read_export(Arena *arena, const void *source, size_t size, Export *export) {
    Buffer b = {source, (int64_t)size};
    Vector bytecode = root_vector(&b, FIELD_BYTECODE, 1);
    *export = (Export){b.bytes + bytecode.start, (size_t)bytecode.count, choose_platform(&b)};
    read_arguments(arena, &b, export);
    if (b.is_damaged || !is_bytecode(export->bytecode, export->size))
        return error_new(ERROR_INVALID, "this starts as a file of jax.export does, but it is "
                                        "damaged or cut short, or is something else");
    return NULL;
}
