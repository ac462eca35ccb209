#include "support/map.h"

#include <string.h>

typedef struct MapEntry {
    uint64_t hash;
    const void *key; // NULL in an empty entry
    size_t key_bytes;
    void *value;
} MapEntry;

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
    return hash ^ (hash >> 29);
}

uint64_t hash_bytes(const void *bytes, size_t count) {
    const char *next = bytes;
    uint64_t hash = mix(1, count), word = 0;
    for (; count >= sizeof word; count -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = mix(hash, word);
    }
    if (count)
        memcpy(&word, next, count);
    return mix(mix(hash, word), 0);
}

// The entry that holds the key, or the empty one where it belongs.
static MapEntry *probe(const Map *map, uint64_t hash, const void *key, size_t key_bytes) {
    for (size_t i = hash;; i++) {
        MapEntry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key || (entry->hash == hash && entry->key_bytes == key_bytes &&
                            memcmp(entry->key, key, key_bytes) == 0))
            return entry;
    }
}

static void enlarge(Arena *arena, Map *map) {
    Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = ARENA_ARRAY(arena, MapEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        const MapEntry *entry = &old.entries[i];
        if (entry->key)
            *probe(map, entry->hash, entry->key, entry->key_bytes) = *entry;
    }
}

void *map_find(const Map *map, const void *key, size_t key_bytes) {
    return map->count ? probe(map, hash_bytes(key, key_bytes), key, key_bytes)->value : NULL;
}

void map_store(Arena *arena, Map *map, const void *key, size_t key_bytes, void *value) {
    if (2 * map->count >= map->capacity)
        enlarge(arena, map);
    uint64_t hash = hash_bytes(key, key_bytes);
    MapEntry *entry = probe(map, hash, key, key_bytes);
    if (!entry->key) {
        *entry = (MapEntry){hash, arena_copy(arena, key, key_bytes), key_bytes, NULL};
        map->count++;
    }
    entry->value = value;
}
