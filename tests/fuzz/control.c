// Loops and branches. What crosses the edge of a region is exact, and of unknown size.
#include "tests/fuzz/generator.h"

enum { MAX_STATE = 4, MAX_DEPTH = 2 };

static bool find_of_type(Generator *g, int first, Type type, Node *found) {
    for (int i = g->nodes.count; i-- > first;) {
        *found = g->nodes.items[i];
        if (type_equal(found->value->type, type) && facts_exact(found->facts) && !one_in(g, 4))
            return true;
    }
    return false;
}

// Makes a value of any shape and type bear on one of `type`, so that it is not dead.
static Node fold_into(Generator *g, Node node, Type type) {
    Builder *b = g->b;
    int64_t have = type_count(node.value->type), wanted = type_count(type);
    node = converted(g, node, type.element);
    const Value *flat = build_reshape(b, node.value, INTS(have));
    const Value *one = build_splat(b, type_rank0(type.element), 1);
    flat = have > wanted ? build_slice_along(b, flat, 0, 0, wanted)
                         : build_pad_along(b, flat, one, 0, 0, wanted - have);
    node.value = build_reshape(b, flat, type_dims(type));
    return node;
}

// Fills a region that the caller has opened, and gives results of these types: new values, or
// parameters and captures, in any order.
static void fill_region(Generator *g, const Type *types, int count, const Value **results) {
    int first = g->nodes.count;
    take_steps(g, between(g, 0, 3));
    for (int i = 0; i < count; i++) {
        Node node;
        if (!find_of_type(g, first, types[i], &node)) {
            if (g->nodes.count > first && one_in(g, 2))
                node = fold_into(g, g->nodes.items[g->nodes.count - 1], types[i]);
            else if (!find_of_type(g, 0, types[i], &node))
                node = operand(g, types[i], NEED_EXACT);
        }
        results[i] = satisfy(g, node, NEED_SIGN).value;
    }
}

// Returns what leave_region needs.
static int enter_region(Generator *g) {
    begin_region(g->b);
    g->depth++;
    return g->nodes.count;
}

static const Region *leave_region(Generator *g, int outer_nodes, const Value **results, int count) {
    g->nodes.count = outer_nodes;
    g->depth--;
    return end_region(g->b, results, count);
}

// Types often repeat, so that values can change places.
static int choose_state(Generator *g, Type *types, const Value **values) {
    int count = (int)between(g, 1, MAX_STATE - 1);
    for (int i = 0; i < count; i++) {
        Node node = i && one_in(g, 2) ? operand(g, types[i - 1], NEED_SIGN)
                                      : pick(g, KINDS_ANY, 0, NEED_SIGN);
        values[i] = node.value;
        types[i] = node.value->type;
    }
    return count;
}

static void offer_all(Generator *g, const Value *const *values, int count) {
    for (int i = 0; i < count; i++)
        offer(g, values[i], facts_unbounded(values[i]->type.element));
}

// From 0 to `most`: a constant, or a value that only the running program knows.
static const Value *choose_trips(Generator *g, int64_t most) {
    Type type = type_rank0(ELEMENT_I32);
    if (one_in(g, 2))
        return build_splat(g->b, type, (double)between(g, 0, most));
    const Value *bits = operand(g, type, NEED_EXACT).value;
    return build_binary(g->b, OP_AND, bits, build_splat(g->b, type, (double)most));
}

void step_while(Generator *g) {
    if (g->depth == MAX_DEPTH)
        return;
    Builder *b = g->b;
    Type types[MAX_STATE], counter = type_rank0(ELEMENT_I32);
    const Value *initial[MAX_STATE], *state[MAX_STATE], *next[MAX_STATE];
    int count = choose_state(g, types, initial);
    types[count] = counter;
    initial[count] = build_splat(b, counter, 0);
    const Value *trips = choose_trips(g, g->room < 10000 && !g->depth ? 7 : 3);

    begin_region(b);
    for (int i = 0; i <= count; i++)
        state[i] = build_parameter(b, types[i]);
    const Value *again = build_compare(b, COMPARE_LT, state[count], trips);
    const Region *condition = end_region(b, &again, 1);

    int outer_nodes = enter_region(g);
    for (int i = 0; i <= count; i++)
        state[i] = build_parameter(b, types[i]);
    offer_all(g, state + count, 1);
    offer_all(g, state, count);
    fill_region(g, types, count, next);
    next[count] = build_binary(b, OP_ADD, state[count], build_splat(b, counter, 1));
    const Region *body = leave_region(g, outer_nodes, next, count + 1);

    build_op(
        b,
        (OpSpec){OP_WHILE, initial, count + 1, REGIONS(condition, body), .result_count = count + 1},
        state);
    offer_all(g, state, one_in(g, 4) ? count + 1 : count);
}

// Or an if.
void step_case(Generator *g) {
    if (g->depth == MAX_DEPTH)
        return;
    Type types[MAX_STATE];
    const Value *results[MAX_STATE];
    int count = choose_state(g, types, results);
    bool is_if = one_in(g, 3);
    const Value *selector =
        operand(g, type_rank0(is_if ? ELEMENT_I1 : ELEMENT_I32), NEED_SMALL).value;
    const Region *branches[3];
    int branch_count = is_if ? 2 : (int)between(g, 1, COUNT_OF(branches));
    for (int i = 0; i < branch_count; i++) {
        int outer_nodes = enter_region(g);
        fill_region(g, types, count, results);
        branches[i] = leave_region(g, outer_nodes, results, count);
    }
    build_op(g->b,
             (OpSpec){is_if ? OP_IF : OP_CASE, OPERANDS(selector), .regions = branches,
                      .region_count = branch_count, .result_count = count},
             results);
    offer_all(g, results, count);
}
