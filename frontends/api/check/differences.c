// A program without expectations is compared with the oracle in three steps, so that the first
// difference points at its cause: the rewrites, then each piece alone, then the whole plan.
#include <math.h>

#include "frontends/api/check/jitter.h"
#include "frontends/api/check/trial.h"
#include "ir/compare.h"
#include "passes/cluster/extract.h"
#include "passes/pipeline.h"

// A specialised function, and what the oracle makes of it.
typedef struct {
    const Function *function;
    LiteralList inputs, results;
    bool includes_arithmetic; // see Jitter
} Baseline;

// Whether an element's difference from the baseline is within twice what the jitter did to it.
static bool is_explained(const Literal *other, const Literal *base, const Literal *jittered,
                         int64_t position) {
    uint64_t moved = ulp_distance(jittered, base, position);
    if (moved == 0 || moved == UINT64_MAX) // the latter: an integer changed, or a float overflowed
        return moved != 0;
    double difference = 0, room = 0;
    for (int part = 0; part <= element_is(base->type.element, KIND_COMPLEX); part++) {
        double value = literal_number(base, position, part);
        difference = hypot(difference, literal_number(other, position, part) - value);
        room = hypot(room, literal_number(jittered, position, part) - value);
    }
    return difference <= 2 * room;
}

static bool same_element(const Literal *a, const Literal *b, int64_t position) {
    size_t offset = (size_t)(position * element_bytes(a->type.element));
    Type type = type_rank0(a->type.element);
    return first_mismatch(&(Literal){type, false, (char *)a->data + offset},
                          &(Literal){type, false, (char *)b->data + offset}, (Tolerance){0}) < 0;
}

// The elements in which some results differ from the baseline's, with no explanation so far.
typedef struct {
    const Baseline *baseline;
    LiteralList others;
    bool **is_open; // by result and position
    int64_t open_count;
} Doubts;

static Error *raise_doubts(Arena *arena, Doubts *doubts) {
    doubts->is_open = ARENA_ARRAY(arena, bool *, doubts->others.count);
    for (int r = 0; r < doubts->others.count; r++) {
        const Literal *base = doubts->baseline->results.items[r];
        TRY(error_context(match_types(arena, &doubts->others.items[r], base), "result %d", r));
        Literal *flags;
        TRY(literal_new(arena, type_with_element(base->type, ELEMENT_I1), &flags));
        doubts->is_open[r] = flags->data;
        for (int64_t i = 0; i < type_count(base->type); i++) {
            doubts->is_open[r][i] = !same_element(doubts->others.items[r], base, i);
            doubts->open_count += doubts->is_open[r][i];
        }
    }
    return NULL;
}

static Error *settle_doubts(Arena *arena, Doubts *doubts, int round) {
    const Baseline *baseline = doubts->baseline;
    Jitter jitter = {(uint64_t)round / 2, round % 2, baseline->includes_arithmetic};
    const Function *function;
    LiteralList jittered;
    TRY(add_jitter(arena, baseline->function, jitter, &function));
    TRY(run_on_oracle(arena, NULL, function, baseline->inputs, &jittered));
    for (int r = 0; r < jittered.count; r++) {
        const Literal *base = baseline->results.items[r], *other = doubts->others.items[r];
        for (int64_t i = 0; i < type_count(base->type); i++) {
            if (doubts->is_open[r][i] && is_explained(other, base, jittered.items[r], i)) {
                doubts->is_open[r][i] = false;
                doubts->open_count--;
            }
        }
    }
    return NULL;
}

static Error *report_doubt(const Doubts *doubts, bool others_are_right) {
    for (int r = 0; r < doubts->others.count; r++) {
        const Literal *base = doubts->baseline->results.items[r], *other = doubts->others.items[r];
        for (int64_t i = 0; i < type_count(base->type); i++) {
            if (!doubts->is_open[r][i])
                continue;
            Text text = {0};
            print_mismatch(&text, others_are_right ? base : other, others_are_right ? other : base,
                           i);
            Error *error = error_new(ERROR_INTERNAL, "result %d %s", r, text.chars);
            text_free(&text);
            return error;
        }
    }
    return NULL;
}

// Injected errors can cancel by chance, so an element is wrong only if many rounds leave it so.
static Error *compare(Arena *arena, const Baseline *baseline, LiteralList others,
                      bool others_are_right) {
    enum { MAX_ROUNDS = 16 };
    Doubts doubts = {baseline, others};
    TRY(raise_doubts(arena, &doubts));
    for (int round = 0; round < MAX_ROUNDS && doubts.open_count; round++) {
        Arena *scratch = arena_new();
        Error *error = settle_doubts(scratch, &doubts, round);
        arena_free(scratch);
        TRY(error);
    }
    return report_doubt(&doubts, others_are_right);
}

static Error *compare_devices(const Trial *trial, const Baseline *baseline) {
    Arena *arena = arena_new();
    LiteralList got;
    Error *error =
        run_on_devices(arena, &trial->options, baseline->function, baseline->inputs, &got);
    if (!error)
        error = compare(arena, baseline, got, false);
    arena_free(arena);
    return error;
}

// `known` has the oracle's literal for each value, by id, and gains the piece's outputs.
static Error *compare_piece(const Trial *trial, const Piece *piece, const Literal **known) {
    Baseline baseline = {.function = piece->function};
    for (int i = 0; i < piece->inputs.count; i++) {
        const Value *input = piece->inputs.items[i];
        if (!known[input->id])
            TRY(literal_dense(trial->arena, value_literal(input), &known[input->id]));
        LIST_PUSH(trial->arena, &baseline.inputs, known[input->id]);
    }
    TRY(run_on_oracle(trial->arena, NULL, piece->function, baseline.inputs, &baseline.results));
    for (int i = 0; i < piece->outputs.count; i++)
        known[piece->outputs.items[i]->id] = baseline.results.items[i];
    return compare_devices(trial, &baseline);
}

static Error *compare_pieces(const Trial *trial, const Baseline *whole) {
    const Function *function = whole->function;
    PieceList pieces = {0};
    TRY(extract_pieces(trial->arena, function, trial->options.tiers, &pieces));
    const Literal **known = ARENA_ARRAY(trial->arena, const Literal *, function->value_count);
    for (int i = 0; i < whole->inputs.count; i++)
        known[function->body->parameters[i]->id] = whole->inputs.items[i];
    for (int i = 0; i < pieces.count; i++) {
        const Piece *piece = &pieces.items[i];
        Error *error = compare_piece(trial, piece, known);
        if (error && piece->outputs.count) {
            const Op *last = piece->outputs.items[piece->outputs.count - 1]->op;
            error = error_context(error, "%s, which ends in %s, differs from the oracle",
                                  piece->name, op_info(last)->name);
            error = error_at(error, last->location);
        }
        TRY(error);
    }
    return NULL;
}

// The shared rewrites are judged alone only once something is known to be wrong.
static Error *compare_rewrites(const Trial *trial, const Function *original,
                               const Function *prepared, Baseline baseline) {
    Arena *arena = trial->arena;
    LiteralList wanted, midway;
    baseline.includes_arithmetic = true;
    TRY(run_on_oracle(arena, trial->module, original, baseline.inputs, &wanted));
    TRY(run_on_oracle(arena, NULL, prepared, baseline.inputs, &midway));
    Error *error = compare(arena, &baseline, wanted, true);
    if (!error)
        return NULL;
    Error *later = compare(arena, &baseline, midway, true);
    error = error_context(error, "%s changed what @%s computes",
                          later ? "the rewrites for its shapes" : "the shared rewrites",
                          original->name);
    error_free(later);
    return error;
}

Error *try_against_oracle(const Trial *trial, const Function *function) {
    Arena *arena = trial->arena;
    Baseline whole = {0};
    const Function *prepared;
    TRY(seeded_inputs(arena, function, &whole.inputs));
    TRY(prepare_function(arena, trial->module, function, &prepared));
    TRY(specialize_for(arena, prepared, whole.inputs, &whole.function));
    TRY(run_on_oracle(arena, NULL, whole.function, whole.inputs, &whole.results));
    TRY(compare_rewrites(trial, function, prepared, whole));
    if (trial->options.device_count == 0)
        return NULL;
    TRY(compare_pieces(trial, &whole));
    return error_context(compare_devices(trial, &whole),
                         "each piece agrees with the oracle, but the whole plan does not");
}
