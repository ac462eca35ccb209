// A small loop is a while or a case that does so little at a time that it is better as one kernel,
// with all the loops and branches inside it. A kernel cannot trade pointers, so each value gets an
// array for good, and is copied where it must end up in another.
#ifndef YOKE_PASSES_CLUSTER_SMALL_LOOP_H
#define YOKE_PASSES_CLUSTER_SMALL_LOOP_H

#include "passes/cluster/cluster.h"

enum {
    SMALL_LOOP_BYTES = 16 << 10, // the most that all of the kernel's own arrays take
    REGISTER_BYTES = 256,        // a larger array would not stay in registers
    SMALL_LOOP_BUFFERS = 56,     // the most inputs and outputs that the kernel is given
};

// One value after another.
typedef struct {
    const Value *value; // the first
    enum {
        ARRAY_TEMPORARY,
        ARRAY_CAPTURE, // which is only read
        ARRAY_RESULT,  // `value` is the whole loop's
    } role;
    bool is_updated;   // in part
    bool is_replaced;  // as a whole, by a copy
    bool spans_a_loop; // it is used in or after an inner loop that it was made before
    int depth;         // the most loops that are around one of its uses
    int loops_before;  // that had begun when it was made
} LoopArray;

typedef struct {
    const LoopArray *to, *from;
    const char *reason;
} LoopCopy;

typedef LIST(LoopCopy) LoopCopies;

typedef struct {
    LIST(LoopArray *) arrays;
    Map array_of; // by value
    // LoopCopies, to be made in order: by the cluster that they come before, or by the region that
    // they end.
    Map copies;
    LoopCopies all_copies;
    int depth; // of its deepest loop, where the outermost while is 1
} LoopMemory;

// For a while or a case whose regions' clusters are complete.
const LoopMemory *small_loop_memory(Arena *arena, const Cluster *loop);
bool loop_is_small(const Cluster *loop);

// Whether the kernel works in the buffer that holds the array, and not in a copy of its own.
bool loop_array_stays_in_buffer(const LoopArray *array);
// A loop with too many buffers has its smaller values packed into a few.
bool small_loop_packs(const Cluster *loop, Type type);

// The work of one trip of a while, or of the costliest branch of a case. It leaves out the inner
// loops that may take more than `most` in all.
double small_loop_trip_work(const Cluster *loop, double most);
// That of all the trips; INFINITY if it may be more than `most`.
double small_loop_work(const Cluster *loop, double most);

#endif
