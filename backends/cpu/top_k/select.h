// Finds the k smallest keys in linear time, and leaves them in the order in which they were read.
//
// One pass at the speed of memory notes the least key of each span of the row. The k-th smallest of
// those is a limit that at least k keys meet, and seldom many more. Only the spans that reach it
// are read again. Should the candidates overflow all the same, the best k stay, and tighten the
// limit.
#ifndef YOKE_BACKENDS_CPU_TOP_K_SELECT_H
#define YOKE_BACKENDS_CPU_TOP_K_SELECT_H

#include "backends/cpu/top_k/keys.h"
#include "support/host.h"

// The keys are padded.
INLINE int64_t count_below(const Key *keys, int64_t count, Key bound) {
    enum { STRETCH = 1 << 30 }; // a tally is no wider than a key
    int64_t total = 0;
    for (int64_t start = 0; start < count; start += STRETCH) {
        int padded = (int)min_i64(count - start + GROUP - 1, STRETCH) & -GROUP;
        Key tally = 0;
#pragma GCC unroll 2
        for (int i = 0; i < padded; i++)
            tally += keys[start + i] < bound;
        total += (int64_t)tally;
    }
    return total;
}

// The first k in order are the keys below `key`, and the first `ties` that equal it.
typedef struct {
    Key key;
    int64_t ties;
} Cut;

static inline Key last_within(Cut cut) {
    return cut.ties ? cut.key : cut.key - 1;
}

// For more than k keys. It bisects, since counting has no branches and takes many keys at a time.
VECTORIZED static Cut find_cut(Key *keys, int64_t count, int64_t k) {
    Range range = range_of(keys, count);
    for (int i = 0; i < GROUP; i++)
        keys[count + i] = LAST_KEY;
    int64_t below = 0; // than the range; and more than k keys are not above it
    while (range.low < range.high && below < k) {
        Key middle = range.high - (range.high - range.low) / 2;
        int64_t found = count_below(keys, count, middle);
        range.high = found > k ? middle - 1 : range.high;
        range.low = found > k ? range.low : middle;
        below = found > k ? below : found;
    }
    return (Cut){range.low, k - below};
}

// Bit i says whether key i is at most the limit. It reads a whole group, of which `count` matter.
INLINE uint32_t mask_within(const Key *keys, int64_t count, Key limit) {
#define BITS4(i) 1u << (i), 2u << (i), 4u << (i), 8u << (i)
    static const Key BITS[GROUP] = {BITS4(0),  BITS4(4),  BITS4(8),  BITS4(12),
                                    BITS4(16), BITS4(20), BITS4(24), BITS4(28)};
    Key mask = 0;
#pragma GCC unroll 4
    for (int i = 0; i < GROUP; i++)
        mask |= BITS[i] & -(Key)(keys[i] <= limit);
    return (uint32_t)low_bits(mask, (int)min_i64(count, GROUP));
}

// Keeps the first k in order, of more than k.
VECTORIZED static Cut keep_smallest(Items items, int64_t count, int64_t k) {
    Cut cut = find_cut(items.keys, count, k);
    for (int64_t group = 0, kept = 0, ties = cut.ties; kept < k; group += GROUP) {
        uint32_t mask = mask_within(items.keys + group, count - group, last_within(cut));
        for (; mask; mask &= mask - 1) {
            int64_t i = group + __builtin_ctz(mask);
            if (items.keys[i] == cut.key && ties-- <= 0)
                continue;
            if (items.positions)
                items.positions[kept] = items.positions[i];
            items.keys[kept++] = items.keys[i];
        }
    }
    return cut;
}

INLINE void find_minima_as(KeyCode code, int bytes, bool numeric, const char *elements,
                           int64_t step, int span, int64_t count, Key *minima) {
    enum { AHEAD = 2048 };
    for (int64_t s = 0; s < count; s++) {
        const char *first = elements + s * step;
        for (int offset = 0; offset < span * bytes; offset += CACHE_LINE_BYTES)
            __builtin_prefetch(first + offset + (step > 0 ? AHEAD : -AHEAD));
        Key least = LAST_KEY;
#pragma GCC unroll 2
        for (int i = 0; i < (span & -GROUP); i++) {
            Key key = key_of(&code, numeric, read_element(&code, bytes, first, i));
            least = key < least ? key : least;
        }
        minima[s] = least;
    }
}

// The least key of each of `count` whole spans.
VECTORIZED static void find_minima(const Job *job, const char *row, int64_t position, int64_t count,
                                   Key *minima) {
    int64_t step = (job->backwards ? -job->span : job->span) * job->element_bytes;
    FOR_FORMAT(job, find_minima_as, elements_at(job, row, position, job->span), step, job->span,
               count, minima);
}

typedef struct {
    Items items;
    int64_t count;
    Key limit;
} Candidates;

// Returns false if no later key can be a candidate.
INLINE bool take_span(const Job *job, const char *row, int64_t start, int64_t size, Candidates *c) {
    Key keys[MAX_SPAN];
    memset(keys + (size - 1) / GROUP * GROUP, 0, sizeof(Key) * GROUP);
    load_keys(job, row, start, size, keys);
    for (int group = 0; group < size; group += GROUP) {
        uint32_t mask = mask_within(keys + group, size - group, c->limit);
        for (; mask; mask &= mask - 1) {
            int i = group + __builtin_ctz(mask);
            if (c->items.positions)
                c->items.positions[c->count] = (int32_t)(start + i);
            c->items.keys[c->count++] = keys[i];
        }
    }
    if (c->count <= job->capacity)
        return true;
    Key last = last_within(keep_smallest(c->items, c->count, job->k));
    c->count = job->k;
    c->limit = last - 1; // a later key loses a tie
    return last > 0;
}

// These two take the positions from `begin` to `end`, and return how many candidates they leave.

VECTORIZED static int64_t collect_best(const Job *job, const char *row, int64_t begin, int64_t end,
                                       Items items, Key *minima) {
    int64_t spans = (end - begin) / job->span, rest = begin + spans * job->span;
    find_minima(job, row, begin, spans, minima);
    Candidates c = {items, 0, last_within(find_cut(minima, spans, job->k))};
    for (int64_t group = 0; group < spans; group += GROUP) {
        uint32_t mask = mask_within(minima + group, spans - group, c.limit);
        for (; mask; mask &= mask - 1)
            if (!take_span(job, row, begin + (group + __builtin_ctz(mask)) * job->span, job->span,
                           &c))
                return c.count;
    }
    if (rest < end)
        take_span(job, row, rest, end - rest, &c);
    return c.count;
}

VECTORIZED static int64_t collect_all(const Job *job, const char *row, int64_t begin, int64_t end,
                                      Items items) {
    int64_t count = end - begin, i = 0;
    load_keys(job, row, begin, count, items.keys);
    for (; items.positions && i + LANES <= count; i += LANES)
        for (int j = 0; j < LANES; j++)
            items.positions[i + j] = (int32_t)(begin + i) + j;
    for (; items.positions && i < count; i++)
        items.positions[i] = (int32_t)(begin + i);
    return count;
}

#endif
