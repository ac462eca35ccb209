// One call of TopK, as planned by top_k.c and carried out by rows.h.
//
// Each element becomes an unsigned key, and each row is read from the end whose ties come first.
// Then every variant is one problem: find the k smallest keys, and sort them stably.
#ifndef YOKE_BACKENDS_CPU_TOP_K_JOB_H
#define YOKE_BACKENDS_CPU_TOP_K_JOB_H

#include "support/pool.h"

// The hot loops are plain C over a group of fixed size, which compilers vectorise. This builds such
// a function for each vector width, and picks one when the program is loaded.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORIZED
#endif

enum {
    GROUP = 32,  // keys; every array of them has room for a group past its end
    LANES = 16,  // keys in the widest vector
    BLOCK = 256, // keys that are made at a time, on the stack
    SHORT = 32,  // keys that are quicker to sort than to select among
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
    BYTE_SHIFT = 8, // a one-byte element moves up, which leaves room for `lone_nan` at the extreme
};

// How the bits of an element become a key.
typedef struct {
    uint64_t sign;      // a float's sign bit; else 0
    uint64_t magnitude; // the bits below a float's sign
    uint64_t largest;   // a greater magnitude is a NaN
    uint64_t flip;      // makes the first in order the smallest
    bool numeric;       // the zeros share a key, and so do the NaNs
    // For one-byte elements: their bits, and the NaN of a format that has it in place of -0, or -1.
    int used_bits, lone_nan;
} KeyCode;

typedef struct {
    const char *input;
    char *values;     // may be NULL
    int32_t *indices; // may be NULL
    int64_t rows, length, k;
    int element_bytes;
    bool backwards;
    KeyCode code;

    Pool *pool;
    int workers; // threads that take whole rows
    int pieces;  // threads that share each row, if there is one worker

    // Each worker's scratch holds these arrays, at these offsets. A piece collects candidates in
    // its part of the first keys and positions; sorting goes to and fro between those and the
    // second.
    char *scratch;
    int64_t worker_bytes;
    int64_t keys[2], positions[2], counts;
    int64_t capacity, stride; // of a piece's part: the candidates that it takes, and its size
    bool has_positions;
} Job;

void top_k_with_32_bit_keys(const Job *job);
void top_k_with_64_bit_keys(const Job *job);

#endif
