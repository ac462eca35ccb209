#include "tests/unit/scheduler/dataflow.h"

#include "support/text.h"
#include "tests/unit/harness.h"

#define V "tensor<8xi32>"
#define S "tensor<i32>"

enum { MAX_DEPTH = 2, MAX_VALUES = 256 };

// Values are named %v0, %v1 and so on.
typedef struct {
    Random *random;
    Text text;
    int names, depth;
    int visible[MAX_VALUES], count;
} Writer;

static int below(Writer *w, int bound) {
    return (int)random_below(w->random, bound);
}

// Mostly a recent one, so that little is dead.
static int pick(Writer *w) {
    return w->visible[w->count - 1 - below(w, below(w, 3) ? 3 : w->count)];
}

static int show(Writer *w, int name) {
    return w->visible[w->count++] = name;
}

// Defines %sNAME, an element of some value.
static int write_scalar(Writer *w) {
    int n = w->names++;
    text_printf(&w->text,
                "%%e%d = stablehlo.slice %%v%d [0:1] : (" V ") -> tensor<1xi32>\n"
                "%%r%d = stablehlo.reshape %%e%d : (tensor<1xi32>) -> " S "\n"
                "%%s%d = stablehlo.and %%r%d, %%c3 : " S "\n",
                n, pick(w), n, n, n, n);
    return n;
}

static void write_ops(Writer *w, int count);

static void write_region_body(Writer *w, int outer_count, const char *counter) {
    w->depth++;
    write_ops(w, below(w, 4));
    w->depth--;
    int first = pick(w), second = pick(w);
    text_printf(&w->text, "stablehlo.return %%v%d, %%v%d%s : " V ", " V "%s\n}", first, second,
                counter, *counter ? ", " S : "");
    w->count = outer_count;
}

static void write_loop(Writer *w) {
    int first = pick(w), second = pick(w), outer_count = w->count;
    const char *limit = below(w, 2) ? arena_printf(test_arena(), "%%c%d", below(w, 4))
                                    : arena_printf(test_arena(), "%%s%d", write_scalar(w));
    int n = w->names;
    w->names += 4;
    text_printf(
        &w->text,
        "%%v%d, %%v%d, %%n%d = stablehlo.while(%%v%d = %%v%d, %%v%d = %%v%d, %%i%d = %%c0) : " V
        ", " V ", " S " cond {\n"
        "%%more = stablehlo.compare LT, %%i%d, %s : (" S ", " S ") -> tensor<i1>\n"
        "stablehlo.return %%more : tensor<i1>\n} do {\n"
        "%%j%d = stablehlo.add %%i%d, %%c1 : " S "\n",
        n, n + 1, n, n + 2, first, n + 3, second, n, n, limit, n, n);
    show(w, n + 2);
    show(w, n + 3);
    write_region_body(w, outer_count, arena_printf(test_arena(), ", %%j%d", n));
    text_append(&w->text, "\n");
    show(w, n);
    show(w, n + 1);
}

static void write_case(Writer *w) {
    int selector = write_scalar(w), n = w->names;
    w->names += 2;
    text_printf(&w->text, "%%v%d, %%v%d = \"stablehlo.case\"(%%s%d) (", n, n + 1, selector);
    for (int branch = 0; branch < 2; branch++) {
        text_append(&w->text, branch ? ", {\n" : "{\n");
        write_region_body(w, w->count, "");
    }
    text_append(&w->text, ") : (" S ") -> (" V ", " V ")\n");
    show(w, n);
    show(w, n + 1);
}

static void write_update(Writer *w) {
    int at = write_scalar(w), whole = pick(w), n = show(w, w->names++);
    text_printf(&w->text,
                "%%v%d = stablehlo.dynamic_update_slice %%v%d, %%e%d, %%s%d : (" V
                ", tensor<1xi32>, " S ") -> " V "\n",
                n, whole, at, at);
}

static void write_arithmetic(Writer *w) {
    int left = pick(w), right = pick(w), n = show(w, w->names++);
    if (left == right)
        text_printf(&w->text, "%%v%d = stablehlo.reverse %%v%d, dims = [0] : " V "\n", n, left);
    else
        text_printf(&w->text, "%%v%d = stablehlo.subtract %%v%d, %%v%d : " V "\n", n, left, right);
}

static void write_ops(Writer *w, int count) {
    static void (*const KINDS[])(Writer *) = {write_arithmetic, write_arithmetic, write_update,
                                              write_update,     write_loop,       write_case};
    for (int i = 0; i < count; i++)
        KINDS[below(w, w->depth < MAX_DEPTH ? COUNT_OF(KINDS) : COUNT_OF(KINDS) - 2)](w);
}

const char *random_dataflow(Random *random) {
    Writer w = {random};
    text_append(&w.text, "func.func @main(%v0: " V ", %v1: " V ", %v2: " V ", %v3: " V ") -> (" V
                         ", " V ", " V ") {\n"
                         "%v4 = stablehlo.constant dense<[3, 1, 4, 1, 5, 9, 2, 6]> : " V "\n");
    for (int i = 0; i < 4; i++)
        text_printf(&w.text, "%%c%d = stablehlo.constant dense<%d> : " S "\n", i, i);
    for (w.names = 0; w.names <= DATAFLOW_INPUTS; w.names++)
        show(&w, DATAFLOW_INPUTS - w.names);
    write_ops(&w, 1 + below(&w, 10));
    for (int i = 0; i < DATAFLOW_RESULTS; i++)
        text_printf(&w.text, "%s %%v%d", i ? "," : "return", pick(&w));
    text_append(&w.text, " : " V ", " V ", " V "\n}\n");
    const char *text = arena_string(test_arena(), w.text.chars, w.text.length);
    text_free(&w.text);
    return text;
}
