#include "ir/graph/opcode.h"

#include <string.h>

#define N ANY_COUNT
#define INDEXING_KEYS                                                                  \
    ATTR_OFFSET_DIMS, ATTR_COLLAPSED_SLICE_DIMS, ATTR_OPERAND_BATCHING_DIMS,           \
        ATTR_START_INDICES_BATCHING_DIMS, ATTR_START_INDEX_MAP, ATTR_INDEX_VECTOR_DIM, \
        ATTR_INDICES_ARE_SORTED
#define WINDOW_KEYS ATTR_WINDOW_DIMENSIONS, ATTR_WINDOW_STRIDES, ATTR_PADDING
#define DOT_KEYS                                                                                 \
    ATTR_LHS_BATCHING_DIMENSIONS, ATTR_RHS_BATCHING_DIMENSIONS, ATTR_LHS_CONTRACTING_DIMENSIONS, \
        ATTR_RHS_CONTRACTING_DIMENSIONS, ATTR_PRECISION_CONFIG
#define CONVOLUTION_KEYS                                                                     \
    ATTR_WINDOW_STRIDES, ATTR_LHS_DILATION, ATTR_RHS_DILATION, ATTR_WINDOW_REVERSAL,         \
        ATTR_INPUT_LAYOUT, ATTR_KERNEL_LAYOUT, ATTR_OUTPUT_LAYOUT, ATTR_FEATURE_GROUP_COUNT, \
        ATTR_BATCH_GROUP_COUNT, ATTR_PRECISION_CONFIG

static const OpInfo OPS[] = {
#define OP(id, name, operands, results, regions, class, rule, kinds, flags, ...) \
    {name, operands, results, regions, CLASS_##class, kinds, flags, {__VA_ARGS__}},
#include "ir/graph/ops.def"
};

const OpInfo *opcode_info(Opcode opcode) {
    return &OPS[opcode];
}

Opcode opcode_without_broadcasting(Opcode opcode) {
    const char *name = OPS[opcode].name + strlen("chlo.broadcast_");
    for (Opcode plain = 0; plain < OPCODE_COUNT; plain++)
        if (OPS[plain].class == CLASS_ELEMENTWISE &&
            !strcmp(strchr(OPS[plain].name, '.') + 1, name))
            return plain;
    UNREACHABLE();
}
