// What follows from a schedule, and is needed both to choose it and to emit it: the sizes of
// arrays, the dimensions that loops run along, and the schedules of the kernels that help.
#ifndef YOKE_PASSES_SCHEDULE_LAYOUT_H
#define YOKE_PASSES_SCHEDULE_LAYOUT_H

#include "passes/cluster/reduction.h"
#include "passes/schedule/schedule.h"

// Below this, sums of a few coordinates fit in 32 bits, and so do a complex element's offsets.
enum { SMALL_SIZE = 1 << 29 };

// layout.c

// Cluster.work, at the actual sizes.
double layout_actual_work(const Cluster *cluster);
// Whether the schedule prefetches a tensor of this type.
bool layout_prefetches(const Schedule *schedule, Type type);

// The dimensions of a cluster's shape along which its transposed value's source runs in memory, and
// along which its outputs do.
enum { TRANSPOSE_SOURCE, TRANSPOSE_OUTPUT };
void layout_transposed_dims(const Cluster *cluster, int dims[2]);

// The cluster's reduction, if it has just one and its elements go by with the outputs'; or NULL.
const Op *layout_sole_reduction(const Cluster *cluster);
// How many times a generated matmul computes each element of an operand, on average.
double layout_operand_reads(const Op *matmul, const Schedule *schedule, int side);

// The bytes of one element of each of the op's results.
int64_t layout_tuple_bytes(const Op *op);

// simd.c

// The innermost loop of a reduction that is computed for one result at a time.
typedef struct {
    int first_dim; // of reduction_shape: the loop covers this and all after it
    int lanes;     // that share its terms
} ReductionLoop;

ReductionLoop layout_reduction_loop(const Schedule *schedule, const Op *op);

// simd_map.c, simd_cost.c

bool layout_unrolls_terms(const Schedule *schedule, const Op *reduction);

// Whether each lane of a map takes a row of its own. If `row_dim` is 0, the whole shape is one row.
static inline bool layout_has_rows(const Schedule *schedule) {
    return schedule->row_dim || schedule->unrolled_dims;
}

// The dimension that a map's vectors stop before.
static inline int layout_vectors_end(const Schedule *schedule, int rank) {
    return layout_has_rows(schedule) ? schedule->row_dim : rank;
}

// The ranges of a map's vector loop. Within each, a concatenation or a pad needs no mask.
enum { MAX_SEGMENTS = 64 };

typedef struct {
    int count;
    int64_t starts[MAX_SEGMENTS + 1]; // and the end of the last
    bool is_complete;
} Segments;

Segments layout_segments(const Cluster *cluster, const Schedule *schedule);

// simd_matmul.c

enum { MAX_TILE_ROWS = 12, MAX_TILE_VECTORS = 4, MAX_GROUP_K = 64 };

// A SIMD matmul's arrays. All numbers count elements.
typedef struct {
    int64_t left_row_step, left_k_step; // from one element of the packed left operand to the next
    int64_t panel_depth;                // the steps of K that a panel of the right has room for
    int64_t left_size, right_size, sums_size;
} PackedLayout;

PackedLayout layout_packed(const Op *op, const Schedule *s);
// The dimensions of reduction_shape, in the order in which the K loop takes them.
Dims layout_k_order(const Op *op);
// The extent of the last of those, in the schedule's words; 1 if it is no whole number of them.
int64_t layout_k_run(const Op *op, const Schedule *s);
// What is added to the left operand, for it to fit that kind of dot product.
int64_t layout_left_bias(const Op *op, DotKind kind);
// The length of blocks of at most about `limit`, as equal as their multiple allows.
int64_t layout_even_block(int64_t extent, int64_t limit, int64_t multiple);

// grid.c

// The first of the trailing dimensions along which every operand of a grid's map is in order.
int layout_line_start(const Cluster *cluster);
// The cluster's one reduction, if groups can each take a part of its terms; or NULL.
const Op *layout_split_reduction(const Cluster *cluster);
// The local memory that work-items need to share a reduction, for each lane of each.
int64_t layout_shared_bytes(const Op *reduction);
// Between the rows of a transposed tile in local memory, in elements.
int64_t layout_transpose_pitch(Element element, int64_t tile_m);

// grid_loop.c

// How many independent recurrences a small loop consists of; 0 if it is not such.
int64_t layout_recurrences(const Cluster *loop);
// Whether that part of a small loop's state is updated in place, a slice at a time.
bool layout_is_stack(const Region *body, int state);

// grid_matmul.c

enum {
    MAX_ITEM_SUMS = 32,   // item_m * item_n
    MAX_TILE_K = 16,      // steps, or words of them
    GRID_SUM_BLOCK = 512, // a float sum is blocked on two levels, each at most this long
};

// The cluster's one reduction, if it is a matmul whose elements go by with the outputs'; or NULL.
const Op *layout_grid_matmul(const Cluster *cluster);
// The words in which the target's matrix instructions would take its operands, if they can.
DotKind layout_matrix_kind(const Cluster *cluster, const Target *target, const Op *matmul);
Element layout_sum_element(const Op *matmul, const Schedule *schedule);
// Each split of K is a multiple of this long.
int layout_split_unit(const Schedule *schedule);
// Whether the sums have a second level.
bool layout_blocks_sums(const Op *matmul, const Schedule *schedule);

// An operand's tile in local memory. All numbers count elements, or words.
typedef struct {
    int k_step, free_step, size;
} LocalTile;

LocalTile layout_local_tile(const Schedule *schedule, bool is_columns);

// grid_scan.c

// A scan among work-items takes this many values of local memory for each.
enum { PREFIX_PLACES = 2 };

typedef struct {
    int64_t bytes; // of a running value
    Volume lines, length;
    int64_t adjacent; // how many lines lie side by side in memory; 1 if each lies along it
} ScanShape;

ScanShape layout_scan(const Cluster *cluster);
// For a scan that is one step of a cluster's `outer` schedule.
Schedule schedule_inner_scan(const Schedule *outer, const Target *target, ScanShape shape);

// grid_scatter.c

// A sorted scatter's list of updates goes by blocks of this length.
enum { SEGMENT_BLOCK = 64 };

// The bits of the keys by which a scatter's updates are sorted.
int layout_bucket_bits(Volume buckets);

// grid_sort.c

enum { MAX_SORT_RUN = 8 };

// batch.c

// The values of a CLUSTER_BATCH whose items are computed once, into arrays: a set. The others are
// computed wherever they are read.
Map layout_staged_values(Arena *arena, const Cluster *cluster);
// Whether the cluster reads the value from memory, perhaps under another shape.
bool layout_is_input(const Cluster *cluster, const Value *value);

// gemm.c

// One of the three buffers of ROUTINE_GEMM.
typedef struct {
    int number; // NO_BUFFER if it takes a temporary and a map
    bool is_k_minor;
} Matrix;

typedef struct {
    const Op *op;
    Element element;
    MatmulDims dims;
    int row_side; // the operand that does not vary along the result's last dimension
    int64_t batches, free[2], depth;
    Matrix operands[2], result;
} Gemm;

Gemm layout_gemm(const Cluster *cluster);
// For a map of this shape before or after the call.
Schedule schedule_gemm_map(const Schedule *outer, const Cluster *cluster, const Target *target,
                           Type shape, double work);

#endif
