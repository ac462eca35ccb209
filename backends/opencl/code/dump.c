#include "backends/opencl/code/dump.h"

#include <inttypes.h>

#include "backends/opencl/code/emit.h"
#include "support/file.h"
#include "support/map.h"

// A batch has a kernel for each of its calls.
static int drop_repeats(Arena *arena, const Kernel **kernels, int count) {
    Map seen = {0};
    int kept = 0;
    for (int i = 0; i < count; i++) {
        Text key = {0};
        kernel_key(&key, kernels[i]);
        if (!map_find(&seen, key.chars, key.length)) {
            map_store(arena, &seen, key.chars, key.length, (void *)kernels[i]);
            kernels[kept++] = kernels[i];
        }
        text_free(&key);
    }
    return kept;
}

Error *opencl_dump(const char *folder, const Target *target, const Kernel *const *kernels,
                   int count) {
    if (!*folder || !count)
        return NULL;
    make_private_folders(folder);
    Text source = {0}, path = {0};
    Arena *arena = arena_new();
    const Kernel **distinct = ARENA_COPY(arena, const Kernel *, kernels, count);
    Error *error = opencl_emit(&source, target, distinct, drop_repeats(arena, distinct, count));
    arena_free(arena);
    text_printf(&path, "%s/%016" PRIx64 ".cl", folder, hash_bytes(source.chars, source.length));
    error = error ? error : file_write(path.chars, &source);
    text_free(&source);
    text_free(&path);
    return error;
}
