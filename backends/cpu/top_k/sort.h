// A stable sort of keys. A pass deals them into buckets by the leading bits of their range, and
// each bucket is sorted the same way until it is small, so all passes but the first stay in the
// cache.
#ifndef YOKE_BACKENDS_CPU_TOP_K_SORT_H
#define YOKE_BACKENDS_CPU_TOP_K_SORT_H

#include "backends/cpu/top_k/keys.h"

typedef enum { EARLIER, SAME, LATER } Standing;

// Adds to each lane's rank the keys of a vector that come before its own.
INLINE void add_ranks(Key *restrict ranks, const Key *mine, const Key *others, Standing standing) {
#pragma GCC unroll 16
    for (int i = 0; i < LANES; i++) {
#pragma GCC unroll 2
        for (int lane = 0; lane < LANES; lane++) {
            bool wins_tie = standing == SAME && i < lane;
            ranks[lane] += standing == EARLIER
                               ? others[i] <= mine[lane]
                               : (others[i] < mine[lane]) | ((others[i] == mine[lane]) & wins_tie);
        }
    }
}

// Each key goes to its rank, the number of keys that come before it. That is quadratic, but free of
// branches, and done for many keys at a time. `to` may be `from`.
VECTORIZED static void rank_sort(Items from, Items to, int count) {
    Key keys[MOST_RANKED + LANES], ranks[MOST_RANKED];
    memcpy(keys, from.keys, sizeof(Key) * (size_t)count);
    for (int lane = 0; lane < LANES; lane++)
        keys[count + lane] = LAST_KEY;
    for (int first = 0; first < count; first += LANES) {
        Key tally[LANES] = {0};
        add_ranks(tally, keys + first, keys + first, SAME);
        for (int i = 0; i < first; i += LANES)
            add_ranks(tally, keys + first, keys + i, EARLIER);
        for (int i = first + LANES; i < count; i += LANES)
            add_ranks(tally, keys + first, keys + i, LATER);
        memcpy(ranks + first, tally, sizeof tally);
    }
    for (int i = 0; i < count; i++)
        to.keys[ranks[i]] = keys[i];
    if (!from.positions)
        return;
    int32_t positions[MOST_RANKED];
    memcpy(positions, from.positions, sizeof(int32_t) * (size_t)count);
    for (int i = 0; i < count; i++)
        to.positions[ranks[i]] = positions[i];
}

typedef struct {
    const Job *job;
    Items from, spare, result; // the result is one of the other two
    int64_t count;
    int pieces;
    int64_t *tables; // piece 0's table for this pass; those of deeper passes follow it

    Key low;
    int shift, digits;
} Sort;

static void radix_sort(Sort sort);

static int64_t *table_of(const Sort *sort, int64_t piece) {
    return sort->tables + piece * sort->job->table_entries;
}

VECTORIZED static void count_digits(void *context, int64_t piece, int64_t end_piece, int thread) {
    (void)thread;
    const Sort s = *(const Sort *)context;
    for (; piece < end_piece; piece++) {
        int64_t *counts = memset(table_of(&s, piece), 0, sizeof *counts * (size_t)s.digits);
        int64_t end = piece_start(s.count, s.pieces, piece + 1);
#pragma GCC unroll 4
        for (int64_t i = piece_start(s.count, s.pieces, piece); i < end; i++)
            counts[(s.from.keys[i] - s.low) >> s.shift]++;
    }
}

INLINE void deal(Sort s, int64_t piece, bool has_positions) {
    int64_t *next = table_of(&s, piece), end = piece_start(s.count, s.pieces, piece + 1);
#pragma GCC unroll 4
    for (int64_t i = piece_start(s.count, s.pieces, piece); i < end; i++) {
        Key key = s.from.keys[i];
        int64_t place = next[(key - s.low) >> s.shift]++;
        s.spare.keys[place] = key;
        if (has_positions)
            s.spare.positions[place] = s.from.positions[i];
    }
}

VECTORIZED static void deal_keys(void *context, int64_t piece, int64_t end_piece, int thread) {
    (void)thread;
    const Sort *sort = context;
    for (; piece < end_piece; piece++) {
        if (sort->from.positions)
            deal(*sort, piece, true);
        else
            deal(*sort, piece, false);
    }
}

// Turns the counts into the place of each piece's first key of each digit.
static void find_places(const Sort *sort) {
    int64_t place = 0, stride = sort->job->table_entries, all = sort->pieces * stride;
    for (int64_t *table = sort->tables, *end = table + sort->digits; table < end; table++) {
        for (int64_t at = 0; at < all; at += stride) {
            int64_t count = table[at];
            table[at] = place;
            place += count;
        }
    }
}

// Sorts some of the keys that have been dealt, with the tables of `piece` and those after it.
static void sort_buckets(const Sort *sort, int64_t begin, int64_t end, int64_t piece, int pieces) {
    radix_sort((Sort){sort->job, items_from(sort->spare, begin), items_from(sort->from, begin),
                      items_from(sort->result, begin), end - begin, pieces,
                      table_of(sort, piece) + sort->digits});
}

// Whether a bucket is too large to leave to one thread.
static bool is_shared(const Sort *sort, int64_t size) {
    return sort->pieces > 1 && size >= SORTED_PER_PIECE && size * 2 * sort->pieces > sort->count;
}

// A piece takes the buckets that begin in it, and small ones several at a time.
static void sort_pieces(void *context, int64_t piece, int64_t end_piece, int thread) {
    (void)thread;
    const Sort *sort = context;
    const int64_t *end = table_of(sort, sort->pieces - 1), *last = end + sort->digits - 1;
    int64_t begin = 0, stop = piece_start(sort->count, sort->pieces, end_piece);
    while (begin < piece_start(sort->count, sort->pieces, piece))
        begin = *end++;
    for (; begin < stop; begin = *end++) {
        while (end < last && *end < stop && end[1] - begin <= GROUP)
            end++;
        int64_t size = *end - begin;
        if (size <= MOST_RANKED)
            rank_sort(items_from(sort->spare, begin), items_from(sort->result, begin), (int)size);
        else if (!is_shared(sort, size))
            sort_buckets(sort, begin, *end, piece, 1);
    }
}

// Recurses once for each digit of a key, at most.
static void radix_sort(Sort sort) {
    Range range = range_of(sort.from.keys, sort.count);
    if (range.low == range.high) {
        copy_items(sort.result, sort.from, sort.count);
        return;
    }
    int bits = 64 - __builtin_clzll(range.high - range.low);
    sort.low = range.low;
    sort.shift = (int)max_i64(bits - digit_bits(sort.count), 0);
    sort.digits = (int)((range.high - range.low) >> sort.shift) + 1;
    run_pieces(sort.job, sort.pieces, count_digits, &sort);
    find_places(&sort);
    run_pieces(sort.job, sort.pieces, deal_keys, &sort);
    if (sort.shift == 0) {
        copy_items(sort.result, sort.spare, sort.count);
        return;
    }
    run_pieces(sort.job, sort.pieces, sort_pieces, &sort);
    const int64_t *ends = table_of(&sort, sort.pieces - 1);
    for (int64_t digit = 0, begin = 0; sort.pieces > 1 && digit < sort.digits;
         begin = ends[digit++])
        if (is_shared(&sort, ends[digit] - begin))
            sort_buckets(&sort, begin, ends[digit], 0, sort.pieces);
}

#endif
