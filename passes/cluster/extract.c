#include "passes/cluster/extract.h"

#include "ir/graph/rewriter.h"
#include "passes/cluster/cluster.h"

static void copy_op(Rewriter *r, const Op *op);

// Copies what the cluster computes for itself on the way to the value.
static void copy_value(Rewriter *r, const Value *value) {
    if (rewriter_get(r, value) == value)
        copy_op(r, value->op);
}

static void copy_op(Rewriter *r, const Op *op) {
    ValueList captures = op_captures(r->builder->scratch, op);
    for (int i = 0; i < op->operand_count; i++)
        copy_value(r, op->operands[i]);
    for (int i = 0; i < captures.count; i++)
        copy_value(r, captures.items[i]);
    r->builder->location = op->location;
    rewrite_op(r, op);
}

static void add_parameters(Rewriter *r, ValueList values, Piece *piece) {
    for (int i = 0; i < values.count; i++) {
        const Value *value = values.items[i];
        if (rewriter_get(r, value) != value)
            continue;
        rewriter_set(r, value, build_parameter(r->builder, value->type));
        LIST_PUSH(r->builder->arena, &piece->inputs, value);
    }
}

static Error *extract(Arena *arena, const Cluster *cluster, Piece *piece) {
    *piece = (Piece){.name = cluster->name, .outputs = cluster->outputs};
    Builder b;
    builder_begin(&b, arena);
    Rewriter r = {.builder = &b};
    add_parameters(&r, cluster->inputs, piece);
    add_parameters(&r, cluster->destinations, piece);
    ValueList outputs = cluster->outputs;
    for (int i = 0; i < outputs.count; i++)
        copy_value(&r, outputs.items[i]);
    return builder_finish(&b, NULL, rewriter_get_all(&r, outputs.items, outputs.count),
                          outputs.count, &piece->function);
}

Error *extract_pieces(Arena *arena, const Function *function, Tiers tiers, PieceList *pieces) {
    ClusterList clusters = cluster_function(arena, function, tiers).body;
    *pieces = (PieceList){0};
    for (int i = 0; i < clusters.count; i++) {
        Piece piece;
        TRY(extract(arena, clusters.items[i], &piece));
        LIST_PUSH(arena, pieces, piece);
    }
    return NULL;
}
