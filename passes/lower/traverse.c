// The two families of loop shapes, for going through every index of a shape.
//
// simd: a group is a task, of some rows or of a piece of one, and vectors run along the last loop.
// grid: a work-item takes one element, so that neighbours touch neighbouring memory; or, by rows, a
//       group takes a row and its work-items stride along it.
#include "passes/lower/lowering.h"

enum {
    TASK_WORK = 1 << 18, // in scalar instructions: enough to hide the cost of handing out a task
    TILE = 64,           // the side of a task that reads across its rows
    SHORT_LOOP = 8,      // too short for vectors, unless it is joined to the loops before it
    TINY_WORK = 1024,    // not worth compiling a tail for
};

static int64_t extent_between(Ints shape, int first, int end) {
    Dims dims = dims_range(first, end);
    return extent_product(shape, dims_view(&dims));
}

static void set_between(Lowering *l, const Inst *position, Ints shape, int first, int end,
                        Index *index) {
    Dims dims = dims_range(first, end);
    split_position(l, position, shape, dims_view(&dims), index);
}

// How many of `count` things make a task, if each is this much work. Tasks come out about equal.
static int64_t task_length(int64_t count, double work_each, int64_t multiple) {
    double wanted = TASK_WORK / (work_each > 1 ? work_each : 1);
    int64_t tasks = ceil_div(count, round_up(max_i64((int64_t)wanted, 1), multiple));
    return round_up(ceil_div(count, tasks), multiple);
}

// The range of one task, as the begin and end of a strip. `length` is a multiple of the lanes.
static Strip task_range(Lowering *l, const Inst *task, int64_t length, int64_t count, int lanes) {
    KernelBuilder *k = l->k;
    const Inst *size = k_mul(k, size_value(l, length / lanes), index_constant(l, lanes));
    const Inst *begin = k_mul(k, task, size);
    return (Strip){begin, k_min(k, k_add(k, begin, size), size_value(l, count)), lanes, 1};
}

static int grid_group_size(const Lowering *l, int64_t items) {
    return (int)min_i64(l->target->max_group_size,
                        l->run_time_extents ? INT32_MAX : floor_power_of_two(2 * items - 1));
}

const Inst *begin_items(Lowering *l, int64_t count, double work_each) {
    KernelBuilder *k = l->k;
    const Inst *one = index_constant(l, 1);
    if (l->target->loops == LOOPS_SIMD) {
        int64_t length = task_length(count, work_each, 1);
        Strip range = task_range(l, begin_groups(l, ceil_div(count, length), 1), length, count, 1);
        return k_for(k, range.begin, range.end, one);
    }
    int size = grid_group_size(l, count);
    const Inst *group = begin_groups(l, ceil_div(count, size), size);
    const Inst *item =
        k_add(k, k_mul(k, group, index_constant(l, size)), k_resize(k, k_local_id(k), l->index));
    k_if(k, k_lt(k, item, size_value(l, count)));
    return item;
}

// The first dimension of the innermost loop, which starts no earlier than `first`.
static int inner_start(const Traversal *how, int first) {
    int d = (int)max_i64(how->shape.count - 1, first);
    bool is_tiny = how->work < TINY_WORK;
    while (d > first &&
           (how->joined >> d & 1 ||
            (!is_tiny && extent_between(how->shape, d, how->shape.count) < SHORT_LOOP)))
        d--;
    return d;
}

static int lanes_for(const Lowering *l, const Traversal *how, int64_t extent) {
    int lanes = (int)min_i64(how->lanes, floor_power_of_two(extent));
    return how->work < TINY_WORK && extent % lanes && !l->run_time_extents ? 1 : lanes;
}

static void run_strip(Lowering *l, const Traversal *how, Strip strip, int first, Index index) {
    while (strip_next(l, &strip)) {
        set_between(l, strip.at, how->shape, first, index.rank, &index);
        index.mask = strip.mask;
        how->each_element(l, &index);
    }
}

static void simd_elements(Lowering *l, const Traversal *how) {
    KernelBuilder *k = l->k;
    int rank = how->shape.count, inner = inner_start(how, 0);
    int64_t rows = extent_between(how->shape, 0, inner),
            columns = extent_between(how->shape, inner, rank);
    int lanes = lanes_for(l, how, columns);
    double each = how->work / (double)rows / (double)columns;
    int64_t width = how->tiled ? round_up(TILE, lanes) : task_length(columns, each, lanes);
    int64_t height =
        task_length(rows, each * (double)min_i64(width, columns), how->tiled ? TILE : 1);
    int64_t across = ceil_div(columns, width);

    const Inst *task = begin_groups(l, ceil_div(rows, height) * across, 1);
    const Inst *tasks_across = size_value(l, across);
    Strip down = task_range(l, k_div(k, task, tasks_across), height, rows, 1);
    Strip along = task_range(l, k_rem(k, task, tasks_across), width, columns, lanes);
    Index index = index_origin(l, rank, NULL);
    set_between(l, k_for(k, down.begin, down.end, index_constant(l, 1)), how->shape, 0, inner,
                &index);
    run_strip(l, how, along, inner, index);
    k_end(k);
}

static void grid_elements(Lowering *l, const Traversal *how) {
    Index index = index_origin(l, how->shape.count, NULL);
    const Inst *item = begin_items(l, extent_between(how->shape, 0, index.rank), 1);
    set_between(l, item, how->shape, 0, index.rank, &index);
    how->each_element(l, &index);
    k_end(l->k);
}

static void run_row(Lowering *l, const Traversal *how, const Inst *row) {
    int rank = how->shape.count;
    Index index = index_origin(l, rank, NULL);
    set_between(l, row, how->shape, 0, how->row_rank, &index);
    if (how->each_row)
        how->each_row(l, &index);
    if (!how->each_element)
        return;
    int inner = l->team > 1 ? how->row_rank : inner_start(how, how->row_rank);
    int64_t middle = extent_between(how->shape, how->row_rank, inner),
            columns = extent_between(how->shape, inner, rank);
    if (middle > 1)
        set_between(l, begin_counting(l, size_value(l, middle)), how->shape, how->row_rank, inner,
                    &index);
    Strip strip = {index_constant(l, 0), size_value(l, columns), lanes_for(l, how, columns),
                   l->team};
    run_strip(l, how, strip, inner, index);
    if (middle > 1)
        k_end(l->k);
}

static void by_rows(Lowering *l, const Traversal *how) {
    int64_t rows = extent_between(how->shape, 0, how->row_rank);
    if (l->target->loops == LOOPS_GRID) {
        l->team = grid_group_size(l, how->team);
        run_row(l, how, begin_groups(l, rows, l->team));
    } else {
        run_row(l, how, begin_items(l, rows, how->work / (double)rows));
        k_end(l->k);
    }
}

void traverse(Lowering *l, const Traversal *how) {
    if (how->row_rank != NO_ROWS)
        by_rows(l, how);
    else if (l->target->loops == LOOPS_GRID)
        grid_elements(l, how);
    else
        simd_elements(l, how);
}
