#define ZLIB_CONST
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "frontends/command/numpy/npz.h"
#include "frontends/command/numpy/zip.h"
#include "support/arena.h"

typedef struct {
    const char *name;
    uint64_t order;
    bool is_encrypted;
    int method;
    uint64_t checksum, size, packed_size, offset;
} Member;

typedef LIST(Member) MemberList;

static Error *damaged(void) {
    return error_new(ERROR_INVALID, "the archive is damaged or cut short");
}

static bool has_range(Bytes file, uint64_t offset, uint64_t size) {
    return offset <= file.size && size <= file.size - offset;
}

// NULL unless that record is there, with all of its fixed part.
static const uint8_t *record_at(Bytes file, uint64_t offset, uint32_t signature, size_t size) {
    bool is_there =
        has_range(file, offset, size) && field_read(file.start + offset, 4) == signature;
    return is_there ? file.start + offset : NULL;
}

bool npz_recognise(Bytes file) {
    return record_at(file, 0, ZIP_MEMBER, 4) || record_at(file, 0, ZIP_END, 4);
}

// The directory

static Error *find_directory(Bytes file, uint64_t *offset, uint64_t *count) {
    const uint8_t *end = NULL;
    uint64_t at = file.size - ZIP_END_BYTES + 1;
    for (int comment = 0; comment <= UINT16_MAX && !end; comment++)
        end = record_at(file, --at, ZIP_END, ZIP_END_BYTES);
    if (!end)
        return damaged();
    *count = field_read(end + 10, 2);
    *offset = field_read(end + 16, 4);
    const uint8_t *locator =
        record_at(file, at - ZIP_LOCATOR_BYTES, ZIP_LOCATOR, ZIP_LOCATOR_BYTES);
    if (!locator)
        return NULL;
    if (!(end = record_at(file, field_read(locator + 8, 8), ZIP_END64, ZIP_END64_BYTES)))
        return damaged();
    *count = field_read(end + 32, 8);
    *offset = field_read(end + 48, 8);
    return NULL;
}

// Extra fields are each a tag, a length and data. The zip64 one has just the values that
// overflowed.
static void read_zip64_values(Bytes extra, Member *member) {
    uint64_t *values[] = {&member->size, &member->packed_size, &member->offset};
    for (size_t at = 0, end; has_range(extra, at, 4); at = end) {
        end = at + 4 + field_read(extra.start + at + 2, 2);
        if (field_read(extra.start + at, 2) != ZIP_EXTRA_ZIP64 || end > extra.size)
            continue;
        at += 4;
        for (int i = 0; i < COUNT_OF(values) && at + 8 <= end; i++) {
            if (*values[i] == UINT32_MAX) {
                *values[i] = field_read(extra.start + at, 8);
                at += 8;
            }
        }
    }
}

// Moves `*offset` past the entry.
static Error *read_entry(Arena *arena, Bytes file, uint64_t *offset, Member *member) {
    const uint8_t *entry = record_at(file, *offset, ZIP_ENTRY, ZIP_ENTRY_BYTES);
    if (!entry)
        return damaged();
    size_t name_bytes = field_read(entry + 28, 2), extra_bytes = field_read(entry + 30, 2);
    size_t bytes = ZIP_ENTRY_BYTES + name_bytes + extra_bytes + field_read(entry + 32, 2);
    if (!has_range(file, *offset, bytes))
        return damaged();
    *offset += bytes;
    *member = (Member){
        .name = arena_string(arena, (const char *)entry + ZIP_ENTRY_BYTES, name_bytes),
        .is_encrypted = field_read(entry + 8, 2) & 1,
        .method = (int)field_read(entry + 10, 2),
        .checksum = field_read(entry + 16, 4),
        .packed_size = field_read(entry + 20, 4),
        .size = field_read(entry + 24, 4),
        .offset = field_read(entry + 42, 4),
    };
    read_zip64_values((Bytes){entry + ZIP_ENTRY_BYTES + name_bytes, extra_bytes}, member);
    return NULL;
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

// An archive that was made with a zip tool also has folders, and macOS's hidden files.
static bool is_array(const Member *member) {
    const char *name = base_name(member->name);
    return *name && strncmp(name, "._", 2) != 0 && strcmp(name, ".DS_Store") != 0;
}

static uint64_t order_of(const Member *member, uint64_t position) {
    const char *name = base_name(member->name);
    if (strncmp(name, "arr_", 4) == 0 && isdigit((unsigned char)name[4])) {
        char *end;
        uint64_t number = strtoull(name + 4, &end, 10);
        if (number <= INT_MAX && strcmp(end, ".npy") == 0)
            return number << 32 | position;
    }
    return (uint64_t)UINT32_MAX << 32 | position;
}

static int compare_members(const void *a, const void *b) {
    const Member *x = a, *y = b;
    return (x->order > y->order) - (x->order < y->order);
}

static Error *read_directory(Arena *arena, Bytes file, MemberList *members) {
    uint64_t offset = 0, count = 0;
    TRY(find_directory(file, &offset, &count));
    for (uint64_t i = 0; i < count; i++) {
        Member member = {0};
        TRY(read_entry(arena, file, &offset, &member));
        member.order = order_of(&member, i);
        if (is_array(&member))
            LIST_PUSH(arena, members, member);
    }
    if (members->count)
        qsort(members->items, (size_t)members->count, sizeof(Member), compare_members);
    return NULL;
}

// Members

// zlib counts in 32 bits, so it is given a part at a time.
static uInt next_part(size_t left) {
    return left < UINT_MAX ? (uInt)left : UINT_MAX;
}

static Error *inflate_member(Arena *arena, Bytes packed, uint64_t size, Bytes *plain) {
    enum { MAX_DEFLATE_RATIO = 1032 };
    if (size / MAX_DEFLATE_RATIO > packed.size)
        return damaged();
    z_stream stream = {.next_in = packed.start, .next_out = arena_try_allocate(arena, size)};
    *plain = (Bytes){stream.next_out, size};
    if (!stream.next_out || inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return error_new(ERROR_MEMORY, "out of memory for %zu bytes", plain->size);
    int status = Z_OK;
    while (status == Z_OK) {
        stream.avail_in = next_part(packed.size - stream.total_in);
        stream.avail_out = next_part(size - stream.total_out);
        status = inflate(&stream, Z_NO_FLUSH);
    }
    plain->size = stream.total_out;
    inflateEnd(&stream);
    return status == Z_STREAM_END ? NULL : damaged();
}

static Error *unpack(Arena *arena, Bytes file, const Member *member, Bytes *plain) {
    if (member->is_encrypted)
        return error_new(ERROR_UNSUPPORTED, "the archive is encrypted");
    if (member->method != ZIP_STORED && member->method != ZIP_DEFLATED)
        return error_new(ERROR_UNSUPPORTED,
                         "compression method %d is not deflate, which numpy.savez_compressed uses",
                         member->method);
    const uint8_t *header = record_at(file, member->offset, ZIP_MEMBER, ZIP_MEMBER_BYTES);
    if (!header)
        return damaged();
    uint64_t start =
        member->offset + ZIP_MEMBER_BYTES + field_read(header + 26, 2) + field_read(header + 28, 2);
    if (!has_range(file, start, member->packed_size))
        return damaged();
    *plain = (Bytes){file.start + start, member->packed_size};
    if (member->method == ZIP_DEFLATED)
        TRY(inflate_member(arena, *plain, member->size, plain));
    bool is_intact =
        plain->size == member->size && crc32_z(0, plain->start, plain->size) == member->checksum;
    return is_intact ? NULL : damaged();
}

Error *npz_read(Bytes file, Error *(*visit)(void *context, Bytes npy), void *context) {
    Arena *arena = arena_new();
    MemberList members = {0};
    Error *error = read_directory(arena, file, &members);
    for (int i = 0; i < members.count && !error; i++) {
        Arena *scratch = arena_new();
        Bytes plain = {0};
        error = unpack(scratch, file, &members.items[i], &plain);
        error = error_context(error ? error : visit(context, plain), "%s", members.items[i].name);
        arena_free(scratch);
    }
    arena_free(arena);
    return error;
}
