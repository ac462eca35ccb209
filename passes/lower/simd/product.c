// The tiled product, for a SIMD core: a dot or a convolution as a batch of matrix products.
//
// A task computes a block of the result. For each block of terms it packs both factors into local
// memory, asking their bodies for the elements, so transposes, windows and narrow types cost no
// copy of their own. It then runs a register tile over the block, and hands the finished sums to
// the cluster's outputs while they are still in cache.
#include "passes/lower/simd/simd.h"

enum {
    BLOCK_ROWS = 192,
    BLOCK_COLUMNS = 256,
    BLOCK_TERMS = 256, // all three blocks fit in a level-2 cache
    MOST_TILE_ROWS = 12,
    MOST_TILE_VECTORS = 4,
    LEAST_TASK_WORK = 1 << 19, // multiplications
    TASKS_PER_CORE = 4,
};

// Of a loop whose last vector may overrun the axis, whatever its extent.
static const int64_t NO_MULTIPLE = INT64_MAX;

// One of the product's three loops.
typedef struct {
    Dims dims; // of the result; for the terms, of fold_terms
    Size size;
    int64_t block;
    const Inst *first, *count; // the part that is in hand
} Axis;

typedef struct {
    Lowering *l;
    const Op *op;
    Scalar scalar;
    int lanes, tile_rows, tile_vectors;
    int column_side; // the operand that varies along the result's last dimension
    Type term_shape;
    Axis rows, columns, terms;
    Index batch; // with the result's other coordinates 0

    const Array *left, *right, *sums;
    int64_t left_row_step, left_term_step;
} Product;

static int64_t tile_columns(const Product *p) {
    return (int64_t)p->lanes * p->tile_vectors;
}

static bool has_one_block(const Axis *axis) {
    return !axis->size.varies && axis->block >= axis->size.actual;
}

// Blocks of at most about `limit`, as equal as their multiple allows.
static int64_t even_length(int64_t extent, int64_t limit, int64_t multiple) {
    return round_up(ceil_div(extent, ceil_div(extent, limit)), multiple);
}

// An extent that varies gets room for the longest block, and is evened out at each launch.
static void cut(Axis *axis, int64_t limit, int64_t multiple) {
    axis->block = even_length(axis->size.varies ? limit : axis->size.actual, limit, multiple);
}

static int64_t block_count(const Axis *axis) {
    return ceil_div(axis->size.typical, axis->block);
}

static bool is_multiple(const Axis *axis, int64_t multiple) {
    return !axis->size.varies && axis->size.actual % multiple == 0;
}

// With a vector of slack in each row, which also keeps rows out of each other's cache sets.
static int64_t left_size(const Product *p) {
    return (p->rows.block + 2 * p->lanes) * (p->terms.block + p->lanes);
}

static int64_t sums_size(const Product *p) {
    return (has_one_block(&p->terms) ? p->tile_rows : p->rows.block) * p->columns.block;
}

static bool halve(Axis *axis, int64_t multiple) {
    int64_t before = axis->block;
    cut(axis, max_i64(before / 2, 1), multiple);
    return axis->block < before;
}

// Halves the longer side of a task's block, if either can be.
static bool halve_task(Product *p) {
    bool is_wide = p->columns.block > p->rows.block;
    return (is_wide && halve(&p->columns, tile_columns(p))) || halve(&p->rows, p->tile_rows) ||
           halve(&p->columns, tile_columns(p));
}

static void choose_blocks(Product *p, int64_t batches) {
    const Target *target = p->l->target;
    p->tile_vectors = target->vector_registers >= 32 ? MOST_TILE_VECTORS : 2;
    int64_t vectors = ceil_div(p->columns.size.typical, p->lanes);
    p->tile_vectors = (int)ceil_div(vectors, ceil_div(vectors, p->tile_vectors));
    // The sums share the registers with one row of the right factor and an element of the left.
    int64_t most = clamp_i64((target->vector_registers - p->tile_vectors - 2) / p->tile_vectors, 1,
                             MOST_TILE_ROWS);
    p->tile_rows = (int)ceil_div(p->rows.size.typical, ceil_div(p->rows.size.typical, most));
    cut(&p->rows, BLOCK_ROWS, p->tile_rows);
    cut(&p->columns, BLOCK_COLUMNS, tile_columns(p));
    cut(&p->terms, BLOCK_TERMS, p->lanes);

    int64_t room = target->local_bytes * 8 / scalar_bits(p->scalar) - (int64_t)p->lanes * p->lanes;
    while (left_size(p) + p->terms.block * p->columns.block + sums_size(p) > room)
        if (!halve_task(p) && !halve(&p->terms, p->lanes))
            break;
    // Only the blocks of terms affect the result, so the number of cores has no say in them.
    while (target->cores > 1 &&
           batches * block_count(&p->rows) * block_count(&p->columns) <
               TASKS_PER_CORE * target->cores &&
           p->rows.block * p->columns.block * p->terms.size.typical >= 2 * LEAST_TASK_WORK)
        if (!halve_task(p))
            break;
}

static void take_block(Product *p, Axis *axis, const Inst *first, const Inst *length) {
    KernelBuilder *k = p->l->k;
    axis->first = first;
    axis->count = is_multiple(axis, axis->block)
                      ? length
                      : k_min(k, k_sub(k, axis->size.value, first), length);
}

// Opens a loop over the part in hand, rounded up to a multiple.
static const Inst *begin_part(Product *p, const Axis *axis, int64_t multiple, int64_t step) {
    KernelBuilder *k = p->l->k;
    const Inst *end =
        k_mul(k, index_ceil_div(p->l, axis->count, multiple), index_constant(p->l, multiple));
    return k_for(k, index_constant(p->l, 0), end, index_constant(p->l, step));
}

// Sets the coordinates for a position in the part in hand, which may be past the axis's end: a
// vector is then masked, and a scalar repeats the last.
static void set_position(Product *p, const Axis *axis, const Inst *at, int64_t multiple, Type shape,
                         Index *index) {
    Lowering *l = p->l;
    at = k_add(l->k, at, axis->first);
    if (!is_multiple(axis, multiple)) {
        const Inst *last = k_sub(l->k, axis->size.value, index_constant(l, 1));
        if (at->lanes > 1)
            index->mask = k_le(l->k, at, last);
        else
            at = k_min(l->k, at, last);
    }
    split_position(l, at, shape, dims_view(&axis->dims), index);
}

static const Inst *vector_at(Product *p, const Inst *first) {
    return k_ramp(p->l->k, first, index_constant(p->l, 1), p->lanes);
}

static const Inst *scaled(Product *p, const Inst *x, int64_t factor, const Inst *plus) {
    return k_add(p->l->k, k_mul(p->l->k, x, index_constant(p->l, factor)), plus);
}

// A vector of one factor: either `free` or `term` is a vector of positions.
static const Inst *factor_vector(Product *p, int side, const Inst *free, int64_t multiple,
                                 const Inst *term) {
    Index result = p->batch, terms = index_origin(p->l, p->term_shape.rank, NULL);
    set_position(p, side == p->column_side ? &p->columns : &p->rows, free, multiple,
                 p->l->cluster->shape, &result);
    set_position(p, &p->terms, term, term->lanes, p->term_shape, &terms);
    return k_splat(p->l->k, contraction_factor(p->l, p->op, side, &result, &terms).parts[0],
                   p->lanes);
}

// The tile reads this factor an element at a time, so it is packed in the order that it comes in.
static void pack_left(Product *p) {
    KernelBuilder *k = p->l->k;
    int side = 1 - p->column_side;
    const Inst *row, *term;
    int64_t multiple = p->tile_rows;
    if (lies_along_terms(p->op, side)) {
        p->left_row_step = p->terms.block + p->lanes;
        p->left_term_step = 1;
        row = begin_part(p, &p->rows, p->tile_rows, 1);
        term = vector_at(p, begin_part(p, &p->terms, 1, p->lanes));
    } else {
        p->left_row_step = 1;
        p->left_term_step = round_up(p->rows.block, p->lanes) + p->lanes;
        term = begin_part(p, &p->terms, 1, 1);
        row = vector_at(p, begin_part(p, &p->rows, p->tile_rows, p->lanes));
        multiple = p->rows.block % p->lanes ? NO_MULTIPLE : p->tile_rows * p->lanes;
    }
    const Inst *offset = scaled(p, row, p->left_row_step,
                                scaled(p, term, p->left_term_step, index_constant(p->l, 0)));
    k_store(k, p->left, offset, NULL, factor_vector(p, side, row, multiple, term));
    k_end(k);
    k_end(k);
}

// The right factor is packed in panels as wide as the tile, each holding one term after another.
static const Inst *right_offset(Product *p, const Inst *column, const Inst *term) {
    KernelBuilder *k = p->l->k;
    const Inst *width = index_constant(p->l, tile_columns(p));
    const Inst *row = scaled(p, k_div(k, column, width), p->terms.block, term);
    return vector_at(p, scaled(p, row, tile_columns(p), k_rem(k, column, width)));
}

static void pack_right_transposed(Product *p) {
    Lowering *l = p->l;
    KernelBuilder *k = l->k;
    const Array *square = k_array(k, SPACE_LOCAL, p->scalar, (int64_t)p->lanes * p->lanes);
    const Inst *zero = index_constant(l, 0);
    const Inst *column = begin_part(p, &p->columns, tile_columns(p), p->lanes);
    const Inst *term = begin_part(p, &p->terms, 1, p->lanes);
    const Inst *i = begin_counting(l, index_constant(l, p->lanes));
    k_store(
        k, square, vector_at(p, scaled(p, i, p->lanes, zero)), NULL,
        factor_vector(p, p->column_side, k_add(k, column, i), tile_columns(p), vector_at(p, term)));
    k_end(k);
    const Inst **vectors = ARENA_ARRAY(l->arena, const Inst *, p->lanes);
    for (int j = 0; j < p->lanes; j++)
        vectors[j] =
            k_load(k, square, vector_at(p, index_constant(l, (int64_t)j * p->lanes)), NULL);
    transpose_square(k, vectors, p->lanes);
    const Inst *first = right_offset(p, column, term);
    for (int j = 0; j < p->lanes; j++)
        k_store(k, p->right, k_add(k, first, index_constant(l, j * tile_columns(p))), NULL,
                vectors[j]);
    k_end(k);
    k_end(k);
}

static void pack_right(Product *p) {
    KernelBuilder *k = p->l->k;
    if (lies_along_terms(p->op, p->column_side)) {
        pack_right_transposed(p);
        return;
    }
    const Inst *term = begin_part(p, &p->terms, 1, 1);
    const Inst *column = begin_part(p, &p->columns, tile_columns(p), p->lanes);
    k_store(k, p->right, right_offset(p, column, term), NULL,
            factor_vector(p, p->column_side, vector_at(p, column), tile_columns(p), term));
    k_end(k);
    k_end(k);
}

// With one block of terms, only the rows of one tile are held at a time.
static const Inst *sums_offset(Product *p, const Inst *tile_row, const Inst *row_in_tile,
                               const Inst *column) {
    const Inst *row =
        has_one_block(&p->terms) ? row_in_tile : k_add(p->l->k, tile_row, row_in_tile);
    return vector_at(p, scaled(p, row, p->columns.block, column));
}

static void run_tile(Product *p, const Inst *row, const Inst *column) {
    Lowering *l = p->l;
    KernelBuilder *k = l->k;
    int count = p->tile_rows * p->tile_vectors;
    const Inst *sums[MOST_TILE_ROWS * MOST_TILE_VECTORS], *offsets[COUNT_OF(sums)];
    for (int i = 0; i < count; i++) {
        sums[i] = k_variable(k, k_splat(k, k_float(k, p->scalar, 0), p->lanes));
        offsets[i] = k_add(k, sums_offset(p, row, index_constant(l, 0), column),
                           index_constant(l, i / p->tile_vectors * p->columns.block +
                                                 i % p->tile_vectors * p->lanes));
    }
    const Inst *term = begin_part(p, &p->terms, 1, 1);
    const Inst *left =
        scaled(p, term, p->left_term_step, scaled(p, row, p->left_row_step, index_constant(l, 0)));
    const Inst *x = NULL, *y[MOST_TILE_VECTORS];
    for (int v = 0; v < p->tile_vectors; v++)
        y[v] = k_load(
            k, p->right,
            k_add(k, right_offset(p, column, term), index_constant(l, (int64_t)v * p->lanes)),
            NULL);
    for (int i = 0; i < count; i++) {
        if (i % p->tile_vectors == 0)
            x = k_load(k, p->left,
                       k_add(k, left, index_constant(l, i / p->tile_vectors * p->left_row_step)),
                       NULL);
        k_set(k, sums[i], k_fma(k, x, y[i % p->tile_vectors], k_get(k, sums[i])));
    }
    k_end(k);
    if (!has_one_block(&p->terms)) {
        k_if(k, k_ne(k, p->terms.first, index_constant(l, 0)));
        for (int i = 0; i < count; i++)
            k_set(k, sums[i], k_add(k, k_load(k, p->sums, offsets[i], NULL), k_get(k, sums[i])));
        k_end(k);
    }
    for (int i = 0; i < count; i++)
        k_store(k, p->sums, offsets[i], NULL, k_get(k, sums[i]));
}

// Computes the outputs for the rows of one tile.
static void finish_rows(Product *p, const Inst *tile_row) {
    Lowering *l = p->l;
    KernelBuilder *k = l->k;
    const Inst *row = begin_counting(
        l, k_min(k, k_sub(k, p->rows.count, tile_row), index_constant(l, p->tile_rows)));
    const Inst *column = begin_part(p, &p->columns, 1, p->lanes);
    Index index = p->batch;
    set_position(p, &p->rows, k_add(k, tile_row, row), 1, l->cluster->shape, &index);
    set_position(p, &p->columns, vector_at(p, column), p->lanes, l->cluster->shape, &index);
    Element element = p->op->results[0].type.element;
    Number sum = {accumulator_element(element),
                  {k_load(k, p->sums, sums_offset(p, tile_row, row, column), NULL)}};
    give_element(l, &p->op->results[0], number_convert(k, sum, element));
    store_elements(l, &index);
    k_end(k);
    k_end(k);
}

static void run_task(Product *p) {
    Lowering *l = p->l;
    KernelBuilder *k = l->k;
    const Inst *all_terms = p->terms.size.value;
    const Inst *block = index_constant(l, p->terms.block);
    take_block(p, &p->terms, k_for(k, index_constant(l, 0), all_terms, block), block);
    pack_left(p);
    pack_right(p);
    const Inst *row = begin_part(p, &p->rows, 1, p->tile_rows);
    run_tile(p, row, begin_part(p, &p->columns, 1, tile_columns(p)));
    k_end(k);
    k_if(k, k_eq(k, k_add(k, p->terms.first, p->terms.count), all_terms));
    finish_rows(p, row);
    k_end(k);
    k_end(k);
    k_end(k);
}

static void take_task(Product *p, Size batches, Ints batch_dims) {
    Lowering *l = p->l;
    KernelBuilder *k = l->k;
    Axis *const axes[] = {&p->columns, &p->rows};
    const int64_t tiles[] = {tile_columns(p), p->tile_rows};
    int64_t lengths[2], blocks[2];
    for (int i = 0; i < 2; i++) {
        Size size = axes[i]->size;
        lengths[i] =
            size.varies ? even_length(size.actual, axes[i]->block, tiles[i]) : axes[i]->block;
        blocks[i] = ceil_div(size.actual, lengths[i]);
    }
    bool varies = batches.varies || p->rows.size.varies || p->columns.size.varies;
    const Inst *task = begin_groups(l, batches.actual * blocks[0] * blocks[1], varies, 1);
    for (int i = 0; i < 2; i++) {
        const Inst *count = launch_value(l, blocks[i], axes[i]->size.varies);
        const Inst *in_tiles =
            k_min(k, launch_value(l, lengths[i] / tiles[i], axes[i]->size.varies),
                  index_constant(l, axes[i]->block / tiles[i]));
        const Inst *length = k_mul(k, in_tiles, index_constant(l, tiles[i]));
        take_block(p, axes[i], k_mul(k, k_rem(k, task, count), length), length);
        task = k_div(k, task, count);
    }
    p->batch = index_origin(l, l->cluster->shape.rank, NULL);
    split_position(l, task, l->cluster->shape, batch_dims, &p->batch);
}

void simd_product(Lowering *l) {
    KernelBuilder *k = l->k;
    const Op *op = l->cluster->anchor;
    Type type = op->results[0].type;
    Shape terms = fold_terms(op);
    ProductDims dims = product_dims(op);
    Product p = {.l = l,
                 .op = op,
                 .scalar = storage_scalar(accumulator_element(type.element)),
                 .term_shape = shape_view(&terms)};
    p.lanes = (int)clamp_i64(l->target->vector_bytes * 8 / scalar_bits(p.scalar), 2,
                             l->target->max_lanes);
    p.column_side = column_side(op);
    const Dims *rows = &dims.free[1 - p.column_side], *columns = &dims.free[p.column_side];
    p.rows = (Axis){*rows, size_of(l, type, dims_view(rows))};
    p.columns = (Axis){*columns, size_of(l, type, dims_view(columns))};
    p.terms =
        (Axis){dims_range(0, terms.dims.count), size_between(l, p.term_shape, 0, terms.dims.count)};
    Size batches = size_of(l, type, dims_view(&dims.batch));
    choose_blocks(&p, batches.typical);
    p.left = k_array(k, SPACE_LOCAL, p.scalar, left_size(&p));
    p.right = k_array(k, SPACE_LOCAL, p.scalar, p.terms.block * p.columns.block);
    p.sums = k_array(k, SPACE_LOCAL, p.scalar, sums_size(&p));

    take_task(&p, batches, dims_view(&dims.batch));
    run_task(&p);
}
