// Builds a kernel. As instructions are emitted, the builder
//
// - splats a scalar that meets a vector, and computes on scalars what is the same in every lane;
// - folds integer arithmetic, knowing each value's range, and keeps `base + lane * step` as a ramp,
//   so that a load through one becomes contiguous;
// - reuses an equal pure instruction, and lifts a new one out of the loops that it does not vary
// in,
//   though never out of a condition. Loads from arrays that are not writable count as pure.
//
// Float arithmetic is never rewritten. Unused instructions are dropped at the end.
#ifndef YOKE_IR_KERNEL_BUILDER_H
#define YOKE_IR_KERNEL_BUILDER_H

#include "ir/kernel/kernel.h"
#include "ir/target.h"
#include "support/map.h"

typedef struct {
    Arena *arena;
    Kernel *kernel;
    Block *block;     // where instructions go
    int unrolled_end; // k_for asks that a loop which ends by this be unrolled whole; 0 for none
    Map pure;
    Map memos; // reduced angles, by argument: their formula branches, so `pure` misses them
    // As in the target.
    bool converts_f16, has_f16_arithmetic, emulates_fma, has_mask_registers, has_scale;
    unsigned dots;
    int vector_bytes;
    int permuted_bytes; // of the vectors that the target has K_PERMUTE for, or 0
} KernelBuilder;

void kernel_begin(KernelBuilder *k, Arena *arena, const char *name, int group_size);
// Lets the builder use the instructions that only some targets have.
void kernel_aim(KernelBuilder *k, const Target *target);
const Kernel *kernel_finish(KernelBuilder *k);
// Rewrites a finished kernel so that no vector has more lanes than this, which is 2 or more.
void kernel_narrow(Arena *arena, Kernel *kernel, int lanes);

const Array *k_buffer(KernelBuilder *k, Scalar scalar, bool writable);
const Array *k_array(KernelBuilder *k, Space space, Scalar scalar, int64_t count);
// Stands for the array from `first` on, in loads, stores and the like.
const Array *k_subarray(KernelBuilder *k, const Array *whole, int64_t first);
// Stands for the array inside a condition in which nothing writes to it, so its loads count as
// pure.
const Array *k_read_only(KernelBuilder *k, const Array *array);
// `data` must outlive the kernel. Asking twice for the same data gives the same table.
const Array *k_table(KernelBuilder *k, Scalar scalar, const void *data, int64_t count);

// The next argument of the launch, which the caller promises to keep within the bounds.
const Inst *k_argument(KernelBuilder *k, int64_t min, int64_t max);
// `count` bounds the number of groups.
const Inst *k_group_id(KernelBuilder *k, int64_t count);
const Inst *k_local_id(KernelBuilder *k);

// Scalar constants. k_int also makes booleans; k_float rounds to the type.
const Inst *k_bits(KernelBuilder *k, Scalar scalar, uint64_t bits);
const Inst *k_int(KernelBuilder *k, Scalar scalar, int64_t value);
const Inst *k_float(KernelBuilder *k, Scalar scalar, double value);
// Whether `x` is an integer or boolean constant, and which.
bool inst_is_int(const Inst *x, int64_t *value);

// Any arithmetic instruction or test.
const Inst *k_unary(KernelBuilder *k, InstOp op, const Inst *x);
const Inst *k_binary(KernelBuilder *k, InstOp op, const Inst *x, const Inst *y);
const Inst *k_fma(KernelBuilder *k, const Inst *x, const Inst *y, const Inst *z);
// K_SCALE, or NULL if the target has none for such vectors.
const Inst *k_scale(KernelBuilder *k, const Inst *x, const Inst *n);
const Inst *k_convert(KernelBuilder *k, InstOp op, const Inst *x, Scalar to);
// Sign-extends or truncates an integer, as the widths require.
const Inst *k_resize(KernelBuilder *k, const Inst *x, Scalar to);

// The dot product of two words, plus `sum`. If the target lacks it, it is spelled out term by term.
const Inst *k_dot(KernelBuilder *k, DotKind kind, const Inst *x, const Inst *y, const Inst *sum);
// The word that holds the low bits of each of two or four i32, the first lowest.
const Inst *k_join_word(KernelBuilder *k, const Inst *const *terms, int count);
const Inst *k_words(KernelBuilder *k, const Inst *x);

// Shorthands that pick the float or the signed instruction by the type.
const Inst *k_add(KernelBuilder *k, const Inst *x, const Inst *y);
const Inst *k_sub(KernelBuilder *k, const Inst *x, const Inst *y);
const Inst *k_mul(KernelBuilder *k, const Inst *x, const Inst *y);
const Inst *k_div(KernelBuilder *k, const Inst *x, const Inst *y);
const Inst *k_rem(KernelBuilder *k, const Inst *x, const Inst *y);
const Inst *k_eq(KernelBuilder *k, const Inst *x, const Inst *y);
const Inst *k_ne(KernelBuilder *k, const Inst *x, const Inst *y);
const Inst *k_lt(KernelBuilder *k, const Inst *x, const Inst *y);
const Inst *k_le(KernelBuilder *k, const Inst *x, const Inst *y);
// For floats these are `x < y ? x : y` and `x > y ? x : y`: a NaN on either side gives `y`.
const Inst *k_min(KernelBuilder *k, const Inst *x, const Inst *y);
const Inst *k_max(KernelBuilder *k, const Inst *x, const Inst *y);
// For k_and, a NULL mask stands for all lanes.
const Inst *k_and(KernelBuilder *k, const Inst *x, const Inst *y);
const Inst *k_or(KernelBuilder *k, const Inst *x, const Inst *y);
const Inst *k_not(KernelBuilder *k, const Inst *x);

const Inst *k_select(KernelBuilder *k, const Inst *condition, const Inst *yes, const Inst *no);
// Returns `x` itself if it has these lanes already.
const Inst *k_splat(KernelBuilder *k, const Inst *x, int lanes);
// The scalar inside a splat, or else `x` itself.
const Inst *inst_unsplat(const Inst *x);
const Inst *k_ramp(KernelBuilder *k, const Inst *base, const Inst *step, int lanes);
const Inst *k_extract(KernelBuilder *k, const Inst *x, int lane);
const Inst *k_shuffle(KernelBuilder *k, const Inst *x, const Inst *y, const uint8_t *picks,
                      int lanes);
// Some adjacent lanes; the low or the high half; two vectors end to end; and one, repeated.
const Inst *k_lanes(KernelBuilder *k, const Inst *x, int first, int count);
const Inst *k_half(KernelBuilder *k, const Inst *x, int which);
const Inst *k_join(KernelBuilder *k, const Inst *low, const Inst *high);
const Inst *k_widen(KernelBuilder *k, const Inst *x, int lanes);
const Inst *k_any(KernelBuilder *k, const Inst *mask);

const Inst *k_exchange(KernelBuilder *k, const Inst *x, int mask);
const Inst *k_matrix_mad(KernelBuilder *k, DotKind kind, const Inst *x, const Inst *y,
                         const Inst *sum);

// These take an offset for each lane, and find the contiguous cases themselves. The mask may be
// NULL. A scalar offset reads a scalar, if any lane of the mask is set.
const Inst *k_load(KernelBuilder *k, const Array *array, const Inst *offset, const Inst *mask);
void k_store(KernelBuilder *k, const Array *array, const Inst *offset, const Inst *mask,
             const Inst *value);
// Loads one integer, which the caller promises to be within the bounds.
const Inst *k_load_between(KernelBuilder *k, const Array *array, const Inst *offset, int64_t min,
                           int64_t max);
// For lanes that each have a row of `width` adjacent scalars, which starts at their offset. The
// first reads one column, and shares its loads and shuffles with the others. The second stores
// whole rows, which must not overlap. Without a mask, both go by square tiles of k_tile_side.
const Inst *k_load_interleaved(KernelBuilder *k, const Array *array, const Inst *offset,
                               const Inst *mask, int64_t width, int64_t column);
void k_store_interleaved(KernelBuilder *k, const Array *array, const Inst *offset, const Inst *mask,
                         const Inst *const *values, int width);
// Rows that are adjacent may go by whole vectors instead. How many shuffles each column then takes,
// or 0 if they do not.
int k_column_shuffles(int vector_bytes, Scalar scalar, int lanes, int64_t width);
int k_tile_side(Scalar scalar, int lanes, int64_t width);
// k_load takes a stride of up to this by whole vectors, if they have enough lanes.
enum { SHORT_STRIDE = 4, FEWEST_STRIDED_LANES = 8, FEWEST_LOOKED_UP = 4 };
// Element `at` of the `count` that start at the scalar offset `table`, by way of registers. NULL if
// k_load would do better.
const Inst *k_look_up(KernelBuilder *k, const Array *array, const Inst *table, int64_t count,
                      const Inst *at, const Inst *mask);
// How many such a table takes; 0 if it is too long.
int k_table_registers(int vector_bytes, Scalar scalar, int64_t count);
void k_atomic(KernelBuilder *k, InstOp op, const Array *array, const Inst *offset,
              const Inst *value);
void k_prefetch(KernelBuilder *k, const Array *array, const Inst *offset, CacheLevel level);

// A variable has the type and lanes of its first value.
const Inst *k_variable(KernelBuilder *k, const Inst *first);
const Inst *k_get(KernelBuilder *k, const Inst *variable);
void k_set(KernelBuilder *k, const Inst *variable, const Inst *value);

// Each of these opens a block, which k_end closes. k_for returns the counter.
const Inst *k_for(KernelBuilder *k, const Inst *begin, const Inst *end, const Inst *step);
void k_if(KernelBuilder *k, const Inst *condition);
void k_else(KernelBuilder *k);
void k_loop(KernelBuilder *k);
void k_end(KernelBuilder *k);
// Asks that the loop which k_for has just opened be unrolled so many times, and no further.
void k_unroll(KernelBuilder *k, int times);
void k_break_if(KernelBuilder *k, const Inst *condition);
void k_barrier(KernelBuilder *k);
void k_fence(KernelBuilder *k);

// Whether what was computed in `block` can be used at this point.
bool k_sees(const KernelBuilder *k, const Block *block);
// The outermost block to which a pure computation on these values can be lifted; NULLs are skipped.
// To emit there, assign it to `k->block` for a while: the code lands before the loops still open.
Block *k_lift(const KernelBuilder *k, const Inst *const *values, int count);

#endif
