#include "passes/cluster/access.h"

#include "passes/cluster/reduction.h"
#include "support/map.h"

static Access blank(Arena *arena, int rank, Access like) {
    return (Access){rank,         ARENA_ARRAY(arena, Coordinate, rank),
                    false,        like.guarded,
                    like.share,   like.addresses,
                    like.gathered};
}

static const Loop *new_loop(Arena *arena, int dimension, double trips) {
    Loop loop = {dimension, trips};
    return ARENA_COPY(arena, Loop, &loop, 1);
}

Access access_identity(Arena *arena, Type shape) {
    Access access = blank(arena, shape.rank, (Access){.share = 1});
    access.whole = true;
    double trips = 1;
    for (int d = 0; d < shape.rank; d++) {
        trips *= (double)typical_size(shape, d);
        if (shape.dims[d] > 1)
            access.at[d] = (Coordinate){(uint64_t)d + 1, new_loop(arena, d, trips), 1u << d, true};
    }
    return access;
}

bool access_leading(Arena *arena, Access identity, Type shape, int rank, Type type,
                    Access *access) {
    *access = blank(arena, type.rank, identity);
    access->whole = rank == shape.rank;
    shape.rank = rank;
    bool matches = type_count(shape) == type_count(type);
    for (Runs runs = {{shape, type}}; matches && runs_next(&runs);) {
        matches = runs.dims[0].count == 1 && runs.dims[1].count == 1;
        access->at[runs.dims[1].items[0]] = identity.at[runs.dims[0].items[0]];
    }
    return matches;
}

static const Loop *inner_of(const Loop *a, const Loop *b) {
    return !a || (b && b->trips > a->trips) ? b : a;
}

// Some function, named by `salt`, of two coordinates.
static Coordinate derive(Coordinate a, Coordinate b, const void *salt, int more_salt) {
    uint64_t key[] = {a.name, b.name, (uintptr_t)salt, (uint64_t)more_salt};
    return (Coordinate){hash_bytes(key, sizeof key), inner_of(a.loop, b.loop),
                        a.dimensions | b.dimensions, false};
}

static Coordinate derive_from_all(Access access, const void *salt) {
    Coordinate all = {0};
    for (int d = 0; d < access.rank; d++)
        all = derive(all, access.at[d], salt, 0);
    return all;
}

Access access_anywhere(Arena *arena, const Value *value, double times) {
    Access access = blank(arena, value->type.rank, (Access){.guarded = true, .share = 1});
    double trips = times;
    for (int d = 0; d < access.rank; d++) {
        if (value->type.dims[d] == 1)
            continue;
        trips *= (double)typical_size(value->type, d);
        const Loop *loop = new_loop(arena, INNER_LOOP, trips);
        access.at[d] = derive((Coordinate){.loop = loop}, (Coordinate){0}, loop, d);
    }
    return access;
}

// The counter of the loop over a reduction's terms.
static Coordinate term_of(Arena *arena, const Op *op, Access result) {
    const Loop *outer = access_loop(result);
    double trips = (outer ? outer->trips : 1) * (double)reduction_volume(op).typical;
    Coordinate term = derive_from_all(result, op);
    return (Coordinate){term.name, new_loop(arena, INNER_LOOP, trips), 0, false};
}

static void through_reduce(Arena *arena, const Op *op, Access result, Access *access) {
    Coordinate term = term_of(arena, op, result);
    for (int d = 0, kept = 0; d < access->rank; d++)
        access->at[d] = ints_contain(op_ints(op, ATTR_DIMENSIONS), d) ? derive(term, term, op, d)
                                                                      : result.at[kept++];
}

static void through_dot(Arena *arena, const Op *op, int side, Access result, Access *access) {
    Dims from = dot_sources(op, side);
    Coordinate term = term_of(arena, op, result);
    for (int d = 0; d < access->rank; d++)
        access->at[d] = from.items[d] < 0 ? derive(term, term, op, d) : result.at[from.items[d]];
}

static void through_gather_indices(const Op *op, Access result, Access *access) {
    Dims batch = dims_except(result.rank, op_ints(op, ATTR_OFFSET_DIMS), (Ints){0});
    access->addresses = true;
    for (int d = 0, next = 0; d < access->rank; d++)
        access->at[d] = d == op_int(op, ATTR_INDEX_VECTOR_DIM)
                            ? derive((Coordinate){0}, (Coordinate){0}, op, 0)
                            : result.at[batch.items[next++]];
}

// For ops that keep each dimension's meaning, and move or resize some.
static void through_shifts(const Op *op, int operand, Access result, Access *access) {
    Type from = op->results[0].type, to = op->operands[operand]->type;
    for (int d = 0; d < access->rank; d++) {
        bool moves = from.dims[d] != to.dims[d] ||
                     ints_at(op_ints(op, ATTR_EDGE_PADDING_LOW), d, 0) != 0 ||
                     ints_at(op_ints(op, ATTR_INTERIOR_PADDING), d, 0) != 0 ||
                     ints_contain(op_ints(op, ATTR_DIMENSIONS), d);
        access->at[d] = moves ? derive(result.at[d], result.at[d], op, operand) : result.at[d];
    }
    if (op->opcode == OP_CONCATENATE) {
        int d = (int)op_int(op, ATTR_DIMENSION);
        access->guarded = true;
        access->share *= dimension_symbol(from, d) ? 1.0 / op->operand_count
                                                   : (double)to.dims[d] / (double)from.dims[d];
    }
}

static void through_reshape(const Op *op, Access result, Access *access) {
    access->whole = result.whole;
    for (Runs runs = {{op->results[0].type, op->operands[0]->type}}; runs_next(&runs);) {
        const Dims *from = &runs.dims[0], *to = &runs.dims[1];
        Coordinate position = result.at[from->items[0]];
        for (int i = 1; i < from->count; i++)
            position = derive(position, result.at[from->items[i]], op, 0);
        for (int i = 0; i < to->count; i++)
            access->at[to->items[i]] =
                to->count == 1 ? position : derive(position, position, op, i);
    }
}

static void scramble(Coordinate from, const Op *op, Access *access) {
    for (int d = 0; d < access->rank; d++)
        access->at[d] = derive(from, from, op, d);
}

static void through_gather_table(const Op *op, Access result, Access *access) {
    int minor = shape_minor_dimension(op->operands[0]->type);
    scramble(derive_from_all(result, op), op, access);
    Dims batch = dims_except(result.rank, op_ints(op, ATTR_OFFSET_DIMS), (Ints){0});
    Ints batching = op_ints(op, ATTR_OPERAND_BATCHING_DIMS);
    for (int i = 0; i < batching.count; i++) {
        int64_t d = op_ints(op, ATTR_START_INDICES_BATCHING_DIMS).items[i];
        access->at[batching.items[i]] =
            result.at[batch.items[d - (d > op_int(op, ATTR_INDEX_VECTOR_DIM))]];
    }
    access->gathered |= ints_contain(op_ints(op, ATTR_START_INDEX_MAP), minor) &&
                        op_ints(op, ATTR_SLICE_SIZES).items[minor] == 1;
}

static void fill_coordinates(Arena *arena, const Op *op, int operand, Access result,
                             Access *access) {
    switch (op->opcode) {
    case OP_BROADCAST_IN_DIM:
        for (int d = 0; d < access->rank; d++)
            access->at[d] = result.at[op_ints(op, ATTR_BROADCAST_DIMENSIONS).items[d]];
        break;
    case OP_TRANSPOSE:
        for (int d = 0; d < access->rank; d++)
            access->at[op_ints(op, ATTR_PERMUTATION).items[d]] = result.at[d];
        break;
    case OP_RESHAPE: through_reshape(op, result, access); break;
    case OP_GATHER:
        if (operand == 1)
            through_gather_indices(op, result, access);
        else
            through_gather_table(op, result, access);
        break;
    case OP_REDUCE: through_reduce(arena, op, result, access); break;
    case OP_DOT_GENERAL: through_dot(arena, op, operand, result, access); break;
    case OP_REDUCE_WINDOW:
    case OP_CONVOLUTION:
        scramble(derive(derive_from_all(result, op), term_of(arena, op, result), op, operand), op,
                 access);
        break;
    default: through_shifts(op, operand, result, access); break;
    }
}

Access access_operand(Arena *arena, const Op *op, int operand, Access result) {
    if (op_info(op)->class == CLASS_ELEMENTWISE)
        return result;
    Type type = op->operands[operand]->type;
    Access access = blank(arena, type.rank, result);
    if (type.rank > 0)
        fill_coordinates(arena, op, operand, result, &access);
    for (int d = 0; d < type.rank; d++)
        if (type.dims[d] == 1)
            access.at[d] = (Coordinate){0};
    return access;
}

bool access_equal(Access a, Access b) {
    for (int d = 0; d < a.rank; d++)
        if (a.at[d].name != b.at[d].name)
            return false;
    return a.guarded == b.guarded;
}

const Loop *access_loop(Access access) {
    return derive_from_all(access, NULL).loop;
}

double access_count(Access access) {
    const Loop *loop = access_loop(access);
    return loop ? loop->trips * access.share : 1;
}

uint32_t access_dimensions(Access access) {
    return derive_from_all(access, NULL).dimensions;
}
