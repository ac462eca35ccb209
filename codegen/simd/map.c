// Maps and updates on a SIMD core.
#include "codegen/simd/simd.h"

// Elements `first` to `end` of the unrolled dimensions, which are adjacent in the output.
static void store_run(Lowering *l, const Value *output, const Index *origin, int64_t first,
                      int64_t end) {
    KernelBuilder *k = l->k;
    int rank = origin->rank, parts = element_is(output->type.element, KIND_COMPLEX) ? 2 : 1;
    const Inst **values = ARENA_ARRAY(l->arena, const Inst *, (end - first) * parts);
    int count = 0;
    for (int64_t i = first; i < end; i++) {
        Index index = *origin;
        index_split_between(l, index_constant(l, i), output->type,
                            rank - l->schedule->unrolled_dims, rank, &index);
        Number x = body_element(l, output, &index);
        for (int p = 0; p < parts; p++)
            values[count++] = parts == 1 ? number_stored(k, x) : x.parts[p];
    }
    const Inst *offset = k_add(k, index_offset(l, origin, output->type), index_constant(l, first));
    k_store_interleaved(k, lower_output_array(l, output),
                        k_mul(k, offset, index_constant(l, parts)), origin->mask, values, count);
}

// A few elements at a time, so that no more wait in registers. The last run takes up any rest.
static void store_unrolled(Lowering *l, const Index *origin) {
    enum { RUN = 8 };
    const Cluster *cluster = l->cluster;
    int rank = origin->rank;
    int64_t count = volume_between(cluster->shape, rank - l->schedule->unrolled_dims, rank).actual;
    for (int64_t first = 0, end; first < count; first = end) {
        end = count - first <= 2 * RUN ? count : first + RUN;
        for (int o = 0; o < cluster->outputs.count; o++)
            if (!cluster_output_is_per_row(cluster, cluster->outputs.items[o]))
                store_run(l, cluster->outputs.items[o], origin, first, end);
    }
}

// Each lane has a row of its own, and all go through theirs in step.
static void store_across_rows(Lowering *l, const Index *rows) {
    Index index = *rows;
    int first = l->schedule->row_dim, end = index.rank - l->schedule->unrolled_dims;
    for (int d = first; d <= end; d++) {
        if (d == l->cluster->row_rank)
            store_row(l, &index);
        if (d < end)
            index.at[d] = loop_begin(l, launch_extent(l, l->cluster->shape, d));
    }
    store_unrolled(l, &index);
    for (int d = first; d < end; d++)
        k_end(l->k);
}

void simd_map(Lowering *l) {
    const Cluster *cluster = l->cluster;
    Traversal how = {cluster->shape, cluster->row_rank, cluster->work};
    Shape rows = {0};
    if (cluster->kind == CLUSTER_UPDATE) {
        how.each_element = store_update;
    } else if (layout_has_rows(l->schedule)) {
        for (int d = 0; d < cluster->shape.rank; d++)
            shape_push(&rows, d < l->schedule->row_dim ? cluster->shape.dims[d] : 1,
                       dimension_symbol(cluster->shape, d));
        how = (Traversal){shape_view(&rows), NO_ROWS, cluster->work, store_across_rows};
    } else {
        how.each_row = store_row;
        for (int i = 0; i < cluster->outputs.count; i++)
            if (!cluster_output_is_per_row(cluster, cluster->outputs.items[i]))
                how.each_element = store_elements;
    }
    simd_traverse(l, &how);
}
