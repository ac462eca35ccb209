// A compiled program. executable.c makes and describes it, and execute.c runs it.
#ifndef YOKE_FRONTENDS_PJRT_EXECUTABLE_H
#define YOKE_FRONTENDS_PJRT_EXECUTABLE_H

#include <stdatomic.h>

#include "frontends/pjrt/plugin.h"
#include "support/arena.h"
#include "support/text.h"

// The inputs or the results as JAX counts them, which is with the tokens that yoke leaves out.
typedef LIST(yoke_type) TypeList;

static inline bool is_token(yoke_type type) {
    return type.element == YOKE_NO_ELEMENT;
}

struct PjrtExecutable {
    Arena *arena; // holds the executable
    atomic_int references;
    atomic_bool is_deleted;
    PjrtClient *client;
    yoke_program *program;
    yoke_call *call; // donates the inputs that the program offers
    TypeList inputs, results;

    // The same facts, in the forms that PJRT asks for.
    PjrtElement *result_elements;
    LIST(int64_t) result_dims;
    size_t *result_ranks;
    const char **memory_kinds; // enough for the inputs or the results
    size_t *memory_kind_lengths;
    Text hlo;
};

// A serialised HLO module with this signature, that prints as little more than `plan`.
void hlo_write(Text *out, TypeList inputs, TypeList results, const char *plan);

#endif
