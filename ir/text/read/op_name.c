// Finds the op that a name stands for.
#include <string.h>

#include "ir/text/read/parser.h"

typedef struct {
    const char *name;
    Opcode opcode;
    Role role;
} Meaning;

// Names beside those of the op table.
static const Meaning SYNONYMS[] = {
    {"arith.constant", OP_CONSTANT},
    {"chlo.constant", OP_CONSTANT},
    {"tf.Const", OP_CONSTANT},
    {"chlo.tan", OP_TAN},
    {"chlo.top_k", OP_TOP_K},
    {"mhlo.topk", OP_TOP_K},
    {"mhlo.erf", OP_ERF},
    {"call", OP_CALL},
    {"check.expect_eq_const", OP_EXPECT_EQ, ROLE_EXPECT_CONST},
    {"check.expect_almost_eq_const", OP_EXPECT_ALMOST_EQ, ROLE_EXPECT_CONST},
    {"sdy.sharding_constraint", OP_OPTIMIZATION_BARRIER, ROLE_IDENTITY},
    {"mhlo.copy", OP_OPTIMIZATION_BARRIER, ROLE_IDENTITY},
    {"return", OP_OPTIMIZATION_BARRIER, ROLE_RETURN},
    {"func.return", OP_OPTIMIZATION_BARRIER, ROLE_RETURN},
    {"stablehlo.return", OP_OPTIMIZATION_BARRIER, ROLE_RETURN},
};

static const char COLLECTIVES[] = "ops that span several devices";
static const char TRANSFERS[] = "transfers to and from a running program";
static const char QUANTISED[] = "quantised types";

static const struct {
    const char *name, *family;
} OUT_OF_SCOPE[] = {
    {"stablehlo.all_gather", COLLECTIVES},
    {"stablehlo.all_reduce", COLLECTIVES},
    {"stablehlo.all_to_all", COLLECTIVES},
    {"stablehlo.async_done", COLLECTIVES},
    {"stablehlo.async_start", COLLECTIVES},
    {"stablehlo.collective_broadcast", COLLECTIVES},
    {"stablehlo.collective_permute", COLLECTIVES},
    {"stablehlo.collective_reduce", COLLECTIVES},
    {"stablehlo.cross-replica-sum", COLLECTIVES},
    {"stablehlo.partition_id", COLLECTIVES},
    {"stablehlo.reduce_scatter", COLLECTIVES},
    {"stablehlo.replica_id", COLLECTIVES},
    {"sdy.manual_computation", COLLECTIVES},
    {"stablehlo.infeed", TRANSFERS},
    {"stablehlo.outfeed", TRANSFERS},
    {"stablehlo.recv", TRANSFERS},
    {"stablehlo.send", TRANSFERS},
    {"stablehlo.uniform_dequantize", QUANTISED},
    {"stablehlo.uniform_quantize", QUANTISED},
};

static void add_meaning(Parser *p, Meaning meaning) {
    map_store(p->scratch, &p->ops, meaning.name, strlen(meaning.name),
              ARENA_COPY(p->scratch, Meaning, &meaning, 1));
}

void index_op_names(Parser *p) {
    for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++)
        if (!(opcode_info(opcode)->flags & OP_IS_CUSTOM_CALL))
            add_meaning(p, (Meaning){opcode_info(opcode)->name, opcode});
    for (int i = 0; i < COUNT_OF(SYNONYMS); i++)
        add_meaning(p, SYNONYMS[i]);
}

// mhlo.add is stablehlo.add.
static Span as_stablehlo(Parser *p, Span name) {
    if (strncmp(name.chars, "mhlo.", strlen("mhlo.")) != 0)
        return name;
    const char *renamed = arena_printf(p->scratch, "stable%.*s", name.length - 1, name.chars + 1);
    return (Span){renamed, (int)strlen(renamed)};
}

void resolve_op_name(Parser *p, Span name, Draft *d) {
    Span standard = as_stablehlo(p, name);
    const Meaning *meaning = map_find(&p->ops, name.chars, (size_t)name.length);
    if (!meaning)
        meaning = map_find(&p->ops, standard.chars, (size_t)standard.length);
    if (meaning) {
        d->opcode = meaning->opcode;
        d->role = meaning->role;
        return;
    }
    for (int i = 0; i < COUNT_OF(OUT_OF_SCOPE); i++)
        if (span_is(standard, OUT_OF_SCOPE[i].name))
            fail_unsupported(p->l, d->where, "%.*s: %s are not supported", SPAN(name),
                             OUT_OF_SCOPE[i].family);
    fail_at(p->l, d->where, "unknown op '%.*s'", SPAN(name));
}
