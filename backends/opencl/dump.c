#include "backends/opencl/dump.h"

#include <inttypes.h>

#include "backends/opencl/emit.h"
#include "support/file.h"
#include "support/map.h"

static Error *save(const char *path, const Text *source) {
    Draft *draft;
    TRY(draft_new(path, &draft));
    Error *error = draft_write(draft, source->chars, source->length);
    error = error ? error : draft_commit(draft);
    draft_free(draft);
    return error;
}

Error *opencl_dump(const char *folder, const Target *target, const Kernel *const *kernels,
                   int count) {
    if (!*folder || !count)
        return NULL;
    make_private_folders(folder);
    Text source = {0}, path = {0};
    Error *error = opencl_emit(&source, target, kernels, count);
    text_printf(&path, "%s/%016" PRIx64 ".cl", folder, hash_bytes(source.chars, source.length));
    error = error ? error : save(path.chars, &source);
    text_free(&source);
    text_free(&path);
    return error;
}
