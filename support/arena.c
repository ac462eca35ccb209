#include "support/arena.h"

#include <stdlib.h>
#include <string.h>

#include "support/text.h"

enum { ALIGNMENT = 16, TENSOR_ALIGNMENT = 64, FIRST_CAPACITY = 4 };

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { CHUNK_BYTES = 0 }; // a chunk for each allocation, so that overruns are seen
#else
enum { CHUNK_BYTES = 32 << 10 };
#endif

typedef struct Chunk {
    struct Chunk *next;
    _Alignas(ALIGNMENT) char bytes[];
} Chunk;

struct Arena {
    Chunk *chunks;
    char *next;
    size_t left;
};

Arena *arena_new(void) {
    return must_allocate(sizeof(Arena));
}

void arena_free(Arena *arena) {
    while (arena && arena->chunks) {
        Chunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        free(chunk);
    }
    free(arena);
}

static char *adopt(Arena *arena, Chunk *chunk) {
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    return chunk->bytes;
}

void *arena_allocate(Arena *arena, size_t bytes) {
    if (bytes + ALIGNMENT > CHUNK_BYTES / 4)
        return adopt(arena, must_allocate(sizeof(Chunk) + bytes));
    bytes = (size_t)round_up(max_i64((int64_t)bytes, 1), ALIGNMENT);
    if (bytes > arena->left) {
        arena->next = adopt(arena, must_allocate(sizeof(Chunk) + CHUNK_BYTES));
        arena->left = CHUNK_BYTES;
    }
    arena->next += bytes;
    arena->left -= bytes;
    return arena->next - bytes;
}

void *arena_try_allocate(Arena *arena, size_t bytes) {
    Chunk *chunk =
        bytes < SIZE_MAX / 4 ? calloc(1, sizeof *chunk + bytes + TENSOR_ALIGNMENT) : NULL;
    if (!chunk)
        return NULL;
    char *start = adopt(arena, chunk);
    return start + (-(uintptr_t)start % TENSOR_ALIGNMENT);
}

void *arena_copy(Arena *arena, const void *source, size_t bytes) {
    void *copy = arena_allocate(arena, bytes);
    return bytes ? memcpy(copy, source, bytes) : copy;
}

char *arena_string(Arena *arena, const char *chars, size_t length) {
    char *copy = arena_allocate(arena, length + 1);
    return length ? memcpy(copy, chars, length) : copy;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    char *string = arena_string(arena, text.chars, text.length);
    text_free(&text);
    return string;
}

void *arena_grow(Arena *arena, void *items, int count, size_t item_bytes) {
    bool full = !items || (count >= FIRST_CAPACITY && (count & (count - 1)) == 0);
    if (!full)
        return items;
    void *larger = arena_allocate(arena, item_bytes * (size_t)(count ? 2 * count : FIRST_CAPACITY));
    return count ? memcpy(larger, items, item_bytes * (size_t)count) : larger;
}
