// The three batch_norm ops, one feature at a time.
#include <math.h>

#include "backends/reference/arithmetic/sum.h"
#include "backends/reference/step.h"

typedef struct {
    const Step *step;
    int64_t dimension, index, count; // the count is of the feature's elements
    Wide mean, variance;
} Feature;

static int64_t member(const Feature *f, int64_t i) {
    return line_at(line_of(f->step->in[0], f->dimension, i), f->index);
}

static Wide member_of(const Feature *f, int operand, int64_t i) {
    return (Wide)value_at(f->step->in[operand], member(f, i));
}

static Wide parameter(const Feature *f, int operand) {
    return (Wide)value_at(f->step->in[operand], f->index);
}

static Wide centred(const Feature *f, int64_t i) {
    return member_of(f, 0, i) - f->mean;
}

static Wide deviation(const Feature *f) {
    return sqrtl(f->variance + op_real(f->step->op, ATTR_EPSILON));
}

// (operand, scale, offset, ...)
static void normalize(const Feature *f) {
    for (int64_t i = 0; i < f->count; i++)
        set_value(f->step->out[0], member(f, i),
                  parameter(f, 1) * centred(f, i) / deviation(f) + parameter(f, 2));
}

static void measure(Feature *f) {
    Sum sum = {0}, squares = {0};
    for (int64_t i = 0; i < f->count; i++)
        sum_add(&sum, member_of(f, 0, i));
    f->mean = (Wide)sum_total(&sum) / f->count;
    for (int64_t i = 0; i < f->count; i++)
        sum_add(&squares, centred(f, i) * centred(f, i));
    f->variance = (Wide)sum_total(&squares) / f->count;
    set_value(f->step->out[1], f->index, f->mean);
    set_value(f->step->out[2], f->index, f->variance);
}

// (operand, scale, mean, variance, the output's gradient)
static void differentiate(const Feature *f) {
    Sum plain = {0}, weighted = {0};
    for (int64_t i = 0; i < f->count; i++) {
        sum_add(&plain, member_of(f, 4, i));
        sum_add(&weighted, member_of(f, 4, i) * centred(f, i));
    }
    Wide of_offset = (Wide)sum_total(&plain), of_scale = (Wide)sum_total(&weighted) / deviation(f);
    for (int64_t i = 0; i < f->count; i++) {
        Wide shared = (of_offset + of_scale * centred(f, i) / deviation(f)) / f->count;
        set_value(f->step->out[0], member(f, i),
                  parameter(f, 1) / deviation(f) * (member_of(f, 4, i) - shared));
    }
    set_value(f->step->out[1], f->index, of_scale);
    set_value(f->step->out[2], f->index, of_offset);
}

Error *evaluate_batch_norm(const Step *s) {
    Opcode opcode = s->op->opcode;
    Feature f = {s, op_int(s->op, ATTR_FEATURE_INDEX)};
    f.count = line_count(s->in[0], f.dimension);
    for (f.index = 0; f.index < s->in[0]->type.dims[f.dimension]; f.index++) {
        if (opcode == OP_BATCH_NORM_TRAINING) {
            measure(&f);
        } else {
            int mean = opcode == OP_BATCH_NORM_GRAD ? 2 : 3;
            f.mean = parameter(&f, mean);
            f.variance = parameter(&f, mean + 1);
        }
        if (opcode == OP_BATCH_NORM_GRAD)
            differentiate(&f);
        else
            normalize(&f);
    }
    return NULL;
}
