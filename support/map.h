// A hash table from byte strings to pointers, living in an arena. Start it as {0}.
#ifndef YOKE_SUPPORT_MAP_H
#define YOKE_SUPPORT_MAP_H

#include "support/arena.h"

typedef struct {
    struct MapEntry *entries;
    size_t count, capacity;
} Map;

// NULL if the key is absent.
void *map_find(const Map *map, const void *key, size_t key_bytes);
// Copies the key, and replaces any earlier value. Storing NULL forgets the key.
void map_store(Arena *arena, Map *map, const void *key, size_t key_bytes, void *value);

// The same, keyed by a pointer's identity.
static inline void *map_get(const Map *map, const void *pointer) {
    return map_find(map, (const void *)&pointer, sizeof pointer);
}

static inline void map_put(Arena *arena, Map *map, const void *pointer, void *value) {
    map_store(arena, map, (const void *)&pointer, sizeof pointer, value);
}

// Not cryptographic.
uint64_t hash_bytes(const void *bytes, size_t count);

#endif
