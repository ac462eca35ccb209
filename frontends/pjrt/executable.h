// A compiled program. compile.c makes it, executable.c and cost.c describe it, and execute.c runs
// it.
#ifndef YOKE_FRONTENDS_PJRT_EXECUTABLE_H
#define YOKE_FRONTENDS_PJRT_EXECUTABLE_H

#include <stdatomic.h>

#include "frontends/pjrt/package.h"
#include "support/arena.h"
#include "support/text.h"

// The inputs or the results as JAX counts them, which is with the tokens that yoke leaves out.
typedef LIST(yoke_type) TypeList;

static inline bool is_token(yoke_type type) {
    return type.element == YOKE_NO_ELEMENT;
}

// The program in one context.
typedef struct {
    yoke_program *program;
    yoke_call *call;               // donates the inputs that the program offers
    yoke_call *interruptible_call; // donates none
    char *plan;                    // until it has been written into the HLO
} Loaded;

struct PjrtExecutable {
    Arena *arena; // holds the executable
    atomic_int references;
    atomic_bool is_deleted;
    PjrtClient *client;
    Assignment assignment;
    Loaded *loaded; // see executable_on
    int loaded_count;
    yoke_program *program; // any one of those, for what they have in common
    TypeList inputs, results;
    PjrtString options; // with `prepared`, all that it takes to compile it again
    Prepared prepared;

    // What decides where a launch runs.
    bool has_donors, has_loops, needs_caller;
    _Atomic int64_t last_nanoseconds; // 0 until it has run

    // The same facts, in the forms that PJRT asks for.
    PjrtElement *result_elements;
    LIST(int64_t) result_dims;
    size_t *result_ranks;
    const char **memory_kinds; // of the inputs, and then of the results
    size_t *memory_kind_lengths;
    Text hlo;
    _Atomic(struct Costs *) costs; // NULL until they are asked for
};

// Devices that share a context share the program too.
static inline Loaded *executable_on(const PjrtExecutable *executable, const PjrtDevice *device) {
    return &executable->loaded[device->first_alike->local_id];
}

// `port` counts the inputs, and then the results.
static inline MemoryKind executable_memory_kind(const PjrtExecutable *executable, int port) {
    PjrtString kinds = executable->prepared.memory_kinds;
    return (size_t)port < kinds.length ? (uint8_t)kinds.chars[port] % MEMORY_KINDS : MEMORY_DEVICE;
}

void executable_release(PjrtExecutable *executable);
// For the types that it declares. The caller frees the text with yoke_text_free.
MUST_USE yoke_error *executable_plan(const PjrtExecutable *executable, yoke_format format,
                                     char **text);

// Sets `hlo` to a serialised module with the executable's signature, that prints as little more
// than `plan`.
void hlo_write(PjrtExecutable *executable, const char *plan);

#endif
