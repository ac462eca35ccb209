#include "backends/batch.h"

#include "support/map.h"

Batch batch_new(Arena *arena, const Kernel *const *kernels, int count) {
    Batch batch = {.positions = ARENA_ARRAY(arena, int, count)};
    Arena *scratch = arena_new();
    Map seen = {0};
    for (int i = 0; i < count; i++) {
        Kernel nameless = *kernels[i];
        nameless.name = "";
        Text key = {0};
        kernel_print(&key, &nameless);
        const int *earlier = map_find(&seen, key.chars, key.length);
        batch.positions[i] = earlier ? *earlier : batch.distinct.count;
        if (!earlier) {
            map_store(scratch, &seen, key.chars, key.length, &batch.positions[i]);
            LIST_PUSH(arena, &batch.distinct, kernels[i]);
        }
        text_free(&key);
    }
    arena_free(scratch);
    return batch;
}
