// A program without expectations is compared with the oracle in three steps, so that the first
// difference points at its cause: the rewrites, then each piece alone, then the whole plan.
#include "frontends/api/check/baseline.h"
#include "passes/cluster/extract.h"
#include "passes/passes.h"
#include "passes/rewrite/variables.h"

static Error *compare_devices(const Trial *trial, const Baseline *baseline) {
    Arena *arena = arena_new();
    LiteralList got;
    Error *error =
        run_on_devices(arena, &trial->options, baseline->function, baseline->inputs, &got);
    if (!error)
        error = compare_with_baseline(arena, baseline, got, false);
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

// To find a pass that changes results, these are run again one at a time. NULL makes shapes static.
static const struct {
    const char *name;
    Pass *run;
} SUSPECTS[] = {
    {"inline", pass_inline},
    {"canonicalize", pass_canonicalize},
    {"legalize", pass_legalize},
    {"tf-index", pass_tf_index},
    {"scan", pass_scan},
    {"dead-code", pass_dead_code},
    {"topk", pass_topk},
    {"gather-to-slice", pass_gather_to_slice},
    {"rank-specialize", pass_rank_specialize},
    {"refine-shapes", NULL},
    {"expand", pass_expand},
    {"sort-by-key", pass_sort_by_key},
    {"remove-empty", pass_remove_empty},
    {"canonicalize", pass_canonicalize},
    {"simplify-loops", pass_simplify_loops},
    {"separate", pass_separate},
    {"split", pass_split},
};

// Leaves `*culprit` alone unless one of the suspects brings the results to the wrong ones.
static Error *find_culprit(const Trial *trial, const Function *function, const Baseline *wrong,
                           const char **culprit) {
    Arena *arena = trial->arena;
    for (int i = 0; i < COUNT_OF(SUSPECTS); i++) {
        if (!SUSPECTS[i].run)
            TRY(bind_dimension_variables(arena, function, input_values(arena, wrong->inputs),
                                         &function));
        const Function *old = function;
        TRY(SUSPECTS[i].run
                ? SUSPECTS[i].run(arena, trial->module, old, &function)
                : refine_shapes(arena, old, input_types(arena, wrong->inputs), &function));
        LiteralList results;
        TRY(run_on_oracle(arena, trial->module, function, wrong->inputs, &results));
        Error *difference = compare_with_baseline(arena, wrong, results, true);
        if (!difference) {
            *culprit = arena_printf(arena, "the pass %s", SUSPECTS[i].name);
            return NULL;
        }
        error_free(difference);
    }
    return NULL;
}

static Error *compare_rewrites(const Trial *trial, const Function *original, Baseline specialized) {
    LiteralList wanted;
    specialized.includes_arithmetic = true;
    TRY(run_on_oracle(trial->arena, trial->module, original, specialized.inputs, &wanted));
    Error *error = compare_with_baseline(trial->arena, &specialized, wanted, true);
    const char *culprit = "a rewrite";
    if (error)
        error_free(find_culprit(trial, original, &specialized, &culprit));
    return error_context(error, "%s changed what @%s computes", culprit, original->name);
}

static void set_dimension_variables(const Trial *trial, const Function *prepared,
                                    LiteralList inputs) {
    const bool *is_variable = find_dimension_variables(trial->arena, prepared);
    for (int i = 0; is_variable && i < inputs.count; i++) {
        if (!is_variable[i])
            continue;
        Literal *size = literal_new_splat(trial->arena, inputs.items[i]->type);
        literal_set_bits(size, 0, 0, (uint64_t)trial->size);
        inputs.items[i] = size;
    }
}

Error *try_against_oracle(const Trial *trial, const Function *function) {
    Arena *arena = trial->arena;
    Baseline whole = {0};
    const Function *prepared;
    TRY(seeded_inputs(trial, function, &whole.inputs));
    TRY(prepare_for_trial(trial, function, &prepared));
    set_dimension_variables(trial, prepared, whole.inputs);
    TRY(specialize_function(arena, prepared, input_types(arena, whole.inputs),
                            input_values(arena, whole.inputs), &whole.function));
    TRY(run_on_oracle(arena, NULL, whole.function, whole.inputs, &whole.results));
    TRY(compare_rewrites(trial, function, whole));
    if (trial->options.device_count == 0)
        return NULL;
    TRY(compare_pieces(trial, &whole));
    return error_context(compare_devices(trial, &whole),
                         "each piece agrees with the oracle, but the whole plan does not");
}
