#include "passes/cluster/access.h"

#include "passes/cluster/reduction.h"
#include "support/map.h"

static Access blank(Arena *arena, int rank, Access like) {
    return (Access){rank, ARENA_ARRAY(arena, Coordinate, rank), false, like.guarded, like.share};
}

static const Loop *new_loop(Arena *arena, int dimension, double trips) {
    Loop loop = {dimension, trips};
    return ARENA_COPY(arena, Loop, &loop, 1);
}

Access access_identity(Arena *arena, Ints shape) {
    Access access = blank(arena, shape.count, (Access){.share = 1});
    access.whole = true;
    double trips = 1;
    for (int d = 0; d < shape.count; d++) {
        trips *= (double)shape.items[d];
        if (shape.items[d] > 1)
            access.at[d] = (Coordinate){(uint64_t)d + 1, new_loop(arena, d, trips), 1u << d, true};
    }
    return access;
}

// Pairs up the dimensions longer than 1, if the two shapes differ in no others.
static bool match_long_dimensions(Ints from, const Coordinate *at, Type to, Access *access) {
    int next = 0;
    for (int d = 0; d <= to.rank; d++) {
        if (d < to.rank && to.dims[d] == 1)
            continue;
        while (next < from.count && from.items[next] == 1)
            next++;
        if (d == to.rank || next == from.count || from.items[next] != to.dims[d])
            return d == to.rank && next == from.count;
        access->at[d] = at[next++];
    }
    UNREACHABLE();
}

bool access_leading(Arena *arena, Access identity, Ints shape, int rank, Type type,
                    Access *access) {
    *access = blank(arena, type.rank, identity);
    access->whole = rank == shape.count;
    return match_long_dimensions((Ints){shape.items, rank}, identity.at, type, access);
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
        trips *= (double)value->type.dims[d];
        const Loop *loop = new_loop(arena, INNER_LOOP, trips);
        access.at[d] = derive((Coordinate){.loop = loop}, (Coordinate){0}, loop, d);
    }
    return access;
}

// The counter of the loop over a fold's terms.
static Coordinate term_of(Arena *arena, const Op *op, Access result) {
    const Loop *outer = access_loop(result);
    double trips = (outer ? outer->trips : 1) * (double)fold_term_count(op);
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
    Ints batch = op_ints(op, side ? ATTR_RHS_BATCHING_DIMENSIONS : ATTR_LHS_BATCHING_DIMENSIONS);
    Ints contracted =
        op_ints(op, side ? ATTR_RHS_CONTRACTING_DIMENSIONS : ATTR_LHS_CONTRACTING_DIMENSIONS);
    ProductDims dims = product_dims(op);
    Coordinate term = term_of(arena, op, result);
    for (int d = 0, next = 0; d < access->rank; d++) {
        if (ints_contain(contracted, d))
            access->at[d] = derive(term, term, op, d);
        else
            access->at[d] = result.at[ints_contain(batch, d) ? ints_find(batch, d)
                                                             : dims.free[side].items[next++]];
    }
}

static void through_gather_indices(const Op *op, Access result, Access *access) {
    Dims batch = dims_except(result.rank, op_ints(op, ATTR_OFFSET_DIMS), (Ints){0});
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
        access->guarded = true;
        access->share *= (double)type_count(to) / (double)type_count(from);
    }
}

static void scramble(Coordinate from, const Op *op, Access *access) {
    for (int d = 0; d < access->rank; d++)
        access->at[d] = derive(from, from, op, d);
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
    case OP_RESHAPE:
        access->whole = result.whole;
        if (!match_long_dimensions(type_dims(op->results[0].type), result.at, op->operands[0]->type,
                                   access))
            scramble(derive_from_all(result, op), op, access);
        break;
    case OP_GATHER:
        if (operand == 1)
            through_gather_indices(op, result, access);
        else
            scramble(derive_from_all(result, op), op, access);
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
