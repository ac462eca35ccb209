// A comparator is judged by what it answers, not by how it is spelled.
//
// One that only compares, selects and mirrors its keys (negates a float, complements an integer)
// cannot tell two keys apart but by how they and their mirror images lie among its constants. So a
// few probes cover all inputs: each constant, two numbers in the gap above it, and their mirror
// images. If it agrees with an order on every pair of probes, it is that order.
#include "passes/rewrite/sort/comparator.h"

#include <math.h>

#include "passes/rewrite/fold/arithmetic.h"
#include "passes/rewrite/sort/positions.h"

enum { MAX_NODES = 64, MAX_PROBES = 48 };

// The comparator as a short list of the values that its answer depends on

typedef struct {
    const Value *value;
    int operands[3]; // earlier nodes
} Node;

typedef struct {
    const Sorting *sorting;
    Node nodes[MAX_NODES];
    int count;
    int key;          // an operand of the sort; any other that is used is a tie-break
    bool counts_down; // the tie-break does
} Program;

static bool is_order_only(const Op *op) {
    Element element = op->results[0].type.element;
    switch (op->opcode) {
    case OP_CONSTANT:
    case OP_COMPARE:
    case OP_SELECT:
    case OP_NOT: return true;
    case OP_NEGATE:
        return element_is(element, KIND_FLOAT); // the lowest integer is its own negative
    case OP_AND:
    case OP_OR:
    case OP_XOR: return element == ELEMENT_I1;
    default: return false;
    }
}

// Returns the value's node, or -1 if it is computed in a way that probes do not cover.
static int add_node(Program *p, const Value *value, int depth) {
    for (int i = 0; i < p->count; i++)
        if (p->nodes[i].value == value)
            return i;
    const Region *region = p->sorting->comparator;
    const Op *op = value->op;
    bool is_allowed =
        op ? is_order_only(op)
           : value->index < region->parameter_count && region->parameters[value->index] == value;
    if (!is_allowed || value->type.rank != 0 || element_is(value->type.element, KIND_COMPLEX) ||
        depth == MAX_NODES)
        return -1;
    Node node = {value};
    for (int i = 0; op && i < op->operand_count; i++)
        if ((node.operands[i] = add_node(p, op->operands[i], depth + 1)) < 0)
            return -1;
    if (p->count == MAX_NODES)
        return -1;
    p->nodes[p->count] = node;
    return p->count++;
}

// The sort's operand that the value is an element of, or -1.
static int source_of(const Value *value) {
    return value->op ? -1 : value->index / 2;
}

// A tie-break counts along the axis, and its two elements meet nothing but each other.
static bool set_tie_break(Program *p, int operand) {
    for (int i = 0; i < p->count; i++) {
        const Op *op = p->nodes[i].value->op;
        int uses = 0;
        for (int j = 0; op && j < op->operand_count; j++)
            uses += source_of(op->operands[j]) == operand;
        if (uses && (op->opcode != OP_COMPARE || uses != 2))
            return false;
    }
    Positions positions = positions_along(p->sorting->operands[operand], p->sorting->axis);
    p->counts_down = positions == POSITIONS_DOWN;
    return positions != POSITIONS_NONE;
}

static bool assign_roles(Program *p) {
    int used[2], count = 0;
    for (int i = 0; i < p->count; i++) {
        int operand = source_of(p->nodes[i].value);
        if (operand < 0 || (count > 0 && used[0] == operand) || (count > 1 && used[1] == operand))
            continue;
        if (count == 2)
            return false;
        used[count++] = operand;
    }
    for (int i = 0; i < count; i++) {
        p->key = used[i];
        if (count == 1 || set_tie_break(p, used[1 - i]))
            return true;
    }
    return false;
}

// Orders

static uint64_t top_bit(Element element) {
    return (uint64_t)1 << (element_bits(element) - 1);
}

static bool is_nan(Element element, uint64_t bits) {
    return element_is(element, KIND_FLOAT) && isnan(float_decode(element, bits));
}

// A number that grows with the element, in total order or in TopK's numeric order.
static uint64_t place_of(Element element, uint64_t bits, bool numeric_order) {
    uint64_t sign = top_bit(element);
    if (!element_is(element, KIND_FLOAT))
        return element_is(element, KIND_SIGNED) ? bits ^ sign : bits;
    if (numeric_order && is_nan(element, bits))
        return UINT64_MAX;
    if (numeric_order && float_decode(element, bits) == 0)
        bits = 0;
    if (!element_info(element)->format.mantissa_bits) // no sign either
        return bits;
    if (element_info(element)->format.specials == SPECIALS_NAN_NEGATIVE_ZERO && bits >= sign)
        return bits == sign ? 0 : low_bits(-bits, element_bits(element)); // its NaN is negative
    return bits & sign ? low_bits(~bits, element_bits(element)) : bits | sign;
}

static int three_way(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

// Running the comparator

// The folder leaves alone what involves the bits of a NaN, on which the proof depends.
static uint64_t evaluate(const Op *op, const uint64_t *in) {
    if (op->opcode == OP_CONSTANT)
        return literal_bits(value_literal(op->results), 0, 0);
    Element element = op->operands[0]->type.element;
    if (op->opcode == OP_NEGATE)
        return element_is_narrow_float(element)
                   ? float_encode(element, -float_decode(element, in[0]))
                   : in[0] ^ top_bit(element);
    if (op->opcode == OP_COMPARE && op_int(op, ATTR_COMPARE_TYPE) == ORDER_TOTALORDER) {
        int order = three_way(place_of(element, in[0], false), place_of(element, in[1], false));
        const bool answers[] = {
            [COMPARE_EQ] = order == 0, [COMPARE_NE] = order != 0, [COMPARE_GE] = order >= 0,
            [COMPARE_GT] = order > 0,  [COMPARE_LE] = order <= 0, [COMPARE_LT] = order < 0,
        };
        return answers[op_int(op, ATTR_COMPARISON_DIRECTION)];
    }
    uint64_t result;
    if (!evaluate_element(op, in, &result))
        UNREACHABLE();
    return result;
}

// Whether the comparator puts `left` before `right`, given which of them the input has first.
static bool precedes(const Program *p, uint64_t left, uint64_t right, bool left_is_later) {
    uint64_t results[MAX_NODES] = {0};
    for (int i = 0; i < p->count; i++) {
        const Node *node = &p->nodes[i];
        bool is_left = node->value->index % 2 == 0;
        if (node->value->op)
            results[i] = evaluate(node->value->op, (uint64_t[]){results[node->operands[0]],
                                                                results[node->operands[1]],
                                                                results[node->operands[2]]});
        else if (source_of(node->value) == p->key)
            results[i] = is_left ? left : right;
        else
            results[i] = (is_left == left_is_later) != p->counts_down;
    }
    return results[p->count - 1];
}

// Probes

typedef struct {
    Element element;
    uint64_t items[MAX_PROBES];
    int count;
} Probes;

static uint64_t mirror(Element element, uint64_t bits) {
    return element_is(element, KIND_FLOAT) ? bits ^ top_bit(element)
                                           : low_bits(~bits, element_bits(element));
}

// False if there is no room.
static bool add_probes(Probes *probes, uint64_t landmark) {
    Element element = probes->element;
    if (landmark & top_bit(element))
        landmark = mirror(element, landmark);
    for (uint64_t bits = landmark; bits < landmark + 3 && bits < top_bit(element); bits++) {
        int found = 0;
        while (found < probes->count && probes->items[found] != bits)
            found++;
        if (found < probes->count)
            continue;
        if (probes->count == MAX_PROBES)
            return false;
        probes->items[probes->count++] = bits;
        probes->items[probes->count++] = mirror(element, bits);
    }
    return true;
}

static bool choose_probes(const Program *p, Probes *probes) {
    Element element = probes->element = p->sorting->operands[p->key]->type.element;
    bool fits = add_probes(probes, 0);
    if (element_is(element, KIND_FLOAT)) // where the numbers end and the NaNs begin
        fits &= add_probes(probes, float_encode(element, INFINITY));
    for (int i = 0; i < p->count; i++) {
        const Literal *constant = value_literal(p->nodes[i].value);
        if (constant && constant->type.element == element)
            fits &= add_probes(probes, literal_bits(constant, 0, 0));
    }
    return fits;
}

// Among equal keys the comparator must prefer the earlier, the later or neither, always the same.
static bool agrees_with(const Program *p, const Probes *probes, Ranking ranking) {
    Element element = probes->element;
    bool prefers_earlier = precedes(p, 0, 0, false);
    if (prefers_earlier && ranking.last_tie_first)
        return false;
    for (int i = 0; i < probes->count * probes->count; i++) {
        uint64_t left = probes->items[i / probes->count], right = probes->items[i % probes->count];
        if (p->sorting->ignores_nan && (is_nan(element, left) || is_nan(element, right)))
            continue;
        int order = three_way(place_of(element, left, ranking.numeric_order),
                              place_of(element, right, ranking.numeric_order));
        bool wins = (order < 0) == ranking.smallest;
        if (precedes(p, left, right, false) != (order ? wins : prefers_earlier) ||
            precedes(p, left, right, true) != (order ? wins : ranking.last_tie_first))
            return false;
    }
    return true;
}

bool analyse_comparator(const Sorting *sorting, Ranking *ranking) {
    Program p = {.sorting = sorting};
    Probes probes = {0};
    if (add_node(&p, sorting->comparator->results[0], 0) < 0 || !assign_roles(&p) ||
        !choose_probes(&p, &probes))
        return false;
    for (int choice = 0; choice < 4; choice++) {
        *ranking = (Ranking){p.key, .smallest = choice % 2, .numeric_order = choice / 2,
                             .last_tie_first = precedes(&p, 0, 0, true)};
        if (agrees_with(&p, &probes, *ranking))
            return true;
    }
    return false;
}
