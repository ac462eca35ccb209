// Between Numbers and the Terms that formulas work on.
#ifndef YOKE_PASSES_MATH_PARTS_H
#define YOKE_PASSES_MATH_PARTS_H

#include "passes/math/number.h"
#include "passes/math/term.h"

static inline Term part(KernelBuilder *k, Number x, int index) {
    return (Term){k, x.parts[index]};
}

// For the types that have one part.
static inline Number number_holding(Element element, Term x) {
    return (Number){element, {x.inst}};
}

// An f32 or f64 result, rounded to a real float type.
Number number_rounded(Element element, Term x);

#endif
