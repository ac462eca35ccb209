#ifndef YOKE_FRONTENDS_API_PROGRAM_H
#define YOKE_FRONTENDS_API_PROGRAM_H

#include "frontends/api/context.h"
#include "frontends/api/signature.h"
#include "frontends/api/variants.h"

struct yoke_program {
    yoke_context *context;
    Arena *arena; // holds the program itself too
    const Module *module;
    const Function *entry; // as it was read
    Signature signature;
    Variants *variants; // NULL under --device=reference
};

#endif
