#include <inttypes.h>
#include <string.h>

#include "passes/rewrite/sort/topk.h"
#include "tests/unit/oracle.h"
#include "tests/unit/passes/outline.h"

// Comparators are written on keys %a and %b of type K and indices %i and %j, and give %r.
#define KEYS(result, direction, x, y, order) \
    result " = compare " direction ", " x ", " y order " : (<K>, <K>) -> <i1>\n"
#define INDICES(result, direction, x, y) \
    result " = compare " direction ", " x ", " y " : (<i32>, <i32>) -> <i1>\n"
#define TOTAL ", TOTALORDER"
#define SELECT(result, condition, x, y) result " = select " condition ", " x ", " y " : <i1>, <K>\n"

// What jnp.sort does to a key: one zero, and one NaN, whose bits are N.
#define CANONICAL(x)                  \
    KEYS(x "z", "EQ", x, "%zero", "") \
    SELECT(x "1", x "z", "%zero", x)  \
    KEYS(x "n", "NE", x, x, "")       \
    SELECT(x "2", x "n", "%nan", x "1")
#define CANONICAL_KEYS                                                                    \
    "%zero = constant dense<0.0> : <K>\n%nan = constant dense<N> : <K>\n" CANONICAL("%a") \
        CANONICAL("%b")
#define THEN(x, y, order, tie)    \
    KEYS("%p", "LT", x, y, order) \
    KEYS("%e", "EQ", x, y, order) tie "%t = and %e, %q : <i1>\n%r = or %p, %t : <i1>\n"

static const char LESS[] = KEYS("%r", "LT", "%a", "%b", "");
static const char GREATER[] = KEYS("%r", "GT", "%a", "%b", "");
static const char TOTAL_LESS[] = KEYS("%r", "LT", "%a", "%b", TOTAL);
static const char TOTAL_SWAPPED[] = KEYS("%r", "LT", "%b", "%a", TOTAL);
static const char NOT_AT_LEAST[] = KEYS("%p", "GE", "%a", "%b", "") "%r = not %p : <i1>\n";
static const char COMPLEMENTED[] =
    "%c = not %a : <K>\n%d = not %b : <K>\n" KEYS("%r", "LT", "%c", "%d", "");
static const char NEGATED[] =
    "%c = negate %a : <K>\n%d = negate %b : <K>\n" KEYS("%r", "LT", "%c", "%d", TOTAL);
static const char JAX_LESS[] = CANONICAL_KEYS KEYS("%r", "LT", "%a2", "%b2", TOTAL);
static const char JAX_GREATER[] = CANONICAL_KEYS KEYS("%r", "GT", "%a2", "%b2", TOTAL);
static const char JAX_THEN_INDEX[] =
    CANONICAL_KEYS THEN("%a2", "%b2", TOTAL, INDICES("%q", "LT", "%i", "%j"));
static const char THEN_HIGH_INDEX[] = THEN("%a", "%b", "", INDICES("%q", "GT", "%i", "%j"));
static const char SELECTED_TIE[] =
    KEYS("%p", "GT", "%a", "%b", TOTAL) KEYS("%e", "EQ", "%a", "%b", TOTAL)
        INDICES("%q", "LT", "%j", "%i") "%r = select %e, %q, %p : <i1>, <i1>\n";

static const char IOTA[] = "%n = iota dim = D : <Sxi32>\n";
static const char REVERSED_IOTA[] =
    "%up = iota dim = D : <Sxi32>\n%n = reverse %up, dims = [D] : <Sxi32>\n";
static const char NO_IOTA[] = "%n = convert %y : (<Sxi8>) -> <Sxi32>\n";

// A sort of keys %x, indices %n and values %y, with results %s#0, %s#1 and %s#2.
typedef struct {
    const char *comparator;
    Element element;
    const char *nan;     // the comparator's; by default the positive quiet one
    const char *indices; // defines %n; by default IOTA
    bool reverses_keys;
    Dims shape; // by default 12
    int axis;
} Sort;

// A program that is being written, and the values that it returns.
typedef struct {
    Sort sort;
    Text body, results, types;
    int count;
} Program;

static const char *shape_text(Dims shape) {
    const char *text = FORMAT("%" PRId64, shape.items[0]);
    for (int d = 1; d < shape.count; d++)
        text = FORMAT("%sx%" PRId64, text, shape.items[d]);
    return text;
}

// Fills in <K>, <N>, <Sx...> and the dimension D, and spells out types and the names of ops.
static void append(Text *text, const Sort *sort, const char *lines) {
    for (const char *c = lines; *c; c++) {
        char before = c > lines ? c[-1] : '\n';
        if (*c == '<' && before != 'e')
            text_append(text, "tensor<");
        else if (*c == 'K' && c[1] == '>')
            text_append(text, element_name(sort->element));
        else if (*c == 'N' && c[1] == '>')
            text_append(text, sort->nan);
        else if (*c == 'S' && before == '<')
            text_append(text, shape_text(sort->shape));
        else if (*c == 'D' && (before == ' ' || before == '['))
            text_printf(text, "%d", sort->axis);
        else
            text_append_bytes(text, c, 1);
        if (c >= lines + 3 && *c == ' ' && before == '=' && c[1] >= 'a' && c[1] <= 'z')
            text_append(text, "stablehlo.");
    }
}

static Program begin(Sort sort) {
    if (!sort.shape.count)
        sort.shape = dims_copy(INTS(12));
    if (!sort.nan && element_is(sort.element, KIND_FLOAT))
        sort.nan = FORMAT("0x%" PRIX64, float_encode(sort.element, __builtin_nan("")));
    Program p = {sort};
    append(&p.body, &sort, sort.indices ? sort.indices : IOTA);
    if (sort.reverses_keys)
        append(&p.body, &sort, "%k = reverse %x, dims = [D] : <SxK>\n");
    text_printf(&p.body, "%%s:3 = \"stablehlo.sort\"(%s, %%n, %%y) ({\n",
                sort.reverses_keys ? "%k" : "%x");
    append(&p.body, &sort, "^bb0(%a: <K>, %b: <K>, %i: <i32>, %j: <i32>, %u: <i8>, %v: <i8>):\n");
    append(&p.body, &sort, sort.comparator);
    append(&p.body, &sort,
           "stablehlo.return %r : <i1>\n}) {dimension = D}"
           " : (<SxK>, <Sxi32>, <Sxi8>) -> (<SxK>, <Sxi32>, <Sxi8>)\n");
    return p;
}

typedef struct {
    const char *name;
    Element element;
    Dims shape;
    int axis;
} Use;

static const char *type_of(Use use) {
    return FORMAT("tensor<%sx%s>", shape_text(use.shape), element_name(use.element));
}

static Use sorted(const Program *p, int index) {
    Element element = index == 0 ? p->sort.element : index == 1 ? ELEMENT_I32 : ELEMENT_I8;
    return (Use){FORMAT("%%s#%d", index), element, p->sort.shape, p->sort.axis};
}

static Use apply(Program *p, const char *op, Use from, const char *attributes, Use to) {
    to.name = FORMAT("%%%d", p->count++);
    text_printf(&p->body, "%s = stablehlo.%s %s%s : (%s) -> %s\n", to.name, op, from.name,
                attributes, type_of(from), type_of(to));
    return to;
}

static Use reversed(Program *p, Use use) {
    return apply(p, "reverse", use, FORMAT(", dims = [%d]", use.axis), use);
}

// Moves the first dimension to the end.
static Use rotated(Program *p, Use use) {
    Use to = use;
    int rank = use.shape.count;
    const char *order = "";
    for (int d = 0; d < rank; d++) {
        order = FORMAT("%s%s%d", order, d ? ", " : "", (d + 1) % rank);
        to.shape.items[d] = use.shape.items[(d + 1) % rank];
    }
    to.axis = (use.axis + rank - 1) % rank;
    return apply(p, "transpose", use, FORMAT(", dims = [%s]", order), to);
}

static Use converted(Program *p, Use use) {
    Use to = use;
    to.element = ELEMENT_I64;
    return apply(p, "convert", use, "", to);
}

static Use sliced(Program *p, Use use, int64_t start, int64_t limit, int64_t stride) {
    Use to = use;
    to.shape.items[use.axis] = ceil_div(limit - start, stride);
    const char *ranges = "";
    for (int d = 0; d < use.shape.count; d++)
        ranges = d == use.axis
                     ? FORMAT("%s%s%" PRId64 ":%" PRId64 ":%" PRId64, ranges, d ? ", " : "", start,
                              limit, stride)
                     : FORMAT("%s%s0:%" PRId64, ranges, d ? ", " : "", use.shape.items[d]);
    return apply(p, "slice", use, FORMAT(" [%s]", ranges), to);
}

static void give(Program *p, Use use) {
    const char *comma = p->results.length ? ", " : "";
    text_printf(&p->results, "%s%s", comma, use.name);
    text_printf(&p->types, "%s%s", comma, type_of(use));
}

static const char *finish(Program *p) {
    const char *text = FORMAT("func.func @main(%%x: %s, %%y: %s) -> (%s) {\n%sreturn %s : %s\n}",
                              type_of(sorted(p, 0)), type_of(sorted(p, 2)), p->types.chars,
                              p->body.chars, p->results.chars, p->types.chars);
    text_free(&p->body);
    text_free(&p->results);
    text_free(&p->types);
    return text;
}

// Stricter than CHECK_SAME_RESULTS, for which any NaN is as good as another.
static void check_same_bits(const Module *module, const Function *after, uint64_t seed) {
    const Function *before = module->functions.items[0];
    Random random = {seed};
    for (int trial = 0; trial < 3; trial++) {
        const Literal **inputs = oracle_inputs(before, &random, SAMPLE_SMALL | SAMPLE_SPECIAL);
        const Literal **wanted = oracle_results(module, before, inputs);
        const Literal **got = oracle_results(module, after, inputs);
        for (int i = 0; wanted[i]; i++)
            CHECK(literal_equal(got[i], wanted[i]), "result %d differs:\n%s%s", i,
                  test_print(before), test_print(after));
    }
}

static const Function *rewritten(const char *passes, const char *text) {
    const Function *after = after_passes(passes, text);
    check_same_bits(test_module(text), after, 1);
    return after;
}

static void check_outline(const Function *function, const char *wanted) {
    CHECK(strcmp(outline(function), wanted) == 0, "wanted %s, got %s", wanted, outline(function));
}

static void describe_top_k(void *description, const Op *op) {
    if (op->opcode == OP_TOP_K)
        *(const char **)description =
            FORMAT("%s%" PRId64 " %s%s%s;", *(const char **)description, op_int(op, ATTR_K),
                   op_int(op, ATTR_SMALLEST) ? "smallest" : "largest",
                   op_int(op, ATTR_NUMERIC_ORDER) ? ", numeric" : "",
                   op_int(op, ATTR_LAST_TIE_FIRST) ? ", last tie" : "");
}

// `wanted` is empty if the sort must stay.
static void check_top_ks(const Function *function, const char *wanted) {
    const char *got = "";
    region_walk(function->body, describe_top_k, (void *)&got);
    CHECK(strcmp(got, wanted) == 0 && test_count_ops(function, OP_SORT) == !*wanted,
          "wanted \"%s\" in %s", wanted, test_print(function));
}

static const char *slices_of(Sort sort, int64_t start, int64_t limit) {
    Program p = begin(sort);
    for (int i = 0; i < 3; i++)
        give(&p, sliced(&p, sorted(&p, i), start, limit, 1));
    return finish(&p);
}

static void leading_slice(void) {
    const Function *f = rewritten("topk,dead-code", slices_of((Sort){JAX_LESS, ELEMENT_F32}, 0, 3));
    check_top_ks(f, "3 smallest, numeric;");
    check_outline(f, "TopK(%0)#0, TopK(%0)#1, gather(%1, TopK(%0)#1)");
}

static void trailing_slice(void) {
    Program p = begin((Sort){JAX_LESS, ELEMENT_F32});
    give(&p, sliced(&p, sorted(&p, 0), 8, 12, 1));
    const Function *f = rewritten("topk,dead-code", finish(&p));
    check_top_ks(f, "4 largest, numeric, last tie;");
    check_outline(f, "reverse(TopK(%0)#0)");
}

// argsort(x)[::-1][:k] prefers the last of equal keys, and descending=True the first.
static void reversed_sorts_leave_no_reverse(void) {
    for (int descending = 0; descending < 2; descending++) {
        Program p = begin((Sort){JAX_LESS, ELEMENT_F32, .reverses_keys = descending,
                                 .indices = descending ? REVERSED_IOTA : IOTA});
        give(&p, sliced(&p, reversed(&p, sorted(&p, 1)), 0, 2, 1));
        const Function *f = rewritten(NULL, finish(&p));
        check_top_ks(f, descending ? "2 largest, numeric;" : "2 largest, numeric, last tie;");
        check_outline(f, "TopK(%0)#1");
    }
}

static void another_axis(void) {
    Program p = begin((Sort){LESS, ELEMENT_UI8, .shape = dims_copy(INTS(9, 2))});
    give(&p, sliced(&p, sorted(&p, 1), 0, 2, 1));
    check_outline(rewritten("topk,dead-code", finish(&p)), "transpose(TopK(transpose(%0))#1)");
}

static void both_ends(void) {
    Program p = begin((Sort){LESS, ELEMENT_I32});
    give(&p, sliced(&p, sorted(&p, 0), 0, 1, 1));
    give(&p, sliced(&p, sorted(&p, 1), 1, 3, 1));
    give(&p, sliced(&p, sorted(&p, 0), 11, 12, 1));
    check_top_ks(rewritten("topk", finish(&p)), "3 smallest;1 largest, last tie;");
}

static const struct {
    Sort sort;
    const char *wanted;
} ORDERS[] = {
    {{LESS, ELEMENT_I32}, "3 smallest;"},
    {{LESS, ELEMENT_I1}, "3 smallest;"},
    {{GREATER, ELEMENT_UI64}, "3 largest;"},
    {{NOT_AT_LEAST, ELEMENT_I4}, "3 smallest;"},
    {{COMPLEMENTED, ELEMENT_I16}, "3 largest;"},
    {{TOTAL_LESS, ELEMENT_F16}, "3 smallest;"},
    {{TOTAL_SWAPPED, ELEMENT_F64}, "3 largest;"},
    {{TOTAL_LESS, ELEMENT_F8E8M0FNU}, "3 smallest;"},
    {{NEGATED, ELEMENT_F32}, "3 largest;"},
    {{JAX_GREATER, ELEMENT_BF16}, "3 largest, numeric;"},
    {{JAX_LESS, ELEMENT_F8E4M3FN}, "3 smallest, numeric;"},
    {{JAX_LESS, ELEMENT_F8E4M3FNUZ}, "3 smallest;"}, // one zero, and a NaN that is negative
    {{JAX_LESS, ELEMENT_F4E2M1FN}, "3 smallest, numeric;"},
    {{JAX_THEN_INDEX, ELEMENT_F32}, "3 smallest, numeric;"},
    {{JAX_THEN_INDEX, ELEMENT_F32, .indices = REVERSED_IOTA}, "3 smallest, numeric, last tie;"},
    {{THEN_HIGH_INDEX, ELEMENT_I8}, "3 smallest, last tie;"},
    {{SELECTED_TIE, ELEMENT_F32}, "3 largest, last tie;"},
    {{THEN_HIGH_INDEX, ELEMENT_I8,
      .indices = "%n = constant dense<[11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0]> : <Sxi32>\n"},
     "3 smallest;"},
};

static void spellings_of_an_order(void) {
    for (int i = 0; i < COUNT_OF(ORDERS); i++)
        check_top_ks(rewritten("topk", slices_of(ORDERS[i].sort, 0, 3)), ORDERS[i].wanted);
}

static void comparators_that_are_no_such_order(void) {
    static const Sort MISSES[] = {
        {LESS, ELEMENT_F32},                             // a NaN ties with everything
        {KEYS("%r", "LE", "%a", "%b", ""), ELEMENT_I32}, // not strict
        {JAX_LESS, ELEMENT_F32, .nan = "0xFFC00000"},    // NaNs come first
        {JAX_LESS, ELEMENT_F32, .nan = "0x7F800000"},    // NaNs tie with infinity
        {NEGATED, ELEMENT_BF16},                         // negating may merge NaNs
        {"%c = negate %a : <K>\n%d = negate %b : <K>\n" KEYS("%r", "LT", "%c", "%d", ""),
         ELEMENT_I8},
        {"%c = abs %a : <K>\n%d = abs %b : <K>\n" KEYS("%r", "LT", "%c", "%d", TOTAL), ELEMENT_F32},
        {"%c = constant dense<1000> : <K>\n" KEYS("%e", "EQ", "%a", "%c", "")
             KEYS("%p", "LT", "%a", "%b", "") "%r = or %p, %e : <i1>\n",
         ELEMENT_I32}, // wrong for one key in four billion
        {THEN_HIGH_INDEX, ELEMENT_I32, .indices = NO_IOTA},
        {THEN_HIGH_INDEX, ELEMENT_I32, .shape = {{12, 12}, 2},
         .indices = "%n = iota dim = 1 : <Sxi32>\n"},
        {THEN_HIGH_INDEX, ELEMENT_I32,
         .indices = "%w = iota dim = D : <Sxi4>\n%n = convert %w : (<Sxi4>) -> <Sxi32>\n"}, // wraps
        {THEN("%a", "%b", "", INDICES("%q", "LT", "%i", "%b")), ELEMENT_I32},
        {LESS, ELEMENT_C64},
    };
    for (int i = 0; i < COUNT_OF(MISSES); i++) {
        check_top_ks(after_passes("topk", slices_of(MISSES[i], 0, 3)), "");
        check_top_ks(after_passes("sort-by-key", slices_of(MISSES[i], 0, 3)), "");
    }
}

static void uses_that_need_the_sort(void) {
    Sort sort = {LESS, ELEMENT_I32};
    check_top_ks(rewritten("topk", slices_of(sort, 0, 6)), "6 smallest;");
    check_top_ks(rewritten("topk", slices_of(sort, 0, 7)), "");
    check_top_ks(rewritten("topk", slices_of(sort, 5, 7)), "");
    check_top_ks(rewritten("topk", slices_of(sort, 0, 0)), "");

    Program p = begin(sort);
    give(&p, sliced(&p, sorted(&p, 0), 0, 1, 1));
    give(&p, reversed(&p, sorted(&p, 1)));
    check_top_ks(rewritten("topk", finish(&p)), "");

    p = begin((Sort){LESS, ELEMENT_I32, .shape = dims_copy(INTS(12, 12))});
    Use across = sorted(&p, 0);
    across.axis = 1;
    give(&p, sliced(&p, across, 0, 1, 1));
    check_top_ks(rewritten("topk", finish(&p)), "");

    p = begin(sort);
    append(&p.body, &p.sort,
           "%zero = constant dense<0> : <i32>\n%w = \"stablehlo.case\"(%zero) ({\n"
           "stablehlo.return %s#0 : <SxK>\n}) : (<i32>) -> <SxK>\n");
    give(&p, (Use){"%w", ELEMENT_I32, p.sort.shape});
    give(&p, sliced(&p, sorted(&p, 0), 0, 1, 1));
    check_top_ks(rewritten("topk", finish(&p)), "");
}

static bool always(const Op *sort, int64_t k) {
    return sort->opcode == OP_SORT && k > 0;
}

static bool only_one(const Op *sort, int64_t k) {
    return sort->opcode == OP_SORT && k == 1;
}

static const Function *with_predicate(const Module *module, Profitable *is_profitable) {
    const Function *after;
    ASSERT_OK(
        sorts_to_top_k(test_arena(), module, module->functions.items[0], is_profitable, &after));
    return after;
}

static void the_predicate_decides(void) {
    Sort sort = {LESS, ELEMENT_I32};
    check_top_ks(with_predicate(test_module(slices_of(sort, 0, 11)), always), "11 smallest;");
    check_top_ks(with_predicate(test_module(slices_of(sort, 0, 1)), only_one), "1 smallest;");
    check_top_ks(with_predicate(test_module(slices_of(sort, 0, 2)), only_one), "");
}

static void full_sorts_go_by_key(void) {
    Program p = begin((Sort){JAX_LESS, ELEMENT_F32});
    for (int i = 0; i < 3; i++)
        give(&p, sorted(&p, i));
    const Function *f = rewritten("sort-by-key,dead-code", finish(&p));
    check_top_ks(f, "12 smallest, numeric;");
    check_outline(f, "TopK(%0)#0, TopK(%0)#1, gather(%1, TopK(%0)#1)");
}

static const char *approximate(const char *comparator) {
    Sort sort = {.element = ELEMENT_F32, .shape = dims_copy(INTS(9, 2))};
    Text text = {0};
    append(&text, &sort,
           "func.func @main(%x: <SxK>, %lowest: <K>, %none: <i32>) -> (<3x2xK>, <3x2xi32>) {\n"
           "%n = iota dim = 0 : <Sxi32>\n"
           "%t:2 = custom_call @ApproxTopK(%x, %n, %lowest, %none) {called_computations = [@order],"
           " mhlo.backend_config = {recall_target = 0.95 : f32, reduction_dim = 0, top_k = 3}}"
           " : (<SxK>, <Sxi32>, <K>, <i32>) -> (<3x2xK>, <3x2xi32>)\n"
           "return %t#0, %t#1 : <3x2xK>, <3x2xi32>\n}\n"
           "func.func @order(%a: <K>, %b: <K>, %i: <i32>, %j: <i32>) -> <i1> {\n");
    append(&text, &sort, comparator);
    append(&text, &sort, "return %r : <i1>\n}\n");
    const char *program = FORMAT("%s", text.chars);
    text_free(&text);
    return program;
}

static void approximate_becomes_exact(void) {
    static const char BY_SIZE[] =
        "%c = abs %a : <K>\n%d = abs %b : <K>\n" KEYS("%r", "GT", "%c", "%d", "");
    static const char *const PASSES[] = {"topk", "inline,topk", "sort-by-key"};
    for (int i = 0; i < 2 * COUNT_OF(PASSES); i++) {
        const char *text = approximate(i % 2 ? BY_SIZE : GREATER);
        const Function *f = after_passes(PASSES[i / 2], text);
        check_top_ks(f, i % 2 ? "" : "3 largest, numeric;");
        CU_ASSERT_EQUAL(test_count_ops(f, OP_APPROX_TOP_K), 0);
        CHECK_SAME_RESULTS(test_function(text), f, .module = test_module(text));
    }
}

static void the_composite_is_top_k(void) {
    const char *text =
        "func.func @main(%x: tensor<5xf32>) -> tensor<2xi32> {\n"
        "  %t:2 = stablehlo.composite \"chlo.top_k\" %x {composite_attributes = {k = 2 : i64},\n"
        "      decomposition = @impl} : (tensor<5xf32>) -> (tensor<2xf32>, tensor<2xi32>)\n"
        "  return %t#1 : tensor<2xi32>\n}\n"
        "func.func private @impl(%x: tensor<5xf32>) -> (tensor<2xf32>, tensor<2xi32>) {\n"
        "  %v = stablehlo.slice %x [0:2] : (tensor<5xf32>) -> tensor<2xf32>\n"
        "  %i = stablehlo.iota dim = 0 : tensor<2xi32>\n"
        "  return %v, %i : tensor<2xf32>, tensor<2xi32>\n}";
    check_outline(after_passes(NULL, text), "TopK(%0)#1");
}

static void give_random_slice(Program *p, Random *random) {
    static Use (*const STEPS[])(Program *, Use) = {reversed, rotated, converted};
    Use use = sorted(p, (int)random_below(random, 3));
    for (int64_t steps = random_below(random, 4); steps > 0; steps--)
        use = STEPS[random_below(random, COUNT_OF(STEPS))](p, use);
    int64_t length = use.shape.items[use.axis], reach = 1 + random_below(random, length / 2);
    int64_t skipped = random_below(random, reach), stride = 1 + random_below(random, 2);
    give(p, random_below(random, 2) ? sliced(p, use, skipped, reach, stride)
                                    : sliced(p, use, length - reach, length - skipped, stride));
}

static void random_sorts_keep_their_bits(void) {
    Random random = {7};
    for (int trial = 0; trial < 200; trial++) {
        // The last of the orders has its length written into it.
        Sort sort = ORDERS[random_below(&random, COUNT_OF(ORDERS) - 1)].sort;
        int rank = 1 + (int)random_below(&random, 3);
        sort.axis = (int)random_below(&random, rank);
        for (int d = 0; d < rank; d++)
            dims_push(&sort.shape, d == sort.axis ? 2 + random_below(&random, 24)
                                                  : 1 + random_below(&random, 3));
        sort.indices = random_below(&random, 2) ? IOTA : REVERSED_IOTA;
        sort.reverses_keys = random_below(&random, 2);
        Program p = begin(sort);
        for (int64_t slices = 1 + random_below(&random, 3); slices > 0; slices--)
            give_random_slice(&p, &random);
        const char *text = finish(&p);
        const Module *module = test_module(text);
        const Function *versions[] = {
            with_predicate(module, always), after_passes("sort-by-key", text),
            after_passes("canonicalize,topk,sort-by-key,canonicalize", text)};
        for (int i = 0; i < COUNT_OF(versions); i++) {
            CHECK(test_count_ops(versions[i], OP_SORT) == 0, "a sort stayed in %s", text);
            check_same_bits(module, versions[i], random_bits(&random));
        }
    }
}

TEST_MAIN(TEST(leading_slice), TEST(trailing_slice), TEST(reversed_sorts_leave_no_reverse),
          TEST(another_axis), TEST(both_ends), TEST(spellings_of_an_order),
          TEST(comparators_that_are_no_such_order), TEST(uses_that_need_the_sort),
          TEST(the_predicate_decides), TEST(full_sorts_go_by_key), TEST(approximate_becomes_exact),
          TEST(the_composite_is_top_k), TEST(random_sorts_keep_their_bits))
