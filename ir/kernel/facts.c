// Works out the range and a divisor of each integer from those of its arguments.
#include "ir/kernel/internal.h"

__extension__ typedef __int128 Wide;

static Facts anything(Scalar scalar) {
    int64_t max = (int64_t)low_bits(UINT64_MAX, scalar_bits(scalar) - 1);
    return (Facts){-max - 1, max, 1, false};
}

// Facts of an exact result. If it may not fit the type, only a power of two still divides it.
static Facts exactly(Scalar scalar, Wide min, Wide max, Wide multiple) {
    Facts all = anything(scalar);
    if (min < all.min || max > all.max) {
        Wide power = multiple & -multiple;
        return (Facts){all.min, all.max, power > 0 && power <= all.max ? (int64_t)power : 1, false};
    }
    return (Facts){(int64_t)min, (int64_t)max, multiple <= all.max ? (int64_t)multiple : 1, true};
}

static Facts between(int64_t min, int64_t max) {
    return (Facts){min, max, 1, false};
}

static Facts either(Facts a, Facts b) {
    return (Facts){min_i64(a.min, b.min), max_i64(a.max, b.max),
                   greatest_common_divisor(a.multiple, b.multiple), false};
}

static Facts product(Scalar scalar, Facts a, Facts b) {
    Wide corners[] = {(Wide)a.min * b.min, (Wide)a.min * b.max, (Wide)a.max * b.min,
                      (Wide)a.max * b.max};
    Wide min = corners[0], max = corners[0];
    for (int i = 1; i < COUNT_OF(corners); i++) {
        min = corners[i] < min ? corners[i] : min;
        max = corners[i] > max ? corners[i] : max;
    }
    return exactly(scalar, min, max, (Wide)a.multiple * b.multiple);
}

static Facts ramp(const Inst *inst, Facts base, Facts step) {
    Wide last = inst->lanes - 1;
    return exactly(inst->scalar, base.min + last * min_i64(step.min, 0),
                   base.max + last * max_i64(step.max, 0),
                   greatest_common_divisor(base.multiple, step.multiple));
}

static Facts counter(Facts begin, Facts end, Facts step) {
    int64_t multiple = greatest_common_divisor(begin.multiple, step.multiple);
    int64_t max = end.max > begin.min ? end.max - 1 : begin.min;
    return (Facts){begin.min, max > 0 ? max - max % multiple : max, multiple, false};
}

// Instructions that are simple only on numbers that are not negative.
static Facts of_naturals(const Inst *inst, Facts a, Facts b) {
    int64_t common = greatest_common_divisor(a.multiple, b.multiple);
    switch (inst->op) {
    case K_UDIV: {
        bool divides = b.min == b.max && b.min > 0 && a.multiple % b.min == 0;
        return (Facts){a.min / max_i64(b.max, 1), a.max / max_i64(b.min, 1),
                       divides ? a.multiple / b.min : 1, false};
    }
    case K_UREM: return (Facts){0, clamp_i64(b.max - max_i64(common, 1), 0, a.max), common, false};
    case K_LSHR:
    case K_ASHR: return between(0, a.max >> min_i64(b.min, 63));
    default: return anything(inst->scalar);
    }
}

static Facts of_binary(const Inst *inst, Facts a, Facts b) {
    int64_t common = greatest_common_divisor(a.multiple, b.multiple);
    switch (inst->op) {
    case K_ADD: return exactly(inst->scalar, (Wide)a.min + b.min, (Wide)a.max + b.max, common);
    case K_SUB: return exactly(inst->scalar, (Wide)a.min - b.max, (Wide)a.max - b.min, common);
    case K_MUL: return product(inst->scalar, a, b);
    case K_RAMP: return ramp(inst, a, b);
    case K_SMIN: return (Facts){min_i64(a.min, b.min), min_i64(a.max, b.max), common, false};
    case K_SMAX: return (Facts){max_i64(a.min, b.min), max_i64(a.max, b.max), common, false};
    case K_UMIN:
    case K_AND: return b.min >= 0 ? between(0, b.max) : anything(inst->scalar);
    default: return a.min >= 0 && b.min >= 0 ? of_naturals(inst, a, b) : anything(inst->scalar);
    }
}

static Facts of_conversion(const Inst *inst) {
    const Inst *x = inst->args[0];
    if (x->scalar == K_BOOL)
        return between(inst->op == K_SEXT ? -1 : 0, inst->op == K_SEXT ? 0 : 1);
    if (scalar_is_float(x->scalar))
        return anything(inst->scalar);
    if (inst->op == K_ZEXT && x->facts.min < 0)
        return between(0, (int64_t)low_bits(UINT64_MAX, scalar_bits(x->scalar)));
    return exactly(inst->scalar, x->facts.min, x->facts.max, x->facts.multiple);
}

Facts derive_facts(const Inst *inst) {
    if (!scalar_is_integer(inst->scalar))
        return (Facts){0};
    const Inst *const *args = inst->args;
    switch (inst->op) {
    case K_CONSTANT: {
        Wide value = sign_extend(inst->immediate, scalar_bits(inst->scalar));
        return exactly(inst->scalar, value, value, value < 0 ? -value : value);
    }
    case K_ARGUMENT:
    case K_GROUP_ID:
    case K_LOCAL_ID: return inst->facts;
    case K_LOAD: return inst->facts.multiple ? inst->facts : anything(inst->scalar);
    case K_SPLAT:
    case K_EXTRACT: return args[0]->facts;
    case K_SELECT: return either(args[1]->facts, args[2]->facts);
    case K_FOR: return counter(args[0]->facts, args[1]->facts, args[2]->facts);
    case K_RAMP: return of_binary(inst, args[0]->facts, args[1]->facts);
    default: break;
    }
    InstForm form = inst_info(inst->op)->form;
    if (form == FORM_CONVERSION)
        return of_conversion(inst);
    if ((form == FORM_INTEGER || form == FORM_BITWISE) && args[1])
        return of_binary(inst, args[0]->facts, args[1]->facts);
    return anything(inst->scalar);
}
