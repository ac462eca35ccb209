#include "backends/cache/disk.h"

#include <string.h>
#include <sys/random.h>

#include "support/build_id.h"

static const char FOLDER[] = "kernels";

Disk disk_open(const char *identity, const CacheOptions *options) {
    Disk disk = {0};
    if (!append_build_id(&disk.prefix)) // there would be no telling stale code from fresh
        return disk;
    text_append_bytes(&disk.prefix, identity, strlen(identity) + 1);
    if (options->folder)
        disk.own = store_open(options->folder, FOLDER, options->max_bytes);
    if (options->trusted_folder)
        disk.trusted = store_open_trusted(options->trusted_folder, FOLDER);
    return disk;
}

void disk_close(Disk *disk) {
    store_close(disk->own);
    store_close(disk->trusted);
    text_free(&disk->prefix);
}

static Text record_key(const Disk *disk, const Text *key) {
    Text whole = {0};
    text_append_bytes(&whole, disk->prefix.chars, disk->prefix.length);
    text_append_bytes(&whole, key->chars, key->length);
    return whole;
}

static Text view_of(const void *bytes, size_t count) {
    return (Text){(char *)bytes, count};
}

bool disk_find(const Disk *disk, const Store *store, const Text *key, Whereabouts *where) {
    Text whole = record_key(disk, key), record = {0};
    bool found = store_get(store, &whole, &record) && record.length == sizeof *where;
    if (found)
        memcpy(where, record.chars, sizeof *where);
    text_free(&record);
    text_free(&whole);
    return found;
}

bool disk_read_unit(const Store *store, const Whereabouts *where, Text *binary) {
    Text id = view_of(where->unit, sizeof where->unit);
    return store_get(store, &id, binary);
}

void disk_write_unit(const Disk *disk, const Text *keys, int count, const Text *binary) {
    Whereabouts where;
    Text id = view_of(where.unit, sizeof where.unit), record = view_of(&where, sizeof where);
    bool works = getrandom(where.unit, sizeof where.unit, GRND_NONBLOCK) == sizeof where.unit &&
                 store_put(disk->own, &id, binary);
    for (where.index = 0; works && where.index < count; where.index++) {
        Text whole = record_key(disk, &keys[where.index]);
        works = store_put(disk->own, &whole, &record);
        text_free(&whole);
    }
}
