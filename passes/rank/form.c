// Gathers connected elementwise ops of unknown rank into clusters.
//
//   %0 = chlo.broadcast_add %x, %y           %1 = yoke.rank_cluster(%x, %y) {
//   %1 = chlo.broadcast_multiply %0, %x  =>    ^bb0(%a, %b): (%a + %b) * %a
//                                            } {shape_classes = [0, 1], variants = "flat, ..."}
//
// A gather or a scatter with an unranked operand gets a cluster to itself. Clusters that are there
// already are opened first, which is how they merge.
//
// No path may leave a cluster and come back. So ops get levels, which rise wherever a path leaves
// the elementwise ops, and only those of one level join.
#include <stdlib.h>

#include "passes/passes.h"
#include "passes/rank/rank.h"

typedef struct Node {
    const Op *op;
    int position, level;
    bool is_member;             // of an elementwise cluster
    LIST(struct Node *) inputs; // the nodes of its region that it uses
    int ceiling;                // the highest level that its users allow
    struct Node *parent;        // towards the first member of its cluster
    bool escapes;               // its result is used outside its cluster
} Node;

typedef struct {
    Rewriter *r;
    Arena *arena;
    int max_rank;
    ShapeClasses classes;
    Map nodes; // by op
} Former;

static bool is_member(const Op *op) {
    return is_pointwise(op) && op->results[0].type.rank == UNKNOWN_RANK;
}

static bool is_unranked_indexing(const Op *op) {
    for (int i = 0; op_info(op)->class == CLASS_INDEXING && i < op->operand_count; i++)
        if (op->operands[i]->type.rank == UNKNOWN_RANK)
            return true;
    return false;
}

// Choosing the clusters

static void add_inputs(Former *f, Node *node, const Value *const *values, int count) {
    for (int i = 0; i < count; i++) {
        Node *input = map_get(&f->nodes, values[i]->op);
        if (input)
            LIST_PUSH(f->arena, &node->inputs, input);
    }
}

static int rise(const Node *input, const Node *user) {
    return input->is_member && !user->is_member;
}

// Each op goes as low as it can, but effects keep their order.
static Node *make_nodes(Former *f, const Region *region) {
    Node *nodes = ARENA_ARRAY(f->arena, Node, region->ops.count), *last_effect = NULL;
    for (int i = 0; i < region->ops.count; i++) {
        const Op *op = region->ops.items[i];
        Node *node = &nodes[i];
        *node = (Node){op, i, .is_member = is_member(op), .ceiling = INT32_MAX};
        ValueList captures = op_captures(f->arena, op);
        add_inputs(f, node, op->operands, op->operand_count);
        add_inputs(f, node, captures.items, captures.count);
        if (op_has_effect(op) && last_effect)
            LIST_PUSH(f->arena, &node->inputs, last_effect);
        last_effect = op_has_effect(op) ? node : last_effect;
        for (int j = 0; j < node->inputs.count; j++) {
            const Node *input = node->inputs.items[j];
            node->level = (int)max_i64(node->level, input->level + rise(input, node));
        }
        map_put(f->arena, &f->nodes, op, node);
    }
    return nodes;
}

static Node *first_member(Node *node) {
    for (; node->parent; node = node->parent)
        if (node->parent->parent)
            node->parent = node->parent->parent;
    return node;
}

static void join(Node *a, Node *b) {
    a = first_member(a);
    b = first_member(b);
    if (a != b)
        (a < b ? b : a)->parent = a < b ? a : b;
}

// Members rise to meet their users, and then join the members that they use.
static void join_nodes(Node *nodes, int count) {
    for (int i = count; i-- > 0;) {
        Node *node = &nodes[i];
        if (node->is_member && node->ceiling != INT32_MAX)
            node->level = node->ceiling;
        for (int j = 0; j < node->inputs.count; j++) {
            Node *input = node->inputs.items[j];
            input->ceiling = (int)min_i64(input->ceiling, node->level - rise(input, node));
        }
    }
    for (Node *node = nodes; node < nodes + count; node++) {
        for (int j = 0; j < node->inputs.count; j++) {
            Node *input = node->inputs.items[j];
            if (input->is_member && node->is_member && input->level == node->level)
                join(input, node);
            else
                input->escapes = true;
        }
    }
}

// By level; within one the other ops, and then cluster by cluster.
static int compare_nodes(const void *left, const void *right) {
    Node *a = *(Node *const *)left, *b = *(Node *const *)right;
    if (a->level != b->level)
        return a->level - b->level;
    if (a->is_member != b->is_member)
        return a->is_member - b->is_member;
    int firsts = first_member(a)->position - first_member(b)->position;
    return firsts ? firsts : a->position - b->position;
}

// Building them

// What the nodes take from outside, each once.
static ValueList outside_operands(Former *f, Node *const *nodes, int count) {
    ValueList operands = {0};
    Map seen = {0};
    for (int i = 0; i < count; i++) {
        const Op *op = nodes[i]->op;
        for (int j = 0; j < op->operand_count; j++) {
            if (!map_get(&seen, op->operands[j]))
                LIST_PUSH(f->arena, &operands, op->operands[j]);
            map_put(f->arena, &seen, op->operands[j], f);
        }
        map_put(f->arena, &seen, op->results, f);
    }
    return operands;
}

static const Region *build_body(Former *f, Node *const *nodes, int count, ValueList operands,
                                ValueList results) {
    Builder *b = f->r->builder;
    Rewriter inner = {.builder = b};
    begin_region(b);
    for (int i = 0; i < operands.count; i++)
        rewriter_set(&inner, operands.items[i],
                     build_parameter(b, rewriter_get(f->r, operands.items[i])->type));
    for (int i = 0; i < count; i++) {
        ValueList captures = op_captures(f->arena, nodes[i]->op);
        for (int j = 0; j < captures.count; j++)
            rewriter_set(&inner, captures.items[j], rewriter_get(f->r, captures.items[j]));
        b->location = nodes[i]->op->location;
        rewrite_op(&inner, nodes[i]->op);
    }
    return end_region(b, rewriter_get_all(&inner, results.items, results.count), results.count);
}

static void build_cluster(Former *f, Node *const *nodes, int count) {
    Builder *b = f->r->builder;
    ValueList operands = outside_operands(f, nodes, count), results = {0};
    for (int i = 0; i < count; i++)
        for (int j = 0; (nodes[i]->escapes || i == count - 1) && j < nodes[i]->op->result_count;
             j++)
            LIST_PUSH(f->arena, &results, &nodes[i]->op->results[j]);
    const Region *body = build_body(f, nodes, count, operands, results);
    if (b->error)
        return;
    const Literal *classes = number_shape_classes(b->arena, &f->classes, operands);
    Attribute attributes[] = {
        {ATTR_SHAPE_CLASSES, .literal = classes},
        {ATTR_VARIANTS, .string = list_rank_variants(f->arena, body, classes, f->max_rank)},
        {ATTR_MAX_RANK, .integer = f->max_rank},
    };
    const Value **made = ARENA_ARRAY(f->arena, const Value *, results.count);
    b->location = nodes[0]->op->location;
    build_op(b,
             (OpSpec){OP_RANK_CLUSTER, rewriter_get_all(f->r, operands.items, operands.count),
                      operands.count, attributes, f->max_rank ? 3 : 2, REGIONS(body),
                      .result_count = results.count},
             made);
    for (int i = 0; i < results.count; i++)
        rewriter_set(f->r, results.items[i], made[i]);
}

static const Value **form_in_region(Rewriter *r, const Region *region, int max_rank);

static void build_other(Former *f, const Op *old) {
    Builder *b = f->r->builder;
    const Region **regions = ARENA_ARRAY(f->arena, const Region *, old->region_count);
    for (int i = 0; i < old->region_count; i++) {
        begin_region(b);
        const Value **results = form_in_region(f->r, old->regions[i], f->max_rank);
        regions[i] = end_region(b, results, old->regions[i]->result_count);
    }
    OpSpec spec = op_spec(b, old);
    spec.operands = rewriter_get_all(f->r, old->operands, old->operand_count);
    spec.regions = regions;
    b->location = old->location;
    rewrite_op_as(f->r, old, spec);
}

// Fills the open region, and returns its results.
static const Value **form_in_region(Rewriter *r, const Region *region, int max_rank) {
    Builder *b = r->builder;
    Former f = {r, b->scratch, max_rank, find_shape_classes(b->scratch, region)};
    int count = region->ops.count;
    Node *nodes = make_nodes(&f, region), **order = ARENA_ARRAY(f.arena, Node *, count);
    join_nodes(nodes, count);
    for (int i = 0; i < region->result_count; i++) {
        Node *node = map_get(&f.nodes, region->results[i]->op);
        if (node)
            node->escapes = true;
    }
    for (int i = 0; i < count; i++)
        order[i] = &nodes[i];
    qsort((void *)order, (size_t)count, sizeof *order, compare_nodes);

    for (int i = 0; i < region->parameter_count; i++)
        rewriter_set(r, region->parameters[i], build_parameter(b, region->parameters[i]->type));
    for (int i = 0, end = 1; i < count && !b->error; i = end++) {
        while (end < count && first_member(order[end]) == order[i])
            end++;
        if (order[i]->is_member || is_unranked_indexing(order[i]->op))
            build_cluster(&f, order + i, end - i);
        else
            build_other(&f, order[i]->op);
    }
    return rewriter_get_all(r, region->results, region->result_count);
}

static bool open_cluster(Rewriter *r, const Op *old) {
    if (old->opcode != OP_RANK_CLUSTER)
        return false;
    int *max_rank = r->context;
    *max_rank = *max_rank ? *max_rank : (int)op_int(old, ATTR_MAX_RANK);
    const Value **results =
        rewrite_inline(r, old->regions[0], rewriter_get_all(r, old->operands, old->operand_count));
    rewriter_set_results(r, old, results);
    return true;
}

static void note_work(void *found, const Op *op) {
    *(bool *)found |= op->opcode == OP_RANK_CLUSTER || is_member(op) || is_unranked_indexing(op);
}

Error *form_rank_clusters(Arena *arena, const Function *old, int max_rank, const Function **new) {
    bool has_work = false;
    region_walk(old->body, note_work, &has_work);
    *new = old;
    if (!has_work)
        return NULL;
    TRY(rewrite_function(arena, old, (Rewrite){.visit = open_cluster, .context = &max_rank}, &old));
    Builder b;
    builder_begin(&b, arena);
    const Value **results = form_in_region(&(Rewriter){.builder = &b}, old->body, max_rank);
    return builder_finish(&b, old, results, old->body->result_count, new);
}

Error *pass_rank_specialize(Arena *arena, const Module *module, const Function *old,
                            const Function **new) {
    (void)module;
    return form_rank_clusters(arena, old, 0, new);
}
