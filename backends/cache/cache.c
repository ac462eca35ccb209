// A caller claims those of its kernels that nobody has, makes them with the lock released, and only
// then waits for any that others have claimed. So no two callers can wait for each other.
#include "backends/cache/cache.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "backends/cache/disk.h"
#include "support/map.h"

enum { BUCKET_COUNT = 4096 };

typedef struct {
    void *handle;
    atomic_int references;
} Unit;

typedef enum { ABSENT, CLAIMED, READY } State;

typedef struct Slot {
    LIST_ENTRY(Slot) in_bucket;
    TAILQ_ENTRY(Slot) in_idle; // while it has no references
    int references;
    State state;
    Unit *unit; // this and `entry` belong to whoever has claimed the slot
    void *entry;
    uint64_t hash;
    Text key;
} Slot;

struct KernelCache {
    Device *device;
    Compiler compiler;
    Disk disk;

    pthread_mutex_t lock;
    pthread_cond_t settled;  // some claim has ended
    TAILQ_HEAD(, Slot) idle; // the stalest first
    int idle_count;
    LIST_HEAD(, Slot) buckets[BUCKET_COUNT];
};

struct Batch {
    KernelCache *cache;
    int count;
    Slot *slots[];
};

// Units and slots

// Whatever goes wrong with the disk, the kernel can still be built.
static bool succeeded(Error *error) {
    bool success = !error;
    error_free(error);
    return success;
}

static Unit *unit_new(void *handle) {
    Unit *unit = must_allocate(sizeof *unit);
    *unit = (Unit){handle, 1};
    return unit;
}

static void unit_release(const KernelCache *cache, Unit *unit) {
    if (unit && atomic_fetch_sub(&unit->references, 1) == 1) {
        cache->compiler.free_unit(cache->device, unit->handle);
        free(unit);
    }
}

static Slot *hold_slot(KernelCache *cache, const Text *key) {
    uint64_t hash = hash_bytes(key->chars, key->length);
    pthread_mutex_lock(&cache->lock);
    Slot *slot = LIST_FIRST(&cache->buckets[hash % BUCKET_COUNT]);
    while (slot && (slot->hash != hash || slot->key.length != key->length ||
                    memcmp(slot->key.chars, key->chars, key->length) != 0))
        slot = LIST_NEXT(slot, in_bucket);
    if (!slot) {
        slot = must_allocate(sizeof *slot + key->length);
        *slot = (Slot){.hash = hash, .key = {(char *)(slot + 1), key->length}};
        memcpy(slot->key.chars, key->chars, key->length);
        LIST_INSERT_HEAD(&cache->buckets[hash % BUCKET_COUNT], slot, in_bucket);
    } else if (slot->references == 0) {
        TAILQ_REMOVE(&cache->idle, slot, in_idle);
        cache->idle_count--;
    }
    slot->references++;
    pthread_mutex_unlock(&cache->lock);
    return slot;
}

// NULL if no more than `limit` are idle.
static Slot *remove_stalest(KernelCache *cache, int limit) {
    pthread_mutex_lock(&cache->lock);
    Slot *slot = cache->idle_count > limit ? TAILQ_FIRST(&cache->idle) : NULL;
    if (slot) {
        TAILQ_REMOVE(&cache->idle, slot, in_idle);
        LIST_REMOVE(slot, in_bucket);
        cache->idle_count--;
    }
    pthread_mutex_unlock(&cache->lock);
    return slot;
}

static void trim_idle(KernelCache *cache, int limit) {
    for (Slot *slot; (slot = remove_stalest(cache, limit)); free(slot)) {
        if (slot->unit && cache->compiler.free_entry)
            cache->compiler.free_entry(cache->device, slot->entry);
        unit_release(cache, slot->unit);
    }
}

// Making what was claimed

typedef struct {
    Slot *slot;
    const Kernel *kernel;
} Claim;

typedef LIST(Claim) ClaimList;

static Error *fill(const KernelCache *cache, Claim claim, Unit *unit, int index) {
    TRY(cache->compiler.new_entry(cache->device, unit->handle, index, claim.kernel,
                                  &claim.slot->entry));
    atomic_fetch_add(&unit->references, 1);
    claim.slot->unit = unit;
    return NULL;
}

static Unit *load_unit(const KernelCache *cache, const Store *store, const Whereabouts *where) {
    Text binary = {0};
    void *handle = NULL;
    bool loaded = disk_read_unit(store, where, &binary) &&
                  succeeded(cache->compiler.load(cache->device, &binary, &handle));
    text_free(&binary);
    return loaded ? unit_new(handle) : NULL;
}

// Returns the claims that the store could not serve.
static ClaimList load(const KernelCache *cache, Arena *arena, const Store *store,
                      ClaimList claims) {
    ClaimList left = {0};
    Unit **units = ARENA_ARRAY(arena, Unit *, claims.count);
    Map tried = {0}; // from a unit's id to its place in `units`
    for (int i = 0; i < claims.count; i++) {
        Claim claim = claims.items[i];
        Whereabouts where;
        Unit **unit = NULL;
        if (store && disk_find(&cache->disk, store, &claim.slot->key, &where) &&
            !(unit = (Unit **)map_find(&tried, where.unit, sizeof where.unit))) {
            unit = &units[i];
            *unit = load_unit(cache, store, &where);
            map_store(arena, &tried, where.unit, sizeof where.unit, (void *)unit);
        }
        if (!unit || !*unit || !succeeded(fill(cache, claim, *unit, where.index)))
            LIST_PUSH(arena, &left, claim);
    }
    for (int i = 0; i < claims.count; i++)
        unit_release(cache, units[i]);
    return left;
}

static void save(const KernelCache *cache, Arena *arena, const Unit *unit, ClaimList claims) {
    Text *keys = ARENA_ARRAY(arena, Text, claims.count), binary = {0};
    for (int i = 0; i < claims.count; i++)
        keys[i] = claims.items[i].slot->key;
    if (succeeded(cache->compiler.save(cache->device, unit->handle, &binary)))
        disk_write_unit(&cache->disk, keys, claims.count, &binary);
    text_free(&binary);
}

static Error *build(const KernelCache *cache, Arena *arena, ClaimList claims) {
    const Kernel **kernels = ARENA_ARRAY(arena, const Kernel *, claims.count);
    for (int i = 0; i < claims.count; i++)
        kernels[i] = claims.items[i].kernel;
    void *handle;
    TRY(cache->compiler.build(cache->device, kernels, claims.count, &handle));
    Unit *unit = unit_new(handle);
    Error *error = NULL;
    for (int i = 0; i < claims.count && !error; i++)
        error = fill(cache, claims.items[i], unit, i);
    if (!error && cache->disk.own)
        save(cache, arena, unit, claims);
    unit_release(cache, unit);
    return error;
}

// Batches

// Returns once there is something to make, or with no claims once every slot is ready. A slot whose
// maker failed is claimed anew, since the fault may have lain with another kernel of that batch.
static ClaimList claim_or_wait(Arena *arena, const Batch *batch, const Kernel *const *kernels) {
    KernelCache *cache = batch->cache;
    ClaimList claims = {0};
    pthread_mutex_lock(&cache->lock);
    for (;;) {
        bool is_ready = true;
        for (int i = 0; i < batch->count; i++) {
            Slot *slot = batch->slots[i];
            is_ready &= slot->state == READY;
            if (slot->state == ABSENT) {
                slot->state = CLAIMED;
                LIST_PUSH(arena, &claims, (Claim){slot, kernels[i]});
            }
        }
        if (is_ready || claims.count)
            break;
        pthread_cond_wait(&cache->settled, &cache->lock);
    }
    pthread_mutex_unlock(&cache->lock);
    return claims;
}

static void settle(KernelCache *cache, ClaimList claims) {
    pthread_mutex_lock(&cache->lock);
    for (int i = 0; i < claims.count; i++)
        claims.items[i].slot->state = claims.items[i].slot->unit ? READY : ABSENT;
    pthread_cond_broadcast(&cache->settled);
    pthread_mutex_unlock(&cache->lock);
}

static Error *make_ready(Arena *arena, const Batch *batch, const Kernel *const *kernels,
                         int *built) {
    KernelCache *cache = batch->cache;
    for (ClaimList claims; (claims = claim_or_wait(arena, batch, kernels)).count;) {
        ClaimList left = load(cache, arena, cache->disk.trusted, claims);
        left = load(cache, arena, cache->disk.own, left);
        Error *error = left.count ? build(cache, arena, left) : NULL;
        settle(cache, claims);
        TRY(error);
        *built += left.count;
    }
    return NULL;
}

Error *batch_new(KernelCache *cache, const Kernel *const *kernels, int count, Batch **result,
                 int *built) {
    Batch *batch = must_allocate(sizeof *batch + (size_t)count * sizeof(Slot *));
    *batch = (Batch){cache, count};
    Text key = {0};
    for (int i = 0; i < count; i++) {
        key.length = 0;
        kernel_key(&key, kernels[i]);
        batch->slots[i] = hold_slot(cache, &key);
    }
    text_free(&key);

    *built = 0;
    Arena *arena = arena_new();
    Error *error = make_ready(arena, batch, kernels, built);
    arena_free(arena);
    if (error)
        batch_free(batch);
    else
        *result = batch;
    return error;
}

void *batch_entry(const Batch *batch, int kernel) {
    return batch->slots[kernel]->entry;
}

void batch_free(Batch *batch) {
    KernelCache *cache = batch->cache;
    pthread_mutex_lock(&cache->lock);
    for (int i = 0; i < batch->count; i++) {
        if (--batch->slots[i]->references == 0) {
            TAILQ_INSERT_TAIL(&cache->idle, batch->slots[i], in_idle);
            cache->idle_count++;
        }
    }
    pthread_mutex_unlock(&cache->lock);
    free(batch);
    trim_idle(cache, MAX_IDLE_KERNELS);
}

KernelCache *cache_new(Device *device, const Compiler *compiler, const char *identity,
                       const CacheOptions *options) {
    KernelCache *cache = must_allocate(sizeof *cache);
    cache->device = device;
    cache->compiler = *compiler;
    cache->disk = disk_open(identity, options);
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->settled, NULL);
    TAILQ_INIT(&cache->idle);
    return cache;
}

void cache_free(KernelCache *cache) {
    trim_idle(cache, 0);
    disk_close(&cache->disk);
    pthread_cond_destroy(&cache->settled);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}
