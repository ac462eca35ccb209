// Takes each row through selection and sorting, to the results.
#ifndef YOKE_BACKENDS_CPU_TOP_K_ROWS_H
#define YOKE_BACKENDS_CPU_TOP_K_ROWS_H

#include "backends/cpu/top_k/select.h"
#include "backends/cpu/top_k/sort.h"

typedef struct {
    const Job *job;
    const char *input;
    char *values;
    int32_t *indices;
    Items items, spare;
    int64_t *counts; // DIGITS for each piece
} Row;

// A full sort keeps every key, so its pieces can be loaded side by side.
static int64_t part_start(const Job *job, int64_t piece) {
    return job->k == job->length ? piece_start(job->length, job->pieces, piece)
                                 : piece * job->stride;
}

static void collect_pieces(void *context, int64_t piece, int64_t end_piece, int thread) {
    (void)thread;
    const Row *row = context;
    const Job *job = row->job;
    for (; piece < end_piece; piece++) {
        Items part = items_from(row->items, part_start(job, piece));
        row->counts[piece] = collect(job, row->input, piece_start(job->length, job->pieces, piece),
                                     piece_start(job->length, job->pieces, piece + 1), part);
    }
}

static int64_t collect_row(Row *row) {
    const Job *job = row->job;
    if (job->pieces == 1)
        return collect(job, row->input, 0, job->length, row->items);
    pool_run(job->pool, job->pieces, collect_pieces, row);
    int64_t total = 0;
    for (int piece = 0; piece < job->pieces; total += row->counts[piece++]) {
        Items to = items_from(row->items, total);
        Items from = items_from(row->items, part_start(job, piece));
        if (from.keys == to.keys)
            continue;
        memmove(to.keys, from.keys, sizeof(Key) * (size_t)row->counts[piece]);
        if (to.positions)
            memmove(to.positions, from.positions, sizeof(int32_t) * (size_t)row->counts[piece]);
    }
    return total;
}

static void store_pieces(void *context, int64_t piece, int64_t end_piece, int thread) {
    (void)thread;
    const Row *row = context;
    const Job *job = row->job;
    int64_t begin = piece_start(job->k, job->pieces, piece);
    int64_t end = piece_start(job->k, job->pieces, end_piece);
    if (row->values)
        store_values(job, row->items.keys + begin, end - begin,
                     row->values + begin * job->element_bytes);
    for (int64_t i = begin; row->indices && i < end; i++)
        row->indices[i] = (int32_t)index_at(job, row->items.positions[i]);
}

static void copy_value(const Row *row, int64_t rank, int64_t position) {
    const Job *job = row->job;
    Key bits = read_element(&job->code, job->element_bytes, row->input, index_at(job, position));
    write_element(&job->code, job->element_bytes, row->values, rank, bits);
}

// Gives the values that share a key their own bits back.
static void restore_values(const Row *row, Key shared) {
    const Job *job = row->job;
    const Key *keys = row->items.keys;
    int64_t rank = 0;
    for (int64_t left = job->k; left > 1; left -= left / 2)
        rank += keys[rank + left / 2 - 1] < shared ? left / 2 : 0;
    if (row->items.positions) {
        for (; rank < job->k && keys[rank] == shared; rank++)
            copy_value(row, rank, row->items.positions[rank]);
        return;
    }
    // The sort was stable, so they stand as they do in the input.
    Key block[BLOCK];
    for (int64_t start = 0; rank < job->k && keys[rank] == shared; start += BLOCK) {
        int64_t size = min_i64(job->length - start, BLOCK);
        load_keys(job, row->input, start, size, block);
        for (int i = 0; i < size && rank < job->k; i++)
            if (block[i] == shared)
                copy_value(row, rank++, start + i);
    }
}

static void run_row(Row row) {
    const Job *job = row.job;
    int64_t count = collect_row(&row);
    if (count > job->k && count > SHORT) {
        keep_smallest(row.items, count, job->k);
        count = job->k;
    }
    if (count <= MOST_RANKED) {
        rank_sort(row.items, row.spare, (int)count);
        row.items = row.spare;
    } else {
        row.items = radix_sort(job->pool, (RadixPass){row.items, row.spare, count, job->pieces, 0,
                                                      (int64_t(*)[DIGITS])row.counts});
    }
    pool_run(job->pool, job->pieces, store_pieces, &row);
    if (row.values && job->code.numeric) {
        restore_values(&row, key_of(&job->code, true, 0));
        restore_values(&row, key_of(&job->code, true, (Key)job->code.magnitude));
    }
}

static Items items_in(const Job *job, char *scratch, int which) {
    return (Items){(Key *)(scratch + job->keys[which]),
                   job->has_positions ? (int32_t *)(scratch + job->positions[which]) : NULL};
}

static void run_rows(void *context, int64_t begin, int64_t end, int thread) {
    const Job *job = context;
    char *scratch = job->scratch + thread * job->worker_bytes;
    for (int64_t i = begin; i < end; i++)
        run_row((Row){
            .job = job,
            .input = job->input + i * job->length * job->element_bytes,
            .values = job->values ? job->values + i * job->k * job->element_bytes : NULL,
            .indices = job->indices ? job->indices + i * job->k : NULL,
            .items = items_in(job, scratch, 0),
            .spare = items_in(job, scratch, 1),
            .counts = (int64_t *)(scratch + job->counts),
        });
}

static void run_job(const Job *job) {
    if (job->workers == 1)
        run_rows((void *)job, 0, job->rows, 0);
    else
        pool_run(job->pool, job->rows, run_rows, (void *)job);
}

#endif
