// Elements to keys and back. Like its neighbours, it is compiled once for each type `Key`.
#ifndef YOKE_BACKENDS_CPU_TOP_K_KEYS_H
#define YOKE_BACKENDS_CPU_TOP_K_KEYS_H

#include <string.h>

#include "backends/cpu/top_k/job.h"

#define INLINE static inline __attribute__((always_inline))
#define LAST_KEY ((Key) - 1)

// Keys, each with its position in the order of reading.
typedef struct {
    Key *keys;
    int32_t *positions; // may be NULL
} Items;

static inline Items items_from(Items items, int64_t start) {
    return (Items){items.keys + start, items.positions ? items.positions + start : NULL};
}

static inline void copy_items(Items to, Items from, int64_t count) {
    if (to.keys == from.keys)
        return;
    memmove(to.keys, from.keys, sizeof(Key) * (size_t)count);
    if (to.positions)
        memmove(to.positions, from.positions, sizeof(int32_t) * (size_t)count);
}

typedef struct {
    Key low, high;
} Range;

INLINE void include_keys(Range *range, const Key *keys, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        range->low = keys[i] < range->low ? keys[i] : range->low;
        range->high = keys[i] > range->high ? keys[i] : range->high;
    }
}

VECTORIZED static Range range_of(const Key *keys, int64_t count) {
    Range range = {LAST_KEY, 0};
    include_keys(&range, keys, count & -LANES);
    include_keys(&range, keys + (count & -LANES), count % LANES);
    return range;
}

// A float's bits order as a signed integer's once a negative one's magnitude is inverted.
INLINE Key invert_negative(const KeyCode *code, Key x) {
    return x & (Key)code->sign ? x ^ (Key)code->magnitude : x;
}

INLINE Key key_of(const KeyCode *code, bool numeric, Key x) {
    Key magnitude = x & (Key)code->magnitude;
    if (numeric) {
        x = magnitude ? x : 0;
        x = magnitude > (Key)code->largest ? (Key)code->magnitude : x;
    }
    return invert_negative(code, x) ^ (Key)code->flip;
}

INLINE Key read_element(const KeyCode *code, int bytes, const char *elements, int64_t i) {
    if (bytes == 1) {
        int byte = ((const uint8_t *)elements)[i] & code->used_bits;
        return byte == code->lone_nan ? UINT16_MAX : (Key)byte << BYTE_SHIFT;
    }
    return bytes == 2 ? ((const uint16_t *)elements)[i] : ((const Key *)elements)[i];
}

INLINE void write_element(const KeyCode *code, int bytes, char *elements, int64_t i, Key x) {
    if (bytes == 1)
        ((uint8_t *)elements)[i] =
            (uint8_t)(x == UINT16_MAX ? (Key)code->lone_nan : x >> BYTE_SHIFT);
    else if (bytes == 2)
        ((uint16_t *)elements)[i] = (uint16_t)x;
    else
        ((Key *)elements)[i] = x;
}

INLINE void encode(KeyCode code, int bytes, bool numeric, const char *restrict elements,
                   int64_t count, Key *restrict keys) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (int j = 0; j < LANES; j++)
            keys[i + j] = key_of(&code, numeric, read_element(&code, bytes, elements, i + j));
    for (; i < count; i++)
        keys[i] = key_of(&code, numeric, read_element(&code, bytes, elements, i));
}

INLINE void swap_ends(Key *restrict front, Key *restrict back, int count) {
    for (int i = 0; i < count; i++) {
        Key key = front[i];
        front[i] = back[count - 1 - i];
        back[count - 1 - i] = key;
    }
}

INLINE void reverse_keys(Key *keys, int64_t count) {
    for (; count >= 2 * LANES; keys += LANES, count -= 2 * LANES)
        swap_ends(keys, keys + count - LANES, LANES);
    swap_ends(keys, keys + count - count / 2, (int)(count / 2));
}

static inline int64_t index_at(const Job *job, int64_t position) {
    return job->backwards ? job->length - 1 - position : position;
}

// The address of the elements at `count` positions of a row.
static inline const char *elements_at(const Job *job, const char *row, int64_t position,
                                      int64_t count) {
    return row + (job->backwards ? job->length - position - count : position) * job->element_bytes;
}

// Calls function(code, bytes, numeric, ...) with constants, so that each format gets its own loops.
#define FOR_WIDTH(job, numeric, function, ...)                                    \
    (sizeof(Key) == 8 || (job)->element_bytes == 4                                \
         ? function((job)->code, sizeof(Key), numeric, __VA_ARGS__)               \
     : (job)->element_bytes == 2 ? function((job)->code, 2, numeric, __VA_ARGS__) \
                                 : function((job)->code, 1, numeric, __VA_ARGS__))
#define FOR_FORMAT(job, ...) \
    ((job)->code.numeric ? FOR_WIDTH(job, true, __VA_ARGS__) : FOR_WIDTH(job, false, __VA_ARGS__))

VECTORIZED static void load_keys(const Job *job, const char *row, int64_t position, int64_t count,
                                 Key *keys) {
    FOR_FORMAT(job, encode, elements_at(job, row, position, count), count, keys);
    if (job->backwards)
        reverse_keys(keys, count);
}

INLINE void decode(KeyCode code, int bytes, const Key *restrict keys, int64_t count,
                   char *restrict elements) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (int j = 0; j < LANES; j++)
            write_element(&code, bytes, elements, i + j,
                          invert_negative(&code, keys[i + j] ^ (Key)code.flip));
    for (; i < count; i++)
        write_element(&code, bytes, elements, i, invert_negative(&code, keys[i] ^ (Key)code.flip));
}

INLINE void decode_in_place(KeyCode code, Key *keys, int64_t count) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (int j = 0; j < LANES; j++)
            keys[i + j] = invert_negative(&code, keys[i + j] ^ (Key)code.flip);
    for (; i < count; i++)
        keys[i] = invert_negative(&code, keys[i] ^ (Key)code.flip);
}

// In numeric order, the zeros and the NaNs have yet to get their own bits back.
VECTORIZED static void store_values(const Job *job, const Key *keys, int64_t count, char *values) {
    if (job->sorts_in_values)
        decode_in_place(job->code, (Key *)values, count);
    else if (job->element_bytes == sizeof(Key))
        decode(job->code, sizeof(Key), keys, count, values);
    else if (job->element_bytes == 2)
        decode(job->code, 2, keys, count, values);
    else
        decode(job->code, 1, keys, count, values);
}

#endif
