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
