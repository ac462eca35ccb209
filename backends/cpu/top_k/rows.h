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
    Items items, sorted;
    Key *minima;
    int64_t *tables; // each piece's first entry is also where it says how many candidates it has
} Row;

static Items part_of(const Row *row, int64_t piece) {
    const Job *job = row->job;
    return items_from(row->items, job->span ? piece * job->candidate_entries
                                            : piece_start(job->length, job->pieces, piece));
}

static void collect_pieces(void *context, int64_t piece, int64_t end_piece, int thread) {
    (void)thread;
    const Row *row = context;
    const Job *job = row->job;
    for (; piece < end_piece; piece++) {
        int64_t begin = piece_start(job->length, job->pieces, piece);
        int64_t end = piece_start(job->length, job->pieces, piece + 1);
        row->tables[piece * job->table_entries] =
            job->span ? collect_best(job, row->input, begin, end, part_of(row, piece),
                                     row->minima + piece * job->minimum_entries)
                      : collect_all(job, row->input, begin, end, part_of(row, piece));
    }
}

static int64_t collect(Row *row) {
    const Job *job = row->job;
    run_pieces(job, job->pieces, collect_pieces, row);
    int64_t total = row->tables[0];
    for (int piece = 1; piece < job->pieces; piece++) {
        int64_t count = row->tables[piece * job->table_entries];
        copy_items(items_from(row->items, total), part_of(row, piece), count);
        total += count;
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
        store_values(job, row->sorted.keys + begin, end - begin,
                     row->values + begin * job->element_bytes);
    for (int64_t i = begin; row->indices && i < end; i++)
        row->indices[i] = (int32_t)index_at(job, row->sorted.positions[i]);
}

static void copy_value(const Row *row, int64_t rank, int64_t position) {
    const Job *job = row->job;
    Key bits = read_element(&job->code, job->element_bytes, row->input, index_at(job, position));
    write_element(&job->code, job->element_bytes, row->values, rank, bits);
}

// The ranks that share a key.
typedef struct {
    Key key;
    int64_t begin, end;
} Tie;

static Tie find_tie(const Row *row, Key bits) {
    const Job *job = row->job;
    const Key *keys = row->sorted.keys;
    Key key = key_of(&job->code, true, bits);
    int64_t begin = 0;
    for (int64_t left = job->k; left > 1; left -= left / 2)
        begin += keys[begin + left / 2 - 1] < key ? left / 2 : 0;
    int64_t end = begin;
    while (end < job->k && keys[end] == key)
        end++;
    return (Tie){key, begin, end};
}

// Gives the values that share a key their own bits back.
static void restore_values(const Row *row, Tie tie) {
    const Job *job = row->job;
    int64_t rank = tie.begin;
    if (row->sorted.positions) {
        for (; rank < tie.end; rank++)
            copy_value(row, rank, row->sorted.positions[rank]);
        return;
    }
    // The sort was stable, so they stand as they do in the input.
    Key block[MAX_SPAN];
    for (int64_t start = 0; rank < tie.end; start += MAX_SPAN) {
        int64_t size = min_i64(job->length - start, MAX_SPAN);
        load_keys(job, row->input, start, size, block);
        for (int i = 0; i < size && rank < tie.end; i++)
            if (block[i] == tie.key)
                copy_value(row, rank++, start + i);
    }
}

static void run_row(Row row) {
    const Job *job = row.job;
    if (job->sorts_in_values)
        row.sorted.keys = (Key *)row.values;
    int64_t count = collect(&row);
    if (count > job->k && count > GROUP) {
        keep_smallest(row.items, count, job->k);
        count = job->k;
    }
    if (count <= MOST_RANKED) {
        rank_sort(row.items, row.sorted, (int)count);
    } else {
        int pieces = (int)clamp_i64(count / SORTED_PER_PIECE, 1, job->pieces);
        radix_sort((Sort){job, row.items, row.sorted, row.sorted, count, pieces, row.tables});
    }
    Tie zeros = {0}, nans = {0};
    if (row.values && job->code.numeric) {
        zeros = find_tie(&row, 0);
        nans = find_tie(&row, (Key)job->code.magnitude);
    }
    run_pieces(job, job->pieces, store_pieces, &row);
    restore_values(&row, zeros);
    restore_values(&row, nans);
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
            .sorted = items_in(job, scratch, 1),
            .minima = (Key *)(scratch + job->minima),
            .tables = (int64_t *)(scratch + job->tables),
        });
}

static void run_job(const Job *job) {
    if (job->workers == 1)
        run_rows((void *)job, 0, job->rows, 0);
    else
        pool_run(job->pool, job->rows, run_rows, (void *)job);
}

#endif
