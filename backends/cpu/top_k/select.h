// Finds the k smallest keys in linear time, and leaves them in the order in which they were read.
#ifndef YOKE_BACKENDS_CPU_TOP_K_SELECT_H
#define YOKE_BACKENDS_CPU_TOP_K_SELECT_H

#include "backends/cpu/top_k/keys.h"
#include "support/host.h"

INLINE int64_t count_below(const Key *keys, int64_t count, Key bound) {
    enum { STRETCH = 1 << 30 }; // a tally is no wider than a key
    int64_t total = 0;
    for (int64_t start = 0; start < count; start += STRETCH) {
        int padded = (int)min_i64(count - start + GROUP - 1, STRETCH) / GROUP * GROUP;
        Key tally = 0;
        for (int i = 0; i < padded; i++)
            tally += keys[start + i] < bound;
        total += (int64_t)tally;
    }
    return total;
}

// Keeps the first k in order, of more than k, and returns the largest key among them. It finds the
// cut by bisection, since counting has no branches and takes many keys at a time.
VECTORIZED static Key keep_smallest(Items items, int64_t count, int64_t k) {
    Key *keys = items.keys, low = LAST_KEY, high = 0;
    for (int i = 0; i < GROUP; i++)
        keys[count + i] = keys[0];
    for (int64_t i = 0; i < (count + GROUP - 1) / GROUP * GROUP; i++) {
        low = keys[i] < low ? keys[i] : low;
        high = keys[i] > high ? keys[i] : high;
    }
    pad_keys(keys, count);
    int64_t below = 0; // than `low`; and more than k keys are at most `high`
    while (low < high && below < k) {
        Key middle = high - (high - low) / 2;
        int64_t found = count_below(keys, count, middle);
        high = found > k ? middle - 1 : high;
        low = found > k ? low : middle;
        below = found > k ? below : found;
    }
    Key largest = 0;
    for (int64_t i = 0, kept = 0, ties = k - below; kept < k; i++) {
        Key key = keys[i];
        keys[kept] = key;
        if (items.positions)
            items.positions[kept] = items.positions[i];
        ties -= key == low;
        kept += (key < low) | ((key == low) & (ties >= 0));
    }
    for (int64_t i = 0; i < k; i++)
        largest = keys[i] > largest ? keys[i] : largest;
    return largest;
}

// Bit i says whether key i of the group is below the bound.
INLINE uint32_t mask_below(const Key *keys, Key bound) {
#define BITS4(i) 1u << (i), 2u << (i), 4u << (i), 8u << (i)
    static const Key BITS[GROUP] = {BITS4(0),  BITS4(4),  BITS4(8),  BITS4(12),
                                    BITS4(16), BITS4(20), BITS4(24), BITS4(28)};
    Key mask = 0;
#pragma GCC unroll 4
    for (int i = 0; i < GROUP; i++)
        mask |= BITS[i] & -(Key)(keys[i] < bound);
    return (uint32_t)mask;
}

INLINE void prefetch_block(const Job *job, const char *row, int64_t position) {
    const char *block =
        row + (job->backwards ? job->length - position - BLOCK : position) * job->element_bytes;
    for (int offset = 0; offset < BLOCK * job->element_bytes; offset += CACHE_LINE_BYTES)
        __builtin_prefetch(block + offset);
}

INLINE void number(int32_t *positions, int64_t first, int64_t count) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (int j = 0; j < LANES; j++)
            positions[i + j] = (int32_t)(first + i) + j;
    for (; i < count; i++)
        positions[i] = (int32_t)(first + i);
}

// One pass over the positions from `begin` to `end`, which takes each key that beats the k-th best
// so far. In a row in random order, few do. Returns how many candidates are left: at least k if
// there are as many, and at most the job's capacity and a group.
VECTORIZED static int64_t collect(const Job *job, const char *row, int64_t begin, int64_t end,
                                  Items items) {
    int64_t count = min_i64(end - begin, job->capacity);
    load_keys(job, row, begin, count, items.keys);
    if (items.positions)
        number(items.positions, begin, count);
    Key block[BLOCK + GROUP], bound = 0;
    for (int64_t start = begin + count; start < end; start += BLOCK) {
        int64_t size = min_i64(end - start, BLOCK);
        if (start + 3 * BLOCK <= end)
            prefetch_block(job, row, start + 2 * BLOCK);
        load_keys(job, row, start, size, block);
        pad_keys(block, size);
        for (int group = 0; group < size; group += GROUP) {
            if (count >= job->capacity) {
                bound = keep_smallest(items, count, job->k);
                count = job->k;
            }
            for (uint32_t mask = mask_below(block + group, bound); mask; mask &= mask - 1) {
                int i = group + __builtin_ctz(mask);
                if (items.positions)
                    items.positions[count] = (int32_t)(start + i);
                items.keys[count++] = block[i];
            }
        }
    }
    return count;
}

#endif
