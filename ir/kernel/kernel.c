#include "ir/kernel/kernel.h"

static const InstInfo INSTRUCTIONS[] = {
#define INSTRUCTION(id, name, arguments, form) {name, arguments, FORM_##form},
#include "ir/kernel/instructions.def"
};

const InstInfo *inst_info(InstOp op) {
    return &INSTRUCTIONS[op];
}

int scalar_bits(Scalar scalar) {
    static const int BITS[] = {[K_BOOL] = 1, [K_I8] = 8,   [K_I16] = 16, [K_I32] = 32,
                               [K_I64] = 64, [K_F32] = 32, [K_F64] = 64};
    return BITS[scalar];
}

Scalar scalar_integer(int bits) {
    return bits <= 8 ? K_I8 : bits <= 16 ? K_I16 : bits <= 32 ? K_I32 : K_I64;
}

int64_t kernel_local_bytes(const Kernel *kernel) {
    int64_t bytes = 0;
    for (int i = 0; i < kernel->arrays.count; i++) {
        const Array *array = kernel->arrays.items[i];
        if (array->space == SPACE_LOCAL)
            bytes += array->count * (scalar_bits(array->scalar) / 8);
    }
    return bytes;
}
