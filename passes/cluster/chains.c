#include "passes/cluster/chains.h"

#include "passes/cluster/op_cost.h"
#include "passes/cluster/reduction.h"

typedef struct {
    Chain *chains;
    int most_cost;
} Survey;

int chain_op_cost(const Op *op) {
    if (op_info(op)->class == CLASS_ELEMENTWISE)
        return elementwise_cost(op);
    return op->opcode == OP_GATHER || op_reduces(op) ? LOAD_COST : 1;
}

static void count_users(void *context, const Op *op) {
    for (int i = 0; i < op->operand_count; i++)
        ((Survey *)context)->chains[op->operands[i]->id].users++;
}

bool chain_widens_bytes(const Op *op) {
    return op->opcode == OP_CONVERT && element_bytes(op->operands[0]->type.element) == 1 &&
           element_bytes(op->results[0].type.element) >= 4;
}

static void estimate_cost(void *context, const Op *op) {
    Chain *chains = ((Survey *)context)->chains;
    int64_t cost = chain_op_cost(op);
    for (int i = 0; i < op->operand_count; i++) {
        const Value *operand = op->operands[i];
        const Op *source = operand->op;
        if (source && op_info(source)->class == CLASS_ELEMENTWISE &&
            chains[operand->id].users == 1 && !chain_widens_bytes(op))
            cost += chains[operand->id].cost;
        else if (!source || (source->operand_count && source->opcode != OP_BROADCAST_IN_DIM))
            cost += LOAD_COST;
    }
    for (int i = 0; i < op->result_count; i++)
        chains[op->results[i].id].cost = (int)min_i64(cost, ((Survey *)context)->most_cost);
}

static void find_epilogue(void *context, const Op *op) {
    Chain *chains = ((Survey *)context)->chains;
    if (op_info(op)->class == CLASS_CONTRACTION && contraction_is_tiled(op))
        chains[op->results->id].epilogue = SOLE_EPILOGUE;
    for (int i = 0; i < op->operand_count && op_info(op)->class == CLASS_ELEMENTWISE; i++) {
        const Chain *operand = &chains[op->operands[i]->id];
        bool widens =
            element_bytes(op->results->type.element) > element_bytes(op->operands[i]->type.element);
        Epilogue most = operand->users == 1 && !widens ? SOLE_EPILOGUE : SHARED_EPILOGUE;
        Epilogue *own = &chains[op->results->id].epilogue;
        *own = (Epilogue)max_i64(*own, min_i64(operand->epilogue, most));
    }
}

const Chain *find_chains(Arena *arena, const Function *function, int most_cost) {
    Survey survey = {ARENA_ARRAY(arena, Chain, function->value_count), most_cost};
    region_walk(function->body, count_users, &survey);
    region_walk(function->body, estimate_cost, &survey);
    region_walk(function->body, find_epilogue, &survey);
    return survey.chains;
}
