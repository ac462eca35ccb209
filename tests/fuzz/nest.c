// Nests of loops and branches that update arrays in place, written as an imperative program over a
// few variables. Variables often hold one another's values, or old ones, so that an update which
// overwrites too early shows. Every number is small and whole, or wraps, so results are exact.
#include "tests/fuzz/generator.h"

enum { MOST_VARIABLES = 64, MOST_DEPTH = 3, MOST_BRANCHES = 4, PLACES = 3 };

typedef struct {
    const Value *arrays[MOST_VARIABLES];
    const Value *number;  // an i32 that depends on the data, and from which every index is made
    const Value *old;     // what some variable held before it was last assigned
    const Value *counter; // of the innermost scan; NULL outside one
} Variables;

typedef struct {
    Generator *g;
    Builder *b;
    Type type; // of every array
    int count;
    Variables now;
} Nest;

typedef const Value *Expression(Nest *n, const Value *x);

static const Value *integer(const Nest *n, int64_t number) {
    return build_splat(n->b, type_rank0(ELEMENT_I32), (double)number);
}

static const Value *any_array(Nest *n) {
    return one_in(n->g, 5) ? n->now.old : n->now.arrays[between(n->g, 0, n->count - 1)];
}

// From 0 to `limit` - 1.
static const Value *any_below(Nest *n, int64_t limit) {
    Builder *b = n->b;
    const Value *mixed =
        build_binary(b, OP_MULTIPLY, n->now.number, integer(n, between(n->g, 1, 1 << 20)));
    mixed = build_binary(b, OP_SHIFT_RIGHT_LOGICAL, mixed, integer(n, 5));
    return build_binary(b, OP_REMAINDER, mixed, integer(n, limit));
}

static void stir_in(Nest *n, const Value *scalar) {
    Builder *b = n->b;
    n->now.number =
        build_binary(b, OP_ADD, build_binary(b, OP_MULTIPLY, n->now.number, integer(n, 31)),
                     build_convert(b, scalar, ELEMENT_I32));
}

static const Value *mix(const Nest *n, const Value *x, const Value *y) {
    Builder *b = n->b;
    const Value *difference = build_binary(b, OP_SUBTRACT, x, y);
    if (x->type.element == ELEMENT_I32)
        return build_binary(b, OP_XOR, difference, build_splat(b, x->type, 5));
    return build_value(b, (OpSpec){OP_CLAMP, OPERANDS(build_splat(b, x->type, -99), difference,
                                                      build_splat(b, x->type, 99))});
}

// Windows

// As JAX takes a negative index from the end.
static const Value *wrapped(const Nest *n, const Value *index, int64_t size) {
    Builder *b = n->b;
    return build_select(b, build_compare(b, COMPARE_LT, index, integer(n, 0)),
                        build_binary(b, OP_ADD, index, integer(n, size)), index);
}

static const Value *any_start(Nest *n) {
    if (n->now.counter && one_in(n->g, 3))
        return one_in(n->g, 2) ? n->now.counter : wrapped(n, n->now.counter, n->type.dims[0]);
    return one_in(n->g, 5) ? integer(n, between(n->g, 0, 2)) : any_below(n, n->type.dims[0] + 1);
}

static const Value *read_window(Nest *n, const Value *x, int64_t size) {
    const Value *start = any_start(n);
    return build_value(n->b, (OpSpec){OP_DYNAMIC_SLICE, OPERANDS(x, start),
                                      ATTRIBUTES({ATTR_SLICE_SIZES, .ints = INTS(size)})});
}

static const Value *any_window(Nest *n, int64_t size) {
    const Value *first = read_window(n, any_array(n), size);
    return one_in(n->g, 3) ? first : mix(n, first, read_window(n, any_array(n), size));
}

static const Value *write_window(Nest *n, const Value *x, const Value *window) {
    const Value *start = any_start(n);
    return build_value(n->b, (OpSpec){OP_DYNAMIC_UPDATE_SLICE, OPERANDS(x, window, start)});
}

// Expressions

static const Value *update(Nest *n, const Value *x) {
    return write_window(n, x, any_window(n, between(n->g, 1, 3)));
}

static const Value *scatter(Nest *n, const Value *x) {
    Builder *b = n->b;
    const Value *places[PLACES];
    for (int i = 0; i < PLACES; i++)
        places[i] = build_reshape(b, any_start(n), INTS(1, 1));
    const Value *updates = any_window(n, PLACES);
    Opcode opcode = one_in(n->g, 2) ? OP_ADD : OP_MAXIMUM;
    return build_value(b, (OpSpec){OP_SCATTER,
                                   OPERANDS(x, build_concatenate(b, places, PLACES, 0), updates),
                                   ATTRIBUTES({ATTR_COLLAPSED_SLICE_DIMS, .ints = INTS(0)},
                                              {ATTR_START_INDEX_MAP, .ints = INTS(0)},
                                              {ATTR_INDEX_VECTOR_DIM, .integer = 1}),
                                   REGIONS(build_combiner(b, opcode, x->type.element))});
}

static const Value *any_truth(Nest *n) {
    return build_compare(n->b, COMPARE_EQ, any_below(n, 2), integer(n, 0));
}

static const Value *update_if(Nest *n, const Value *x) {
    const Value *y = x;
    for (int64_t i = between(n->g, 1, 2); i > 0; i--)
        y = one_in(n->g, 3) ? scatter(n, y) : update(n, y);
    const Value *truth =
        one_in(n->g, 3) ? build_compare(n->b, COMPARE_LT, x, any_array(n)) : any_truth(n);
    return one_in(n->g, 2) ? build_select(n->b, truth, x, y) : build_select(n->b, truth, y, x);
}

// As the gradient of a slice does.
static const Value *add_window(Nest *n, const Value *x) {
    const Value *zeros = build_splat(n->b, n->type, 0);
    return build_binary(n->b, OP_ADD, x, one_in(n->g, 3) ? scatter(n, zeros) : update(n, zeros));
}

// As the gradient of an update does.
static const Value *mask_window(Nest *n, const Value *x) {
    Builder *b = n->b;
    const Value *window = any_window(n, 2);
    const Value *mask =
        write_window(n, build_splat(b, type_with_element(n->type, ELEMENT_I1), 1),
                     build_compare(b, COMPARE_GT, window, build_splat(b, window->type, 0)));
    return build_select(b, mask, x, any_array(n));
}

static const Value *stencil(Nest *n, const Value *x) {
    Builder *b = n->b;
    int64_t size = n->type.dims[0];
    const Value *inside =
        mix(n, build_slice_along(b, x, 0, 0, size - 2), build_slice_along(b, x, 0, 2, size));
    return build_value(b, (OpSpec){OP_DYNAMIC_UPDATE_SLICE, OPERANDS(x, inside, integer(n, 1))});
}

static const Value *mix_whole(Nest *n, const Value *x) {
    const Value *other = any_array(n);
    return mix(n, x, one_in(n->g, 3) ? build_reverse(n->b, other, INTS(0)) : other);
}

// It turns zeros into -0.
static const Value *negate(Nest *n, const Value *x) {
    return build_unary(n->b, OP_NEGATE, x);
}

static const Value *alias(Nest *n, const Value *x) {
    (void)x;
    return any_array(n);
}

// No kernel holds a sort, so the loops around it are left to the executor, or to a driver.
static const Value *update_sorted(Nest *n, const Value *x) {
    Builder *b = n->b;
    const Value *keys = build_convert(b, any_window(n, 3), ELEMENT_I32), *pair[2];
    begin_region(b);
    for (int i = 0; i < 2; i++)
        pair[i] = build_parameter(b, type_rank0(ELEMENT_I32));
    const Value *is_less = build_compare(b, COMPARE_LT, pair[0], pair[1]);
    const Region *less = end_region(b, &is_less, 1);
    const Value *sorted =
        build_value(b, (OpSpec){OP_SORT, OPERANDS(keys), ATTRIBUTES({ATTR_DIMENSION, .integer = 0}),
                                REGIONS(less)});
    return write_window(n, x, build_convert(b, sorted, x->type.element));
}

// Statements

static void add_statements(Nest *n, int64_t count);

static void assign(Nest *n) {
    static Expression *const EXPRESSIONS[] = {
        update,     update,      update,  update,    scatter, update_if, update_if, add_window,
        add_window, mask_window, stencil, mix_whole, negate,  alias,     alias,
    };
    const Value **variable = &n->now.arrays[between(n->g, 0, n->count - 1)], *before = *variable;
    Expression *expression = one_in(n->g, 30) ? update_sorted : ONE_OF(n->g, EXPRESSIONS);
    *variable = expression(n, before);
    if (one_in(n->g, 3))
        n->now.old = before;
    if (one_in(n->g, 2))
        stir_in(n, build_reshape(n->b, read_window(n, any_array(n), 1), (Ints){0}));
}

static void swap(Nest *n) {
    const Value **first = &n->now.arrays[between(n->g, 0, n->count - 1)];
    const Value **second = &n->now.arrays[between(n->g, 0, n->count - 1)], *kept = *first;
    *first = *second;
    *second = kept;
}

// The variables that a loop or a branch gives back. It captures the others.
typedef struct {
    const Value **places[MOST_VARIABLES + 1];
    int count;
} Carried;

static Carried choose_carried(Nest *n) {
    Carried carried = {{&n->now.number}, 1};
    for (int i = 0; i < n->count; i++)
        if (!one_in(n->g, 2 + n->count))
            carried.places[carried.count++] = &n->now.arrays[i];
    return carried;
}

static void get_carried(const Carried *carried, const Value **values) {
    for (int i = 0; i < carried->count; i++)
        values[i] = *carried->places[i];
}

static void set_carried(const Carried *carried, const Value *const *values) {
    for (int i = 0; i < carried->count; i++)
        *carried->places[i] = values[i];
}

static void add_parameters(Builder *b, const Value *const *like, int count, const Value **made) {
    for (int i = 0; i < count; i++)
        made[i] = build_parameter(b, like[i]->type);
}

static void add_while(Nest *n) {
    Builder *b = n->b;
    Variables outside = n->now;
    Carried carried = choose_carried(n);
    int counter = carried.count, count = counter + 1;
    const Value *initial[MOST_VARIABLES + 2], *state[MOST_VARIABLES + 2];
    get_carried(&carried, initial);
    initial[counter] = integer(n, 0);
    int64_t most = n->g->depth > 1 ? 4 : 12;
    const Value *trips = one_in(n->g, 3) ? integer(n, between(n->g, 0, most)) : any_below(n, most);

    begin_region(b);
    add_parameters(b, initial, count, state);
    const Value *again = build_compare(b, COMPARE_LT, state[counter], trips);
    const Region *condition = end_region(b, &again, 1);

    begin_region(b);
    add_parameters(b, initial, count, state);
    set_carried(&carried, state);
    n->now.old = one_in(n->g, 2) ? n->now.arrays[0] : n->now.old;
    stir_in(n, state[counter]);
    add_statements(n, between(n->g, 1, 4) + n->count / 3);
    get_carried(&carried, state);
    state[counter] = build_binary(b, OP_ADD, state[counter], integer(n, 1));
    const Region *body = end_region(b, state, count);

    build_op(b, (OpSpec){OP_WHILE, initial, count, REGIONS(condition, body), .result_count = count},
             state);
    n->now = outside;
    set_carried(&carried, state);
}

// A counted loop whose trips each write a window of a stack. Mostly they cover it, and then nothing
// sees what it was filled with.
typedef struct {
    int64_t size, window, trips;
    int64_t first, step; // of the counter
} Scan;

static Scan choose_scan(const Nest *n) {
    Generator *g = n->g;
    Scan scan = {.trips = between(g, 2, min_i64(n->type.dims[0], g->depth > 1 ? 4 : 12))};
    scan.window = between(g, 1, min_i64(n->type.dims[0] / scan.trips, 8));
    scan.size = scan.trips * scan.window;
    scan.first = one_in(g, 2) ? 0 : between(g, -scan.size, scan.size);
    scan.step = (one_in(g, 8) ? between(g, 1, 3) : scan.window) * (one_in(g, 3) ? -1 : 1);
    scan.trips += one_in(g, 8) ? between(g, -2, 1) : 0;
    return scan;
}

static const Value *stack_start(Nest *n, Scan scan) {
    Builder *b = n->b;
    int64_t offset = one_in(n->g, 4) ? -scan.size : one_in(n->g, 8) ? 1 : 0;
    int64_t last = scan.size - scan.window;
    bool goes_back = one_in(n->g, 2), adds = goes_back == (scan.step < 0);
    const Value *base = integer(n, offset + (goes_back ? last : 0) + (adds ? -1 : 1) * scan.first);
    const Value *start = build_binary(b, adds ? OP_ADD : OP_SUBTRACT, base, n->now.counter);
    return offset < 0 || one_in(n->g, 2) ? wrapped(n, start, scan.size) : start;
}

static void peek_now_and_then(Nest *n, const Value *stack) {
    if (one_in(n->g, 12))
        stir_in(n, build_reshape(n->b, read_window(n, stack, 1), (Ints){0}));
}

static void add_scan(Nest *n) {
    Builder *b = n->b;
    Variables outside = n->now;
    Carried carried = choose_carried(n);
    Scan scan = choose_scan(n);
    int counter = carried.count, stack = counter + 1, count = stack + 1;
    const Value *initial[MOST_VARIABLES + 3], *state[MOST_VARIABLES + 3];
    get_carried(&carried, initial);
    initial[counter] = integer(n, scan.first);
    initial[stack] = build_splat(b, type_tensor(b->arena, n->type.element, 1, &scan.size), 7);

    begin_region(b);
    add_parameters(b, initial, count, state);
    const Value *again = build_compare(b, scan.step > 0 ? COMPARE_LT : COMPARE_GT, state[counter],
                                       integer(n, scan.first + scan.trips * scan.step));
    const Region *condition = end_region(b, &again, 1);

    begin_region(b);
    add_parameters(b, initial, count, state);
    set_carried(&carried, state);
    n->now.counter = state[counter];
    add_statements(n, between(n->g, 1, 3));
    peek_now_and_then(n, state[stack]);
    const Value *window = any_window(n, scan.window), *start = stack_start(n, scan);
    state[stack] =
        build_value(b, (OpSpec){OP_DYNAMIC_UPDATE_SLICE, OPERANDS(state[stack], window, start)});
    peek_now_and_then(n, state[stack]);
    get_carried(&carried, state);
    state[counter] = build_binary(b, OP_ADD, state[counter], integer(n, scan.step));
    const Region *body = end_region(b, state, count);

    build_op(b, (OpSpec){OP_WHILE, initial, count, REGIONS(condition, body), .result_count = count},
             state);
    n->now = outside;
    set_carried(&carried, state);
    n->now.arrays[0] = write_window(n, n->now.arrays[0], state[stack]);
}

static void add_loop(Nest *n) {
    (one_in(n->g, 3) ? add_scan : add_while)(n);
}

static void add_case(Nest *n) {
    Variables outside = n->now;
    Carried carried = choose_carried(n);
    int count = (int)between(n->g, 2, MOST_BRANCHES);
    const Value *which = any_below(n, count + 1), *results[MOST_VARIABLES + 1];
    const Region *branches[MOST_BRANCHES];
    for (int r = 0; r < count; r++) {
        begin_region(n->b);
        add_statements(n, between(n->g, 0, 2));
        get_carried(&carried, results);
        branches[r] = end_region(n->b, results, carried.count);
        n->now = outside;
    }
    build_op(n->b,
             (OpSpec){OP_CASE, OPERANDS(which), .regions = branches, .region_count = count,
                      .result_count = carried.count},
             results);
    set_carried(&carried, results);
}

static void add_statements(Nest *n, int64_t count) {
    Generator *g = n->g;
    int64_t odds = 2 + g->depth + (g->depth ? n->count / 4 : 0);
    for (g->depth++; count > 0; count--) {
        if (g->depth <= MOST_DEPTH && one_in(g, odds))
            (one_in(g, 1 + g->depth) ? add_case : add_loop)(n);
        else
            (one_in(g, 8) ? swap : assign)(n);
    }
    g->depth--;
}

NodeList generate_nest(Generator *g) {
    // They stay in registers, in a kernel's own memory, and in buffers.
    static const int64_t SIZES[] = {4, 4, 9, 70, 1030, 4100, 9000};
    bool has_many = one_in(g, 12); // more than a kernel may be given
    Dims shape = {0};
    dims_push(&shape, has_many ? SIZES[0] : ONE_OF(g, SIZES));
    Nest n = {g, g->b, tensor_of(g, one_in(g, 2) ? ELEMENT_I32 : ELEMENT_F32, &shape)};
    n.count = has_many ? MOST_VARIABLES : (int)between(g, 1, 4);
    n.now.number = new_input(g, type_rank0(ELEMENT_I32), SAMPLE_ORDINARY).value;
    for (int i = 0; i < n.count; i++)
        n.now.old = n.now.arrays[i] = new_input(g, n.type, SAMPLE_SMALL).value;
    add_statements(&n, between(g, 0, 2));
    g->depth = 1;
    add_loop(&n);
    g->depth = 0;
    add_statements(&n, between(g, 0, 2));

    NodeList results = {0};
    LIST_PUSH(n.b->arena, &results, (Node){n.now.number});
    for (int i = 0; i < n.count; i++)
        LIST_PUSH(n.b->arena, &results, (Node){one_in(g, 8) ? any_array(&n) : n.now.arrays[i]});
    return results;
}
