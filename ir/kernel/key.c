// What kernel_print says, less the name, in 32-bit words. Every new shape looks up each of its
// kernels, and printing them would take longer than planning.
#include <stdlib.h>

#include "ir/kernel/kernel.h"

typedef struct {
    Text *key;
    uint32_t *numbers; // by id, counting from 1 in order of position
    uint32_t count;
} Writer;

static void write_array(Text *key, const Array *array) {
    int64_t count = array->space == SPACE_BUFFER ? 0 : array->count;
    int64_t head[] = {array->space | array->scalar << 8 | array->writable << 16, count};
    text_append_bytes(key, head, sizeof head);
    if (array->space == SPACE_CONSTANT)
        text_append_bytes(key, array->data, (size_t)(count * scalar_bits(array->scalar) / 8));
}

static void write_block(Writer *w, const Block *block);

// The first word says which others follow.
static void write_inst(Writer *w, const Inst *inst) {
    bool is_arithmetic = inst->op == K_ADD || inst->op == K_SUB || inst->op == K_MUL;
    uint32_t words[7], *next = words;
    w->numbers[inst->id] = ++w->count;
    *next++ = inst->op | inst->scalar << 8 | (uint32_t)inst->lanes << 12 |
              (is_arithmetic && inst->facts.never_wraps) << 24 | (inst->immediate != 0) << 25 |
              (inst->array != NULL) << 26 | (inst->body != NULL) << 27 |
              (inst->otherwise != NULL) << 28;
    for (int i = 0, count = inst_info(inst->op)->arguments; i < count; i++)
        *next++ = inst->args[i] ? w->numbers[inst->args[i]->id] : 0;
    if (inst->immediate) {
        *next++ = (uint32_t)inst->immediate;
        *next++ = (uint32_t)(inst->immediate >> 32);
    }
    if (inst->array)
        *next++ = inst->array->space | (uint32_t)inst->array->index << 2;
    text_append_bytes(w->key, words, (size_t)(next - words) * sizeof *words);
    if (inst->op == K_SHUFFLE)
        text_append_bytes(w->key, inst->picks, (size_t)inst->lanes);
    if (inst->body)
        write_block(w, inst->body);
    if (inst->otherwise)
        write_block(w, inst->otherwise);
}

static void write_block(Writer *w, const Block *block) {
    text_append_bytes(w->key, &block->insts.count, sizeof block->insts.count);
    for (int i = 0; i < block->insts.count; i++)
        write_inst(w, block->insts.items[i]);
}

void kernel_key(Text *key, const Kernel *kernel) {
    int head[] = {kernel->group_size, kernel->argument_count, kernel->buffers.count,
                  kernel->arrays.count};
    text_append_bytes(key, head, sizeof head);
    for (int i = 0; i < kernel->buffers.count; i++)
        write_array(key, kernel->buffers.items[i]);
    for (int i = 0; i < kernel->arrays.count; i++)
        write_array(key, kernel->arrays.items[i]);
    Writer writer = {key, must_allocate(sizeof(uint32_t) * (size_t)kernel->inst_count)};
    write_block(&writer, kernel->body);
    free(writer.numbers);
}
