// Goes through every index of a shape on a grid. A work-item takes one element, so that neighbours
// touch neighbouring memory; or, by rows, a group takes a row and its work-items stride along it.
#include "passes/lower/grid/grid.h"

static int grid_group_size(const Lowering *l, int64_t items) {
    return (int)min_i64(l->target->max_group_size,
                        floor_power_of_two(2 * min_i64(items, INT32_MAX) - 1));
}

const Inst *begin_items(Lowering *l, Size count) {
    KernelBuilder *k = l->k;
    int size = grid_group_size(l, count.typical);
    const Inst *group = begin_groups(l, ceil_div(count.actual, size), count.varies, size);
    const Inst *item =
        k_add(k, k_mul(k, group, index_constant(l, size)), k_resize(k, k_local_id(k), l->index));
    k_if(k, k_lt(k, item, count.value));
    return item;
}

static void grid_elements(Lowering *l, const Traversal *how) {
    Index index = index_origin(l, how->shape.rank, NULL);
    const Inst *item = begin_items(l, size_between(l, how->shape, 0, index.rank));
    split_between(l, item, how->shape, 0, index.rank, &index);
    how->each_element(l, &index);
    k_end(l->k);
}

static void grid_rows(Lowering *l, const Traversal *how) {
    int rank = how->shape.rank;
    Size rows = size_between(l, how->shape, 0, how->row_rank);
    l->team = grid_group_size(l, how->team);
    Index index = index_origin(l, rank, NULL);
    split_between(l, begin_groups(l, rows.actual, rows.varies, l->team), how->shape, 0,
                  how->row_rank, &index);
    if (how->each_row)
        how->each_row(l, &index);
    Size columns = size_between(l, how->shape, how->row_rank, rank);
    for (Strip s = {index_constant(l, 0), columns.value, 1, l->team};
         how->each_element && strip_next(l, &s);) {
        split_between(l, s.at, how->shape, how->row_rank, rank, &index);
        how->each_element(l, &index);
    }
}

void grid_traverse(Lowering *l, const Traversal *how) {
    (how->row_rank == NO_ROWS ? grid_elements : grid_rows)(l, how);
}
