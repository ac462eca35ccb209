#include "passes/rewrite/loops/trips.h"

// Small enough that no sum below overflows.
static const int64_t LARGEST = INT64_MAX / 8;

static bool read_constant(const Value *value, int64_t *number) {
    const Literal *literal = value_literal(value);
    *number = literal ? literal_index(literal, 0) : 0;
    return literal && -LARGEST <= *number && *number <= LARGEST;
}

// What the body adds to a part of the state; 0 unless that is a constant.
static int64_t step_of(const Region *body, int index) {
    const Value *counter = body->parameters[index];
    const Op *add = value_from(body->results[index], OP_ADD);
    const Op *subtract = value_from(body->results[index], OP_SUBTRACT);
    int64_t step;
    for (int side = 0; add && side < 2; side++)
        if (add->operands[side] == counter && read_constant(add->operands[!side], &step))
            return step;
    if (subtract && subtract->operands[0] == counter && read_constant(subtract->operands[1], &step))
        return -step;
    return 0;
}

// `gap` is the limit less the counter's first value.
static int64_t count_trips(int64_t gap, int64_t step, Direction direction) {
    if (direction == COMPARE_NE)
        return gap % step == 0 && gap / step >= 0 ? gap / step : UNKNOWN_TRIPS;
    if (direction == COMPARE_EQ)
        return gap == 0;
    int sign = direction == COMPARE_LT || direction == COMPARE_LE ? 1 : -1;
    int64_t room = sign * gap + (direction == COMPARE_LE || direction == COMPARE_GE);
    return room <= 0 ? 0 : sign * step > 0 ? ceil_div(room, sign * step) : UNKNOWN_TRIPS;
}

static bool fits(int64_t number, Element element) {
    int bits = element_bits(element);
    if (element_is(element, KIND_SIGNED))
        return sign_extend((uint64_t)number, bits) == number;
    return number >= 0 && low_bits((uint64_t)number, bits) == (uint64_t)number;
}

// For a condition that is `counter DIRECTION bound`.
static int64_t trips_until(const Op *loop, const Value *counter, Direction direction,
                           const Value *bound) {
    const Region *condition = loop->regions[0];
    int i = counter->index;
    int64_t first, limit;
    if (i >= condition->parameter_count || condition->parameters[i] != counter ||
        !element_is(counter->type.element, KINDS_INTEGER) ||
        !read_constant(loop->operands[i], &first) || !read_constant(bound, &limit))
        return UNKNOWN_TRIPS;
    int64_t step = step_of(loop->regions[1], i);
    int64_t trips = step ? count_trips(limit - first, step, direction) : UNKNOWN_TRIPS;
    return trips > 0 && !fits(first + trips * step, counter->type.element) ? UNKNOWN_TRIPS : trips;
}

int64_t loop_trips(const Op *loop) {
    static const Direction MIRRORED[] = {
        [COMPARE_EQ] = COMPARE_EQ, [COMPARE_NE] = COMPARE_NE, [COMPARE_GE] = COMPARE_LE,
        [COMPARE_GT] = COMPARE_LT, [COMPARE_LE] = COMPARE_GE, [COMPARE_LT] = COMPARE_GT};
    const Region *condition = loop->regions[0];
    const Op *compare = value_from(condition->results[0], OP_COMPARE);
    if (!compare)
        return UNKNOWN_TRIPS;
    for (int i = 0; i < condition->ops.count; i++)
        if (op_has_effect(condition->ops.items[i]))
            return UNKNOWN_TRIPS;
    Direction direction = (Direction)op_int(compare, ATTR_COMPARISON_DIRECTION);
    const Value *left = compare->operands[0], *right = compare->operands[1];
    return value_literal(right) ? trips_until(loop, left, direction, right)
                                : trips_until(loop, right, MIRRORED[direction], left);
}

// Induction variables

static bool has_varying_constant(const Op *op) {
    bool varies = false;
    for (int i = 0; i < op->operand_count; i++)
        varies |= op->operands[i]->varies;
    return varies;
}

static bool follow_state(const Op *loop, int64_t trips, int index, Induction *x) {
    const Region *body = loop->regions[1];
    int64_t step = step_of(body, index), distance;
    if (!step || !read_constant(loop->operands[index], &x->first) ||
        __builtin_mul_overflow(trips - 1, step, &distance))
        return false;
    x->varies = has_varying_constant(loop) || has_varying_constant(body->results[index]->op) ||
                has_varying_constant(loop->regions[0]->results[0]->op);
    return !__builtin_add_overflow(x->first, distance, &x->last);
}

static bool follow(const Op *loop, int64_t trips, const Value *value, int depth, Induction *x);

// JAX wraps a negative index: select(i < 0, i + n, i).
static const Value *chosen_in_every_trip(const Op *loop, int64_t trips, const Op *select, int depth,
                                         bool *varies) {
    const Op *test = value_from(select->operands[0], OP_COMPARE);
    Induction a, b;
    if (!test || op_int(test, ATTR_COMPARISON_DIRECTION) != COMPARE_LT ||
        !follow(loop, trips, test->operands[0], depth, &a) ||
        !follow(loop, trips, test->operands[1], depth, &b) ||
        (a.first < b.first) != (a.last < b.last))
        return NULL;
    *varies = a.varies || b.varies;
    return select->operands[a.first < b.first ? 1 : 2];
}

static bool follow_op(const Op *loop, int64_t trips, const Op *op, int depth, Induction *x) {
    Induction y = {0};
    const Value *source = op->operand_count ? op->operands[0] : NULL;
    switch (op->opcode) {
    case OP_CONVERT: break;
    case OP_SELECT: source = chosen_in_every_trip(loop, trips, op, depth, &y.varies); break;
    case OP_ADD:
    case OP_SUBTRACT:
        if (!follow(loop, trips, op->operands[1], depth, &y))
            return false;
        break;
    default: return false;
    }
    if (!source || !follow(loop, trips, source, depth, x))
        return false;
    int sign = op->opcode == OP_SUBTRACT ? -1 : 1;
    *x = (Induction){x->first + sign * y.first, x->last + sign * y.last, x->varies || y.varies};
    return true;
}

static bool is_in_range(int64_t number, Element element) {
    return -LARGEST <= number && number <= LARGEST && fits(number, element);
}

// What lies between two ends that are in range is in range too.
static bool follow(const Op *loop, int64_t trips, const Value *value, int depth, Induction *x) {
    enum { MOST_DEPTH = 6 };
    const Region *body = loop->regions[1];
    Element element = value->type.element;
    if (value->type.rank || !element_is(element, KINDS_INTEGER) || depth == MOST_DEPTH)
        return false;
    if (read_constant(value, &x->first)) {
        *x = (Induction){x->first, x->first, value->varies};
        return true;
    }
    bool is_state = value->index < body->parameter_count && body->parameters[value->index] == value;
    bool is_known = is_state ? follow_state(loop, trips, value->index, x)
                             : value->op && follow_op(loop, trips, value->op, depth + 1, x);
    return is_known && is_in_range(x->first, element) && is_in_range(x->last, element);
}

bool loop_induction(const Op *loop, const Value *value, Induction *induction) {
    int64_t trips = loop_trips(loop);
    return trips > 0 && follow(loop, trips, value, 0, induction);
}
