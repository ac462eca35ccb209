// Prints a plan: as a table, as JSON, or as a Graphviz graph.
#include <inttypes.h>
#include <string.h>

#include "scheduler/plan.h"
#include "support/map.h"

typedef struct {
    Text *text;
    Arena *arena;
    const Plan *plan;
    Map makers; // from a value to the name of what gives it
} Explainer;

static const char *device_name(const Plan *plan, int device) {
    return plan->options.devices[device]->info.name;
}

static const char *short_name(const Op *op) {
    const char *name = op_info(op)->name, *dot = strchr(name, '.');
    return dot ? dot + 1 : name;
}

static const char *maker_of(const Explainer *x, const Value *value) {
    const char *maker = map_get(&x->makers, value);
    return maker ? maker : value->op ? "constant" : "loop state";
}

static int64_t local_bytes(const Kernel *kernel) {
    int64_t bytes = 0;
    for (int i = 0; i < kernel->arrays.count; i++) {
        const Array *array = kernel->arrays.items[i];
        bytes += array->space == SPACE_LOCAL ? array->count * scalar_bits(array->scalar) / 8 : 0;
    }
    return bytes;
}

// The host has no local memory as such, so what its threads use for it counts too.
static int64_t temp_bytes(const Plan *plan) {
    int64_t bytes = 0;
    for (int b = 0; b < plan->blocks.count; b++)
        bytes +=
            plan->blocks.items[b].slot->role == SLOT_TEMPORARY ? plan->blocks.items[b].bytes : 0;
    for (int d = 0; d < plan->options.device_count; d++) {
        const DeviceInfo *info = &plan->options.devices[d]->info;
        int64_t most = 0;
        for (int i = 0; info->is_host && i < plan->kernels[d].count; i++)
            most = max_i64(most, local_bytes(plan->kernels[d].items[i]));
        bytes += most * info->target.cores;
    }
    return bytes;
}

// A transfer inside a loop counts once.
static int64_t transfer_bytes(const Plan *plan) {
    int64_t bytes = 0;
    for (int i = 0; i < plan->steps.count; i++)
        bytes += step_is_transfer(plan->steps.items[i])
                     ? plan->steps.items[i]->slots.items[0]->bytes
                     : 0;
    return bytes;
}

// The table

// Each opcode once, in order, with its count.
static void print_op_summary(Text *text, const Cluster *cluster) {
    int counts[OPCODE_COUNT] = {0};
    for (int i = 0; i < cluster->ops.count; i++)
        counts[cluster->ops.items[i]->opcode]++;
    for (int i = 0; i < cluster->ops.count; i++) {
        int *count = &counts[cluster->ops.items[i]->opcode];
        if (*count)
            text_printf(text, "%s%s", i ? ", " : "", short_name(cluster->ops.items[i]));
        if (*count > 1)
            text_printf(text, " x%d", *count);
        *count = 0;
    }
}

static void print_cluster_rows(const Explainer *x, const Choice *choice) {
    const Cluster *cluster = choice->cluster;
    text_printf(x->text, "%-15s %-9s %s\n    ops     ", cluster->name,
                device_name(x->plan, choice->device), choice->reason);
    print_op_summary(x->text, cluster);
    for (int i = 0; i < cluster->inputs.count; i++) {
        const Value *input = cluster->inputs.items[i];
        text_printf(x->text, "\n    %-7s %s from %s (needs its %s)", i ? "" : "reads",
                    type_string(x->arena, input->type), maker_of(x, input),
                    constraint_name(cluster->constraints[i]));
    }
    for (int i = 0; i < cluster->outputs.count; i++)
        text_printf(x->text, "\n    %-7s %s", i ? "" : "gives",
                    type_string(x->arena, cluster->outputs.items[i]->type));
    text_append(x->text, "\n");
}

static void print_table(const Explainer *x) {
    const Plan *plan = x->plan;
    RankVariants variants = plan->function->rank_variants;
    for (int i = 0; i < variants.count; i++)
        text_printf(x->text, "%-15s %s, for the unranked ops at line %d\n", "variant",
                    variants.items[i].name, variants.items[i].location.line);
    int shown = 0;
    for (int i = 0; i < plan->steps.count; i++) {
        const Step *step = plan->steps.items[i];
        // A transfer goes before the cluster that wants it.
        int reached =
            !step->cluster ? plan->cluster_count : step->cluster->id + (step->kind == STEP_CALL);
        while (shown < reached)
            print_cluster_rows(x, &plan->choices[shown++]);
        if (step_is_transfer(step))
            text_printf(x->text, "%-15s %s -> %s: %s from %s, %" PRId64 " bytes\n", "transfer",
                        device_name(plan, step->slots.items[1]->device),
                        device_name(plan, step->slots.items[0]->device),
                        type_string(x->arena, step->value->type), maker_of(x, step->value),
                        step->slots.items[0]->bytes);
    }
    while (shown < plan->cluster_count)
        print_cluster_rows(x, &plan->choices[shown++]);
    text_printf(x->text, "%" PRId64 " bytes of temporaries, %" PRId64 " bytes transferred\n",
                temp_bytes(plan), transfer_bytes(plan));
}

// JSON. No string here comes from the program, so none needs escaping.

static void print_json_cluster(const Explainer *x, const Choice *choice) {
    const Cluster *cluster = choice->cluster;
    text_printf(
        x->text,
        "{\"name\": \"%s\", \"kind\": \"%s\", \"device\": \"%s\", \"reason\": \"%s\", \"ops\": [",
        cluster->name, cluster->label, device_name(x->plan, choice->device), choice->reason);
    for (int i = 0; i < cluster->ops.count; i++)
        text_printf(x->text, "%s\"%s\"", i ? ", " : "", op_info(cluster->ops.items[i])->name);
    text_append(x->text, "], \"inputs\": [");
    for (int i = 0; i < cluster->inputs.count; i++)
        text_printf(x->text, "%s{\"from\": \"%s\", \"type\": \"%s\", \"constraint\": \"%s\"}",
                    i ? ", " : "", maker_of(x, cluster->inputs.items[i]),
                    type_string(x->arena, cluster->inputs.items[i]->type),
                    constraint_name(cluster->constraints[i]));
    text_append(x->text, "]}");
}

static void print_json(const Explainer *x) {
    const Plan *plan = x->plan;
    text_printf(x->text,
                "{\n  \"temp_bytes\": %" PRId64 ",\n  \"transfer_bytes\": %" PRId64
                ",\n  \"clusters\": [",
                temp_bytes(plan), transfer_bytes(plan));
    for (int i = 0; i < plan->cluster_count; i++) {
        text_append(x->text, i ? ",\n    " : "\n    ");
        print_json_cluster(x, &plan->choices[i]);
    }
    text_append(x->text, "\n  ],\n  \"variants\": [");
    RankVariants variants = plan->function->rank_variants;
    for (int i = 0; i < variants.count; i++)
        text_printf(x->text, "%s\n    {\"name\": \"%s\", \"line\": %d}", i ? "," : "",
                    variants.items[i].name, variants.items[i].location.line);
    text_append(x->text, "\n  ],\n  \"transfers\": [");
    for (int i = 0, count = 0; i < plan->steps.count; i++) {
        const Step *step = plan->steps.items[i];
        if (step_is_transfer(step))
            text_printf(x->text,
                        "%s\n    {\"value_of\": \"%s\", \"from\": \"%s\", \"to\": \"%s\", "
                        "\"bytes\": %" PRId64 "}",
                        count++ ? "," : "", maker_of(x, step->value),
                        device_name(plan, step->slots.items[1]->device),
                        device_name(plan, step->slots.items[0]->device),
                        step->slots.items[0]->bytes);
    }
    text_append(x->text, "\n  ]\n}\n");
}

static void print_dot(const Explainer *x) {
    text_append(
        x->text,
        "digraph plan {\n  node [shape=box, style=filled, colorscheme=pastel19, fillcolor=9];\n");
    for (int c = 0; c < x->plan->cluster_count; c++) {
        const Choice *choice = &x->plan->choices[c];
        const Cluster *cluster = choice->cluster;
        text_printf(x->text, "  \"%s\" [label=\"%s\\n%s\", fillcolor=%d];\n", cluster->name,
                    cluster->name, device_name(x->plan, choice->device), choice->device % 8 + 1);
        const ValueList sources[] = {cluster->inputs, cluster->destinations};
        for (int s = 0; s < COUNT_OF(sources); s++)
            for (int i = 0; i < sources[s].count; i++)
                text_printf(x->text, "  \"%s\" -> \"%s\" [label=\"%s\"];\n",
                            maker_of(x, sources[s].items[i]), cluster->name,
                            type_string(x->arena, sources[s].items[i]->type));
    }
    text_append(x->text, "}\n");
}

void plan_print(Text *text, const Plan *plan, PlanFormat format) {
    Explainer x = {text, arena_new(), plan};
    const Region *body = plan->function->body;
    for (int i = 0; i < body->parameter_count; i++)
        map_put(x.arena, &x.makers, body->parameters[i], arena_printf(x.arena, "input %d", i));
    for (int c = 0; c < plan->cluster_count; c++) {
        const Cluster *cluster = plan->choices[c].cluster;
        for (int i = 0; i < cluster->outputs.count; i++)
            map_put(x.arena, &x.makers, cluster->outputs.items[i], (void *)cluster->name);
    }
    (format == PLAN_JSON ? print_json : format == PLAN_DOT ? print_dot : print_table)(&x);
    arena_free(x.arena);
}
