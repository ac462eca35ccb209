// Stable sorts of keys: by counting for a few, and by radix for many.
#ifndef YOKE_BACKENDS_CPU_TOP_K_SORT_H
#define YOKE_BACKENDS_CPU_TOP_K_SORT_H

#include "backends/cpu/top_k/keys.h"

enum { MOST_RANKED = 192 };

// Each key goes to its rank, the number of keys that come before it. That is quadratic, but free of
// branches, and done for many keys at a time.
VECTORIZED static void rank_sort(Items from, Items to, int count) {
    pad_keys(from.keys, count);
    for (int first = 0; first < count; first += LANES) {
        const Key *mine = from.keys + first;
        Key ranks[LANES] = {0};
        int end = (int)min_i64(first + LANES, count);
        for (int i = 0; i < first; i++)
#pragma GCC unroll 2
            for (int lane = 0; lane < LANES; lane++)
                ranks[lane] += from.keys[i] <= mine[lane];
        for (int i = first; i < end; i++)
#pragma GCC unroll 2
            for (int lane = 0; lane < LANES; lane++)
                ranks[lane] += (from.keys[i] < mine[lane]) |
                               ((from.keys[i] == mine[lane]) & (i - first < lane));
        for (int i = end; i < count; i++)
#pragma GCC unroll 2
            for (int lane = 0; lane < LANES; lane++)
                ranks[lane] += from.keys[i] < mine[lane];
        for (int i = first; i < end; i++) {
            to.keys[ranks[i - first]] = from.keys[i];
            if (from.positions)
                to.positions[ranks[i - first]] = from.positions[i];
        }
    }
}

static inline int64_t piece_start(int64_t count, int pieces, int64_t piece) {
    return min_i64(ceil_div(count, pieces) * piece, count);
}

// One pass of a radix sort, which the pieces of the keys take part in at once.
typedef struct {
    Items from, to;
    int64_t count;
    int pieces, shift;
    int64_t (*counts)[DIGITS]; // for each piece; then where its keys of each digit go
} RadixPass;

static void count_digits(void *context, int64_t piece, int64_t end_piece, int thread) {
    (void)thread;
    const RadixPass pass = *(const RadixPass *)context;
    for (; piece < end_piece; piece++) {
        int64_t *counts = memset(pass.counts[piece], 0, sizeof *pass.counts);
        int64_t end = piece_start(pass.count, pass.pieces, piece + 1);
        for (int64_t i = piece_start(pass.count, pass.pieces, piece); i < end; i++)
            counts[(pass.from.keys[i] >> pass.shift) % DIGITS]++;
    }
}

static void move_keys(void *context, int64_t piece, int64_t end_piece, int thread) {
    (void)thread;
    const RadixPass pass = *(const RadixPass *)context;
    for (; piece < end_piece; piece++) {
        int64_t *next = pass.counts[piece];
        int64_t end = piece_start(pass.count, pass.pieces, piece + 1);
        for (int64_t i = piece_start(pass.count, pass.pieces, piece); i < end; i++) {
            Key key = pass.from.keys[i];
            int64_t place = next[(key >> pass.shift) % DIGITS]++;
            pass.to.keys[place] = key;
            if (pass.from.positions)
                pass.to.positions[place] = pass.from.positions[i];
        }
    }
}

VECTORIZED static Key differing_bits(Key *keys, int64_t count) {
    Key first = keys[0], bits = 0;
    for (int i = 0; i < GROUP; i++)
        keys[count + i] = first;
    for (int64_t i = 0; i < (count + GROUP - 1) / GROUP * GROUP; i++)
        bits |= keys[i] ^ first;
    return bits;
}

// Goes from the lowest digit up, past the bits that are the same in all keys.
static Items radix_sort(Pool *pool, RadixPass pass) {
    for (Key bits = differing_bits(pass.from.keys, pass.count); bits;) {
        pass.shift = __builtin_ctzll(bits);
        bits &= ~((Key)(DIGITS - 1) << pass.shift);
        pool_run(pool, pass.pieces, count_digits, &pass);
        for (int64_t digit = 0, place = 0; digit < DIGITS; digit++) {
            for (int piece = 0; piece < pass.pieces; piece++) {
                int64_t count = pass.counts[piece][digit];
                pass.counts[piece][digit] = place;
                place += count;
            }
        }
        pool_run(pool, pass.pieces, move_keys, &pass);
        Items sorted = pass.to;
        pass.to = pass.from;
        pass.from = sorted;
    }
    return pass.from;
}

#endif
